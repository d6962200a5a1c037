"""The snapshots that an eval runs on. Each is taken once, and in the same way for every variant."""

import os
import re
import tempfile
import weakref
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import count
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from msgspec.structs import replace

from askgate.errors import RunError, UsageError
from askgate.harness.cases.scenario import Case, skill_files_of
from askgate.harness.inputs import Project
from askgate.harness.plugins import Plugin, is_skill
from askgate.harness.runs.copying import Copier
from askgate.harness.runs.folder import slug
from askgate.harness.runs.git import configure_git, forget, keep_from_git
from askgate.harness.runs.hiding import places_of_any_run, places_of_scenario, records_in_project, surroundings_of
from askgate.harness.runs.project import copy_project, detach_repositories
from askgate.harness.runs.pruning import remove_folder
from askgate.harness.runs.stand_ins import remove_stand_ins
from askgate.harness.sandbox.relocation import Relocation
from askgate.harness.sandbox.view import View, real, users_folders
from askgate.harness.snapshots import Snapshot, walk
from askgate.harness.spec import RunSpec
from askgate.harness.suites.own_files import OwnFiles, copied_paths
from askgate.harness.suites.plugin_copies import PluginCopy, Version
from askgate.harness.suites.results import VariantLabel
from askgate.harness.suites.variants import Cell
from askgate.support.front_matter import SKILL_FILE

SAME_FILES = (
    "the baseline has the same files, so only chance can differ. If the edit is committed, name an earlier commit"
)


class _PluginSnapshot(NamedTuple):
    path: str
    digest: str
    secrets: list[str]  # The files that it lacks for being such.


class _Contents(NamedTuple):
    """How the copies of a case's inputs differ from the originals in one variant."""

    left_out: frozenset[Path]
    skill_names: frozenset[str]  # No other copy of these is loaded.
    # Each place of the skill under test, with the variant's files for it. None keeps the original.
    own: tuple[tuple[Path, Path | None], ...]


class _Input(NamedTuple):
    """What a case has copied into its workspace, and all that the copy depends on."""

    source: Project
    contents: _Contents
    add_dirs: tuple[str, ...]


