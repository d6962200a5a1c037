"""What `eval --ablate` and `improve` share: a skill with its cases, what they may cost, and their progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, cycle, islice

from askgate.cli.batch_options import tell_each_once
from askgate.errors import UsageError
from askgate.harness.authoring.experiment import Experiment
from askgate.harness.authoring.versions import Versions
from askgate.harness.cases.scenario import Case
from askgate.harness.runs.dry_run import check_start
from askgate.harness.suites.evaluation import open_runner
from askgate.harness.suites.forecast import CostHistory, Forecast
from askgate.harness.suites.planning import EvalOptions, check_eval, plan_eval
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.trial_log import TrialLog
from askgate.harness.suites.trials import Execution, Trial
from askgate.support.text import one_line, tell


def load_cases(options: EvalOptions, execution: Execution) -> list[Case]:
    """The cases with their snapshots. One that does not load would silently guard nothing, so it stops the command."""
    plan = plan_eval(options)
    check_eval(plan, options, execution.fallback, jobs=execution.jobs)
    for error in plan.load_errors:
        raise UsageError(f"not loaded: {error.message}", error.hint or "Mend that case, or move it away.")
    tell_each_once((one_line(row.case.name), note) for row in plan.rows for note in row.notes)
    return [case for row in plan.rows for case in row.to_run.values()]


def tell_cost(versions: Versions, options: EvalOptions, execution: Execution, runs: int, *, dry_run: bool) -> Forecast:
    """Says what the most runs would cost. A dry run also checks that they could start."""
    cases = versions.cases
    if dry_run:
        for warning in check_start((case.scenario.spec for case in cases), execution.fallback, options.runs_root):
            tell(warning)
    trials = list(islice(cycle(map(Trial, cases)), runs))
    forecast = CostHistory(options.store).forecast(trials, execution.jobs_for(trials))
    if any(case.scenario.spends_tokens for case in cases):
        tell(f"If it takes every run: {forecast}" if forecast.known_runs else str(forecast))
    return forecast


@contextmanager
def open_experiment(versions: Versions, execution: Execution, log: TrialLog, max_runs: int) -> Iterator[Experiment]:
    numbers = count(1)

    def tell_trial(result: TrialResult, _number: int, _total: int) -> None:
        outcome = "error" if result.score is None else f"{result.score:.2f}"
        lines = [f"[{next(numbers)}] {outcome} {one_line(result.case)} ({one_line(result.variant)})"]
        lines += [f"✗ {one_line(result.fault.message, 300)}"] if result.is_error else []
        tell("  " + "\n    ".join(lines + [f"warning: {one_line(warning, 400)}" for warning in result.warnings]))

    with open_runner(execution._replace(on_result=tell_trial), log) as runner:
        yield Experiment(runner, versions.case_on, max_runs)
