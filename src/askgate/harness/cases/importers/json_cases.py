"""skill-creator's `evals.json` in its many variants, and trigger sets."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.cases.importers.json_checks import CHECK_KEYS, checks_of, first_text, items_of, scalar_text
from askgate.harness.cases.importers.location import (
    TIMEOUT_S,
    SuiteLocation,
    entries,
    plugin_around,
    skill_of_suite,
    up_to,
)
from askgate.harness.cases.importers.own_keys import keys_in, read_keys, with_own_keys
from askgate.harness.cases.scenario import Case, Check, Scenario, skill_files_of
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.skills import Trigger
from askgate.harness.inputs import PlacedFile
from askgate.harness.plugins import Plugin, is_skill
from askgate.harness.spec import RunSpec
from askgate.support.json_text import compact_json
from askgate.support.text import one_line
from askgate.support.yaml_nodes import Node

_LIST_KEYS = ("evals", "cases", "test_cases", "tests", "scenarios", "queries", "evaluations")
_PROMPT_KEYS = ("prompt", "question", "task", "query", "input", "user_prompt", "text")
_OUTCOME_KEYS = ("expected_output", "ground_truth", "expected_outcome", "expected")
_KNOWN = {
    *(*_PROMPT_KEYS, *_OUTCOME_KEYS, *CHECK_KEYS, "id", "name", "eval_name", "description", "category", "tags"),
    *("files", "should_trigger", "expected_skill", "askgate"),
}
_QUERY_LISTS = {"should_trigger": "true", "should_not_trigger": "false"}
_QUERY_GROUPS = ("triggers", "trigger_tests", "triggering")
_KNOWN_AT_TOP = {"skill_name", "skill", "description", "version", "$schema", "askgate"}
_INPUT_FILES = "\n\nInput files: "
_JUDGED_TIMEOUT_S = 3600  # The format has no limit, and its cases are whole tasks.


def listed_cases(root: Node) -> list[Node] | None:
    """The cases of a file, or None if it is no suite."""
    if not isinstance(root.value, dict):
        return root.value if isinstance(root.value, list) else None
    if (main := _main_list(root.value)) is None and first_text(root.value, *_PROMPT_KEYS):
        return [root]
    cases = [part for part in _parts(root.value) if isinstance(part, Node)]
    return cases if cases or main else None


def has_prompt(node: Node) -> bool:
    return isinstance(node.value, dict) and not node.value.keys().isdisjoint(_PROMPT_KEYS)


def _main_list(top: dict[str, Node]) -> str | None:
    return next((key for key in _LIST_KEYS if key in top and isinstance(top[key].value, list)), None)


def _parts(keys: dict[str, Node], group: str = "") -> Iterator[Node | str]:
    """All that is at a file's top, or in a group of queries: each part as a case, or as the words for what is none."""
    main = None if group else _main_list(keys)
    for key in sorted(keys, key=lambda key: key != main):
        value, name = keys[key].value, f"`{one_line(group + key, 60)}`"
        if key in _QUERY_LISTS and isinstance(value, list):
            yield from (_query(item, _QUERY_LISTS[key]) for item in value)
        elif key in (*_LIST_KEYS, *_QUERY_GROUPS) and isinstance(value, list):
            for item in value:
                is_query = isinstance(item.value, dict) and "should_trigger" in item.value
                is_case = key == main or is_query or (key in _LIST_KEYS and has_prompt(item))
                yield item if is_case else f"the entry of {name} on line {item.line}"
        elif key in _QUERY_GROUPS and isinstance(value, dict):
            yield from _parts(value, f"{group}{key}.")
        elif group or key not in _KNOWN_AT_TOP:
            yield f"the key {name}"


def _query(item: Node, expected: str) -> Node:
    """The case for an entry of a trigger set that is written as two lists."""
    keys = item.value if isinstance(item.value, dict) else {"query": item}
    return Node({"should_trigger": Node(expected, item.source, item.line)} | keys, item.source, item.line)


def read_json_cases(root: Node, location: SuiteLocation) -> Iterator[Case | UsageError]:
    listed = listed_cases(root)
    if listed is None:
        raise root.error("there is no list of cases here", 'The form is {"evals": [{"prompt": "..."}]}.')
    reader = _SuiteReader(root, listed, location)
    for number, node in enumerate(listed, 1):
        try:
            yield reader.case(node, number)
        except UsageError as error:
            yield error


