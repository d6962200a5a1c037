"""Running tasks side by side."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from askgate.harness.runs.interrupts import LONGEST_WAIT_S, raise_if_interrupted

T = TypeVar("T")
R = TypeVar("R")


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
