"""Self-contained pages for a run, a suite and an exploration."""

from askgate.harness.report.html.pages import tree_svg, write_exploration, write_report

__all__ = ["tree_svg", "write_exploration", "write_report"]
