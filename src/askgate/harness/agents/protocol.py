"""What the run loop needs from an agent, and what an agent is told at its start."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Protocol
from urllib.parse import urlsplit

import msgspec

from askgate import prose
from askgate.gates.types import Answer, Gate, Json, PermissionGate, Question
from askgate.harness.events import Event
from askgate.harness.sandbox.variables import run_variables
from askgate.harness.sandbox.view import View
from askgate.harness.spec import RunSpec
from askgate.support.files import MIB

Emit = Callable[[Event], None]

MAX_LINE_BYTES = 64 * MIB


class ProseReader(Protocol):
    """What a protocol needs to know of the model's words. It reads none itself."""

    def ending_of(self, message: str) -> prose.Ending: ...

    def compare_with_open(
        self, question: str, open_questions: Sequence[Question]
    ) -> Literal["same", "alike", "other"]: ...


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    """A run's description, and what was set up for it."""

    spec: RunSpec
    workspace: Path
    private_dir: Path  # Beside the workspace, for the agent's own logs, settings and throw-away HOME.
    view: View = View()
    model_url: str | None = None  # A loopback endpoint that stands in for the provider's.
    offline: bool = False  # That endpoint needs no login: use a throw-away HOME and a dummy key.
    background_wait_s: float = 0.0  # How long an idle agent may wait for its background commands.
    must_ask: Callable[[str, Json], bool] | None = None  # Calls to raise a gate for, even if harmless.
    policy_allows: Callable[[PermissionGate], bool] = lambda _: False  # The file tools' calls that need no gate.
    reader: ProseReader = prose

    @property
    def plugins(self) -> tuple[Path, ...]:
        return tuple(map(Path, self.spec.plugins))

    @property
    def variables(self) -> dict[str, str]:
        return run_variables(self.spec, self.workspace, self.private_dir)


def as_plain_text(text: str) -> str:
    """Agents take a message that starts with `/`, such as a path, for a command, and keep it from the model."""
    return f"<askgate>This message is not a command.</askgate>\n{text}" if text.lstrip().startswith("/") else text


def fetched_host(tool_input: Json) -> str | None:
    """The host that a call of the fetch tool names."""
    try:
        return urlsplit(str(tool_input.get("url"))).hostname
    except ValueError:
        return None


class Agent(Protocol):
    """One conversation. No method waits for the model, and all but `emit` run on the run loop's thread."""

    @property
    def sandboxed(self) -> bool:
        """Whether shell commands are confined to the workspace. Known before `start`."""

    def start(self, emit: Emit) -> None:
        """Start the agent. From now on it reports through `emit`, from any thread."""

    def say(self, text: str) -> None:
        """Send a user message, which can be a command. `TurnEnded` and `Idle` follow, or `AgentGone`."""

    def answer(self, gate: Gate, answer: Answer) -> None:
        """Settle a gate that came in a `GateOpened`."""

    def close(self) -> None:
        """Stop the agent and everything that it started, promptly. Open gates stay unanswered."""
