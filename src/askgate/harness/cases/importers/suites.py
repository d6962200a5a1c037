"""Loading all the cases below some paths. One that does not load is reported, and the rest go on."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from askgate.errors import UsageError
from askgate.harness.cases.importers.discovery import (
    NOT_READ,
    FoundSuite,
    find_suites,
    looks_like_a_test,
    other_tool,
    why_unread,
)
from askgate.harness.cases.importers.json_cases import has_prompt, listed_cases, read_json_cases
from askgate.harness.cases.importers.location import SuiteLocation, Trust, repository_of
from askgate.harness.cases.importers.own_keys import FILE_NAMES
from askgate.harness.cases.importers.plugin_cases import CASE_FILES, read_plugin_case
from askgate.harness.cases.loading import load_scenario
from askgate.harness.cases.scenario import Case, made_unique
from askgate.harness.plugins import is_plugin
from askgate.harness.spec import RunSpec
from askgate.support.files import MIB, read_text
from askgate.support.text import one_line
from askgate.support.yaml_nodes import parse_json_nodes

_MAX_JSON_BYTES = 16 * MIB
_READABLE = "docs/evals.md shows the suites that askgate reads."
_SIGNS_OF_JSON = re.compile(r"""[\s{,]["'“”]?(should_(not_)?trigger|evals|expected_behavior)["'“”]\s*:""")
_LIKELY_NAMES = re.compile(r"(tests?[-_])?(cases|prompts|tests)\.json")
_SIGNS_OF_SCENARIO = [re.compile(rf"^{key}\s*:", re.MULTILINE) for key in ("prompt", "(assert|answers|model_script)")]


class LoadedSuites(NamedTuple):
    cases: list[Case]  # With distinct names.
    errors: list[UsageError]


def load_suites(paths: Sequence[Path], trust: Trust) -> LoadedSuites:
    sites: dict[FoundSuite, SuiteLocation] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist", "Name a plugin, a skill, a folder of them or a suite's file.")
        given = path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name
        for found in find_suites(given):
            sites.setdefault(found, SuiteLocation(given, _repository(found, given), found.eval_folder, trust))
    cases: list[Case] = []
    errors: dict[str, UsageError] = {}  # A broken file that many cases share is named once.
    graded_by: set[Path] = set()
    unread: list[FoundSuite] = []
    used: set[Path] = set()
    for found, location in sites.items():
        if not (outcomes := list(_read(found, location))):
            unread.append(found)
            continue
        used.update(_files_of(found))
        graded_by.update(places := _places_of(found))
        hidden = [str(place) for place in (*places, location.repository / ".git") if os.path.exists(place)]
        for outcome in outcomes:
            if isinstance(outcome, Case):
                cases.append(_hiding(outcome, hidden))
            else:
                errors.setdefault(outcome.message, outcome)
    notices = _naming({found: sites[found] for found in unread}, cases, used)
    if not cases:
        return LoadedSuites([], [*errors.values(), *(UsageError(notice, _READABLE) for notice in notices)])
    cases = [_noting(case, *notices) for case in _hiding_neighbours(cases, graded_by)]
    return LoadedSuites(_with_unique_case_names(cases), list(errors.values()))


def _naming(unread: dict[FoundSuite, SuiteLocation], cases: list[Case], used: set[Path]) -> list[str]:
    """A notice for each kind of file that looks like a test, gave no case and is no case's input."""
    specs = [case.scenario.spec for case in cases]
    inputs = {Path(path) for spec in specs for path in _inputs_of(spec)}
    files, settled = defaultdict(list), set(used)
    for found, location in sorted(unread.items(), key=lambda item: item[0].kind == "any"):
        path = found.path
        near = [up for up in (path, *path.parents) if up == path or (found.eval_folder or path) in up.parents]
        if not (settled.isdisjoint((path, *path.parents)) and inputs.isdisjoint(near)):
            continue
        read = partial(_text_if_any, path, location)
        if found.kind == "any":
            reason = NOT_READ if looks_like_a_test(path, read) else None
        else:
            reason = why_unread(path, read(), is_among_tests=found.is_among_tests)
        if reason:
            settled.add(path)
            files[reason].append(os.path.relpath(found.path, location.repository))
    return [f"{reason}: {', '.join(one_line(name, 200) for name in names)}" for reason, names in files.items()]


def _inputs_of(spec: RunSpec) -> list[str]:
    sources = (
        entry.source for entries in (spec.files, spec.folders, spec.mocks, [spec.project]) for entry in entries if entry
    )
    paths = (spec.model_script, spec.user.file if spec.user else None, *spec.uploads, *spec.add_dirs, *sources)
    return list(filter(None, paths))


def _files_of(found: FoundSuite) -> list[Path]:
    """The files and folders that are read for a suite."""
    if found.kind == "yaml":
        return [found.path]
    is_case = found.kind == "case"
    own = [found.path / name for name in (*CASE_FILES, "graders")] if is_case else [found.path]
    folders = filter(None, (found.eval_folder, found.path if is_case else found.path.parent))
    return [*own, *(folder / name for folder in folders for name in FILE_NAMES)]


def _repository(found: FoundSuite, given: Path) -> Path:
    """The git repository. Outside one, the folder that the user named, or else the plugin around it."""
    folder = found.path if found.kind == "case" else found.path.parent
    if repository := repository_of(folder):
        return repository
    beside = found.eval_folder.parent if found.eval_folder else folder
    plugin = next(filter(is_plugin, (beside, *beside.parents[:2])), beside)
    return given if plugin.is_relative_to(given) else plugin


def _read(found: FoundSuite, location: SuiteLocation) -> Iterator[Case | UsageError]:
    try:
        if found.kind == "case":
            yield read_plugin_case(found.path, location)
        elif found.kind in ("other", "any") or _is_of_another_tool(found, location):
            return
        elif found.kind == "json":
            yield from _read_json(found, location)
        elif found.certain or all(sign.search(_text_if_any(found.path, location)) for sign in _SIGNS_OF_SCENARIO):
            scenario = load_scenario(found.path)
            case = Case(scenario=scenario, origin=f"{found.path}:1", subjects=scenario.spec.plugins)
            yield case.checking(scenario.checks)
    except UsageError as error:
        yield error


def _is_of_another_tool(found: FoundSuite, location: SuiteLocation) -> bool:
    return found.path.suffix != ".json" and bool(other_tool(found.path, _text_if_any(found.path, location)))


def _read_json(found: FoundSuite, location: SuiteLocation) -> Iterator[Case | UsageError]:
    is_likely = _LIKELY_NAMES.fullmatch(found.path.name) and (found.is_among_tests or not found.eval_folder)
    if found.certain or is_likely or _SIGNS_OF_JSON.search(_text_if_any(found.path, location)):
        text = read_text(location.readable(found.path), _MAX_JSON_BYTES)
        root = parse_json_nodes(text, str(found.path), unique_keys=True)
        if found.certain or any(map(has_prompt, listed_cases(root) or ())):
            yield from read_json_cases(root, location)


def _text_if_any(file: Path, location: SuiteLocation) -> str:
    """A file's text, or none if it is unreadable. A trigger set raises instead: its cases must not go missing."""
    try:
        return read_text(location.readable(file), _MAX_JSON_BYTES)
    except UsageError:
        if location.eval_folder and "trigger" in file.name.lower():
            raise
        return ""


def _places_of(found: FoundSuite) -> list[Path]:
    """The files and folders that show how a case is graded or answered. The agent must not read them."""
    if found.kind == "yaml":
        return [found.path]
    if found.eval_folder and not is_plugin(found.eval_folder):
        return [found.eval_folder]
    return [found.path, *(found.path.parent / name for name in FILE_NAMES)]


def _hiding(case: Case, places: Sequence[str]) -> Case:
    hidden = dict.fromkeys([*case.scenario.spec.hidden, *places])
    return case.with_spec(hidden=list(hidden))


def _hiding_neighbours(cases: list[Case], graded_by: set[Path]) -> list[Case]:
    """The cases with the other suites in their plugin hidden, which may give their answers away."""
    inside: dict[str, list[str]] = {subject: [] for case in cases for subject in case.subjects}
    for place in sorted(place for place in graded_by if place.is_dir()):
        for up in map(str, place.parents):
            inside.get(up, []).append(str(place))
    return [_hiding(case, [place for subject in case.subjects for place in inside[subject]]) for case in cases]


def _with_unique_case_names(cases: list[Case]) -> list[Case]:
    """The cases, where those of one name get their plugin's folder before it, and then a number after it."""
    counts = Counter(case.name for case in cases)
    owners = Counter((case.name, _owner(case)) for case in cases)
    qualified = (
        f"{_owner(case)}/{case.name}" if counts[case.name] > owners[case.name, _owner(case)] else case.name
        for case in cases
    )
    return [
        case if name == case.name else _renamed(case, name)
        for case, name in zip(cases, made_unique(qualified), strict=True)
    ]


def _owner(case: Case) -> str:
    return os.path.basename(case.subjects[0]) if case.subjects else ""


def _renamed(case: Case, name: str) -> Case:
    return _noting(
        case.with_spec(name=name), "another case has the same name, so the results tell them apart by a new one"
    )


def _noting(case: Case, *notices: str) -> Case:
    return case.with_scenario(notices=[*case.scenario.notices, *notices])
