"""The variants of an eval: each agent and model that was named, and the baseline that `--against` gives it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Case
from askgate.harness.plugins import Plugin, is_plugin, typed_command
from askgate.harness.spec import CLAUDE
from askgate.harness.suites.old_versions import OldVersions, former_place
from askgate.harness.suites.own_files import OwnFiles, copied_paths, with_inputs
from askgate.harness.suites.plugin_copies import Version, unversioned_files
from askgate.harness.suites.results import CANDIDATE, TrialResult, VariantLabel, with_baselines
from askgate.harness.suites.saved import CaseSigns, saved_baseline, trials_of_same_case
from askgate.harness.suites.skill_checks import needs_the_skill, with_former_names
from askgate.support.front_matter import SKILL_FILE

NO_SUBJECT = "no plugin or skill was found for it"
_OWN_INPUTS = "the baseline is not given the skill's own files; an input for both belongs in evals/"
_KINDS = "It takes without, git:REF (as in git:main or git:HEAD), model:NAME, a folder or a saved RESULT.json."


class Cell(NamedTuple):
    """One case in one variant: what is to be run, or the trials that were, or neither."""

    case: Case | None = None
    saved: Sequence[TrialResult] = ()
    note: str | None = None  # With neither, why not.
    versions: Mapping[str, Version] = {}  # For each plugin that stands for one of the candidate's, by its path.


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
    """The variants. Without `against`, the rest are compared with the first. `store` holds earlier versions."""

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
    if against == "without":
        return _without
    if kind == "model" and value:
        return lambda case: Cell(case.with_spec(model=value))
    if kind == "git" and value:
        versions = OldVersions(value, store)
        return lambda case: with_copy(case, versions.counterpart, f"it was no plugin or skill at {value}")
    if os.path.isdir(against):
        folder = Path(against).resolve()
        counterpart = cache(lambda plugin: _counterpart_in(folder, plugin, paths))
        return lambda case: with_copy(case, counterpart, f"{against} holds no copy of it")
    if os.path.isfile(against):
        saved = saved_baseline(Path(against), name, label)
        return lambda case: _saved(case, saved)
    raise UsageError(f"--against {against!r} is no kind of baseline, and no file or folder", _KINDS)


def _why_it_needs_its_skill(case: Case) -> str | None:
    reasons = {
        NO_SUBJECT: not case.subjects,
        "a skill that is not there cannot load": case.scenario.only_trigger,
        "only the skill can pass its checks": case.checks and all(needs_the_skill(own, case) for own in case.checks),
        "its prompt asks for a file of the skill; an input belongs in evals/": _is_about_its_skills_data(case),
        "its history may hold the skill's text": case.scenario.spec.history_file,
    }
    return next(filter(reasons.get, reasons), None)


def _is_about_its_skills_data(case: Case) -> bool:
    """Whether the prompt's own words name a file of the skill that is no instruction. The task may be about it."""
    lost, words = _own_inputs(case), with_inputs(case.scenario.spec, lambda source: None).prompt
    return any(os.path.basename(path) in words for path in lost if os.path.isfile(path) and not path.endswith(".md"))


def _own_inputs(case: Case) -> list[str]:
    spec = case.scenario.spec
    return list(filter(OwnFiles(case).place_of, (*copied_paths(spec), *spec.add_dirs)))


def _with_own_inputs_from(case: Case, copies: Mapping[str, str]) -> Case:
    """The case, given the skill's own files as these copies of its subjects have them, or not at all."""
    own = OwnFiles(case)

    def source_of(source: str) -> str | None:
        if not (place := own.place_of(source)):
            return source
        subject, name = place
        return str(copy) if subject in copies and (copy := copies[subject] / name).exists() else None

    return case.with_scenario(spec=with_inputs(case.scenario.spec, source_of))


def _scored_alike(case: Case) -> Case:
    """A check that only the skill can pass would make any skill look helpful, so it is not scored."""
    checks = [replace(check, scored=not needs_the_skill(check, case)) for check in case.scenario.checks]
    return case.with_scenario(checks=checks)


def _beside_no_skill(case: Case) -> Cell:
    return Cell(case if _why_it_needs_its_skill(case) else _scored_alike(case))


