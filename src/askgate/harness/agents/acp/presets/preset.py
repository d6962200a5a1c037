"""What askgate needs to know of one agent."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from askgate.harness.agents.protocol import Launch

Environment = dict[str, str]

SCRIPTED_MODEL = "scripted"
DUMMY_KEY = "dummy"
QUESTION_SERVER = "askgate"
# The run times each gate, and a gate may queue behind others, so the agent's own clock must never run out.
TOOL_TIMEOUT_S = 7 * 24 * 3600
SILENT_TURN = "it ended its turn without a message, which is how it may report a failed call to the model"


class Preset(NamedTuple):
    name: str
    command: tuple[str, ...]
    install_hint: str
    login_hint: str
    # Given a throw-away HOME, the project, and a model's URL and name: writes a config that needs no login or network.
    offline: Callable[[Path, Path, str, str], Environment]
    # Given the command of the question tool's server: makes the agent ask before it acts, and wait for gates.
    harness: Callable[[Launch, list[str]], Environment] = lambda launch, server: {}
    # Who tells the agent of askgate's question tool. None where its own questions reach the client.
    question_tool: Literal["session", "harness"] | None = None
    own_folders: tuple[str, ...] = ()  # Where it keeps its login and settings, from the home folder.
    takes_login: bool = True  # False where `authenticate` would open a browser or rewrite the user's own login.
    mode: str | None = None  # The session mode in which it asks for permission.
    skill_prompt: str = "Use the {skill} skill."  # What stands for `/plugin:skill` in a prompt.
    # Whether it runs the sensor's hooks in a run's workspace, and whether their warning then reaches a client.
    sensor: Literal["skipped", "unheard", "heard"] = "skipped"
    counts_tokens: bool = False  # For the whole of each turn. Others count only its last model call, or none.
    # Given its environment and a session whose turn ended without a message: what went wrong, if anything.
    explain_silence: Callable[[Environment, str], str | None] = lambda environment, session: None
    harmless_requests: tuple[str, ...] = ()  # Requests that it sends unasked, which get no warning.
    noise: tuple[str, ...] = ()  # Prefixes of the agent's own messages that are dropped.
    # Given its environment, a session and a call that it reports no result for: the result, from its log.
    logged_result: Callable[[Environment, str, str], str | None] = lambda environment, session, call: None


def write_config(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
