"""What `artifact_json` asks of a value in a JSON file."""

import re
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, field

from askgate.harness.checks.kinds import Finding, NotChecked
from askgate.harness.checks.matching import FilePath
from askgate.harness.checks.names import near_miss
from askgate.harness.checks.paths import check_path
from askgate.support.json_text import json_line
from askgate.support.text import one_line

DOTTED_PATH = "A path is keys and positions with dots between them, such as rows.0.name."
# JSONPath, jq, JSON Pointer, wildcards and positions from the end.
_OTHER_SYNTAX = re.compile(r"\[.*\]|^\$(\.|$)|^[./]|\.\.|\.$|(^|\.)(\*+|-\d+)(\.|$)")


class JsonCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    artifact: FilePath
    path: str = ""
    equals: Any = UNSET  # Null is a value to compare with.
    one_of: Annotated[list[Any], Meta(min_length=1)] | None = field(name="in", default=None)
    gt: float | None = None
    exists: bool | None = None
    absent: bool | None = None
    is_null: bool | None = None

    def __post_init__(self) -> None:
        check_path(self.artifact)

    @property
    def has_other_syntax(self) -> bool:
        return bool(_OTHER_SYNTAX.search(self.path))

    def accepts(self, value: object) -> bool:
        there = value is not UNSET
        if self.exists not in (None, there) or self.absent not in (None, not there):
            return False
        if not there:
            unconditional = self.equals is UNSET and (self.one_of, self.gt, self.is_null) == (None, None, None)
            return unconditional and (self.exists is False or self.absent is True)
        return (
            (self.equals is UNSET or _same(value, self.equals))
            and (self.one_of is None or any(_same(value, option) for option in self.one_of))
            and (
                self.gt is None or (isinstance(value, int | float) and not isinstance(value, bool) and value > self.gt)
            )
            and self.is_null in (None, value is None)
        )

    def apply_to(self, document: object) -> Finding:
        value, steps = document, self.path.split(".") if self.path else []
        while steps:
            parent, (value, rest) = value, _descend(value, steps)
            if value is UNSET:
                return self._apply_to_missing(parent, steps)
            steps = rest
        return Finding(self.accepts(value), f"{self.path or 'the file'} is {one_line(json_line(value), 200)}")

    def _apply_to_missing(self, parent: object, steps: list[str]) -> Finding:
        missing = self.path.rsplit(".", len(steps) - 1)[0]
        parent_is_there = len(steps) == 1 and isinstance(parent, dict | list)
        holds = self.accepts(UNSET) and (parent_is_there or not self.absent)
        if holds and (self.has_other_syntax or (isinstance(parent, list) and parent and not steps[0].isdecimal())):
            raise NotChecked(f"{missing} could not be there, whatever the file's values. {DOTTED_PATH}")
        if holds and isinstance(parent, dict) and (guess := _meant_key(steps, list(parent))):
            raise NotChecked(f"there is no {missing}. Did you mean `{guess}`?")
        return Finding(holds, f"there is no {missing} in {one_line(json_line(parent), 200)}")


def _meant_key(steps: list[str], keys: list[str]) -> str | None:
    """The key that a misspelt step may mean. In the last step only case counts: `errors` is no typo for `error`."""
    in_another_case = next((key for key in keys if key.lower() == steps[0].lower()), None)
    return in_another_case or (near_miss(steps[0], keys) if steps[1:] and steps[0].isalpha() else None)


def _descend(value: object, steps: list[str]) -> tuple[object, list[str]]:
    """The child that the first steps name, and the steps that are left. A key can hold dots itself."""
    if isinstance(value, list) and steps[0].isdecimal() and int(steps[0]) < len(value):
        return value[int(steps[0])], steps[1:]
    for length in range(1, len(steps) + 1):
        if isinstance(value, dict) and (key := ".".join(steps[:length])) in value:
            return value[key], steps[length:]
    return UNSET, steps


def _same(one: object, other: object) -> bool:
    """Equal as JSON, where Python would take `true` for 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
