"""Signals stop every run in the process, at a point where its record is whole."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Handlers run only on the main thread, and a signal that lands on another does not end its wait.
LONGEST_WAIT_S = 0.5

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_wakers: set[Callable[[], None]] = set()
_received: list[int] = []


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        super().__init__(f"interrupted by {signal.Signals(signal_number).name}")
        self.exit_code = 128 + signal_number


def catch_signals() -> None:
    """Has signals stop the runs. Only the command line calls it: a library leaves its program's handlers alone."""
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # Respect nohup.
                signal.signal(number, _on_signal)


def release_signals() -> None:
    """Lets a first signal that comes after the command end the process. An exception could no longer be caught."""
    for number in () if _received else _SIGNALS:
        if signal.getsignal(number) is _on_signal:
            signal.signal(number, signal.SIG_DFL)


def raise_if_interrupted() -> None:
    if _received:
        raise Interrupted(_received[0])


def pause(seconds: float) -> None:
    """Waits a moment of at most so long, for a caller that waits in a loop and must notice a signal."""
    raise_if_interrupted()
    time.sleep(min(seconds, 0.01))


@contextmanager
def deferred(wake: Callable[[], None]) -> Iterator[None]:
    """A block inside which a signal only calls `wake`. The block must call `raise_if_interrupted`."""
    _wakers.add(wake)
    try:
        yield
    finally:
        _wakers.discard(wake)


def _on_signal(number: int, _frame: object) -> None:
    _received.append(number)
    wakers = list(_wakers)
    for wake in wakers:
        wake()
    if not wakers or len(_received) > 1:
        raise Interrupted(number)
