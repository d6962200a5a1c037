"""The checks of an `evals.json` case, in the many forms that authors write.

Each key of a check is a label, is honoured here or goes to the judge. Otherwise the case does not load.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from askgate.harness.cases.scenario import Check
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.expectations import Expectation, OutputCheck
from askgate.support.json_text import compact_json
from askgate.support.text import one_line
from askgate.support.yaml_nodes import Node

_LISTS = (
    *("assertions", "expectations", "expected_behavior", "expected_behaviors", "llm_assertions"),
    *("checks", "criteria", "success_criteria", "rubric", "scorers", "evaluation_criteria"),
)
# What the judge reads before each item of the other lists.
_FORBIDDING = {
    "anti_assertions": "The run is free of this fault, be it worded as the fault or as its absence: ",
    **dict.fromkeys(("must_not", "should_not", "forbidden", "forbidden_behaviors"), "The agent does not do this: "),
    **dict.fromkeys(("must_not_include", "must_not_contain", "must_avoid"), "The output does not have this: "),
}
_LEAD_INS = {
    **_FORBIDDING,
    **dict.fromkeys(("must", "should"), "The agent does this: "),
    **dict.fromkeys(("must_include", "must_contain"), "The output has this: "),
}
CHECK_KEYS = (*_LISTS, *_LEAD_INS)

_SENTENCE_KEYS = ("text", "assertion", "criterion", "criteria", "description", "check", "statement", "expectation")
_LABELS = {
    *("id", "name", "type", "label", "title", "category", "tags", "trap", "note", "notes", "comment", "reason"),
    *("rationale", "message", "evidence"),
}
_JUDGED_TYPES = ("semantic", "llm", "llm_judge", "llm_rubric", "rubric", "judge")
_PHRASE_TYPES = ("contains", "contains_phrase", "contains_text", "output_contains", "icontains")
_PATTERN_TYPES = ("regex", "contains_pattern", "matches", "matches_regex", "regex_match")
_NEGATING_TYPE = re.compile(r"(^|_)(not?|never|anti)(_|$)|absen|avoid|exclu|forbid|negat")
# The switches of a typed check, each with the value that turns it round, or that makes it ignore case.
_NEGATING = {
    **dict.fromkeys(("not", "negate", "negated", "negative", "invert"), True),
    **dict.fromkeys(("expect", "expected", "present", "should_match", "should_pass"), False),
}
_IGNORING_CASE = {"ignore_case": True, "case_insensitive": True, "case_sensitive": False}
_FOR_THE_JUDGE = {"path", "file", "target", "count", "min", "max", "min_count"}  # They say where, or how often.
_PYTHON_SYNTAX = {r"\A": r"(?<![\s\S])", r"\Z": r"(?![\s\S])", "(?P<": "(?<"}  # JavaScript reads \A as the letter.
_LITERAL = re.compile(r"/((?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\\[])+)/(g?i?g?m?i?s?u?)")  # As JavaScript's `/total/i`.
_NO_PATH = re.compile(r"^\^|\$$|\\[bs]| |^[^(]*\|")  # Without flags, `/tmp/` is a path.
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")


def checks_of(case: dict[str, Node], expected_output: str) -> Iterator[Check]:
    """A case's checks. One that stands in two lists is checked once."""
    seen = set()
    for key in (key for key in case if key in CHECK_KEYS):
        for item in items_of(case[key]):
            check = _typed_check(item, key) or _judged_check(item, key, expected_output)
            if str(check.assertion) not in seen:
                seen.add(str(check.assertion))
                yield replace(check, weight=_weight(item))


def items_of(node: Node) -> list[Node]:
    """The items of a list that are not empty. A single item may stand for a list."""
    items = node.value if isinstance(node.value, list) else [node]
    return [item for item in items if (scalar_text(item) if isinstance(item.value, str) else item.value)]


def scalar_text(node: Node | None) -> str:
    """A value as text. Empty for a missing value, null, a list or a map."""
    return node.value.strip() if node and isinstance(node.value, str) and not node.is_null else ""


def first_text(keys: dict[str, Node], *names: str) -> str:
    return next(filter(None, (scalar_text(keys.get(name)) for name in names)), "")


def _keys_of(item: Node) -> dict[str, Node]:
    """The keys of a check that have a value."""
    return {key: node for key, node in item.value.items() if not node.is_null} if isinstance(item.value, dict) else {}


