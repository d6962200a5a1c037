"""Running a plan. `run`, `record`, `eval` and the Python API all come through here."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from askgate.harness.cases.running import fallback_choice
from askgate.harness.deciders.fallback import open_fallback
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.suites.batch import run_batch
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.results import EvalOutcome, TrialResult
from askgate.harness.suites.trial_log import TrialLog
from askgate.harness.suites.trials import Execution, Trial, run_trial, trial_result
from askgate.llm.claude_call import reusing_processes

_Key = tuple[int, str, int]  # A trial's row, variant and number.


def evaluate(
    plan: Plan,
    execution: Execution,
    log: TrialLog | None = None,
    on_resumed: Callable[[int, int], None] = lambda kept, pending: None,
) -> EvalOutcome:
    """The results of every trial of the plan, unless one shows that the rest would fail alike.

    Each goes into `log` as it ends, and one that the log holds already is not run again.
    """
    trials = plan.trials()
    finished = {_key(trial): kept for trial in trials if log and (kept := log.kept(trial)) is not None}
    pending = [trial for trial in trials if _key(trial) not in finished]
    on_resumed(len(finished), len(pending))
    with reusing_processes(), _shared_decider(execution) as shared:

        def run(trial: Trial, cap_usd: float | None) -> TrialResult:
            choice = fallback_choice(trial.case.scenario, execution.fallback)
            with open_fallback(choice) if shared is None else nullcontext(shared) as fallback:
                result = run_trial(trial, execution, fallback, cap_usd)
            if log:
                log.add(trial, result)
            return result

        batch = run_batch(
            pending, run, name_of=lambda trial: trial.case.name, jobs=execution.jobs, budget_usd=execution.budget_usd
        )
        for number, (position, ended) in enumerate(batch, 1):
            if not isinstance(ended, TrialResult):  # It never started.
                ended = trial_result(pending[position], ended, for_scores=execution.for_scores)
            finished[_key(pending[position])] = ended
            execution.on_result(ended, number, len(pending))
    return _outcome(plan, finished)


def _key(trial: Trial) -> _Key:
    return trial.row, trial.variant.name, trial.number


def _shared_decider(execution: Execution) -> AbstractContextManager[GateDecider | None]:
    """Trials in turn share a directory or a helper; parallel ones get a helper each."""
    flags = execution.fallback
    is_shared = flags.decider_dir is not None or (flags.decider_cmd is not None and execution.jobs == 1)
    return open_fallback(flags) if is_shared else nullcontext(execution.decider)


def _outcome(plan: Plan, finished: dict[_Key, TrialResult]) -> EvalOutcome:
    results: list[TrialResult] = []
    for position, row in enumerate(plan.rows):
        for label, cell in row.cells.items():
            keys = ((position, label.name, number) for number in range(1, row.runs + 1))
            results += [*(finished[key] for key in keys if key in finished), *cell.saved]
    return EvalOutcome(
        cases=[row.case.name for row in plan.rows],
        variants=plan.variants,
        results=results,
        load_errors=[error.message for error in plan.load_errors],
        against=plan.against,
    )
