"""How long the largest pages take: written by `askgate report`, then loaded and laid out by Chromium."""

import random
from pathlib import Path

from askgate.harness.explore.tree import write_exploration_index
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.status import Status
from askgate.harness.suites.results import EvalOutcome
from benchmarks.kit import ASKGATE, Figure, medians_ms, run, scratch, seconds_and_peak_mb
from tests.kit.evals import save, trial
from tests.kit.reports import answered, chromium, explored, stored_run

_LIMIT_MS = 2000


def measure() -> list[Figure]:
    with scratch() as folder, chromium(folder / "profile") as browser:
        sources = {"a 1,000-gate run": _long_run(folder), "a 256-leaf tree": _wide_tree(folder)}
        figures = [_figure(name, source, folder / "page.html", browser) for name, source in sources.items()]
        return figures + _large_eval(folder, browser)


def _show(page: Path, browser) -> None:
    browser.get(page.as_uri())
    browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")  # Until it is painted.


def _large_eval(root: Path, browser) -> list[Figure]:
    """Both variants of each case have 10 runs. Each run has 3 gates, and about 4.5 kB of result."""
    stored = stored_run(root, [event for number in range(3) for event in answered(number, f"Question {number}?")])
    chance, names = random.Random(1), [f"case {number}" for number in range(1000)]
    results = [
        trial(name, variant, number, chance.choice((0, 0.5, 1, 1)), run=stored, final_message="Done. " * 500 + "✅🎉")
        for name in names
        for variant in ("candidate", "baseline")
        for number in range(1, 11)
    ]
    saved = save(root / "eval.json", EvalOutcome(cases=names, results=results, against="git:main"))
    page = root / "eval.html"
    reports = ("--html", page, "--junit", root / "junit.xml", "--markdown", root / "summary.md")
    _, peak = seconds_and_peak_mb(ASKGATE, "compare", saved, *reports, "--threshold=0", "--output-format=json")
    browser.get("about:blank")
    browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    _show(page, browser)
    metrics = {one["name"]: one["value"] for one in browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]}
    return [
        Figure("Every report of 1,000 cases × 10 runs × 2 variants: memory", peak, "MB", 500),
        Figure("The page of that eval: size", page.stat().st_size / 1e6, "MB", 15),
        Figure("The page of that eval, shown: processor time", metrics["TaskDuration"], "s", 5),
    ]


def _figure(name: str, source: Path, page: Path, browser) -> Figure:
    writing, showing = medians_ms(
        lambda: run(ASKGATE, "report", source, "--out", page), lambda: _show(page, browser), rounds=5
    )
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
