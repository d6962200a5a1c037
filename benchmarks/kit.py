"""What benchmarks share: figures, baselines and timing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.kit import BIN, isolated_environment

ASKGATE = BIN / "askgate"
WHY_SLOWER_THAN_BARE = "(imports, and the mounts that hide the user's folders, take longer on a slow machine)"


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    limit: float  # The target: at most this, in the same unit.
    baseline: float | None = None  # Measured in the same run, in the same unit.
    baseline_name: str = ""
    why_missed: str = ""  # What a profile has shown. It is printed beside a miss.


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder. Inside the block this process, and so its children, has a clean environment."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        environment = isolated_environment(Path(folder, "home"))
        os.environ.clear()
        os.environ.update(environment)
        try:
            yield Path(folder).resolve()
        finally:
            os.environ.clear()
            os.environ.update(before)


def run(*command: object, code: int = 0, **options: object) -> subprocess.CompletedProcess:
    finished = subprocess.run([str(part) for part in command], capture_output=True, **options)
    assert finished.returncode == code, finished.stderr.decode()
    return finished


def seconds_and_peak_mb(*command: object, **options: object) -> tuple[float, float]:
    """The memory is the process's own, without the agent's."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as stderr:
        with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=stderr, **options) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.005)
        stderr.seek(0)
        assert process.returncode == 0, f"{command} exited {process.returncode}: {stderr.read().decode()[-5000:]}"
    return time.perf_counter() - start, peak / 1e6


def bare_interpreter() -> None:
    run(sys.executable, "-c", "pass")


def medians_ms(*actions: Callable[[], object], rounds: int = 21) -> list[float]:
    """Each action's median time. They take turns, so that a busy moment weighs on all alike."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds + 1):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append((time.perf_counter() - start) * 1000)
    return [statistics.median(taken[1:]) for taken in times]  # The first round fills caches.
