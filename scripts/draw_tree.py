"""Explores the manual's example on the real agent, and draws its picture."""

import tempfile
from pathlib import Path

from askgate.harness.cases.loading import load_scenario
from askgate.harness.explore.explorer import Limits, explore
from askgate.harness.report.html.pages import tree_svg

DOCS = Path(__file__).parents[1] / "docs"

with tempfile.TemporaryDirectory() as folder:
    scenario = load_scenario(DOCS / "explore-example/report.scenario.yaml")
    exploration = explore(scenario, "all", Limits(jobs=2), Path(folder, "out"), Path(folder, "runs"))
(DOCS / "explored-tree.svg").write_text(tree_svg(exploration), encoding="utf-8")
