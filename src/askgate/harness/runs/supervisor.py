"""How a caller takes part in a run."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.events import EarlyStop, Event, ModelKind, StopCode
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
    kind: ModelKind  # Only a live one needs the user's login.
    failure: Callable[[], str | None] = lambda: None  # Why it refused a call, if it did.
    warnings: Callable[[], Iterable[str]] = tuple  # Asked for once the agent has stopped.


class FinishedRun(NamedTuple):
    """A run whose agent has stopped. While it is examined, its result holds only what the log says."""

    folder: RunFolder
    log: LogSummary
    result: RunResult
    passed_values: PassedValues  # Those of `pass_env`.


Examiner = Callable[[FinishedRun], Iterable[Findings]]


class StopRun(Exception):
    """A decider or an observer raises this to end the run on purpose."""

    def __init__(self, code: StopCode, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.stop = EarlyStop(code, message, hint)


def scripted_endpoint(spec: RunSpec, workspace: Path) -> ModelEndpoint | None:
    """The run's model script, or None, which lets the agent call its own provider."""
    if spec.model_script is None:
        return None
    from askgate.harness.endpoints.script import load_script
    from askgate.harness.endpoints.scripted import ScriptedModel

    model = ScriptedModel(load_script(spec.model_script), workspace)
    return ModelEndpoint(model, "scripted", lambda: model.failure, model.warnings)


class Supervisor(NamedTuple):
    """The parts of a run that its caller chooses. The defaults give a plain run."""

    fallback: GateDecider  # It gets what rules, the permission policy and the simulated user leave.
    progress: Observer | None = None  # For a person, so the values of `pass_env` are hidden from it.
    observer: Observer | None = None  # It sees each event as it is.
    endpoint: Callable[[RunSpec, Path], ModelEndpoint | None] = scripted_endpoint  # It gets the workspace.
    decider: Callable[[Chain], GateDecider] = lambda chain: chain
    turn_ends: Callable[[RunSpec, Chain], TurnEnds] = TurnEnds
    examine: Examiner = lambda run: ()  # Added to the result before it is saved.
    fallback_outranks_user: bool = False
    returns_passed_values: bool = False  # Whether the caller gets them unredacted. A report would store them.
