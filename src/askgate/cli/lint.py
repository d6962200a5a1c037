"""`lint` and `assertions`."""

import textwrap
from itertools import groupby
from pathlib import Path

import click
from msgspec import Struct

from askgate.cli import options as shared
from askgate.errors import UsageError
from askgate.support.text import count, nearest, tell


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=shared.ANY_PATH)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@shared.output_format
def command(paths: tuple[Path, ...], strict: bool, as_json: bool) -> None:
    """Find mistakes in scenarios, without running them.

    Errors: a file that does not load, a missing path, a rule that can never be used, an assertion that cannot
    fail or cannot pass. Exit 1 if there is one.
    """
    from askgate.harness.cases.lint import lint
    from askgate.harness.cases.loading import find_scenarios

    files = find_scenarios(paths)
    problems = [problem for file in files for problem in lint(file)]
    for problem in problems:
        tell(f"{problem.severity}: {problem.message}" + (f"\n  {problem.hint}" if problem.hint else ""))
    errors, warnings = (sum(problem.severity == level for problem in problems) for level in ("error", "warning"))
    ok = not errors and not (strict and warnings)
    tell(
        f"{'✓' if ok else '✗'} {count(len(files), 'scenario')}: {count(errors, 'error')}, {count(warnings, 'warning')}"
    )
    shared.finish([], as_json, ok=ok, problems=problems)


class _Listed(Struct):
    key: str
    family: str
    example: str
    description: str


@click.command("assertions")
@click.argument("word", default="")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of scenario files, for editors.")
@shared.output_format
def assertions_command(word: str, schema: bool, as_json: bool) -> None:
    """List the assertions that a scenario can make.

    With WORD, only those that have it in their key or family.
    """
    from askgate.harness.cases.layout import json_schema
    from askgate.harness.checks import FAMILIES, KINDS

    if schema:
        click.echo(json_schema(), nl=False)
        return
    entries = [
        _Listed(key, family.title, kind.example, kind.meaning)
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


def _listing(entries: list[_Listed]) -> str:
    families = groupby(entries, lambda entry: entry.family)
    return "\n\n".join("\n".join([family, *map(_describe, members)]) for family, members in families)


def _describe(entry: _Listed) -> str:
    meaning = textwrap.indent(textwrap.fill(entry.description, 94), " " * 6)
    return f"  - {entry.key}: {entry.example}\n{meaning}"
