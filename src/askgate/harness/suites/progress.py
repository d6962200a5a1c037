"""A line now and then that says how far long work has come, what it has cost and how long it may yet take."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from askgate.harness.runs.result import RunResult
from askgate.support.text import count, duration

_LOOK_S = 1
_EVERY_S = 15
_QUIET_S = 60  # The longest silence while no run ends.
_FEWEST_RUNS = 3  # To guess the time left from.


class Meter:
    """The runs of one command so far. Its lines are whole and plain, so a log reads as a terminal does."""

    def __init__(self, tell: Callable[[str], None], clock: Callable[[], float] = time.monotonic) -> None:
        self.tell, self._clock = tell, clock
        self.usd = 0.0  # What was really paid: a scripted model's cost is made up.
        self._done = self._left = self._done_when_told = 0
        self._running_s = 0.0  # The time in which the finished runs were made.
        self._has_unknown_cost = False
        self._began = self._told = self._last_end = clock()

    @contextmanager
    def running(self, runs: int = 0) -> Iterator[None]:
        """Reports while so many more runs are made, or an unknown number."""
        self._left, self._last_end, ended = runs, self._clock(), Event()

        def report() -> None:
            while not ended.wait(_LOOK_S):
                self.report_if_due()

        (reporter := Thread(target=report, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            reporter.join()

    def count(self, result: RunResult) -> None:
        self._left = max(self._left - 1, 0)
        if result.out_dir:  # Otherwise it never started.
            now = self._clock()
            self._done, self._running_s, self._last_end = self._done + 1, self._running_s + now - self._last_end, now
            self._has_unknown_cost |= result.model == "live" and result.cost is None

    def report_if_due(self) -> None:
        if self._clock() - self._told >= (_EVERY_S if self._done > self._done_when_told else _QUIET_S):
            self._told, self._done_when_told = self._clock(), self._done
            self.tell(f"So far: {count(self._done, 'run')} in {duration(self._told - self._began)}{self._outlook()}.")

    def _outlook(self) -> str:
        cost = f", {'at least ' * self._has_unknown_cost}${self.usd:.2f}" if self.usd >= 0.005 else ""
        if not self._left:
            return cost
        if self._done < _FEWEST_RUNS:
            return f"{cost}. {self._left} more planned"
        each_s = self._running_s / self._done
        minutes = (self._left * each_s + max(self._clock() - self._last_end - each_s, 0)) / 60
        rounded = round(minutes) if minutes < 15 else 5 * round(minutes / 5)
        left = (
            "under a minute" if minutes < 1 else "about a minute" if rounded == 1 else f"about {duration(60 * rounded)}"
        )
        return f"{cost}. {self._left} more planned, {left}"
