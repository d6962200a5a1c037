import textwrap

import click

from askgate.cli import options as shared
from askgate.errors import UsageError
from askgate.support.text import nearest


@click.command()
@click.argument("word", default="")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of scenario files, for editors.")
@shared.output_format
def command(word: str, schema: bool, as_json: bool) -> None:
    """List the assertions that a scenario can make.

    With WORD, only those that have it in their key or family.
    """
    from askgate.harness.assertions import FAMILIES, KINDS
    from askgate.harness.scenarios.reference import json_schema

    if schema:
        click.echo(json_schema(), nl=False)
        return
    entries = [
        {"key": key, "family": family.title, "example": kind.example, "description": kind.meaning}
        for family in FAMILIES
        for key, kind in family.kinds.items()
        if word.lower() in f"{key} {family.title}".lower()
    ]
    if not entries:
        raise UsageError(
            f"no assertion matches {word!r}; the nearest is {nearest(word, KINDS)!r}", "Leave out the word."
        )
    if not as_json:
        click.echo(_listing(entries))
    shared.finish([], as_json, assertions=entries)


def _listing(entries: list[dict[str, str]]) -> str:
    families: dict[str, str] = {}
    for entry in entries:
        meaning = textwrap.indent(textwrap.fill(entry["description"], 94), " " * 6)
        families.setdefault(entry["family"], entry["family"])
        families[entry["family"]] += f"\n  - {entry['key']}: {entry['example']}\n{meaning}"
    return "\n\n".join(families.values())
