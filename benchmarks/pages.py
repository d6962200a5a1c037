"""How long the largest pages take: written by `askgate report`, then loaded and laid out by Chromium."""

from pathlib import Path

from askgate.harness.explore.tree import write_exploration_index
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.status import Status
from benchmarks.kit import ASKGATE, Figure, medians_ms, run, scratch
from tests.kit.reports import answered, chromium, explored, stored_run

_LIMIT_MS = 2000


def measure() -> list[Figure]:
    with scratch() as folder, chromium(folder / "profile") as browser:
        sources = {"a 1,000-gate run": _long_run(folder), "a 256-leaf tree": _wide_tree(folder)}
        return [_figure(name, source, folder / "page.html", browser) for name, source in sources.items()]


def _figure(name: str, source: Path, page: Path, browser) -> Figure:
    def show() -> None:
        browser.get(page.as_uri())
        browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")  # Until it is painted.

    writing, showing = medians_ms(lambda: run(ASKGATE, "report", source, "--out", page), show, rounds=5)
    return Figure(f"The page of {name}, written and shown", writing + showing, "ms", _LIMIT_MS, writing, "written only")


def _long_run(root: Path) -> Path:
    result = stored_run(root, [event for number in range(1000) for event in answered(number, f"Question {number}?")])
    folder = RunFolder(Path(result.out_dir))
    folder.write(folder.result, result)
    folder.write(folder.status, Status(1, result.run_id, result.name, "passed", 0, result.out_dir, ""))
    return folder.path


def _wide_tree(root: Path) -> Path:
    questions = {f"Question {number}?": [f"Yes {number}", f"No {number}"] for number in range(8)}
    folder = root / "exploration"
    write_exploration_index(explored(folder, questions, [tuple(no for _, no in questions.values())]), folder)
    return folder