def _type_of(keys: dict[str, Node]) -> str:
    return scalar_text(keys.get("type")).lower().replace("-", "_")


def _weight(item: Node) -> float:
    if (node := _keys_of(item).get("weight")) is None:
        return 1.0
    with suppress(ValueError):
        if 0 < (weight := float(scalar_text(node))) < math.inf:
            return weight
    raise item.error("a check's `weight` is a number above 0", "Correct it, or remove it.", key="weight")


def _judged_check(item: Node, listed_in: str, expected_output: str) -> Check:
    sentence = _sentence(item)
    claim = _LEAD_INS.get(listed_in, "") + sentence
    assertion = Assertion("expectation", Expectation(claim, expected_output) if expected_output else claim)
    return Check(sentence if listed_in == "anti_assertions" else claim, assertion)


def _sentence(item: Node) -> str:
    """What the judge is asked. A check with more than one sentence and labels goes to it whole."""
    kind = _type_of(keys := _keys_of(item))
    match [key for key in keys if key not in _LABELS and key != "weight"]:
        case [key] if key in _SENTENCE_KEYS or (kind in _JUDGED_TYPES and key in ("value", "prompt")):
            is_plain = kind not in (*_PHRASE_TYPES, *_PATTERN_TYPES) and not _NEGATING_TYPE.search(kind)
            if is_plain and (sentence := scalar_text(keys[key])):
                return sentence
    if isinstance(item.plain(), bool | int | float):
        raise item.error("a check is a sentence, or a map with `text` or `type`", "Write it in quotes.")
    return scalar_text(item) or compact_json(item.plain())


def _typed_check(item: Node, listed_in: str) -> Check | None:
    """The check as a pattern, or None if it takes a judge."""
    written = _type_of(keys := _keys_of(item))
    kind = written.removeprefix("not_")
    operand = next((key for key in ("pattern", "phrase", "value") if scalar_text(keys.get(key))), None)
    if kind not in (*_PHRASE_TYPES, *_PATTERN_TYPES) or operand is None:
        return None
    known = {*_LABELS, "text", "description", "weight", operand, "flags", *_NEGATING, *_IGNORING_CASE, *_FOR_THE_JUDGE}
    if (unknown := next((key for key in keys if key not in known), None)) is not None:
        message = f"askgate does not know what `{one_line(unknown, 60)}` means in a `{written}` check"
        raise item.error(message, "Remove the key, or write the check as a sentence.", key=unknown)
    negations = (kind != written) + (listed_in in _FORBIDDING) + _switched(item, _NEGATING)
    if negations > 1:
        raise item.error(f"this check in `{listed_in}` is negated twice", "Say it once, in `assertions`.")
    if keys.keys() & _FOR_THE_JUDGE:
        return None
    pattern, flags = str(keys[operand].value), str(keys["flags"].value) if "flags" in keys else ""
    if kind in _PHRASE_TYPES:
        pattern = re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", pattern)
    elif (literal := _LITERAL.fullmatch(pattern)) and (literal[2] or _NO_PATH.search(literal[1])):
        pattern, flags = literal[1], flags + literal[2].replace("g", "")
    else:  # Most were written for Python.
        pattern = re.sub(r"\\.|\(\?P<", lambda found: _PYTHON_SYNTAX.get(found[0], found[0]), pattern)
        if leading := _LEADING_FLAGS.match(pattern):
            pattern, flags = pattern[leading.end() :], flags + leading[1]
    if _switched(item, _IGNORING_CASE) or kind == "icontains":
        flags += "i"
    try:
        check = OutputCheck(pattern, "".join(dict.fromkeys(flags)), present=not negations)
    except ValueError as error:
        raise keys[operand].error(str(error), "Write it as JavaScript does.") from None
    name = first_text(keys, "text", "name", "description") or f"{'not_' * negations}{kind}: {keys[operand].value}"
    return Check(name, Assertion("output_pattern", check))


def _switched(item: Node, switches: dict[str, bool]) -> int:
    """How many of these switches have the value that is given for them."""
    given = {key: scalar_text(node).lower() for key, node in _keys_of(item).items() if key in switches}
    for key in (key for key, word in given.items() if word not in ("true", "false")):
        raise item.error(f"`{key}` is true or false", "Correct the value.", key=key)
    return sum((word == "true") == switches[key] for key, word in given.items())
