"""`askgate eval` beside `claude plugin eval`, and on a large suite."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.kit import ASKGATE, Figure, run, scratch, seconds_and_peak_mb
from tests.kit.model import scripted_model
from tests.kit.runs import call, login
from tests.kit.suites import LOAD, SKILL, case_files, first_party_eval, judge_calls, write_files, write_shop

CASES, RUNS, JOBS = 10, 3, 2
GRADERS = {
    "skill": {"type": "tool_used", "tool": "Skill"},
    "file": {"type": "file_exists", "path": "*.md"},
    "total": {"type": "regex", "pattern": r"Total: \d+"},
    "judge": {"type": "llm", "criteria": "Gives the total."},
}
SCRIPT = {
    "turns": [LOAD, call("Write", file_path="report.md", content="42"), {"say": "Total: 42"}],
    "side_calls": {"Gives the total.": "PASS"},
}


def measure() -> Iterator[Figure]:
    yield from _beside_the_first_party_tool()
    yield _dry_run()


def _beside_the_first_party_tool() -> Iterator[Figure]:
    with scratch() as folder, scripted_model(SCRIPT, folder) as model:
        files = {path: text for n in range(CASES) for path, text in case_files(f"case-{n}", graders=GRADERS).items()}
        plugin, flags = write_shop(folder, files), ["--runs", str(RUNS), "-j", str(JOBS)]
        with_shell = _their_seconds(plugin, model.url, *flags, "--allow-tools", "Write", "Bash")
        their_calls = len(judge_calls(model))
        start = time.perf_counter()
        run(ASKGATE, "eval", plugin, *flags, env=os.environ | login(model))
        seconds, calls = time.perf_counter() - start, len(judge_calls(model)) - their_calls
        without_shell = _their_seconds(plugin, model.url, *flags, "--allow-tools", "Write")
    name, other = f"An eval of {CASES} cases, {RUNS} runs each", "`claude plugin eval`"
    # askgate always offers a sandboxed shell. The other tool starts the sandbox only if it is told to offer one.
    yield Figure(name, seconds, "s", with_shell, with_shell, f"{other} with a shell")
    yield Figure("The same eval", seconds, "s", without_shell, without_shell, f"{other} without a shell")
    yield Figure("Its judge calls, when the votes agree", calls, "calls", 0.7 * their_calls, their_calls, other)


def _their_seconds(plugin: Path, model_url: str, *flags: str) -> float:
    start = time.perf_counter()
    result = first_party_eval(plugin, model_url, "--ablation", "none", *flags)
    assert result["aggregates"]["overallScore"] == 1
    return time.perf_counter() - start


def _dry_run() -> Figure:
    cases = [{"id": n, "prompt": "Write it. " * 30, "assertions": [f"Point {k}." for k in range(6)]} for n in range(6)]
    with scratch() as folder:
        for number in range(400):
            write_files(folder / f"skills/skill-{number}", {"SKILL.md": SKILL, "evals/evals.json": {"evals": cases}})
        seconds, _ = seconds_and_peak_mb(ASKGATE, "eval", folder, "--dry-run")
    return Figure("`eval --dry-run` on 2,400 cases of 400 skills", seconds, "s", 5)
