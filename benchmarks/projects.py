"""Setting up a workspace from a project of 50,000 files, beside `cp -a`."""

import os
import random
import time
from pathlib import Path

from askgate.harness.inputs import Project
from benchmarks.kit import Figure, run, scratch
from tests.kit.repositories import prepared

FILES = 50_000
ROUNDS = 2


def write_tree(root: Path, files: int) -> None:
    """Sizes as in a source tree: most files have a few kB, and some are far larger."""
    draw = random.Random(0)
    for number in range(files):
        folder = root / f"package-{number // 500}" / f"module-{number // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file-{number}.txt").write_bytes(draw.randbytes(int(draw.lognormvariate(7.6, 1.0))))


def measure(files: int = FILES) -> list[Figure]:
    with scratch() as folder:
        write_tree(source := folder / "project", files)
        ours, plain = [], []
        for number in range(ROUNDS):
            os.sync()  # Or one copy would wait for the disk to take the one before it.
            start = time.perf_counter()
            prepared(folder / "runs", project=Project(str(source)))
            ours.append(time.perf_counter() - start)
            os.sync()
            start = time.perf_counter()
            run("cp", "-a", source, folder / f"copy-{number}")
            plain.append(time.perf_counter() - start)
    name, baseline = f"Setting up a project of {files:,} files", min(plain) * 1000
    return [Figure(name, min(ours) * 1000, "ms", 1.5 * baseline, baseline, "`cp -a`")]