class Freezer:
    """Keeps the snapshots in a temporary folder, for as long as a case that has them lives."""

    def __init__(self, cases: Sequence[Case], runs_root: Path) -> None:
        """What is hidden from one of `cases` is in no snapshot."""
        hidden = {path for case in cases for path in _hidden_from(case, runs_root)}
        self._hidden = frozenset(real(path) for path in hidden)
        self._plugins: dict[tuple[VariantLabel, str], _PluginSnapshot] = {}
        self._plugin_at = cache(Plugin)
        self._wanted: list[_Input] = []
        self._inputs: dict[_Input, tuple[str, list[str]]] = {}
        self._numbers, self._lock = count(1), Lock()

    def freeze(self, case: Case, cells: Mapping[VariantLabel, Cell]) -> dict[VariantLabel, Cell]:
        """The cells of a case, each on its own snapshots of the plugins, with one text of the skill for the judge."""
        running = {label: cell.case for label, cell in cells.items() if cell.case}
        taken = {
            label: {path: self._plugin(label, path, cells[label].versions) for path in own.scenario.spec.plugins}
            for label, own in running.items()
        }
        tested = {
            label: [taken[label][path] for path in own.subjects] for label, own in running.items() if own.subjects
        }
        skill_files = _judges_skill_files(case, tested)
        originals = {path for own in running.values() for path in own.scenario.spec.plugins}
        own_files = OwnFiles(case)
        differ = own_files.are_in_a_commit or any(own.subjects != case.subjects for own in running.values())
        left_out = self._hidden.union(own_files.entries if differ else ())
        plugins = {*case.subjects, *(path for own in running.values() for path in own.subjects)}
        names = frozenset(name for path in plugins for name in self._plugin_at(path).skill_names)
        frozen = dict(cells)
        for label, own in running.items():
            in_place = _own_places(own_files, own, cells[label].versions, taken[label], differ=differ)
            contents, sources = _Contents(left_out, names, in_place), _own_sources(own, taken[label])
            self._wanted += _inputs_of(own.scenario.spec, contents, sources)
            notices = [*own.scenario.notices, *_about_secrets(list(taken[label].values()))]
            own = replace(
                own,
                scenario=replace(own.scenario, skill_files=skill_files, notices=notices),
                on_snapshots=partial(self._on_snapshots, taken[label], contents, sources, originals),
                plugin_snapshots={path: copy.path for path, copy in taken[label].items()},
                plugin_digests={path: copy.digest for path, copy in taken[label].items()},
            )
            digests = [[copy.digest for copy in copies] for copies in tested.values()]
            is_same = bool(cells[label].versions) and digests.count(digests[0]) == len(digests)
            frozen[label] = cells[label]._replace(case=own, note=SAME_FILES if is_same else cells[label].note)
        return frozen

    def _plugin(self, label: VariantLabel, path: str, versions: Mapping[str, Version]) -> _PluginSnapshot:
        if (label, path) not in self._plugins:
            version = versions.get(path, Version())
            working = version.in_working(real(path))
            is_named = "name" in Plugin(path).manifest and not is_skill(path)  # Otherwise its folder names it.
            target = self._new_folder() / (slug(working.name) if is_named else working.name)
            try:
                copy = PluginCopy(Path(path), version, target, self._hidden)
                digest, relocation = Snapshot(target, follow_links=True).identity, Relocation({working: target})
                for name in walk(target):
                    relocation.in_file(target / name)
            except OSError as error:
                raise RunError(f"cannot take a snapshot of {path}: {error}", "Check it, and $TMPDIR.") from None
            self._plugins[label, path] = _PluginSnapshot(str(target), f"{target.name} {digest}", copy.secrets)
        return self._plugins[label, path]

    def _on_snapshots(
        self,
        plugins: Mapping[str, _PluginSnapshot],
        contents: _Contents,
        sources: Mapping[str, str],
        originals: set[str],
        spec: RunSpec,
    ) -> tuple[RunSpec, list[str]]:
        with self._lock:  # Projects are large, so a dry run copies none. The first trial copies all.
            for wanted in dict.fromkeys(self._wanted):
                with suppress(UsageError):  # Each run of that case meets it again, and reports it.
                    self._inputs[wanted] = self._copy_input(wanted)
            self._wanted = []
        warnings: list[str] = []

        def snapshot(source: Project) -> str | None:
            if source.source in sources and source != spec.project:
                return sources[source.source]
            path, said = self._inputs.get(_input(source, spec, contents), (None, []))
            warnings.extend(said)
            return path

        # To name what is hidden anyway would also withhold the toolchains in it.
        private = View(frozenset(users_folders()))
        around = (place for path in sorted(originals) for place in (real(path), surroundings_of(real(path))))
        exposed = [str(place) for place in around if len(place.parts) > 2 and not private.hides(place)]
        spec = replace(
            spec,
            plugins=[plugins[path].path for path in spec.plugins],
            project=spec.project and replace(spec.project, snapshot=snapshot(spec.project)),
            folders=[replace(folder, snapshot=snapshot(Project(folder.source))) for folder in spec.folders],
            files=[replace(file, source=snapshot(Project(file.source)) or file.source) for file in spec.files],
            uploads=[snapshot(Project(path)) or path for path in spec.uploads],
            add_dirs=[sources.get(path, path) for path in spec.add_dirs],
            hidden=[*(path for path in spec.hidden if path not in originals), *exposed],
        )
        return spec, warnings

    def _copy_input(self, wanted: _Input) -> tuple[str, list[str]]:
        """The copy's path, and what the user should know of it."""
        source = Path(wanted.source.source)
        target, scratch = self._new_folder() / source.name, self._new_folder()
        copier = Copier(target, {*wanted.contents.left_out, self._root}, map(Path, wanted.add_dirs))
        warnings = copy_project(wanted.source, target, copier)
        detach_repositories(target, copier)
        configure_git(scratch)
        own = {target / place.relative_to(real(source)): files for place, files in wanted.contents.own}
        kept = [place for place, files in own.items() if files is None]
        forget(target, [*copier.omitted, *remove_stand_ins(target, wanted.contents.skill_names, kept)])
        placed = [path for place, files in own.items() if files for path in _add_missing(files, place)]
        keep_from_git(target, scratch, [str(path.relative_to(target)) for path in (*copier.changed_links, *placed)])
        if not target.exists():
            raise UsageError(f"{source} is hidden from the agent")
        return str(target), [*warnings, *copier.finish()]

    def _new_folder(self) -> Path:
        folder = self._root / str(next(self._numbers))
        folder.mkdir()
        return folder

    @cached_property
    def _root(self) -> Path:
        """A folder whose path needs no quotes in a shell, as hooks often leave them out."""
        usual = os.path.realpath(tempfile.gettempdir())
        root = real(tempfile.mkdtemp(prefix="askgate-", dir=usual if re.fullmatch(r"[\w./-]+", usual) else "/tmp"))
        weakref.finalize(self, remove_folder, root)
        return root


