"""Rewrite the reference tables and the JSON Schema from the code."""

from pathlib import Path

from askgate.harness.cases.reference import json_schema, markdown, options_table

ROOT = Path(__file__).parents[1]
MARK = "<!-- The rest is written by scripts/generate_reference.py. -->\n\n"

page = ROOT / "docs/assertions.md"
page.write_text(page.read_text("utf-8").partition(MARK)[0] + MARK + markdown(), "utf-8")
(ROOT / "src/askgate/harness/cases/scenario.schema.json").write_text(json_schema(), "utf-8")

page = ROOT / "docs/runs.md"
head, start, rest = page.read_text("utf-8").partition("<!-- options -->\n")
page.write_text(head + start + options_table() + rest[rest.index("<!-- /options -->") :], "utf-8")
