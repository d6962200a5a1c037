"""The variants of an eval: each agent and model that was named, and the baseline that `--against` gives it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Case
from askgate.harness.plugins import is_plugin
from askgate.harness.snapshots import Snapshot
from askgate.harness.spec import CLAUDE
from askgate.harness.suites.old_versions import OldVersions
from askgate.harness.suites.results import CANDIDATE, TrialResult, VariantLabel, with_baselines
from askgate.harness.suites.saved import saved_baseline

NO_SUBJECT = "no plugin or skill was found for it"
_KINDS = "It takes without, git:REF (as in git:main or git:HEAD), model:NAME, a folder or a saved RESULT.json."
_UNCHANGED = (
    "the baseline has the same files, so only chance can differ. If the edit is committed, name an earlier commit"
)


class Cell(NamedTuple):
    """One case in one variant: what is to be run, or the trials that were, or neither."""

    case: Case | None = None
    saved: Sequence[TrialResult] = ()
    note: str | None = None  # With neither, why not.


class Variant(NamedTuple):
    """One way to run every case. The default runs each as it is."""

    label: VariantLabel = CANDIDATE
    cell: Callable[[Case], Cell] = Cell


class Combination(NamedTuple):
    """An agent and its model. None leaves the case's own."""

    agent: str | None = None
    model: str | None = None

    def applied_to(self, case: Case, *, keeps_max_turns: bool) -> Case:
        scenario = case.scenario.overridden({field: value for field, value in self._asdict().items() if value})
        is_imported = scenario.path is None
        if is_imported and scenario.spec.agent_name != CLAUDE and not keeps_max_turns:
            scenario = scenario.with_spec(max_turns=None)  # Other agents have no such limit.
        return replace(case, scenario=replace(scenario, skill_files=scenario.judges_skill_files))


def combinations(agents: Sequence[str], models: Sequence[str]) -> dict[str, Combination]:
    """Each agent with each model, by a name that holds what tells it apart. `AGENT:MODEL` brings its own model."""
    agents, models = (list(dict.fromkeys(filter(None, names))) for names in (agents, models))
    if models and agents and all(":" in agent for agent in agents):
        raise UsageError("--model would have no effect: every --agent names its own", "Leave one of the two out.")
    names: dict[Combination, str] = {}
    for written in agents or [""]:
        agent, is_paired, own = written.partition(":")
        if is_paired and not (agent and own):
            raise UsageError(f"--agent {written!r} is not AGENT:MODEL", "For example: --agent codex:gpt-5")
        for model in [own] if own else models or [""]:
            parts = [agent * (len(agents) > 1), model * (len(models) > 1)]
            name = written if own else ":".join(filter(None, parts)) or model or agent
            names.setdefault(Combination(agent or None, model or None), name)
    return {name: combination for combination, name in names.items()}


def variants_of(
    combined: Mapping[str, Combination],
    against: str | None,
    paths: Sequence[Path],
    store: Path,
    *,
    keeps_max_turns: bool = False,
) -> list[Variant]:
    """Without `against`, the others are compared with the first. `store` is where earlier versions are checked out."""

    def variant(label: VariantLabel, name: str, then: Callable[[Case], Cell] = Cell) -> Variant:
        return Variant(label, lambda case: then(combined[name].applied_to(case, keeps_max_turns=keeps_max_turns)))

    first, *others = names = list(combined)
    if against is None and others:
        return [variant(VariantLabel(name, None if name == first else first), name) for name in names]
    if against is None:
        return [variant(CANDIDATE, first)]
    variants = []
    for name, (own, baseline) in zip(names, with_baselines(names), strict=True):
        variants.append(variant(own, name, _beside_no_skill if against == "without" else Cell))
        variants.append(variant(baseline, name, _baseline(against, name, baseline, paths, store)))
    return variants


