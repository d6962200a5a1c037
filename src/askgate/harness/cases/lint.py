"""Finding a scenario's mistakes without running it."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Literal

from msgspec import Struct

from askgate.errors import UsageError
from askgate.gates.patterns import matches
from askgate.harness.cases.loading import load_scenario
from askgate.harness.cases.refusals import check_run_of
from askgate.harness.cases.scenario import Scenario
from askgate.harness.checks import KINDS
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.matching import matches_anything
from askgate.harness.checks.mistakes import Mistake, always_true, mistakes_in
from askgate.harness.checks.names import Names
from askgate.harness.plugins import Plugin
from askgate.harness.rules import Rule
from askgate.harness.spec import CLAUDE, UNGATED_MODES, RunSpec
from askgate.support.yaml_nodes import Node, read_yaml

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


class Problem(Struct, frozen=True):
    severity: Literal["error", "warning", "note"]
    message: str  # It starts with the file and, where there is one, the line.
    hint: str | None


def lint(path: Path) -> list[Problem]:
    try:
        scenario = load_scenario(path)
    except UsageError as error:
        return [Problem("error", error.message, error.hint)]
    problems = [Problem("note", f"{path}: {notice}", None) for notice in scenario.notices]
    try:
        check_run_of(scenario.with_spec(allow_unsandboxed=True), allow_ungated=True)  # Flags can allow both.
    except UsageError as error:
        problems.append(Problem("error", error.message, error.hint))
    found = sorted(_with_lines(scenario, read_yaml(path)), key=lambda pair: pair[0])
    return problems + [
        Problem(mistake.severity, f"{path}:{line}: {mistake.message}", mistake.hint) for line, mistake in found
    ]


def _with_lines(scenario: Scenario, root: Node) -> Iterator[tuple[int, Mistake]]:
    names = _names(scenario.spec)
    for key, mistake in _in_top_level_keys(scenario):
        yield root.key_lines.get(key, root.line), mistake
    rules = _items(root, "answers")
    for position, mistake in _in_rules(scenario.spec.rules, names):
        yield rules[position].line, mistake
    keys = ((item, key) for item in _items(root, "assert") if isinstance(item.value, dict) for key in item.value)
    lines = [item.key_lines.get(key, item.line) for item, key in keys if key in KINDS]
    lines.append(root.key_lines.get("ends_on_question", root.line))  # As a key of the scenario, it is asserted last.
    for position, mistake in _in_assertions(scenario, names):
        yield lines[position], mistake


def _items(root: Node, key: str) -> list[Node]:
    node = root.value.get(key) if isinstance(root.value, dict) else None
    return node.value if node and isinstance(node.value, list) else []


def _names(spec: RunSpec) -> Names:
    return Names(
        skills=[skill.folder.name for plugin in map(Plugin, spec.plugins) for skill in plugin.skills],
        has_every_tool=spec.agent_name == CLAUDE,
        has_other_folders=bool(spec.has_project or spec.folders),
    )


def _in_top_level_keys(scenario: Scenario) -> Iterator[tuple[str, Mistake]]:
    keys = {assertion.key for assertion in scenario.assertions}
    if all(key.startswith("allow_") for key in keys):
        yield "assert", Mistake("warning", "nothing is asserted", "Add `assert`; `askgate assertions` lists the keys.")
    if "gate_answers_delivered" in keys and keys.isdisjoint(_NEEDING_A_QUESTION):
        message = "`gate_answers_delivered` also holds when nothing is asked"
        yield "assert", Mistake("warning", message, "Add `gate_answer_count_min: 1`.")
    if scenario.on_unanswered in ("first", "llm"):
        message = f"`on_unanswered: {scenario.on_unanswered}` makes runs non-deterministic"
        yield "on_unanswered", Mistake("warning", message, "Pin a run's answers with `askgate scaffold RUN`.")
    if scenario.spec.permission_mode in UNGATED_MODES:
        message = f"the permission mode {scenario.spec.permission_mode} skips gates"
        yield "session", Mistake("warning", message, "It runs only with --allow-ungated.")
    for name, value in scenario.spec.env.items():
        if found := re.search(r"\$\{?(?!PATH\b)[A-Z_]+" if name == "PATH" else r"\$\{?[A-Z_]+", value):
            message = f"{found[0]} in the value of {name} stays as it is written"
            yield "session", Mistake("warning", message, "To hand over a variable of your own, use `pass_env`.")


def _in_rules(rules: Sequence[Rule], names: Names) -> Iterator[tuple[int, Mistake]]:
    first: dict[tuple[str, int | None], Rule] = {}  # By condition and `nth`.
    for position, rule in enumerate(rules):
        condition = _condition(rule)
        wider = [condition, "any question"] if rule.choose or rule.answer or rule.end else [condition]
        if earlier := next((first[key] for key in product(wider, (None, rule.nth)) if key in first), None):
            message = f"this rule can never be used, as {{{earlier}}} comes first"
            yield position, Mistake("error", message, "Remove one, or tell them apart with `nth`.")
        elif typo := rule.when_tool and names.call_typo(rule.when_tool, rule.when_input or ()):
            yield position, Mistake("warning", f"this rule may never match: {typo.message}", typo.hint)
        first.setdefault((condition, rule.nth), rule)


def _condition(rule: Rule) -> str:
    """A key that is the same for two rules that match the same gates, `nth` aside."""
    pattern = rule.when_question or ""
    takes_any = not (rule.when_header or rule.when_option) and matches_anything(pattern) and matches(pattern, "q")
    return "any question" if takes_any else rule.condition


def _in_assertions(scenario: Scenario, names: Names) -> Iterator[tuple[int, Mistake]]:
    written = [str(assertion) for assertion in scenario.assertions]
    everything, seen = set(written), set()
    asking = (
        assertion for assertion in scenario.assertions if assertion.key in _NEEDING_A_QUESTION and assertion.value
    )
    question = next(map(str, asking), None)
    for position, (assertion, text) in enumerate(zip(scenario.assertions, written, strict=True)):
        if text in seen:
            found = [Mistake("warning", f"`{text}` is repeated", "Remove one.")]
        elif mistake := always_true(assertion, has_rules=bool(scenario.spec.rules)):
            found = [mistake]
        elif (opposite := _opposite(assertion, question)) in everything:
            found = [Mistake("error", f"`{text}` contradicts `{opposite}`", "Remove one.")]
        else:
            found = list(dict.fromkeys(mistakes_in(assertion, names)))
        seen.add(text)
        yield from ((position, mistake) for mistake in found)


def _opposite(assertion: Assertion, question: str | None) -> str | None:
    """What cannot hold together with it. `question` is an assertion of the scenario that needs a question."""
    if assertion == Assertion("result", "error"):
        return "result: success"
    if assertion == Assertion("questions_count_max", 0):
        return question
    return str(Assertion(_OPPOSITES[assertion.key], assertion.value)) if assertion.key in _OPPOSITES else None