def _hidden_from(case: Case, runs_root: Path) -> Iterator[str]:
    yield from (spec := case.scenario.spec).hidden
    if spec.user:
        yield from places_of_any_run(spec, runs_root)
        yield from places_of_scenario(case.scenario.path, spec)
        yield from map(str, records_in_project(spec))


def _own_sources(case: Case, plugins: Mapping[str, _PluginSnapshot]) -> dict[str, str]:
    """The place in a snapshot of each input that is a file of the skill under test."""
    spec, own = case.scenario.spec, OwnFiles(case)
    places = {source: place for source in (*copied_paths(spec), *spec.add_dirs) if (place := own.place_of(source))}
    copies = {source: plugins[subject].path / name for source, (subject, name) in places.items()}
    return {source: str(copy) for source, copy in copies.items() if copy.exists()}


def _own_places(
    candidates: OwnFiles,
    variant: Case,
    versions: Mapping[str, Version],
    plugins: Mapping[str, _PluginSnapshot],
    *,
    differ: bool,
) -> tuple[tuple[Path, Path | None], ...]:
    if not differ:
        return tuple((place, None) for place in candidates.subjects)
    copies = {versions.get(path, Version()).in_working(real(path)): plugins[path].path for path in variant.subjects}
    roots = ((place, real(subject)) for place, subject in candidates.subjects.items())
    return tuple((place, copies[root] / place.relative_to(root)) for place, root in roots if root in copies)


def _add_missing(files: Path, place: Path) -> Iterator[Path]:
    """Copies to `place` what it lacks of a file or a folder. Yields each copy."""
    if files.is_dir() and place.is_dir() and not place.is_symlink():
        yield from (copy for path in list(files.iterdir()) for copy in _add_missing(path, place / path.name))
    elif files.exists() and not os.path.lexists(place) and real(place) == place and real(files) == files:
        Copier(place, ()).copy(files, place)
        yield place


def _inputs_of(spec: RunSpec, contents: _Contents, in_snapshots: Collection[str]) -> list[_Input]:
    paths = [path for path in copied_paths(spec) if path not in in_snapshots]
    return [_input(source, spec, contents) for source in (*map(Project, paths), *filter(None, [spec.project]))]


def _input(source: Project, spec: RunSpec, contents: _Contents) -> _Input:
    """A project keeps its repository even if the suite lies in it: its history is cleared of what is left out."""
    kept = {real(f"{source.source}/.git")} if source == spec.project else set()
    own = tuple(pair for pair in contents.own if pair[0].is_relative_to(real(source.source)))
    return _Input(source, contents._replace(left_out=contents.left_out - kept, own=own), tuple(spec.add_dirs))


def _judges_skill_files(case: Case, tested: Mapping[VariantLabel, list[_PluginSnapshot]]) -> list[str]:
    """Those of the baseline, so that no edit sets its own standard. Where it lacks the skill, the candidate's."""
    meant = [Path(file) for file in case.scenario.skill_files or ()]
    names = {file.parent.name if file.name == SKILL_FILE else file.stem for file in meant}
    for label in sorted(tested, key=lambda label: not label.is_baseline):
        paths = [copy.path for copy in tested[label]]
        if not (names and label.is_baseline) or any(names.intersection(Plugin(path).skill_names) for path in paths):
            return skill_files_of(paths, names)
    return []


def _about_secrets(copies: Sequence[_PluginSnapshot]) -> Iterator[str]:
    if names := sorted({name for copy in copies for name in copy.secrets}):
        yield f"left out of the plugin's snapshot, as files of secrets: {', '.join(names)}; use `pass_env` for a value"
