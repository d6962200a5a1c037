"""Where the facts of a simulated user are written down. The agent must not read them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from askgate.harness.runs.folder import default_runs_root, own_files
from askgate.harness.spec import RunSpec

_FACTS_KEY = re.compile(rb'(?m)(?:^ *|[{,] *|")knows"?:')


def places_of_any_run(spec: RunSpec, runs_root: Path) -> list[str]:
    """The user's file, the records of this run and of earlier ones, and the tests that a skill carries with it."""
    explorations = (index.parent for index in Path("explored").glob("*/exploration.json"))
    in_skills = (file for one in spec.plugins for file in own_files(Path(one), (".yaml", ".yml", ".cassette.json")))
    places = (spec.user and spec.user.file, runs_root, default_runs_root(), *explorations, *_with_facts(in_skills))
    return [os.path.abspath(path) for path in places if path]


def places_of_scenario(scenario: Path) -> list[str]:
    """The scenario, its cassettes, and the scenarios beside it, which often describe the same user."""
    folder = scenario.parent
    is_a_leaf = (folder / "exploration.json").exists()
    near = [folder] if is_a_leaf else [folder / "cassettes", *_with_facts(folder.glob("*.y*ml"))]
    return [os.path.abspath(path) for path in (scenario, *near)]


def _with_facts(files: Iterable[Path]) -> Iterator[Path]:
    for file in sorted(files):
        with suppress(OSError):
            if file.is_file() and _FACTS_KEY.search(file.read_bytes()):
                yield file
