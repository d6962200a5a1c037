"""Rewrite the reference tables and the JSON Schema from the code."""

from pathlib import Path

from askgate.harness.cases.layout import json_schema
from askgate.harness.checks import FAMILIES
from askgate.harness.spec import OPTIONS

ROOT = Path(__file__).parents[1]
MARK = "<!-- The rest is written by scripts/generate_reference.py. -->\n\n"


def assertions_table() -> str:
    lines = []
    for family in FAMILIES:
        lines += [f"## {family.title}", "", "| Example | Holds when |", "|---|---|"]
        for key, kind in family.kinds.items():
            cells = (f"`{key}: {kind.example}`", kind.meaning)
            lines.append("| {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells)))
        lines.append("")
    return "\n".join(lines)


def options_table() -> str:
    lines = ["| Flag | Scenario key | Python | Meaning |", "|---|---|---|---|"]
    for option in OPTIONS:
        names = (f"`{name}`" if name else "" for name in (option.flag, option.key, option.name))
        lines.append(f"| {' | '.join(names)} | {option.help} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    page = ROOT / "docs/assertions.md"
    page.write_text(page.read_text("utf-8").partition(MARK)[0] + MARK + assertions_table(), "utf-8")
    (ROOT / "src/askgate/harness/cases/scenario.schema.json").write_text(json_schema(), "utf-8")

    page = ROOT / "docs/runs.md"
    head, start, rest = page.read_text("utf-8").partition("<!-- options -->\n")
    page.write_text(head + start + options_table() + rest[rest.index("<!-- /options -->") :], "utf-8")
