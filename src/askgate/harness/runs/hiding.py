"""What a run hides from its agent, and what it shows."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from askgate.harness.runs.copying import secrets_in
from askgate.harness.runs.folder import RunFolder, default_runs_root, own_files, slug
from askgate.harness.runs.git import tracked_files, working_trees
from askgate.harness.sandbox.relocation import originals
from askgate.harness.sandbox.toolchains import askgates_own, needs_of, toolchains
from askgate.harness.sandbox.variables import git_folder, run_variables
from askgate.harness.sandbox.view import View, real, users_folders
from askgate.harness.snapshots import is_in_no_snapshot
from askgate.harness.spec import RunSpec
from askgate.support.redaction import is_secrets_file

_FACTS_KEY = re.compile(rb'(?m)(?:^ *|[{,] *|")knows"?:')
_SCENARIO_KEYS = (re.compile(rb"(?m)^prompt:"), re.compile(rb"(?m)^assert:"))


def view_of(spec: RunSpec, folder: RunFolder) -> View:
    """What the agent and `command` can see: the system, the toolchains and what the test gave, and nothing else."""
    plugins, home = [real(plugin) for plugin in spec.plugins], real(Path.home())
    given = {*plugins, *map(real, spec.add_dirs)}
    own = {folder.workspace, folder.agent_dir / "home", git_folder(folder.agent_dir)}
    copied = {real(source) for source in originals(spec, folder.workspace)}
    secrets = (file for plugin in plugins for file in secrets_in(plugin, tracked_files(plugin)))
    on_purpose = (*copied, *secrets, *carried_tests(spec), *map(Path, spec.hidden), folder.path.parent, folder.path)
    withheld = {real(path) for path in on_purpose if path.exists()} - given
    surroundings = {plugin: surroundings_of(plugin) for plugin in plugins}
    beside = {place for place in surroundings.values() if len(place.parts) > 2}  # Not /opt or /usr themselves.
    linked = {end for plugin, around in surroundings.items() for end in _linked_from(plugin, around)}
    needed = {path for path in (*programs_for(spec, folder), *linked) if withheld.isdisjoint(real(path).parents)}
    withheld |= {real(file) for place in needed if place.is_dir() for file in place.glob(".env*") if file.is_file()}
    if spec.clarify:  # The agent runs `askgate clarify`.
        needed |= askgates_own()
    return View(
        hidden=frozenset({*users_folders(), *beside, *withheld}),
        readable=frozenset(given | own | needed - withheld),
        withheld=frozenset(withheld),
        protected=frozenset(withheld | given | (set() if spec.allow_unsandboxed else {home} - {Path("/")})),
        writable=frozenset(own),
    )


def programs_for(spec: RunSpec, folder: RunFolder) -> frozenset[Path]:
    """The toolchains on the run's PATH, and those that the workspace's virtual environments were made from."""
    entries = run_variables(spec, folder.workspace, folder.agent_dir)["PATH"].split(os.pathsep)
    outside = os.pathsep.join(entry for entry in entries if not Path(entry).is_relative_to(folder.path))
    environments = (file.parent for depth in (1, 2) for file in folder.workspace.glob("*/" * depth + "pyvenv.cfg"))
    interpreters = needs_of((environment / "bin/python" for environment in environments), Path.home())
    return toolchains(outside, Path.home()) | {path for path in interpreters if folder.workspace not in path.parents}


def surroundings_of(plugin: Path) -> Path:
    """The plugin's repository, or else the folder that it lies in."""
    return next((tree for tree in working_trees(plugin) if plugin.is_relative_to(tree)), plugin.parent)


def _linked_from(plugin: Path, surroundings: Path) -> Iterator[Path]:
    """What a plugin shares with its neighbours through links."""
    if not real(Path.home()).is_relative_to(surroundings):
        for top, folders, files in os.walk(plugin):
            folders[:] = [name for name in folders if name not in (".git", "node_modules")]
            ends = (real(link) for name in (*folders, *files) if os.path.islink(link := os.path.join(top, name)))
            inside = (end for end in ends if surroundings in end.parents and not plugin.is_relative_to(end))
            yield from (end for end in inside if end.exists() and not is_secrets_file(end))


def carried_tests(spec: RunSpec) -> list[Path]:
    """The scenarios, cassettes and reports in the plugins, all of which show assertions. An input is none of them."""
    named = (*spec.uploads, *spec.add_dirs, *(file.source for file in spec.files))
    inputs = [*map(real, named), *map(real, originals(spec, Path()))]
    found: list[Path] = []
    for plugin in map(real, spec.plugins):
        parts = {path for path in inputs if plugin in path.parents}
        files = own_files(plugin, (".yaml", ".yml", ".json", ".html", ".xml"))
        tests = {file for file in files if _shows_assertions(file) and parts.isdisjoint((file, *file.parents))}
        # A sandbox takes only so many paths, so a folder that holds nothing else stands for its files.
        whole = {folder for folder in {file.parent for file in tests} - {plugin} if tests.issuperset(folder.iterdir())}
        found += (*whole, *(file for file in tests if file.parent not in whole))
    return sorted(found)


def _shows_assertions(file: Path) -> bool:
    with suppress(OSError):
        text = file.read_bytes() if file.suffix in (".yaml", ".yml") and file.is_file() else b""
        is_a_scenario = all(key.search(text) for key in _SCENARIO_KEYS)
        return is_a_scenario or is_in_no_snapshot(file.parent if file.name == "exploration.json" else file)
    return False


def places_of_any_run(spec: RunSpec, runs_root: Path) -> list[str]:
    """The user's file, the records of this run and of earlier ones, and the tests that a skill carries with it."""
    explorations = (index.parent for index in Path("explored").glob("*/exploration.json"))
    in_skills = (
        file for plugin in spec.plugins for file in own_files(Path(plugin), (".yaml", ".yml", ".cassette.json"))
    )
    places = (spec.user and spec.user.file, runs_root, default_runs_root(), *explorations, *_with_facts(in_skills))
    return [os.path.abspath(path) for path in places if path]


def records_in_project(spec: RunSpec) -> list[Path]:
    """The cassettes and reports in a project, which can show a simulated user's facts. An input is none of them."""
    if not (spec.user and spec.project) or spec.project.snapshot:  # A snapshot lacks them already.
        return []
    inputs = {real(path) for path in (*spec.uploads, *(file.source for file in spec.files))}
    files = own_files(real(spec.project.source), (".json", ".html", ".xml", ".md"))
    return [file for file in files if is_in_no_snapshot(file) and file not in inputs]


def places_of_scenario(scenario: Path | None, spec: RunSpec) -> list[str]:
    """The scenario and its cassette. With a simulated user, also those beside it, which often describe the same one."""
    if not scenario:
        return []
    folder = scenario.parent
    if (folder / "exploration.json").exists():
        near = [folder]
    elif spec.user:
        near = [folder / "cassettes", *_with_facts(folder.glob("*.y*ml"))]
    else:
        near = [folder / "cassettes" / f"{slug(spec.name)}{kind}.cassette.json" for kind in ("", ".unjudged")]
    return [os.path.abspath(path) for path in (scenario, *near)]


def _with_facts(files: Iterable[Path]) -> Iterator[Path]:
    for file in sorted(files):
        with suppress(OSError):
            if file.is_file() and _FACTS_KEY.search(file.read_bytes()):
                yield file
