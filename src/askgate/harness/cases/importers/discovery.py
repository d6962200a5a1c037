"""Finding the suites below a path, and the files that only look like tests, so that none goes missing unseen."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from askgate.harness.cases.importers.own_keys import FILE_NAMES
from askgate.harness.cases.importers.plugin_cases import CASE_FILES
from askgate.harness.cases.search import Search
from askgate.harness.plugins import is_plugin, manifest_file
from askgate.harness.snapshots import is_run_folder, walk
from askgate.support.json_text import read_json_object

_SKIPPED_IN_EVALS = ("results", "mocks")
_FIXTURES = ("files", "fixtures")
_EVALS_JSON = re.compile(r"(.*\.)?evals\.json")
_TRIGGER_SET = re.compile(r"(.*[-_.])?triggers?([-_.](evals?|tests?|queries|set|cases))*\.json", re.IGNORECASE)
_MAYBE_JSON = re.compile(r".*(eval|trigger).*\.json|test[-_]prompts\.json", re.IGNORECASE)
_OF_OTHER_TOOLS = re.compile(r"promptfooconfig\..*|evals?\.ya?ml")
_DATA = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".toml")
_SCENARIO = re.compile(r".*\.scenario\.ya?ml")
# What a file of each other tool has, with its name as the first line.
_OTHER_TOOLS = {
    "promptfoo": [r"\Apromptfooconfig\b|^providers:[\s\S]*^tests:|^prompts:[\s\S]*^providers:"],
    "skill-up": [r"^schema_version: *\W?v1alpha", r"^cases:"],
    "waza": [r"^tasks:", r"^(skill|graders|metrics):"],
    "tessl": [r"\Acriteria\.json$", r'"checklist"\s*:'],
}
_SIGNS_OF_TESTS = re.compile(r"\b(prompts?|quer(y|ies)|question|task|input|should_trigger|assertions)\W?\s*[:,\n]")
_PATH_OF_A_TEST = re.compile(
    r"/(prompts?\.(md|markdown|txt)|(case|askgate)\.ya?ml|[^/]*\.scenario\.\w+|[^/]*evals\.json|graders?/[^/]+)$",
    re.IGNORECASE,
)
_TEXT_OF_A_TEST = {
    ".md": r"\A\W*---\s(.*\n)*?type: *\W?(regex|tool_used|tool_order|file_exists|llm|baseline)\b",
    ".json": r'"(should_(not_)?trigger|evals)"\s*:',
    **dict.fromkeys((".yaml", ".yml"), r"(?m)^(prompt|assert\w*|graders|answers|execution) *:"),
}
NOT_READ = "not read, as askgate knows no test of that name, place or form"


class FoundSuite(NamedTuple):
    kind: Literal["case", "json", "yaml", "other", "any"]  # The last two are never read, at most named.
    path: Path  # A case's folder, or else a file.
    eval_folder: Path | None
    certain: bool = True  # False where only the content can tell whether it is a suite.

    @property
    def is_among_tests(self) -> bool:
        return _is_among_tests(self.path.parent, self.eval_folder)


def find_suites(path: Path) -> Iterator[FoundSuite]:
    """The suites at or below an absolute path, in the order of their paths."""
    folder = path if path.is_dir() else path.parent
    eval_folder = _eval_folder_around(folder)
    if path.is_dir():
        found = list(_below(search := Search(path), path, eval_folder, in_plugin=False))
        yield from [*found, *_all_files(search, path, eval_folder)] if eval_folder else found
    elif path.name in CASE_FILES or (path.name in FILE_NAMES and _has_case_file(folder)):
        yield FoundSuite("case", folder, eval_folder or folder.parent)
    else:
        yield FoundSuite("json" if path.suffix == ".json" else "yaml", path, eval_folder)


def _below(search: Search, folder: Path, eval_folder: Path | None, *, in_plugin: bool) -> Iterator[FoundSuite]:
    folders, files = search.entries(folder)
    if not set(files).isdisjoint(CASE_FILES):
        has_graders = "graders" in folders or "case.yaml" in files
        if (has_graders or _is_among_tests(folder, eval_folder)) if eval_folder else (has_graders and not in_plugin):
            yield FoundSuite("case", folder, eval_folder or folder.parent)
            yield from () if eval_folder else _all_files(search, folder, folder)
            return
    yield from (FoundSuite("any", folder / name, eval_folder) for name in files if name in FILE_NAMES)
    for name in (name for name in files if name not in FILE_NAMES):
        is_named = bool(_SCENARIO.fullmatch(name) or _EVALS_JSON.fullmatch(name))
        if name.endswith(".json") and (eval_folder or _MAYBE_JSON.fullmatch(name)):
            is_trigger_set = _is_among_tests(folder, eval_folder) and bool(_TRIGGER_SET.fullmatch(name))
            yield FoundSuite("json", folder / name, eval_folder, is_named or is_trigger_set)
        elif name.endswith((".yaml", ".yml")) and (is_named or folder == eval_folder or search.is_for_tests(folder)):
            yield FoundSuite("yaml", folder / name, eval_folder, is_named)
        elif (eval_folder and name.lower().endswith(_DATA)) or _OF_OTHER_TOOLS.fullmatch(name):
            yield FoundSuite("other", folder / name, eval_folder, certain=False)
    in_plugin = in_plugin or is_plugin(folder)
    for child in (folder / name for name in folders):
        if not (eval_folder and child.name in _SKIPPED_IN_EVALS):
            own = child if _is_eval_folder(child, near_a_plugin=in_plugin) else eval_folder
            yield from _below(search, child, own, in_plugin=in_plugin)
            yield from _all_files(search, child, child) if own == child else ()


def _all_files(search: Search, folder: Path, eval_folder: Path) -> Iterator[FoundSuite]:
    """Every file below a folder of tests, also where no suite is looked for, other than inputs and installed ones."""

    def leaves_out(name: str) -> bool:
        path = folder / name
        return path.name in (*_FIXTURES, "node_modules") or not search.is_own(path) or is_run_folder(path)

    names = sorted(name for name in walk(folder, leaves_out) if not name.endswith("/"))
    return (FoundSuite("any", folder / name, eval_folder) for name in names)


def _is_among_tests(folder: Path, eval_folder: Path | None) -> bool:
    """Whether the folder is in an eval folder, and not among its input files."""
    return eval_folder is not None and set(folder.relative_to(eval_folder).parts).isdisjoint(_FIXTURES)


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


def looks_like_a_test(file: Path, read: Callable[[], str]) -> bool:
    """Whether a file that may as well be an input or a result has a test's name or keys."""
    sign = None if file.name.endswith(".cassette.json") else _TEXT_OF_A_TEST.get(file.suffix.lower())
    return bool(_PATH_OF_A_TEST.search(file.as_posix()) or (sign and re.search(sign, read())))


def other_tool(file: Path, text: str) -> str | None:
    """The tool whose suite the file is, if askgate knows it."""
    named = f"{file.name}\n{text}"
    found = (tool for tool, signs in _OTHER_TOOLS.items() if all(re.search(sign, named, re.M) for sign in signs))
    return next(found, None)


def why_unread(file: Path, text: str, *, is_among_tests: bool) -> str | None:
    """What to say of a file that gave no case. None if nobody would take it for a test."""
    if tool := other_tool(file, text):
        return f"a suite of {tool}, which askgate does not read"
    is_suspect = is_among_tests and not file.name.endswith(".cassette.json") and _SIGNS_OF_TESTS.search(text)
    return "not read, as it has the form of no suite that askgate knows" if is_suspect else None
