"""Rewrite the reference tables and the JSON Schema from the code."""

from pathlib import Path

from askgate.harness.cases.layout import json_schema
from askgate.harness.checks import FAMILIES
from askgate.harness.spec import OPTIONS

ROOT = Path(__file__).parents[1]
MARK = "<!-- The rest is written by scripts/generate_reference.py. -->\n\n"


def assertion_examples() -> str:
    families = (
        f"# {family.title}\n" + "".join(f"- {key}: {kind.example}\n" for key, kind in family.kinds.items())
        for family in FAMILIES
    )
    return "```yaml\n" + "\n".join(families) + "```\n"


def options_table() -> str:
    """The options' names. Only those that no `--help` shows are explained."""
    flags = ["| Flag | Scenario key |", "|---|---|"]
    keys = ["| Key with no flag of its own | Meaning |", "|---|---|"]
    for option in OPTIONS:
        key = f"`{option.key}`" if option.key else "None"
        if option.key and option.key.rpartition(".")[2] != option.name:
            key += f", in Python `{option.name}`"
        if option.flag:
            flags.append(f"| `{option.flag}` | {key} |")
        else:
            keys.append(f"| {key} | {option.help} |")
    return "\n".join([*flags, "", *keys, ""])


if __name__ == "__main__":
    page = ROOT / "docs/assertions.md"
    page.write_text(page.read_text("utf-8").partition(MARK)[0] + MARK + assertion_examples(), "utf-8")
    (ROOT / "src/askgate/harness/cases/scenario.schema.json").write_text(json_schema(), "utf-8")

    page = ROOT / "docs/runs.md"
    head, start, rest = page.read_text("utf-8").partition("<!-- options -->\n")
    page.write_text(head + start + options_table() + rest[rest.index("<!-- /options -->") :], "utf-8")
