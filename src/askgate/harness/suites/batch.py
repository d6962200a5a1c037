"""Running many things: found in folders, in parallel, in shards, within a budget."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from askgate.errors import AskgateError, UsageError
from askgate.harness import events
from askgate.harness.runs.folder import VERSION
from askgate.harness.runs.interrupts import LONGEST_WAIT_S, raise_if_interrupted
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import LogSummary

T = TypeVar("T")

_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")

OnResult = Callable[[RunResult, int, int], None]  # A result, how many are done, and how many there are.


class Budget(Generic[T]):
    """Dollars for a whole batch. `cap` gives an item that can spend no more than the amount."""

    def __init__(self, usd: float, cap: Callable[[T, float], T]) -> None:
        self.usd = usd
        self.cap = cap
        self.spent = 0.0
        self._shares: list[float] = []  # Promised to the runs in progress.

    def reserve(self, parallel: int) -> float:
        """A share of what is left, such that `parallel` runs together cannot pass the limit."""
        left = self.usd - self.spent - sum(self._shares)
        self._shares.append(share := max(left, 0) / max(parallel - len(self._shares), 1))
        return share

    def settle(self, share: float, result: RunResult) -> None:
        self._shares.remove(share)
        if result.cost:
            self.spent += result.cost.usd
        elif result.out_dir and result.model == "live":
            result.warnings.append("the agent reported no cost, so this run does not count against the budget")


def own_files(root: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files below a folder that are not hidden, installed, or a run's copies of its inputs."""
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        if "status.json" in names and "events.jsonl" in names:
            folders.clear()
        else:
            yield from (Path(folder, name) for name in names if name.endswith(suffixes) and name[0] != ".")


def shard(items: Sequence[T], which: str | None) -> list[T]:
    """Every Nth item from the Ith on, for `which` of the form `I/N`."""
    if which is None:
        return list(items)
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", which)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard {which!r} is not I/N with I from 1 to N", "For example: --shard 1/4")
    return list(items[int(found[1]) - 1 :: int(found[2])])


def run_batch(
    items: Sequence[T],
    run_one: Callable[[T], RunResult],
    *,
    name_of: Callable[[T], str] = str,
    jobs: int = 1,
    budget: Budget[T] | None = None,
    on_result: OnResult | None = None,
) -> list[RunResult]:
    """One result for each item, in order. One that raises an expected error, or finds no money left, fails alone."""
    lock, done = Lock(), 0

    def attempt(item: T) -> RunResult:
        nonlocal done
        raise_if_interrupted()
        with lock:
            share = budget.reserve(min(jobs, len(items) - done)) if budget else 0.0
        try:
            if budget and share <= 0:
                result = _out_of_money(name_of(item), budget)
            else:
                result = run_one(budget.cap(item, share) if budget else item)
        except AskgateError as error:
            result = failed_to_run(name_of(item), error)
        with lock:
            done += 1
            if budget:
                budget.settle(share, result)
            if on_result:
                on_result(result, done, len(items))
        return result

    if jobs == 1 or len(items) < 2:
        return [attempt(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor, wait

    with ThreadPoolExecutor(jobs) as pool:
        futures = [pool.submit(attempt, item) for item in items]
        try:
            for future in futures:
                while not future.done():
                    wait([future], LONGEST_WAIT_S)
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)  # After an error, the items that have not begun.
    return [future.result() for future in futures]


def failed_to_run(name: str, error: AskgateError) -> RunResult:
    start = events.RunStarted(VERSION, "", name, "", "", sandboxed=False, model="live")
    return LogSummary([start, events.RunEnded(events.Fault.of(error))]).result(None)


def _out_of_money(name: str, budget: Budget[T]) -> RunResult:
    message = f"not run: the budget of ${budget.usd:g} is used up (${budget.spent:.4f} spent so far)"
    result = failed_to_run(name, AskgateError(message))
    result.error, result.verdict.failures = None, []
    result.fail("budget", message)
    return result
