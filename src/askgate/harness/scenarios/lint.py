"""Finding a scenario's mistakes without running it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from askgate.errors import UsageError
from askgate.gates.patterns import matches, names_tool
from askgate.harness.assertions import KINDS
from askgate.harness.assertions.assertion import Assertion
from askgate.harness.assertions.matching import Pattern, Text, Wording
from askgate.harness.rules import Rule
from askgate.harness.scenarios.loading import load_scenario
from askgate.harness.scenarios.refusals import check_scenario
from askgate.harness.scenarios.scenario import Scenario
from askgate.harness.spec import UNGATED_MODES
from askgate.support.text import nearest
from askgate.support.yaml_nodes import Node, read_yaml

Severity = Literal["error", "warning", "note"]
Remark = tuple[Severity, str, str]  # With a message and its hint.

_OPPOSITES = {
    "transcript_not_contains": "transcript_contains",
    "transcript_not_matches": "transcript_matches",
    "question_not_asked": "question_asked",
    "tool_not_called": "tool_called",
    "tool_result_not_contains": "tool_result_contains",
    "tool_result_not_matches": "tool_result_matches",
    "no_skill_triggered": "skill_triggered",
    "subagent_tool_absent": "subagent_tool_used",
    "file_absent": "file_exists",
}
_NEEDING_A_QUESTION = ("question_asked", "question_options", "asked_before_tool", "gate_answer_count_min")
_PASSING_ON_A_TYPO = ("tool_not_called", "subagent_tool_absent", "tool_no_error_if_called")
_USUAL_TOOLS = (
    *("Agent", "AskUserQuestion", "Bash", "Edit", "Glob", "Grep", "MultiEdit", "NotebookEdit", "Read", "Skill"),
    *("Task", "TaskCreate", "TaskGet", "TaskList", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch"),
    *("WebFetch", "WebSearch", "Write"),
)


class Problem(Struct, frozen=True):
    severity: Severity
    message: str  # It starts with the file and, where there is one, the line.
    hint: str | None


def lint(path: Path) -> list[Problem]:
    try:
        scenario = load_scenario(path)
    except UsageError as error:
        return [Problem("error", error.message, error.hint)]
    problems = [Problem("note", f"{path}: {notice}", None) for notice in scenario.notices]
    try:
        check_scenario(scenario, allow_ungated=True)
    except UsageError as error:
        problems.append(Problem("error", error.message, error.hint))
    remarks = sorted(_remarks(scenario, read_yaml(path)), key=lambda remark: remark[0])
    return problems + [Problem(level, f"{path}:{line}: {message}", hint) for line, (level, message, hint) in remarks]


def _remarks(scenario: Scenario, root: Node) -> Iterator[tuple[int, Remark]]:
    for key, remark in _on_the_whole(scenario):
        yield root.key_lines.get(key, root.line), remark
    for position, item in enumerate(_items(root, "answers")):
        if earlier := _shadowing(scenario.spec.rules[position], scenario.spec.rules[:position]):
            message = f"this rule can never be used, as {{{earlier}}} comes first"
            yield item.line, ("error", message, "Remove one, or tell them apart with `nth`.")
    keys = ((item, key) for item in _items(root, "assert") if isinstance(item.value, dict) for key in item.value)
    lines = [item.key_lines.get(key, item.line) for item, key in keys if key in KINDS]
    for position, (line, assertion) in enumerate(zip(lines, scenario.assertions, strict=True)):
        if assertion in scenario.assertions[:position]:
            yield line, ("warning", f"`{assertion}` is repeated", "Remove one.")
        elif found := _pointless(assertion, scenario) or _impossible(assertion, scenario) or _doubtful(assertion):
            yield line, found


def _items(root: Node, key: str) -> list[Node]:
    node = root.value.get(key) if isinstance(root.value, dict) else None
    return node.value if node and isinstance(node.value, list) else []


def _on_the_whole(scenario: Scenario) -> Iterator[tuple[str, Remark]]:
    keys = {assertion.key for assertion in scenario.assertions}
    if all(key.startswith("allow_") for key in keys):
        yield "assert", ("warning", "nothing is asserted", "Add `assert`; `askgate assertions` lists the keys.")
    if "gate_answers_delivered" in keys and keys.isdisjoint(_NEEDING_A_QUESTION):
        message = "`gate_answers_delivered` also holds when nothing is asked"
        yield "assert", ("warning", message, "Add `gate_answer_count_min: 1`.")
    if scenario.on_unanswered in ("first", "llm"):
        message = f"`on_unanswered: {scenario.on_unanswered}` makes runs non-deterministic"
        yield "on_unanswered", ("warning", message, "Pin a run's answers with `askgate scaffold RUN`.")
    if scenario.spec.permission_mode in UNGATED_MODES:
        message = f"the permission mode {scenario.spec.permission_mode} skips gates"
        yield "session", ("warning", message, "It runs only with --allow-ungated.")


def _shadowing(rule: Rule, earlier: Sequence[Rule]) -> Rule | None:
    def condition(one: Rule) -> str:
        return repr((one.when_question, one.when_tool, one.when_input, one.when_elicit, one.when_dialog))

    for other in earlier:
        catches_all = rule.when_question and other.when_question and _matches_anything(other.when_question)
        if other.nth in (None, rule.nth) and (catches_all or condition(other) == condition(rule)):
            return other
    return None


def _pointless(assertion: Assertion, scenario: Scenario) -> Remark | None:
    key, value = assertion.key, assertion.value
    if key in ("transcript_matches", "tool_result_matches") and _matches_anything(value):
        reason = "the pattern matches any text"
    elif key in ("gate_answer_count_min", "task_count_min") and value == 0:
        reason = "every count is at least 0"
    elif key == "rules_all_used" and not scenario.spec.rules:
        reason = "the scenario has no rules"
    elif key == "no_unexpected_files" and {"**", "**/*"} & set([value] if isinstance(value, str) else value):
        reason = "the glob allows every file"
    elif key == "file_absent" and "*" in value:
        return "error", f"`{assertion}` cannot fail: it takes a path, not a glob", "Use `no_unexpected_files`."
    else:
        return None
    return "error", f"`{assertion}` cannot fail: {reason}", "Make it stricter, or remove it."


def _impossible(assertion: Assertion, scenario: Scenario) -> Remark | None:
    key, value = assertion.key, assertion.value
    if key in ("transcript_not_matches", "tool_result_not_matches") and _matches_anything(value):
        return "error", f"`{assertion}` cannot pass: the pattern matches any text", "Look for a stray `|`, `*` or `?`."
    if "*" in (value if key in ("file_exists", "user_visible_artifact") else getattr(value, "artifact", "")):
        return "error", f"`{assertion}` cannot pass: it takes a path, not a glob", "Name the file in full."
    for other in scenario.assertions:
        if (
            other == Assertion(_OPPOSITES.get(key, ""), value)
            or (assertion == Assertion("result", "error") and other == Assertion("result", "success"))
            or (assertion == Assertion("questions_count_max", 0) and other.key in _NEEDING_A_QUESTION and other.value)
        ):
            return "error", f"`{assertion}` contradicts `{other}`", "Remove one."
    return None


def _doubtful(assertion: Assertion) -> Remark | None:
    key, value, value_type = assertion.key, assertion.value, KINDS[assertion.key].value_type
    tool = getattr(value, "tool", value) if key in _PASSING_ON_A_TYPO else ""
    if tool.isalpha() and (guess := nearest(tool, _USUAL_TOOLS, cutoff=0.75)) and guess.lower() != tool.lower():
        return "warning", f"`{assertion}` cannot fail if there is no tool {tool}", f"Did you mean {guess}?"
    if (rule := re.fullmatch(r"(\w+)\(.*\)", tool)) and rule[1] in _USUAL_TOOLS and not _names_a_usual_tool(tool):
        hint = "For a call's input, write `tool_not_called: {tool: Bash, input: {command: PATTERN}}`."
        return "warning", f"`{assertion}` cannot fail if there is no tool {tool}", hint
    if value_type is Text and re.search(r"\.[*+]|\\[dsw]", value):
        hint = f"For a pattern, use `{key.replace('contains', 'matches')}`."
        return "warning", f"`{assertion}` looks for that very text", hint
    if value_type in (Pattern, Wording) and "\b" in value:
        return "warning", f"the pattern of `{key}` holds a backspace", r"Put a pattern with \b in single quotes."
    return None


def _names_a_usual_tool(pattern: str) -> bool:
    return any(names_tool(pattern, tool) for tool in _USUAL_TOOLS)


def _matches_anything(pattern: str) -> bool:
    return all(matches(pattern, text, widely=True) for text in ("", "q", "7 %"))