class _SuiteReader:
    def __init__(self, root: Node, listed: list[Node], location: SuiteLocation) -> None:
        top = root.value if isinstance(root.value, dict) and listed != [root] else {}
        self._location, self._folder = location, Path(root.source).parent
        written_name = first_text(top, "skill_name", "skill") or None
        self._skill = skill_of_suite(self._folder, location.repository, written_name)
        # A skill runs with the rest of its plugin, unless the user named only the skill.
        self._plugin = self._skill and plugin_around(self._skill, location.given)
        self._home = self._skill or (location.eval_folder.parent if location.eval_folder else self._folder)
        self._name = written_name or self._home.name
        self._layers = keys_in([location.eval_folder, self._folder], location)
        self._layers += [read_keys(top["askgate"], location)] if "askgate" in top else []
        ignored = [part for part in _parts(top) if isinstance(part, str)]
        self._notices = [f"{part} is ignored at the top of {Path(root.source).name}" for part in ignored]

    def case(self, node: Node, number: int) -> Case:
        keys = entries(node, "a case")
        if not (prompt := first_text(keys, *_PROMPT_KEYS)):
            raise node.error("this case has no prompt", "Add `prompt`, as text.")
        notices = [*self._notices, *(f"the key `{one_line(key, 60)}` is ignored" for key in _unused_keys(node))]
        outcomes = {key: keys[key] for key in _OUTCOME_KEYS if key in keys and items_of(keys[key])}
        outcome = "\n".join(scalar_text(node) or compact_json(node.plain()) for node in outcomes.values())
        checks, trigger = list(checks_of(keys, outcome)), self._trigger(keys, notices)
        if outcome and not checks and not (trigger and "should_trigger" in keys):
            checks = [Check("expected output", Assertion("expectation", f"The outcome is as expected: {outcome}"))]
        elif not any(check.assertion.key == "expectation" for check in checks):
            notices += [f"the key `{key}` is ignored in a case with no check for a judge" for key in outcomes]
        files = [self._placed(item) for item in items_of(keys["files"])] if "files" in keys else []
        plugins = [str(self._plugin)] if self._plugin else []
        spec = RunSpec(
            name=self._case_name(keys, prompt, number),
            prompt=prompt + _input_files_line([file.to for file in files if file.to not in prompt]),
            plugins=plugins,
            files=files,
            timeout_ms=(_JUDGED_TIMEOUT_S if checks else TIMEOUT_S) * 1000,
        )
        tags = [scalar_text(tag) for key in ("tags", "category") if key in keys for tag in items_of(keys[key])]
        scenario = Scenario(spec=spec, checks=[trigger, *checks] if trigger else checks, tags=tags, notices=notices)
        if self._skill:
            names = trigger.assertion.value.skills if trigger else [self._name]
            scenario = replace(scenario, skill_files=skill_files_of([str(self._skill)], names))
        case = Case(scenario=scenario, origin=f"{node.source}:{node.line}", subjects=plugins)
        inline = [read_keys(keys["askgate"], self._location)] if "askgate" in keys else []
        case = with_own_keys(case, self._layers + inline)
        if not case.checks:
            raise node.error("this case has nothing to check", "Add `expectations` or `expected_output`.")
        return case

    def _case_name(self, keys: dict[str, Node], prompt: str, number: int) -> str:
        name = first_text(keys, "name", "eval_name", "id")
        if not name and keys.keys() & {"query", "should_trigger"}:
            return one_line(prompt, 80)
        return one_line(name, 200) if name and not name.isdecimal() else f"{self._name}-{name or number}"

    def _trigger(self, keys: dict[str, Node], notices: list[str]) -> Check | None:
        """The check of `should_trigger`, a switch or a name; or of `expected_skill`, a name or null for none."""
        node = keys.get("should_trigger")
        node = keys.get("expected_skill") if node is None or node.is_null else node
        if node is None:
            return None
        if not isinstance(node.value, str) or isinstance(node.plain(), float) or scalar_text(node).isdecimal():
            raise node.error("expected true, false or the name of a skill", "Correct the value.")
        word = scalar_text(node).lower()
        is_switch = word in ("true", "yes", "false", "no", "none", "")
        names = self._own_names() if is_switch else [scalar_text(node).rpartition(":")[2]]
        if self._plugin and not is_switch and names[0] not in Plugin(self._plugin).skill_names:
            notices.append(f"it is not checked that {one_line(names[0])} loads, as that is no skill under test")
            return None
        expected = not is_switch or word in ("true", "yes")
        name = f"{self._name if is_switch else names[0]} {'loads' if expected else 'does not load'}"
        assertion = Assertion("should_trigger", Trigger(names, expected))
        return Check(name, assertion, arm="with-only" if expected else None)

    def _own_names(self) -> list[str]:
        names = Plugin(self._skill).skill_names if self._skill else []
        return [self._name] if not names or (self._name in names and not is_skill(self._home)) else names

    def _placed(self, item: Node) -> PlacedFile:
        """An input file. The workspace gets it under the path that the suite gives, which prompts often quote."""
        written = first_text(item.value, "path", "source") if isinstance(item.value, dict) else scalar_text(item)
        if not written or (isinstance(item.value, dict) and "content" in item.value):
            raise item.error("an entry of `files` is a path", 'For example: "evals/files/costs.csv".')
        bases = dict.fromkeys([self._home, self._folder, *up_to(self._location.repository, self._folder)])
        places = [os.path.normpath(base / written) for base in bases]
        source = next((place for place in places if self._location.holds(place) and os.path.exists(place)), None)
        if source is None:
            self._location.require(places[0], item)
            raise item.error(f"the file {written} does not exist", f"Paths start from {self._home}.")
        self._location.require_all(source, item)
        relative = os.path.normpath(written)
        try:
            return PlacedFile(
                source, os.path.basename(source) if relative.split("/")[0] in ("", ".", "..") else relative
            )
        except ValueError as error:
            raise item.error(str(error), "Name another file.") from None


def _unused_keys(case: Node) -> Iterator[str]:
    """A case's unknown keys, and those that lose to another for the same thing."""
    keys = case.value if isinstance(case.value, dict) else {}
    yield from (key for key in keys if key not in _KNOWN)
    prompt = first_text(keys, *_PROMPT_KEYS)
    yield from (key for key in _PROMPT_KEYS if key in keys and items_of(keys[key]) and scalar_text(keys[key]) != prompt)
    if first_text(keys, "should_trigger") and first_text(keys, "expected_skill"):
        yield "expected_skill"


def without_input_files(prompt: str, files: Collection[str]) -> str:
    """The prompt without these files in the list at its end."""
    words, heading, listed = prompt.rpartition(_INPUT_FILES)
    if not heading or "\n" in listed:
        return prompt
    for file in files:
        listed = f", {listed}, ".replace(f", {file}, ", ", ")[2:-2]
    return words + _input_files_line([listed] if listed else [])


def _input_files_line(files: list[str]) -> str:
    return _INPUT_FILES + ", ".join(files) if files else ""
