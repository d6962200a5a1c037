"""One live run, from its folder to its result."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from askgate.errors import AskgateError, RunError
from askgate.harness import events
from askgate.harness.agents.factory import create_agent
from askgate.harness.agents.protocol import Launch
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.deciders.settings import parse_milliseconds
from askgate.harness.events import Event, Fault
from askgate.harness.runs import interrupts
from askgate.harness.runs.folder import VERSION, RunFolder
from askgate.harness.runs.journal import Journal
from askgate.harness.runs.loop import RunLoop
from askgate.harness.runs.pins import pin_arguments
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.status import State
from askgate.harness.runs.verdict import LogSummary
from askgate.harness.runs.workspace import fill_workspace, fingerprint_files, read_only_places
from askgate.harness.spec import RunSpec

if TYPE_CHECKING:
    from askgate.harness.models.server import Backend

_BACKGROUND_WAIT = "ASKGATE_BACKGROUND_WAIT_MS"

Observer = Callable[[Event], None]
Examiner = Callable[[RunFolder, RunResult], None]


class ModelEndpoint(NamedTuple):
    """What answers the agent's model calls, on loopback."""

    backend: "Backend"
    kind: Literal["live", "scripted", "recorded"]  # Only a live one needs the user's login.
    failure: Callable[[], str | None] = lambda: None  # Why it refused a call, if it did.


class StandInFactory(Protocol):
    def __call__(self, spec: RunSpec, workspace: Path, /) -> ModelEndpoint | None: ...


def scripted_stand_in(spec: RunSpec, workspace: Path) -> ModelEndpoint | None:
    if spec.model_script is None:
        return None
    from askgate.harness.models.script import load_script
    from askgate.harness.models.scripted import ScriptedModel

    model = ScriptedModel(load_script(spec.model_script), workspace)
    return ModelEndpoint(model, "scripted", lambda: model.failure)


def run_live(
    spec: RunSpec,
    fallback: GateDecider,
    runs_root: Path,
    *,
    observe: Observer | None = None,
    examine: Examiner | None = None,
    stand_in: StandInFactory = scripted_stand_in,
    overrule: Callable[[Chain], GateDecider] = lambda chain: chain,
) -> RunResult:
    """Run a spec that has passed `check_spec`.

    An expected failure comes back in the result's `error`. Ctrl-C and bugs are raised, once the run's
    files are written. `examine` can add to the result, such as a scenario's assertions, before it is saved.
    `overrule` can put another decider in the place of the usual chain.
    """
    interrupts.raise_if_interrupted()
    folder = RunFolder.create(runs_root, spec.name)
    try:
        run = _Run(spec, folder, observe)
        with run.keeping_the_record(examine):
            run.converse(fallback, stand_in(spec, folder.workspace), overrule)
    except OSError as error:
        raise RunError(f"cannot keep the run's record in {folder.path}: {error}", "Check the disk.") from None
    return run.result


class _Run:
    result: RunResult

    def __init__(self, spec: RunSpec, folder: RunFolder, observe: Observer | None) -> None:
        self._spec, self._folder = spec, folder
        self._journal = Journal(folder, spec.name)
        self._observers = [observe] if observe else []
        self._started = False

    def converse(
        self, fallback: GateDecider, stand_in: ModelEndpoint | None, overrule: Callable[[Chain], GateDecider]
    ) -> None:
        spec, folder = self._spec, self._folder
        folder.write(folder.spec, spec)
        fill_workspace(folder.workspace, spec, runs_root=folder.path.parent)
        folder.write(folder.inputs, fingerprint_files(folder.workspace))
        if spec.clarify:
            from askgate.harness.runs.ledger_link import LedgerLink

            self._observers.append(LedgerLink(folder.workspace, folder.run_id).take)
        rulebook = Rulebook(spec.rules)
        with _serving(stand_in) as model_url:
            launch = self._launch(rulebook, model_url, offline=bool(stand_in and stand_in.kind != "live"))
            agent = create_agent(launch, spec.agent, spec.agent_cmd)
            self._start(sandboxed=agent.sandboxed, model=stand_in.kind if stand_in else "live")
            read_only = read_only_places(folder.workspace, spec)
            policy = PermissionPolicy(folder.workspace, launch.plugins, agent.sandboxed, read_only)
            RunLoop(
                agent,
                overrule(Chain(rulebook, None if spec.ask_permissions else policy, fallback)),
                self._record,
                run_id=folder.run_id,
                max_replies=spec.max_replies,
                timeout_ms=spec.timeout_ms,
                show_pending=self._journal.show_pending,
            ).run(spec.prompt)
        if stand_in and (failure := stand_in.failure()):
            self._record(events.TurnEnded(success=False, text=failure))

    @contextmanager
    def keeping_the_record(self, examine: Examiner | None) -> Iterator[None]:
        """However the block ends, the folder gets its result and its last status."""
        fault = None
        state: State = "error"
        try:
            try:
                yield
            except AskgateError as error:
                fault = Fault.of(error)
            self._finish(fault, examine)
            if fault is None:
                state = "passed" if self.result.passed else "failed"
        except BaseException as error:  # Also from `_finish`, where a judge can take minutes.
            fault = Fault.of(error)
            state = "interrupted" if fault.category == "interrupted" else "error"
            with suppress(OSError, AskgateError):
                self._finish(fault, None)
            raise
        finally:
            self._journal.close(state, fault.message if fault else None)

    def _finish(self, fault: Fault | None, examine: Examiner | None) -> None:
        if not self._started:
            self._start(sandboxed=False, model="scripted" if self._spec.model_script else "live")
        self._record(events.RunEnded(fault))
        folder, reading = self._folder, LogSummary(self._folder.events())
        self.result = reading.result(str(folder.path))
        if self.result.non_deterministic:
            self.result.pin = pin_arguments(reading.delivery.settled, str(folder.workspace), folder.pinned_policy)
        if examine:
            examine(folder, self.result)
        folder.write(folder.result, self.result)

    def _launch(self, rulebook: Rulebook, model_url: str | None, *, offline: bool) -> Launch:
        spec = self._spec
        return Launch(
            workspace=self._folder.workspace,
            private_dir=self._folder.agent_dir,
            plugins=tuple(map(Path, spec.plugins)),
            mcp_config=Path(spec.mcp_config) if spec.mcp_config else None,
            model=spec.model,
            effort=spec.effort,
            max_turns=spec.max_turns,
            max_budget_usd=spec.max_budget_usd,
            permission_mode=spec.permission_mode,
            model_url=model_url,
            offline=offline,
            background_wait_s=parse_milliseconds(_BACKGROUND_WAIT, os.environ.get(_BACKGROUND_WAIT), 120_000),
            must_ask=rulebook.may_deny if rulebook.has_denials else None,
            load_project_settings=spec.clarify,
        )

    def _start(self, *, sandboxed: bool, model: Literal["live", "scripted", "recorded"]) -> None:
        spec, folder, self._started = self._spec, self._folder, True
        agent, rules = spec.agent_cmd or spec.agent, [str(rule) for rule in spec.rules]
        workspace = str(folder.workspace)
        self._record(
            events.RunStarted(
                VERSION, folder.run_id, spec.name, agent, workspace, sandboxed, model, rules, spec.allow_stall
            )
        )

    def _record(self, event: Event) -> None:
        self._journal.record(event)
        for observe in self._observers:
            observe(event)


@contextmanager
def _serving(stand_in: ModelEndpoint | None) -> Iterator[str | None]:
    if stand_in is None:
        yield None
        return
    from askgate.harness.models.server import serve

    with serve(stand_in.backend) as url:
        yield url
