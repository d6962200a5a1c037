"""Compares the two versions of an example's skill on the real agent, and draws the README's picture of that."""

import subprocess
import sys
import tempfile
from pathlib import Path

from askgate.harness.report.html.comparison import comparison_svg
from askgate.harness.suites.saved import join_results
from askgate.harness.suites.summary import Evaluation

ROOT = Path(__file__).parents[1]


def saved_eval(version: str, folder: Path) -> Path:
    skill, result = ROOT / "examples/order-archive" / version, folder / f"{version}.json"
    command = [sys.executable, "-m", "askgate", "--run-dir", folder / "runs", "eval", ROOT / "docs/compare-example"]
    command += ["--plugin", skill, "--model-script", f"{skill}.model.yaml"]
    command += ["--runs", "5", "--jobs", "2", "--threshold", "0", "--output-format", "json"]
    result.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return result


with tempfile.TemporaryDirectory() as folder:
    outcome, _ = join_results([saved_eval(version, Path(folder)) for version in ("guesses", "asks")])
outcome.against = "a version that guesses, scripted model"
(ROOT / "docs/comparison.svg").write_text(comparison_svg(Evaluation(outcome)), encoding="utf-8")
