"""Running a plan. `run`, `record`, `eval` and the Python API all come through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from msgspec.structs import replace

from askgate.harness.cases.running import fallback_choice
from askgate.harness.deciders.fallback import open_fallback
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.runs.result import RunResult
from askgate.harness.suites.batch import run_batch
from askgate.harness.suites.edits import edits_of
from askgate.harness.suites.forecast import CostHistory
from askgate.harness.suites.pace import Pace
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.progress import Meter
from askgate.harness.suites.rejudging import judged_again
from askgate.harness.suites.results import EvalOutcome, TrialResult
from askgate.harness.suites.rounds import Runner, run_rounds
from askgate.harness.suites.trial_log import TrialLog
from askgate.harness.suites.trials import Execution, Trial, run_trial, trial_result
from askgate.llm.claude_call import reusing_processes


def evaluate(
    plan: Plan,
    execution: Execution,
    log: TrialLog | None = None,
    on_batch: Callable[[int, Sequence[Trial]], None] = lambda kept, pending: None,
    on_more: Callable[[str], None] = lambda why: None,
) -> EvalOutcome:
    """The results of every trial of the plan, unless one shows that the rest would fail alike.

    Each goes into `log` as it ends, and one that the log holds already is not run again. Before each batch, `on_batch`
    gets the number of those and the trials to run. `on_more` is told why a batch is added to that of the plan.
    """
    edits = edits_of(plan)
    with open_runner(execution, log, on_batch) as runner:
        outcome = run_rounds(plan, runner, execution.budget_usd, on_more)
    return replace(outcome, edits=edits)


@contextmanager
def open_runner(
    execution: Execution,
    log: TrialLog | None = None,
    on_batch: Callable[[int, Sequence[Trial]], None] = lambda kept, pending: None,
) -> Iterator[Runner]:
    """What `evaluate` runs its trials with, for a caller whose next trials depend on the results so far."""
    with reusing_processes(), _shared_decider(execution) as shared:
        yield _Runner(execution, shared, log, on_batch)


class _Runner:
    """Runs one batch of an eval's trials after another, from one budget."""

    def __init__(
        self,
        execution: Execution,
        decider: GateDecider | None,
        log: TrialLog | None,
        on_batch: Callable[[int, Sequence[Trial]], None],
    ) -> None:
        self._execution, self._decider, self._log, self._on_batch = execution, decider, log, on_batch
        self._started, self.spent_usd, self._is_blocked = 0, 0.0, False
        self._meter, self._metered_usd = execution.meter or Meter(lambda line: None), 0.0
        self._pace = Pace(self._meter.tell)

    def run(self, trials: Sequence[Trial]) -> Iterator[tuple[Trial, TrialResult]]:
        log, kept, pending, outdated = self._log, list[Trial](), list[Trial](), list[Trial]()
        for trial in trials:
            is_kept = log and log.kept(trial) is not None and not self._lacks_cassette(trial)
            (kept if is_kept else pending).append(trial)
        yield from self._run_batch(pending, len(kept))
        for trial in kept:  # Only a new run shows which model is served now.
            if log and (result := log.kept(trial)) is not None:
                yield trial, result
            else:
                outdated.append(trial)
        if outdated and not self._is_blocked:
            yield from self._run_batch(outdated, len(kept) - len(outdated))

    def _lacks_cassette(self, trial: Trial) -> bool:
        """Whether one is asked for that is not there. Only a new run can make it."""
        recording = self._execution.recording
        return recording is not None and not recording(trial).path.exists()

    def _run_batch(self, pending: Sequence[Trial], kept: int) -> Iterator[tuple[Trial, TrialResult]]:
        execution = self._execution
        self._on_batch(kept, pending)
        batch = run_batch(
            pending,
            self._run_trial,
            name_of=lambda trial: trial.case.name,
            jobs=execution.jobs_for(pending),
            budget_usd=execution.budget_usd,
            spent_usd=self.spent_usd,
            pace=self._pace,
            needs_ample_shares=execution.jobs is None,
            on_dropped=self._charge,
        )
        total = self._started + len(pending)
        self._meter.usd += self.spent_usd - self._metered_usd  # What a writer has spent from the same budget.
        with self._meter.running(len(pending)):
            for position, ended in batch:
                if not isinstance(ended, TrialResult):  # It never started.
                    ended = trial_result(pending[position], ended, for_scores=execution.for_scores)
                self._started += 1
                self._charge(ended)
                self._meter.count(ended)
                self._is_blocked |= ended.blocker is not None
                execution.on_result(ended, self._started, total)
                yield pending[position], ended
        self._metered_usd = self.spent_usd

    def _charge(self, result: RunResult) -> None:
        self.spent_usd += result.spent_usd
        self._meter.usd += result.paid_usd

    def _run_trial(self, trial: Trial, cap_usd: float | None) -> TrialResult:
        earlier = self._log.finished_run(trial) if self._log and not self._lacks_cassette(trial) else None
        if self._log and earlier is not None and (judged := judged_again(earlier, trial.case.scenario)) is not None:
            self._log.add(trial, judged, is_new_run=False)
            return judged
        choice = fallback_choice(trial.case.scenario, self._execution.fallback)
        with open_fallback(choice) if self._decider is None else nullcontext(self._decider) as fallback:
            result = run_trial(trial, self._execution, fallback, cap_usd)
        if self._log:
            self._log.add(trial, result)
            CostHistory(self._log.path.parent).add(trial, result)
        return result


def _shared_decider(execution: Execution) -> AbstractContextManager[GateDecider | None]:
    """Trials in turn share a directory or a helper; parallel ones get a helper each."""
    flags = execution.fallback
    is_shared = flags.decider_dir is not None or (flags.decider_cmd is not None and execution.jobs in (None, 1))
    return open_fallback(flags) if is_shared else nullcontext(execution.decider)
