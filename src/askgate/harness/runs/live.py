"""One live run, from its folder to its result."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from askgate.errors import AskgateError, ModelError, ModelUnavailable, RunError, UnansweredError
from askgate.harness import events
from askgate.harness.agents.factory import create_agent
from askgate.harness.agents.protocol import Launch
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import with_user
from askgate.harness.deciders.reader import Reader
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.deciders.settings import background_wait_s
from askgate.harness.events import Event, Fault
from askgate.harness.runs import interrupts
from askgate.harness.runs.asking import COUNTING
from askgate.harness.runs.briefing import Briefing
from askgate.harness.runs.folder import VERSION, RunFolder
from askgate.harness.runs.hiding import places_of_any_run
from askgate.harness.runs.journal import Journal
from askgate.harness.runs.loop import RunLoop, TimedOut
from askgate.harness.runs.mocking import Mocking
from askgate.harness.runs.passed_values import PassedValues
from askgate.harness.runs.pins import pin_arguments
from askgate.harness.runs.status import State
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.supervisor import FinishedRun, ModelEndpoint, StopRun, Supervisor
from askgate.harness.runs.verdict import Findings
from askgate.harness.runs.workspace import Workspace
from askgate.harness.spec import RunSpec
from askgate.llm.model import model_for
from askgate.llm.spending import Account


def run_live(spec: RunSpec, supervisor: Supervisor, runs_root: Path) -> FinishedRun:
    """Run a spec that has passed `check_spec`.

    An expected failure comes back in the result's `error`. Ctrl-C and bugs are raised, once the run's
    files are written.
    """
    interrupts.raise_if_interrupted()
    if spec.user:
        spec = spec.overridden({"hidden": places_of_any_run(spec, runs_root)})
    folder = RunFolder.create(runs_root, spec.name)
    try:
        return _Run(spec, supervisor, folder).run()
    except OSError as error:
        raise RunError(f"cannot keep the run's record in {folder.path}: {error}", "Check the disk.") from None


class _Run:
    def __init__(self, spec: RunSpec, supervisor: Supervisor, folder: RunFolder) -> None:
        self._spec, self._supervisor, self._folder = spec, supervisor, folder
        self._passed = PassedValues(folder, spec)
        self._journal = Journal(folder, spec.name, self._passed)
        self._workspace = Workspace(folder, spec)
        self._account = Account(spec.max_budget_usd)
        self._mocking = Mocking(self._account)
        self._briefing = Briefing(self._account, spec.user)
        self._observers = [self._show, self._briefing.take, self._workspace.take, self._mocking.observe]
        self._start_time = round(time.time(), 3)
        self._started = False

    def run(self) -> FinishedRun:
        """However it ends, the folder gets its result and its last status."""
        end = events.RunEnded()
        state: State = "error"
        try:
            try:
                self._converse()
            except AskgateError as error:
                end = self._ended_by(error)
            except StopRun as stopped:
                end = events.RunEnded(stop=stopped.stop)
            finished = self._finish(end, examine=True)
            if end.fault is None:
                state = "passed" if finished.result.passed else "failed"
            return finished
        except BaseException as error:  # Also from `_finish`, where a judge can take minutes.
            end = events.RunEnded(fault := Fault.of(error))
            state = "interrupted" if fault.category == "interrupted" else "error"
            with suppress(OSError, AskgateError):
                self._finish(end, examine=False)
            raise
        finally:
            self._journal.close(state, end.fault.message if end.fault else None)

    def _ended_by(self, error: AskgateError) -> events.RunEnded:
        if isinstance(error, TimedOut | UnansweredError) and (outage := self._account.outage):  # Not the skill's doing.
            error = ModelError(f"{error.message}, while askgate waited because {outage.message}", outage.hint)
        is_blocker = isinstance(error, ModelUnavailable)
        return events.RunEnded(Fault.of(error), timed_out=isinstance(error, TimedOut), is_blocker=is_blocker)

    def _converse(self) -> None:
        spec, supervisor, folder = self._spec, self._supervisor, self._folder
        endpoint = supervisor.endpoint(spec, folder.workspace)
        self._passed.write_spec()
        self._workspace.prepare()
        self._passed.read_secrets_files()
        if spec.clarify:
            from askgate.harness.runs.sensor_link import LedgerLink

            self._observers.append(LedgerLink(folder.workspace, folder.run_id).take)
        rulebook = Rulebook(spec.rules, exact_pins=spec.exact_pins)
        with _serving(endpoint) as model_url, self._mocking.serving(spec, folder.agent_dir) as spec:
            launch = Launch(
                spec=spec,
                workspace=folder.workspace,
                private_dir=folder.agent_dir,
                view=self._workspace.view,
                model_url=model_url,
                offline=bool(endpoint and endpoint.kind != "live"),
                background_wait_s=background_wait_s(),
                must_ask=rulebook.may_deny if rulebook.has_denials else None,
                policy_allows=self._workspace.policy(sandboxed=False).allows,
            )
            agent = create_agent(launch)
            self._start(sandboxed=agent.sandboxed, model=endpoint.kind if endpoint else "live")
            policy = self._workspace.policy(sandboxed=agent.sandboxed)._replace(mocked_tools=self._mocking.tools)
            fallback = with_user(None if supervisor.fallback_outranks_user else spec.user, supervisor.fallback)
            reader = self._reader() if spec.may_use_reader and not launch.offline else None
            chain = Chain(rulebook, policy._replace(is_off=spec.ask_permissions), fallback, reader)
            self._briefing.decider = supervisor.decider(chain)
            turn_ends = supervisor.turn_ends(spec, chain)
            RunLoop(
                spec, agent, self._briefing, turn_ends, self._record, folder.run_id, self._journal.show_pending
            ).run()
        if endpoint and (failure := endpoint.failure()):
            self._record(events.TurnEnded(success=False, text=failure, script_failed=True))
        elif endpoint:
            for warning in endpoint.warnings():
                self._record(events.warning(warning))

    def _reader(self) -> Reader:
        return Reader(model_for("reader", self._spec.reader_model, self._spec.reader_url), self._account, self._record)

    def _finish(self, end: events.RunEnded, *, examine: bool) -> FinishedRun:
        if not self._started:
            self._start(sandboxed=False, model="scripted" if self._spec.model_script else "live")
        for warning in self._workspace.close():
            self._record(events.warning(warning))
        self._record(end)
        folder, log = self._folder, LogSummary(self._folder.events())
        result = log.result(str(folder.path))
        result.add(Findings(spent=self._account.spent))
        if result.non_deterministic:
            result.pin = pin_arguments(log.delivery.settled, str(folder.workspace), folder.pinned_policy)
        self._passed.declare_those_shown()
        finished = FinishedRun(folder, log, result, self._passed)
        for findings in self._supervisor.examine(finished) if examine else ():
            result.add(findings)
        self._passed.prepare_reports()
        folder.write(folder.result, stored := self._passed.hidden_in(result))
        return finished if self._supervisor.returns_passed_values else finished._replace(result=stored)

    def _start(self, *, sandboxed: bool, model: events.ModelKind) -> None:
        spec, folder, self._started = self._spec, self._folder, True
        started = events.RunStarted(
            version=VERSION,
            run_id=folder.run_id,
            name=spec.name,
            agent=spec.agent_name,
            workspace=str(folder.workspace),
            sandboxed=sandboxed,
            model=model,
            rules=[str(rule) for rule in spec.rules],
            allow_stall=spec.allow_stall,
            mocked_tools=self._mocking.tools,
            follow_ups=spec.follow_ups,
            facts=spec.user.is_required if spec.user else None,
            knows=spec.user.texts if spec.user else {},
            counting=COUNTING if spec.user else 1,
            time=self._start_time,
        )
        self._record(started)

    def _show(self, event: Event) -> None:
        if progress := self._supervisor.progress:  # Gates are shown whole, as whoever answers them sees them.
            is_gate = isinstance(event, events.GateOpened | events.GateAnswered)
            progress(event if is_gate else self._passed.hidden_in(event))
        if self._supervisor.observer:
            self._supervisor.observer(event)

    def _record(self, event: Event) -> None:
        self._journal.record(event)
        for observe in self._observers:
            observe(event)


@contextmanager
def _serving(endpoint: ModelEndpoint | None) -> Iterator[str | None]:
    if endpoint is None:
        yield None
        return
    from askgate.harness.endpoints.server import serve

    with serve(endpoint.backend) as url:
        yield url
