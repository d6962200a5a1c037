"""Where the facts of a simulated user are written down. The agent must not read them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from askgate.harness.runs.folder import default_runs_root
from askgate.harness.user import User


def places_of_any_run(user: User, runs_root: Path) -> list[str]:
    """The user's file, and the records of this run and of earlier ones."""
    explorations = (index.parent for index in Path("explored").glob("*/exploration.json"))
    return [os.path.abspath(path) for path in (user.file, runs_root, default_runs_root(), *explorations) if path]


def places_of_scenario(scenario: Path) -> list[str]:
    """The scenario and its cassettes. A leaf of an exploration shares its facts with the whole folder."""
    folder = scenario.parent
    near = [folder] if (folder / "exploration.json").exists() else [folder / "cassettes", *_with_facts(folder)]
    return [os.path.abspath(path) for path in (scenario, *near)]


def _with_facts(folder: Path) -> Iterator[Path]:
    """Scenarios side by side often describe the same user."""
    for path in sorted(folder.glob("*.y*ml")):
        with suppress(OSError):
            if path.is_file() and b"knows:" in path.read_bytes():
                yield path
