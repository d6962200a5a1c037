"""Setting up a workspace from a project of 50,000 files, beside `cp -a`."""

import random
import time
from pathlib import Path

from askgate.harness.inputs import Project
from benchmarks.kit import Figure, run, scratch
from tests.kit.repositories import prepared

FILES = 50_000


def write_tree(root: Path, files: int) -> None:
    """Sizes as in a source tree: most files have a few kB, and some are far larger."""
    draw = random.Random(0)
    for number in range(files):
        folder = root / f"package-{number // 500}" / f"module-{number // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file-{number}.txt").write_bytes(draw.randbytes(int(draw.lognormvariate(7.6, 1.0))))


def measure(files: int = FILES) -> list[Figure]:
    """One round, since writing and removing so many files takes most of a minute."""
    with scratch() as folder:
        write_tree(source := folder / "project", files)
        start = time.perf_counter()
        run("cp", "-a", source, folder / "copy")  # First, so that ours is the one to meet a busy disk.
        between = time.perf_counter()
        prepared(folder / "runs", project=Project(str(source)))
        plain_ms, ours_ms = (between - start) * 1000, (time.perf_counter() - between) * 1000
    name = f"Setting up a project of {files:,} files"
    why = "(besides the copy, each file is read for secrets, for paths to rewrite and for its digest)"
    return [Figure(name, ours_ms, "ms", 1.5 * plain_ms, plain_ms, "`cp -a`", why)]
