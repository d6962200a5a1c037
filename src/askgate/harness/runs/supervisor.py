"""The points at which a caller takes part in a run."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import with_user
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.events import EarlyStop, Event, GateAnswered, GateOpened, StopCode
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.passed_values import PassedValues
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.runs.verdict import Findings
from askgate.harness.spec import RunSpec

if TYPE_CHECKING:
    from askgate.harness.endpoints.server import Backend

Observer = Callable[[Event], None]


class ModelEndpoint(NamedTuple):
    """What answers the agent's model calls, on loopback."""

    backend: "Backend"
    kind: Literal["live", "scripted", "recorded"]  # Only a live one needs the user's login.
    failure: Callable[[], str | None] = lambda: None  # Why it refused a call, if it did.
    warnings: Callable[[], Iterable[str]] = tuple  # Asked for once the agent has stopped.


class FinishedRun(NamedTuple):
    folder: RunFolder
    log: LogSummary
    result: RunResult  # From the log alone.


class StopRun(Exception):
    """A decider or an observer raises this to end the run on purpose."""

    def __init__(self, code: StopCode, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.stop = EarlyStop(code, message, hint)


class Supervisor:
    """The base class gives a plain run. Scenarios, recordings, reruns and branches each override a part."""

    passed_values = PassedValues()  # Those of `pass_env`. The run sets them as it starts.
    returns_passed_values = False  # Whether the caller gets them unredacted. A report would store them.

    def __init__(self, fallback: GateDecider, observer: Observer | None = None) -> None:
        self.fallback = fallback
        self._observer = observer

    def endpoint(self, spec: RunSpec, workspace: Path) -> ModelEndpoint | None:
        """None lets the agent call its own provider."""
        if spec.model_script is None:
            return None
        from askgate.harness.endpoints.script import load_script
        from askgate.harness.endpoints.scripted import ScriptedModel

        model = ScriptedModel(load_script(spec.model_script), workspace)
        return ModelEndpoint(model, "scripted", lambda: model.failure, model.warnings)

    def fallback_decider(self, spec: RunSpec) -> GateDecider:
        """Who gets what rules and the permission policy leave."""
        return with_user(spec.user, self.fallback)

    def decider(self, chain: Chain) -> GateDecider:
        return chain

    def turn_ends(self, spec: RunSpec, rulebook: Rulebook) -> TurnEnds:
        return TurnEnds(spec, rulebook)

    def observe(self, event: Event) -> None:
        if self._observer:  # Gates are not redacted, since whoever answers them sees them whole too.
            is_gate = isinstance(event, GateOpened | GateAnswered)
            self._observer(event if is_gate else self.passed_values.hidden_in(event))

    def examine(self, run: FinishedRun) -> list[Findings]:
        """What to add to the result before it is saved."""
        return []
