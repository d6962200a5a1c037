"""The rules that do the same as one of cowork-harness's `allow_if` rules, whose condition is JavaScript."""

import re
from typing import NamedTuple

from askgate.gates.patterns import escaped
from askgate.support.json_text import json_line

_FIELD = r"(?:input\.)?(?P<field>\w+)"
_TEXT = r"""(?P<quote>['"`])(?P<text>(?:(?!(?P=quote))[^\\])*)(?P=quote)"""
_TESTS = (
    rf"(?P<no>!?)\s*{_FIELD}\??\.(?P<how>includes|startsWith|endsWith)\(\s*{_TEXT}\s*\)",
    rf"{_FIELD}\s*(?:=|(?P<no>!))(?P<how>==?)\s*{_TEXT}",
    rf"(?P<no>!?)\s*/(?P<text>.+)/i?\.(?P<how>test)\(\s*{_FIELD}\s*\)",
)
_SHAPES = {"includes": "{}", "startsWith": "^{}", "endsWith": "{}$", "=": "^{}$", "==": "^{}$"}


class _Condition(NamedTuple):
    field: str
    pattern: str
    negated: bool


def allow_if_hint(tool: str, condition: str) -> str:
    def rule(decide: str, *tests: _Condition) -> str:
        inputs = ", ".join(f"{test.field}: {_quoted(test.pattern)}" for test in tests)
        return f"\n  - {{when_tool: {_quoted(tool)}, {f'when_input: {{{inputs}}}, ' if tests else ''}decide: {decide}}}"

    parts = [_read_condition(part.strip()) for part in re.split(r"&&|\|\|", condition)]
    tests = [test for test in parts if test]
    refused, wanted = [test for test in tests if test.negated], [test for test in tests if not test.negated]
    any_will_do = "||" in condition
    distinct_fields = len({test.field for test in wanted}) == len(wanted)
    if (
        len(tests) < len(parts)
        or (any_will_do and (refused or "&&" in condition))
        or not (any_will_do or distinct_fields)
    ):
        example = rule("deny", _Condition("command", "rm ", True)) + rule("allow")
        return f"Match the input by pattern, with a denial for each negation first. For example:{example}"
    allowed = "".join(rule("allow", test) for test in wanted) if any_will_do else rule("allow", *wanted)
    rules = "".join(rule("deny", test) for test in refused) + allowed + (rule("deny") if wanted else "")
    return f"These rules do the same, though they ignore case:{rules}"


def _read_condition(text: str) -> _Condition | None:
    for shape in _TESTS:
        if found := re.fullmatch(shape, text):
            pattern = found["text"] if found["how"] == "test" else _SHAPES[found["how"]].format(escaped(found["text"]))
            return _Condition(found["field"], pattern, bool(found["no"]))
    return None


def _quoted(text: str) -> str:
    if text.isidentifier():
        return text
    return "'{}'".format(text.replace("'", "''")) if text.isprintable() else json_line(text)
