"""Running many things side by side, within a budget."""

import math
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec import Struct

from askgate.errors import AskgateError, UsageError
from askgate.harness.events import Fault
from askgate.harness.runs.interrupts import LONGEST_WAIT_S, pause, raise_if_interrupted
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.runs.verdict import Failure
from askgate.harness.suites.pace import Pace, lost_to_a_rate_limit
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
    at_once: int  # The pace at which it was started, and when.
    started_at: float


def run_batch(
    items: Sequence[T],
    run_one: Callable[[T, float | None], RunResult],
    *,
    name_of: Callable[[T], str] = str,
    jobs: int = 1,
    budget_usd: float | None = None,
    spent_usd: float = 0.0,
    pace: Pace | None = None,
    needs_ample_shares: bool = False,
    on_dropped: Callable[[RunResult], None] = lambda result: None,
) -> Iterator[tuple[int, RunResult]]:
    """Each item's position and result, as they come. `run_one` also gets what it may spend.

    An expected error fails only its own item. After a result with a `blocker` no other starts, or gets a result.
    A run that is lost to a rate limit goes to `on_dropped`, and is made again at a slower pace, if there is one.
    So does one that its share cut short, if more than that is left. It is made again last and alone, with all the rest.
    """
    budget, waiting, is_blocked = Budget(budget_usd, spent_usd), deque(range(len(items))), False
    pace = pace or Pace()
    failures: list[str | None] = []
    dropped: dict[int, list[tuple[str, float]]] = defaultdict(list)  # Why each run was lost, and what it cost.
    outgrown: set[int] = set()

    def next_task(running: list[_Task]) -> _Task | None:
        promised = [task.cap_usd for task in running]
        at_once = pace.at_once(jobs, budget.left([]) if needs_ample_shares and budget_usd else None)
        if is_blocked or not waiting or len(running) >= at_once:
            return None
        if running and (waiting[0] in outgrown or budget.left(promised) <= 0):  # One may spend less.
            return None
        sharers = sum(position not in outgrown for position in islice(waiting, at_once - len(running)))
        cap_usd = budget.share(promised, 1 if waiting[0] in outgrown else sharers)
        if running and needs_ample_shares and cap_usd is not None and cap_usd < pace.ample_usd:
            return None
        return _Task(waiting.popleft(), cap_usd, at_once, time.monotonic())

    def attempt(task: _Task) -> RunResult:
        item = items[task.position]
        if task.cap_usd == 0:
            message = f"not run: the budget of ${budget.usd:g} is used up (${budget.spent:.4f} spent so far)"
            return result_without_a_run(name_of(item), failure=Failure("budget", message))
        while (left_s := pace.resumes_at - time.monotonic()) > 0:
            pause(left_s)
        try:
            return run_one(item, task.cap_usd)
        except AskgateError as error:
            return result_without_a_run(name_of(item), Fault.of(error))

    def queue_again(task: _Task, result: RunResult) -> str | None:
        """Has a run wait for another try if its fault was to run beside others, and says what the fault was."""
        if task.at_once > 1 and lost_to_a_rate_limit(result):
            waiting.appendleft(task.position)
            return "a rate limit"
        if result.outcome == "error" and task.cap_usd and task.cap_usd <= result.spent_usd < budget.left([]):
            waiting.append(task.position)
            outgrown.add(task.position)
            return "it had used up its share of the budget"
        return None

    jobs = min(jobs, len(items)) or 1
    for task, result in run_pool(next_task, attempt, jobs):
        budget.spent += result.spent_usd
        pace.take(result, task.started_at, task.at_once, jobs)
        if not is_blocked and (why := queue_again(task, result)):
            dropped[task.position].append((why, result.paid_usd))
            on_dropped(result)
            continue
        if lost := dropped.pop(task.position, None):
            reasons, result.lost_usd = " and ".join(dict(lost)), sum(usd for _, usd in lost)
            again, runs = "to run again" if task.cap_usd == 0 else "run again", count(len(lost), "lost run")
            result.warnings.append(f"it was {again} after {reasons}; {runs} cost ${result.lost_usd:.2f}")
        if not result.cost and budget_usd and result.out_dir and result.model == "live":
            result.warnings.append("the agent reported no cost, so this run does not count against the budget")
        failures.append(_agents_failure(result))
        if failures[-1] and failures[-_ALIKE:] == failures[-1:] * _ALIKE:  # Most agents do not say what kind it is.
            result.blocker = result.blocker or f"{_ALIKE} runs in a row ended alike: {failures[-1]}"
        if result.blocker and not is_blocked and waiting:
            is_blocked = True
            more = count(len(waiting), "more run")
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
