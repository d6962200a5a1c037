"""`--against`: what the candidate is compared with."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.importers.cases import Case
from askgate.harness.plugins import is_plugin
from askgate.harness.runs.fingerprints import fingerprint_files
from askgate.harness.suites.arms import Arm
from askgate.harness.suites.old_versions import OldVersions
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.saved import saved_baseline

_KINDS = "It takes without, git:REF (as in git:main or git:HEAD), model:NAME, a folder or a saved RESULT.json."


class Pair(NamedTuple):
    candidate: Arm
    baseline: Arm | None = None
    saved: Sequence[TrialResult] = ()  # A baseline that is not run again.
    note: str | None = None  # Why there is no baseline.
    is_unchanged: bool = False  # The baseline is a copy with the same files.


Pairing = Callable[[Case], Pair]


def pairing_for(against: str | None, paths: Sequence[Path], store: Path) -> Pairing:
    """`store` is where earlier versions are checked out."""
    kind, _, name = (against or "").partition(":")
    are_alike = cache(_have_same_files)
    if against is None:
        return lambda case: Pair(_all_scored(case))
    if against == "without":
        return _without
    if kind == "model" and name:
        return lambda case: Pair(
            _all_scored(case), _all_scored(replace(case, scenario=case.scenario.with_spec(model=name)))
        )
    if kind == "git" and name:
        versions = OldVersions(name, store)
        return lambda case: _with_copy(case, versions.counterpart, are_alike)
    if os.path.isdir(against):
        folder = Path(against).resolve()
        return lambda case: _with_copy(case, lambda plugin: _counterpart_in(folder, plugin, paths), are_alike)
    if os.path.isfile(against):
        saved = saved_baseline(Path(against))
        missing = "the saved result has no trial of it"
        return lambda case: Pair(
            _all_scored(case), None, saved.get(case.name, ()), None if case.name in saved else missing
        )
    raise UsageError(f"--against {against!r} is no kind of baseline, and no file or folder", _KINDS)


def _all_scored(case: Case) -> Arm:
    return Arm.of(case, case.checks)


def _without(case: Case) -> Pair:
    """A check that only the skill can pass would make any skill look helpful, so it is not scored."""
    all_scored, spec = _all_scored(case), case.scenario.spec
    reasons = {
        "no plugin or skill was found for it": not case.subjects,
        "a skill that is not there cannot load": all_scored.scenario.only_trigger,
        "its history may hold the skill's text": spec.history_file,
    }
    if reason := next(filter(reasons.get, reasons), None):
        return Pair(all_scored, note=reason)
    scored = [check for check in case.checks if check.arm == "both"] or case.checks
    bare = case.scenario.with_spec(
        plugins=[plugin for plugin in spec.plugins if plugin not in case.subjects],
        mocks=[mock for mock in spec.mocks if not mock.of_plugin],
        hidden=spec.hidden + case.subjects,
    )
    candidate = Arm.of(case, scored, [check for check in case.checks if check not in scored])
    return Pair(candidate, Arm.of(replace(case, scenario=bare, subjects=[]), scored))


def _with_copy(case: Case, counterpart: Callable[[Path], Path], are_alike: Callable[[Path, Path], bool]) -> Pair:
    """The copy's own suite is hidden too, and so is the candidate."""
    if not case.subjects:
        return Pair(_all_scored(case), note="no plugin or skill was found for it")
    spec, copies = case.scenario.spec, {one: counterpart(Path(one)) for one in case.subjects}
    also_hidden = [
        str(copy / os.path.relpath(path, plugin))
        for plugin, copy in copies.items()
        for path in spec.hidden
        if Path(path).is_relative_to(plugin)
    ]
    scenario = case.scenario.with_spec(
        plugins=[str(copies.get(plugin, plugin)) for plugin in spec.plugins],
        hidden=spec.hidden + also_hidden + case.subjects,
    )
    baseline = _all_scored(replace(case, scenario=scenario, subjects=list(map(str, copies.values()))))
    return Pair(
        _all_scored(case), baseline, is_unchanged=all(are_alike(Path(one), copy) for one, copy in copies.items())
    )


def _have_same_files(plugin: Path, copy: Path) -> bool:
    """False where it cannot tell: what a link leads to may differ."""
    try:
        new, old = (
            {name: digest for name, digest in fingerprint_files(folder).items() if name.split("/")[0] != ".git"}
            for folder in (plugin, copy)
        )
    except OSError:
        return False
    return new == old and not any((plugin / name).is_symlink() for name in new)


def _counterpart_in(folder: Path, plugin: Path, paths: Sequence[Path]) -> Path:
    """The folder stands for the path that the user named, or else for the plugin itself."""
    below = [folder / plugin.relative_to(top) for top in map(Path.resolve, paths) if plugin.is_relative_to(top)]
    for copy in below or [folder]:
        if is_plugin(copy):
            return copy
    if is_plugin(folder) and not (folder / "skills").is_dir():
        return folder
    raise UsageError(f"{folder} holds no copy of {plugin}", "Give --against a folder that is laid out alike.")
