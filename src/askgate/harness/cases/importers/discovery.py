"""Finding the suites below a path."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from askgate.harness.cases.importers.own_keys import FILE_NAMES
from askgate.harness.cases.importers.plugin_cases import CASE_FILES
from askgate.harness.cases.search import Search
from askgate.harness.plugins import is_plugin, manifest_file
from askgate.support.json_text import read_json_object

_SKIPPED_IN_EVALS = ("results", "mocks")
_FIXTURES = ("files", "fixtures")
_EVALS_JSON = re.compile(r"(.*\.)?evals\.json")
_MAYBE_JSON = re.compile(r".*(eval|trigger).*\.json", re.IGNORECASE)
_SCENARIO = re.compile(r".*\.scenario\.ya?ml")


class FoundSuite(NamedTuple):
    kind: Literal["case", "json", "yaml"]
    path: Path  # A case's folder, or else a file.
    eval_folder: Path | None
    certain: bool = True  # False where only the content can tell whether it is a suite.


def find_suites(path: Path) -> Iterator[FoundSuite]:
    """The suites at or below an absolute path, in the order of their paths."""
    folder = path if path.is_dir() else path.parent
    eval_folder = _eval_folder_around(folder)
    if path.is_dir():
        yield from _below(Search(path), path, eval_folder, in_plugin=False)
    elif path.name in CASE_FILES or (path.name in FILE_NAMES and _has_case_file(folder)):
        yield FoundSuite("case", folder, eval_folder or folder.parent)
    else:
        yield FoundSuite("json" if path.suffix == ".json" else "yaml", path, eval_folder)


def _below(search: Search, folder: Path, eval_folder: Path | None, *, in_plugin: bool) -> Iterator[FoundSuite]:
    folders, files = search.entries(folder)
    if not set(files).isdisjoint(CASE_FILES):
        has_graders = "graders" in folders or "case.yaml" in files
        is_fixture = eval_folder and not set(folder.relative_to(eval_folder).parts).isdisjoint(_FIXTURES)
        if (has_graders or not is_fixture) if eval_folder else (has_graders and not in_plugin):
            yield FoundSuite("case", folder, eval_folder or folder.parent)
            return
    for name in files:
        if name.endswith(".json") and (eval_folder or _MAYBE_JSON.fullmatch(name)):
            yield FoundSuite("json", folder / name, eval_folder, bool(_EVALS_JSON.fullmatch(name)))
        elif name.endswith((".yaml", ".yml")) and name not in FILE_NAMES:
            is_named = bool(_SCENARIO.fullmatch(name))
            if is_named or folder == eval_folder or search.is_for_tests(folder):
                yield FoundSuite("yaml", folder / name, eval_folder, is_named)
    in_plugin = in_plugin or is_plugin(folder)
    for child in (folder / name for name in folders):
        if not (eval_folder and child.name in _SKIPPED_IN_EVALS):
            own = child if _is_eval_folder(child, near_a_plugin=in_plugin) else eval_folder
            yield from _below(search, child, own, in_plugin=in_plugin)


def _has_case_file(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in CASE_FILES)


def _eval_folder_around(folder: Path) -> Path | None:
    """The eval folder that holds this one. A plugin that lies in a folder named `evals` does not belong to it."""
    for up in (folder, *folder.parents):
        if is_plugin(up) or os.path.lexists(up / ".git"):
            return None
        if _is_eval_folder(up, near_a_plugin=True):
            return up
    return None


def _is_eval_folder(folder: Path, *, near_a_plugin: bool) -> bool:
    plugin = next(filter(manifest_file, folder.parents[:4]), None) if near_a_plugin else None
    manifest = plugin and manifest_file(plugin)
    match manifest and read_json_object(manifest):
        case {"experimental": {"evals": str(named)}} if plugin and plugin in (folder.parent, *(plugin / named).parents):
            return folder == plugin / named or (folder.name == "evals" and folder.parent != plugin)
    return folder.name == "evals"
