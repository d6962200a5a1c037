"""Getting one result for each of many trials or cassettes, within a budget."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from askgate.errors import AskgateError
from askgate.harness.events import Fault
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.runs.verdict import Failure
from askgate.harness.suites.budget import Budget
from askgate.harness.suites.pool import run_pool

T = TypeVar("T")

Ended = tuple[int, RunResult]  # With its item's position.


class _Task(NamedTuple):
    position: int
    cap_usd: float | None


def run_batch(
    items: Sequence[T],
    run_one: Callable[[T, float | None], RunResult],
    *,
    name_of: Callable[[T], str] = str,
    jobs: int = 1,
    budget_usd: float | None = None,
) -> Iterator[Ended]:
    """Results as they come. `run_one` also gets what it may spend. An expected error fails only its own item."""
    budget, started = Budget(budget_usd), 0

    def next_task(running: list[_Task]) -> _Task | None:
        nonlocal started
        promised = [task.cap_usd for task in running]
        if started == len(items) or (running and budget.left(promised) <= 0):  # A running one may spend less.
            return None
        started += 1
        return _Task(started - 1, budget.share(promised, min(jobs - len(running), len(items) - started + 1)))

    def attempt(task: _Task) -> RunResult:
        item = items[task.position]
        if task.cap_usd == 0:
            message = f"not run: the budget of ${budget.usd:g} is used up (${budget.spent:.4f} spent so far)"
            return result_without_a_run(name_of(item), failure=Failure("budget", message))
        try:
            return run_one(item, task.cap_usd)
        except AskgateError as error:
            return result_without_a_run(name_of(item), Fault.of(error))

    for task, result in run_pool(next_task, attempt, min(jobs, len(items)) or 1):
        budget.spent += result.other_models_usd
        if result.cost:
            budget.spent += result.cost.usd
        elif budget_usd and result.out_dir and result.model == "live":
            result.warnings.append("the agent reported no cost, so this run does not count against the budget")
        yield task.position, result