def _without(case: Case) -> Cell:
    if reason := _why_it_needs_its_skill(case):
        return Cell(note=reason)
    spec = case.scenario.spec
    bare = replace(_with_own_inputs_from(case, {}), subjects=[]).with_spec(
        plugins=[plugin for plugin in spec.plugins if plugin not in case.subjects],
        mocks=[mock for mock in spec.mocks if not mock.of_plugin],
        hidden=spec.hidden + case.subjects,
    )
    checks = [check for check in _scored_alike(case).scenario.checks if check.scored]
    cell = _without_lost_commands(bare.with_scenario(checks=checks), case)
    return cell._replace(note=_OWN_INPUTS) if cell.case and _own_inputs(case) else cell


def _saved(case: Case, saved: Mapping[str, Sequence[TrialResult]]) -> Cell:
    wanted = CaseSigns(case.name, case.digest, case.scenario.spec.prompt, {check.label for check in case.checks})
    if trials := trials_of_same_case(wanted, saved):
        return Cell(saved=trials)
    return Cell(note="the saved result has no trial of it, with this prompt and these checks")


def with_copy(case: Case, counterpart: Callable[[Path], tuple[Path, Version] | None], if_missing: str) -> Cell:
    """The case on a copy of its plugins. The copy's own suite is hidden too, and so is the candidate."""
    found = {plugin: copy for plugin in case.subjects if (copy := counterpart(Path(plugin)))}
    if not found:
        return Cell(note=if_missing if case.subjects else NO_SUBJECT)
    spec, copies = case.scenario.spec, {plugin: str(copy) for plugin, (copy, _) in found.items()}
    also_hidden = [
        str(Path(copy, os.path.relpath(path, plugin)))
        for plugin, copy in copies.items()
        for path in spec.hidden
        if Path(path).is_relative_to(plugin)
    ]
    added = set(case.subjects) - set(copies)
    baseline = replace(_with_own_inputs_from(case, copies), subjects=list(copies.values())).with_spec(
        plugins=[copies.get(plugin, plugin) for plugin in spec.plugins if plugin not in added],
        hidden=spec.hidden + also_hidden + case.subjects,
    )
    versions = {str(copy): version for copy, version in found.values()}
    return _without_lost_commands(with_former_names(baseline, case), case)._replace(versions=versions)


def _without_lost_commands(baseline: Case, candidate: Case) -> Cell:
    """The baseline, where a message that starts with a `/skill` of the candidate alone is only the words after it."""
    spec = baseline.scenario.spec

    def is_offered(typed: str, case: Case) -> bool:
        return any(typed.rpartition(":")[2] in Plugin(path).skill_names for path in case.scenario.spec.plugins)

    def words(message: str) -> str:
        is_lost = (typed := typed_command(message)) and is_offered(typed, candidate) and not is_offered(typed, baseline)
        return message.removeprefix(f"/{typed}").lstrip() if is_lost else message

    prompt, *follow_ups = messages = [words(message) for message in (spec.prompt, *spec.follow_ups)]
    if not all(messages):
        return Cell(note="a message of it is only a command, which the baseline lacks")
    return Cell(baseline.with_spec(prompt=prompt, follow_ups=follow_ups))


def _counterpart_in(folder: Path, plugin: Path, paths: Sequence[Path]) -> tuple[Path, Version] | None:
    """The folder stands for the path that the user named, or else for the plugin itself."""
    below = [folder / plugin.relative_to(top) for top in map(Path.resolve, paths) if plugin.is_relative_to(top)]
    places = [*(below or [folder]), *([] if (folder / "skills").is_dir() else [folder])]
    tops = [top for top in map(Path.resolve, paths) if top in plugin.parents]
    moved = (former_place(plugin, folder, top) for top in tops)
    if copy := next(filter(is_plugin, places), None) or next(filter(None, moved), None):
        return copy, Version(copy.resolve(), plugin.resolve(), unversioned_files(plugin.resolve()))
    if any(place != folder for place in below) and any(folder.rglob(SKILL_FILE)):  # It holds the others.
        return None
    raise UsageError(f"{folder} holds no copy of {plugin}", "Give --against a folder that is laid out alike.")