def _baseline(
    against: str, name: str, label: VariantLabel, paths: Sequence[Path], store: Path
) -> Callable[[Case], Cell]:
    """What makes the baseline of the combination `name`."""
    kind, _, value = against.partition(":")
    are_alike = cache(_have_same_files)
    if against == "without":
        return _without
    if kind == "model" and value:
        return lambda case: Cell(case.with_spec(model=value))
    if kind == "git" and value:
        versions = OldVersions(value, store)
        return lambda case: _with_copy(case, versions.counterpart, are_alike)
    if os.path.isdir(against):
        folder = Path(against).resolve()
        return lambda case: _with_copy(case, lambda plugin: _counterpart_in(folder, plugin, paths), are_alike)
    if os.path.isfile(against):
        cells = {case: Cell(saved=trials) for case, trials in saved_baseline(Path(against), name, label).items()}
        return lambda case: cells.get(case.name, Cell(note="the saved result has no trial of it"))
    raise UsageError(f"--against {against!r} is no kind of baseline, and no file or folder", _KINDS)


def _why_it_needs_its_skill(case: Case) -> str | None:
    reasons = {
        NO_SUBJECT: not case.subjects,
        "a skill that is not there cannot load": case.scenario.only_trigger,
        "its history may hold the skill's text": case.scenario.spec.history_file,
    }
    return next(filter(reasons.get, reasons), None)


def _scored_alike(case: Case) -> Case:
    """A check that only the skill can pass would make any skill look helpful, so it is not scored."""
    if all(check.arm == "with-only" for check in case.checks):
        return case
    checks = [replace(check, scored=check.arm == "both") for check in case.scenario.checks]
    return replace(case, scenario=replace(case.scenario, checks=checks))


def _beside_no_skill(case: Case) -> Cell:
    return Cell(case if _why_it_needs_its_skill(case) else _scored_alike(case))


def _without(case: Case) -> Cell:
    if reason := _why_it_needs_its_skill(case):
        return Cell(note=reason)
    spec = case.scenario.spec
    bare = replace(case, subjects=[]).with_spec(
        plugins=[plugin for plugin in spec.plugins if plugin not in case.subjects],
        mocks=[mock for mock in spec.mocks if not mock.of_plugin],
        hidden=spec.hidden + case.subjects,
    )
    checks = [check for check in _scored_alike(case).scenario.checks if check.scored]
    return Cell(replace(bare, scenario=replace(bare.scenario, checks=checks)))


def _with_copy(case: Case, counterpart: Callable[[Path], Path], are_alike: Callable[[Path, Path], bool]) -> Cell:
    """The case on a copy of its plugins. The copy's own suite is hidden too, and so is the candidate."""
    if not case.subjects:
        return Cell(note=NO_SUBJECT)
    spec, copies = case.scenario.spec, {plugin: counterpart(Path(plugin)) for plugin in case.subjects}
    also_hidden = [
        str(copy / os.path.relpath(path, plugin))
        for plugin, copy in copies.items()
        for path in spec.hidden
        if Path(path).is_relative_to(plugin)
    ]
    baseline = replace(case, subjects=list(map(str, copies.values()))).with_spec(
        plugins=[str(copies.get(plugin, plugin)) for plugin in spec.plugins],
        hidden=spec.hidden + also_hidden + case.subjects,
    )
    is_unchanged = all(are_alike(Path(plugin), copy) for plugin, copy in copies.items())
    return Cell(baseline, note=_UNCHANGED if is_unchanged else None)


def _have_same_files(plugin: Path, copy: Path) -> bool:
    return Snapshot(plugin, follow_links=True).identity == Snapshot(copy, follow_links=True).identity


def _counterpart_in(folder: Path, plugin: Path, paths: Sequence[Path]) -> Path:
    """The folder stands for the path that the user named, or else for the plugin itself."""
    below = [folder / plugin.relative_to(top) for top in map(Path.resolve, paths) if plugin.is_relative_to(top)]
    for copy in below or [folder]:
        if is_plugin(copy):
            return copy
    if is_plugin(folder) and not (folder / "skills").is_dir():
        return folder
    raise UsageError(f"{folder} holds no copy of {plugin}", "Give --against a folder that is laid out alike.")
