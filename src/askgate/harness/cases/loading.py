"""Reading and writing scenario files. An error names the file and the line."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from askgate.errors import UsageError
from askgate.harness.cases import cowork_keys
from askgate.harness.cases.layout import CHECK_KEYS, VERSION, CheckKeys, Keys, ScenarioKeys, SessionKeys
from askgate.harness.cases.scenario import Check, Scenario, build_scenario, checks_of_item, scenario_to_data
from askgate.harness.cases.search import Search
from askgate.harness.checks.assertion import Assertion, read_assertion
from askgate.harness.checks.mistakes import refuse_errors
from askgate.harness.options import absolute
from askgate.harness.rules import Rule, rules_from_yaml
from askgate.support.files import StrPath, read_text, write_atomic
from askgate.support.front_matter import SKILL_FILE
from askgate.support.yaml_nodes import Node, read_yaml
from askgate.support.yaml_types import convert, convert_any, dump_yaml, refuse_unknown_keys

SUFFIXES = (".scenario.yaml", ".scenario.yml")
_TOP_LEVEL_PROMPT = re.compile(r"""^["']?prompt["']?\s*:""", re.MULTILINE)
_OTHER_KINDS = {
    "*.cassette.json": ("a cassette", "askgate replay"),
    "*evals.json": ("an eval suite", "askgate eval"),
    "prompt.md": ("an eval case", "askgate eval"),
    SKILL_FILE: ("a skill", 'askgate skill FOLDER "PROMPT"'),
}


def load_scenario(path: StrPath) -> Scenario:
    """The scenario in a file. The paths that it names need not exist."""
    try:
        return read_scenario(read_yaml(Path(path)), Path(path))
    except UsageError as error:
        raise _other_kind(Path(path)) or error from None


def write_scenario(scenario: Scenario, path: Path, heading: str = "") -> None:
    """Write the file that `load_scenario` reads back. `heading` holds comment lines."""
    write_atomic(path, heading + dump_yaml(scenario_to_data(scenario, path.parent)))


def _other_kind(file: Path) -> UsageError | None:
    """The error for a file that belongs to another command, where one about its keys would mislead."""
    for pattern, (kind, use) in _OTHER_KINDS.items():
        if file.match(pattern) and file.is_file():
            return UsageError(f"{file} is {kind}, not a scenario", f"It is for `{use}`.")
    with suppress(UsageError):
        if isinstance(keys := read_yaml(file).value, dict) and "turns" in keys and "prompt" not in keys:
            return UsageError(f"{file} is a model script, not a scenario", "It is for --model-script.")
    return None


def read_scenario(root: Node, path: Path) -> Scenario:
    """The scenario that `root` describes, in the file `path`."""
    if not isinstance(root.value, dict):
        raise root.error("a scenario is a map with the key `prompt`", "Start with: prompt: Write the report.")
    ignored: list[str] = []
    entries = _own_entries(root, "scenario", ignored)
    _refuse_misplaced_keys(root, entries)
    apart = {key: entries.pop(key) for key in ("session", "answers", "assert") if key in entries}
    apart = {key: node for key, node in apart.items() if not node.is_null}
    keys = convert(_with_entries(root, entries), ScenarioKeys)
    keys.name = keys.name or path.stem.removesuffix(".scenario")
    rules = rules_from_yaml(apart["answers"]) if "answers" in apart else []
    checks = _checks(apart["assert"], ignored) if "assert" in apart else []
    session, session_base = _session(apart.get("session"), path.parent, ignored)
    try:
        scenario = build_scenario(keys, session, checks, path.parent, session_base).with_spec(rules=rules)
    except UsageError as error:  # Keys that do not go together.
        raise root.error(error.message, error.hint) from None
    notice = f"ignored, as they only steer cowork-harness's emulation: {', '.join(dict.fromkeys(ignored))}"
    return msgspec.structs.replace(scenario, path=path, notices=[notice] if ignored else [])


def load_assertions(path: StrPath) -> tuple[list[Assertion], list[Rule] | None]:
    """The assertions of a bare list or of a map with `assert`, such as a scenario; and its `answers`, if any."""
    root = listed = read_yaml(path)
    rules = None
    if isinstance(root.value, dict):
        entries = _own_entries(root, "scenario", [])
        _refuse_misplaced_keys(root, entries)
        listed = entries.get("assert", root)
        rules = rules_from_yaml(entries["answers"]) if "answers" in entries and not entries["answers"].is_null else None
    if not (assertions := [check.assertion for check in _checks(listed, [])]):
        raise root.error("there is no assertion in this file", "For example: - result: success")
    refuse_errors(assertions, str(path), has_rules=rules != [])  # With None, the cassette's rules apply.
    return assertions, rules


def find_scenarios(paths: Iterable[StrPath]) -> list[Path]:
    """Files as they are given, and the scenarios below each folder, in order of their paths."""
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise UsageError(f"{path} does not exist", "Name a scenario file, or a folder of them.")
        files = sorted(_scenarios_below(path)) if path.is_dir() else [path]
        if not files:
            hint = "Name scenario files NAME.scenario.yaml. `askgate scaffold` writes one from a run."
            suite = " Its evals/ folder is for `askgate eval`." if (path / "evals").is_dir() else ""
            raise UsageError(f"there is no scenario in {path}", hint + suite)
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def _scenarios_below(root: Path) -> Iterator[Path]:
    search = Search(root)
    for file in search.files():
        may_be_one = file.suffix in (".yaml", ".yml") and search.is_for_tests(file.parent)
        if file.name.endswith(SUFFIXES) or (may_be_one and _has_prompt(file)):
            yield root / file.relative_to(search.root)


def is_scenario(file: Path) -> bool:
    return file.name.endswith(SUFFIXES) or _has_prompt(file)


def _has_prompt(file: Path) -> bool:
    try:
        text = read_text(file)
    except UsageError:
        return False
    try:
        return "prompt" in text and isinstance(root := read_yaml(file).value, dict) and "prompt" in root
    except UsageError:  # A scenario with a typo must be reported, not passed over.
        return bool(_TOP_LEVEL_PROMPT.search(text))


def _own_entries(node: Node, place: str, ignored: list[str]) -> dict[str, Node]:
    """A map's entries without those that only cowork-harness uses. Their keys are added to `ignored`."""
    assert isinstance(node.value, dict)
    entries = dict(node.value)
    for key, child in node.value.items():
        is_empty, is_misplaced = child.is_null or not child.value, key == "skills" and isinstance(child.value, dict)
        if not is_misplaced and cowork_keys.is_ignored(place, key, partial(node.error, key=key), is_empty=is_empty):
            del entries[key]
            ignored += [] if is_empty else [key if place in ("scenario", "session", "assert") else f"{place}.{key}"]
    return entries


def _with_entries(node: Node, entries: dict[str, Node]) -> Node:
    """A copy, since an alias may share the node."""
    copy = Node(entries, node.source, node.line)
    copy.key_lines = node.key_lines
    return copy


def _refuse_misplaced_keys(root: Node, entries: dict[str, Node]) -> None:
    if "version" in entries and convert(entries["version"], int) > VERSION:
        raise entries["version"].error(f"this askgate reads version {VERSION} of scenarios", "Upgrade askgate.")
    for key in entries:
        if key in SessionKeys.__struct_fields__:
            raise root.error(f"`{key}` is a key of the session", "Indent it under `session:`.", key=key)
    refuse_unknown_keys(_with_entries(root, entries), ScenarioKeys.__struct_encode_fields__)


def _session(node: Node | None, base: Path, ignored: list[str]) -> tuple[Keys, Path]:
    if node and isinstance(node.value, str) and node.value != cowork_keys.INLINE_SESSION:
        file = Path(absolute(node.value, base))
        if not os.path.isfile(file):
            raise node.error(f"the session file {file} does not exist", "Paths are relative to the scenario file.")
        node, base = read_yaml(file), file.parent
    if node is None or node.is_null or node.value == cowork_keys.INLINE_SESSION:
        return SessionKeys(), base
    if isinstance(node.value, dict):
        entries = _own_entries(node, "session", ignored)
        for key in entries:
            if key in ScenarioKeys.__struct_encode_fields__:
                hint = "Move it to the top level of the scenario, beside `prompt`."
                raise node.error(f"`{key}` is not a key of the session", hint, key=key)
        for key in ("plugins", "skills", "mcp"):
            if key in entries and isinstance(entries[key].value, dict):
                entries[key] = _with_entries(entries[key], _own_entries(entries[key], key, ignored))
            elif key in entries and not entries[key].value:
                del entries[key]
        node = _with_entries(node, entries)
    return convert(node, SessionKeys), base


def _checks(node: Node, ignored: list[str]) -> list[Check]:
    example = "Start each with a dash: - result: success"
    if not isinstance(node.value, list):
        raise node.error("expected a list of assertions", example)
    checks = []
    for item in node.value:
        if not isinstance(item.value, dict) or not item.value:
            raise item.error("an assertion is a key with a value", example)
        entries = _own_entries(item, "assert", ignored)
        keys = convert(_with_entries(item, {key: entries.pop(key) for key in CHECK_KEYS if key in entries}), CheckKeys)
        assertions = [
            read_assertion(key, partial(convert_any, value), partial(item.error, key=key))
            for key, value in entries.items()
        ]
        checks += checks_of_item(keys, assertions, item.error)
    return checks
