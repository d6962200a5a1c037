"""The checks of an `evals.json` case, in the many forms that authors write."""

import re
from collections.abc import Iterator

from askgate.harness.cases.scenario import Check
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.expectations import OutputCheck
from askgate.support.json_text import compact_json
from askgate.support.yaml_nodes import Node

_LISTS = (
    *("assertions", "expectations", "expected_behavior", "expected_behaviors", "llm_assertions", "anti_assertions"),
    *("checks", "criteria", "success_criteria", "rubric", "scorers", "evaluation_criteria"),
)
# Their items name only the act or the thing, where those of `anti_assertions` say "does NOT".
_LEAD_INS = {
    **dict.fromkeys(("must_not", "should_not", "forbidden", "forbidden_behaviors"), "The agent does not do this: "),
    **dict.fromkeys(("must", "should"), "The agent does this: "),
    **dict.fromkeys(("must_include", "must_contain"), "The output has this: "),
    **dict.fromkeys(("must_not_include", "must_not_contain", "must_avoid"), "The output does not have this: "),
}
CHECK_KEYS = (*_LISTS, *_LEAD_INS)
_SENTENCE_KEYS = ("text", "assertion", "criterion", "criteria", "description", "check", "statement", "expectation")
_JUDGED_TYPES = ("semantic", "llm", "llm_judge", "llm_rubric", "rubric", "judge")
_PHRASE_TYPES = ("contains", "contains_phrase", "contains_text", "output_contains", "icontains")
_PATTERN_TYPES = ("regex", "contains_pattern", "matches", "matches_regex", "regex_match")
# With one of these, a check may mean the opposite of its text, or hold for only part of the run.
_MODIFIERS = {
    *("negate", "negated", "negative", "invert", "expect", "expected", "present", "should_match", "should_pass"),
    *("path", "file", "target", "count", "min", "max", "min_count"),
}
_NEGATING_TYPE = re.compile(r"(^|_)(not?|never|anti)(_|$)|absen|avoid|exclu|forbid|negat")
_PYTHON_SYNTAX = {r"\A": r"(?<![\s\S])", r"\Z": r"(?![\s\S])", "(?P<": "(?<"}  # JavaScript reads \A as the letter.
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")


def checks_of(case: dict[str, Node]) -> Iterator[Check]:
    """A case's checks. A sentence that stands in two lists is checked once."""
    seen = set()
    for key in (key for key in case if key in CHECK_KEYS):
        for item in items_of(case[key]):
            typed = None if key in _LEAD_INS else _typed_check(item)
            check = typed or sentence_check(_LEAD_INS.get(key, "") + _sentence(item))
            if str(check.assertion) not in seen:
                seen.add(str(check.assertion))
                yield check


def items_of(node: Node) -> list[Node]:
    """The items of a list that are not empty. A single item may stand for a list."""
    items = node.value if isinstance(node.value, list) else [node]
    return [item for item in items if (scalar_text(item) if isinstance(item.value, str) else item.value)]


def scalar_text(node: Node | None) -> str:
    """A value as text. Empty for a missing value, null, a list or a map."""
    return node.value.strip() if node and isinstance(node.value, str) and not node.is_null else ""


def first_text(keys: dict[str, Node], *names: str) -> str:
    return next(filter(None, (scalar_text(keys.get(name)) for name in names)), "")


def sentence_check(sentence: str) -> Check:
    return Check(sentence, Assertion("expectation", sentence))


def _sentence(item: Node) -> str:
    """What the judge is asked. A check whose text is not all of its meaning goes to it whole."""
    if isinstance(item.value, dict):
        kind = _type_of(item.value)
        sentence = first_text(item.value, *_SENTENCE_KEYS, *(("value", "prompt") if kind in _JUDGED_TYPES else ()))
        has_operand = kind not in _JUDGED_TYPES and item.value.keys() & {"value", "values", "pattern", "phrase"}
        if sentence and not (has_operand or item.value.keys() & _MODIFIERS or _NEGATING_TYPE.search(kind)):
            return sentence
    elif isinstance(item.plain(), bool | int | float):
        raise item.error("a check is a sentence, or a map with `text` or `type`", "Write it in quotes.")
    return scalar_text(item) or compact_json(item.plain())


def _type_of(keys: dict[str, Node]) -> str:
    return scalar_text(keys.get("type")).lower().replace("-", "_")


def _typed_check(item: Node) -> Check | None:
    keys = item.value if isinstance(item.value, dict) else {}
    kind = _type_of(keys).removeprefix("not_")
    operands = (keys[key] for key in ("pattern", "phrase", "value") if key in keys and scalar_text(keys[key]))
    operand = next(operands, None)
    if kind not in (*_PHRASE_TYPES, *_PATTERN_TYPES) or operand is None or keys.keys() & _MODIFIERS:
        return None
    pattern, flags = str(operand.value), scalar_text(keys.get("flags"))
    if kind in _PHRASE_TYPES:
        pattern = re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", pattern)
    else:  # Most were written for Python.
        pattern = re.sub(r"\\.|\(\?P<", lambda found: _PYTHON_SYNTAX.get(found[0], found[0]), pattern)
        if leading := _LEADING_FLAGS.match(pattern):
            pattern, flags = pattern[leading.end() :], flags + leading[1]
    ignores_case = "true" in (scalar_text(keys.get("ignore_case")), scalar_text(keys.get("case_insensitive")))
    if kind == "icontains" or ignores_case or scalar_text(keys.get("case_sensitive")) == "false":
        flags += "i"
    try:
        check = OutputCheck(pattern, "".join(dict.fromkeys(flags)), present=kind == _type_of(keys))
    except ValueError as error:
        raise operand.error(str(error), "Write it as JavaScript does.") from None
    name = first_text(keys, "text", "name", "description") or f"{_type_of(keys)}: {operand.value}"
    return Check(name, Assertion("output_pattern", check))
