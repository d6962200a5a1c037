"""`askgate guide`: the callout in the user's own skills."""

import os
from pathlib import Path

import click

from askgate.errors import UsageError
from askgate.sensor.prompts import guide
from askgate.support.edited_file import EditedFile
from askgate.support.front_matter import SKILL_FILE
from askgate.support.text import printable, tell

_paths = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))


@click.group("guide")
def command() -> None:
    """Keep the callout on how to ask in your own skills.

    Each path is a Markdown file, or a folder with skills or commands in it.
    """


@command.command()
@_paths
def apply(paths: tuple[Path, ...]) -> None:
    """Add the callout, or refresh it."""
    for file, state in _states(paths):
        if state != "current":
            file.write(guide.with_guide(file.text, file.path, is_prompt=True))
        done = {"current": "current", "drifted": "refreshed", "missing": "added"}[state]
        click.echo(printable(f"{file.path}: {done}"))


@command.command()
@_paths
def check(paths: tuple[Path, ...]) -> None:
    """Exit 1 where the callout is missing or has drifted."""
    states = _states(paths)
    for file, state in states:
        click.echo(printable(f"{file.path}: {state}"))
    if any(state != "current" for _, state in states):
        tell("Run `askgate guide apply` on the same paths.")
        click.get_current_context().exit(1)


def _states(paths: tuple[Path, ...]) -> list[tuple[EditedFile, str]]:
    """Each file's state. All are read first, so that a bad one stops the command before it has changed any."""
    found: dict[str, Path] = {}
    for path in (file for given in paths for file in guide.prompt_files(given)):
        found.setdefault(os.path.realpath(path), path)
        if path.suffix.lower() not in (".md", ".mdc", ".markdown", ".txt"):
            raise UsageError(f"{path} is not a Markdown file", f"Name a {SKILL_FILE}, a command or their folder.")
    return [(file, guide.state(file.text, file.path)) for file in map(EditedFile, found.values())]
