"""One assertion of a scenario: its key and its checked value."""

from collections.abc import Callable
from typing import Any

import msgspec

from askgate.errors import UsageError
from askgate.harness.checks import KINDS
from askgate.harness.checks.kinds import Kind
from askgate.harness.checks.matching import (
    FilePath,
    NamePattern,
    OnlyTrue,
    Pattern,
    SkillName,
    check_path,
    check_patterns,
)
from askgate.support.json_text import json_line
from askgate.support.text import nearest


class Assertion(msgspec.Struct, frozen=True):
    key: str
    value: Any  # Of the type that the key's check takes.

    @property
    def kind(self) -> Kind:
        return KINDS[self.key]

    def __str__(self) -> str:
        value = self.value
        return f"{self.key}: {value if isinstance(value, str) else json_line(msgspec.to_builtins(value))}"

    def as_data(self) -> dict[str, Any]:
        return {self.key: msgspec.to_builtins(self.value)}


def read_assertion(key: str, read_as: Callable[[Any], Any], error: Callable[[str, str], UsageError]) -> Assertion:
    """The assertion with this key, or a `UsageError`.

    `read_as` gives the value in a type, and `error` adds the place to a message and its hint.
    """
    if key not in KINDS:
        message = f"unknown assertion {key!r}; the nearest is {nearest(key, KINDS)!r}"
        raise error(message, "`askgate assertions` lists them all.")
    kind = KINDS[key]
    try:
        value = read_as(kind.value_type)
        if kind.value_type in (Pattern, NamePattern, SkillName):
            check_patterns(value)
        elif kind.value_type is FilePath:
            check_path(value)
        elif kind.value_type is OnlyTrue and not value:
            raise ValueError("it can only be true; to check nothing, remove it")
    except (ValueError, msgspec.ValidationError) as problem:
        raise error(f"{key}: {problem}", f"For example: - {key}: {kind.example}") from None
    return Assertion(key, value)
