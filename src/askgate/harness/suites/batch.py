"""Running many things side by side, within a budget."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct

from askgate.errors import AskgateError, UsageError
from askgate.harness.events import Fault
from askgate.harness.runs.interrupts import LONGEST_WAIT_S, raise_if_interrupted
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.runs.verdict import Failure
from askgate.support.text import count

T = TypeVar("T")
R = TypeVar("R")

_ALIKE = 3


class Budget(Struct):
    """Dollars for many runs together. `promised` holds the shares that the runs in progress may still spend."""

    usd: float | None  # None for no limit.
    spent: float = 0.0

    def left(self, promised: Sequence[float | None]) -> float:
        return math.inf if self.usd is None else self.usd - self.spent - sum(filter(None, promised))

    def share(self, promised: Sequence[float | None], free_jobs: int, at_least: float = 0.0) -> float | None:
        """What one more run may spend, such that `free_jobs` more cannot pass the limit."""
        return None if self.usd is None else max(self.left(promised) / free_jobs, at_least)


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
    spent_usd: float = 0.0,
) -> Iterator[tuple[int, RunResult]]:
    """Each item's position and result, as they come. `run_one` also gets what it may spend.

    An expected error fails only its own item. After a result with a `blocker` no other starts, or gets a result.
    """
    budget, started, is_blocked = Budget(budget_usd, spent_usd), 0, False

    failures: list[str | None] = []

    def next_task(running: list[_Task]) -> _Task | None:
        nonlocal started
        promised = [task.cap_usd for task in running]
        if is_blocked or started == len(items) or (running and budget.left(promised) <= 0):  # One may spend less.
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
        budget.spent += result.spent_usd
        if not result.cost and budget_usd and result.out_dir and result.model == "live":
            result.warnings.append("the agent reported no cost, so this run does not count against the budget")
        failures.append(_agents_failure(result))
        if failures[-1] and failures[-_ALIKE:] == failures[-1:] * _ALIKE:  # Most agents do not say what kind it is.
            result.blocker = result.blocker or f"{_ALIKE} runs in a row ended alike: {failures[-1]}"
        if result.blocker and not is_blocked and started < len(items):
            is_blocked = True
            more = count(len(items) - started, "more run")
            result.warnings.append(f"stopped before {more}, which would fail alike; mend that, and start them again")
        yield task.position, result


def _agents_failure(result: RunResult) -> str | None:
    """Why the agent of a live run failed before its model had done anything, without the ids that vary."""
    has_worked = result.usage and result.usage.output_tokens
    if result.model != "live" or has_worked or result.decisions or result.outcome != "error" or not result.out_dir:
        return None
    messages = (failure.message for failure in result.verdict.failures if failure.code in ("agent", "runtime"))
    return next((re.sub(r"\b(?=\w*\d)\w{8,}", "…", message) for message in messages), None)


def run_pool(next_task: Callable[[list[T]], T | None], run: Callable[[T], R], jobs: int) -> Iterator[tuple[T, R]]:
    """Each task with its outcome, as it ends. `next_task` gets those in progress, and gives None if none can start.

    Only `run` is called on other threads. After an error no task starts, and those in progress are waited for.
    """
    if jobs == 1:
        while (task := next_task([])) is not None:
            raise_if_interrupted()
            yield task, run(task)
        return
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    running: dict[Future[R], T] = {}
    with ThreadPoolExecutor(jobs) as pool:
        while True:
            while len(running) < jobs and (task := next_task(list(running.values()))) is not None:
                running[pool.submit(run, task)] = task
            if not running:
                return
            ended = wait(running, LONGEST_WAIT_S, FIRST_COMPLETED).done
            for future in sorted(ended, key=lambda future: future.exception() is not None):  # Errors come last.
                yield running.pop(future), future.result()


def shard(items: Sequence[T], which: str | None) -> list[T]:
    """Every Nth item from the Ith on, for `which` of the form `I/N`."""
    if which is None:
        return list(items)
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", which)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard {which!r} is not I/N with I from 1 to N", "For example: --shard 1/4")
    return list(items[int(found[1]) - 1 :: int(found[2])])
