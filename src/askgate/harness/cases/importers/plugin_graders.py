"""The graders of a `claude plugin eval` case, as assertions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from askgate.harness.cases.importers.location import SuiteLocation, entries, start_of
from askgate.harness.cases.scenario import Check
from askgate.harness.checks import KINDS
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.graded_text import first_and_last_lines
from askgate.harness.checks.graders import BaselineGrader, invalid_patterns, reads
from askgate.harness.options import Text
from askgate.support.files import MIB, read_text
from askgate.support.front_matter import read_front_matter
from askgate.support.text import one_line
from askgate.support.yaml_nodes import Node
from askgate.support.yaml_types import refuse_unknown_keys

_TYPES = ("regex", "tool_used", "tool_order", "file_exists", "llm", "baseline")
_BODY_KEYS = {"regex": "pattern", "llm": "criteria", "baseline": "criteria"}
_COMMON = {"type": Text, "name": Text, "weight": Annotated[float, Meta(gt=0)], "arm": Literal["with-only", "both"]}


def strict_value(node: Node, key: str, kind: Any) -> Any:
    """A value as `claude plugin eval` reads it: `"5"` is no number, and `5` no text."""
    try:
        return msgspec.convert(entries(node, key)[key].plain(), kind)
    except msgspec.ValidationError as error:
        raise node.error(f"`{key}`: {error}", "Correct the value; put text in quotes.", key=key) from None


class GraderReader:
    def __init__(self, folder: Path, location: SuiteLocation, *, only_plugin_mocks: bool) -> None:
        self.notices: list[str] = []
        self._folder, self._location, self._only_plugin_mocks = folder, location, only_plugin_mocks

    def read(self, listed: Node | None) -> list[Check]:
        """The graders of `case.yaml`, then those of the folder `graders`."""
        checks: dict[str, Check] = {}
        for node, name, body in self._sources(listed):
            check = self._grader(node, name, body)
            if checks.setdefault(check.name, check) is not check:
                raise node.error(f"two graders are named {check.name!r}", "Rename one.", key="name")
        return list(checks.values())

    def _sources(self, listed: Node | None) -> Iterator[tuple[Node, str | None, str]]:
        if listed and not listed.is_null:
            if not isinstance(listed.value, list):
                raise listed.error("`graders` is a list", "Start each grader with a dash.")
            yield from ((node, None, "") for node in listed.value)
        for file in sorted((self._folder / "graders").glob("[!.]*"), key=lambda file: file.name):
            is_markdown = file.suffix.lower() == ".md" and not file.is_dir()
            front, body = read_front_matter(self._location.readable(file)) if is_markdown else (None, "")
            if front and not front.is_null:
                yield front, file.stem, body
            elif re.search(r"(?m)^\W*type\W? *:", body):
                raise start_of(file).error("this grader's front matter is not between two `---` lines", "Put it there.")
            else:
                self.notices.append(f"graders/{one_line(file.name)} is ignored: it is no Markdown with front matter")

    def _grader(self, node: Node, name: str | None, body: str) -> Check:
        written = entries(node, "a grader")
        common = {key: strict_value(node, key, kind) for key, kind in _COMMON.items() if key in written}
        if (kind := common.get("type")) not in _TYPES:
            raise node.error(f"a grader's `type` is one of {', '.join(_TYPES)}", "Set one of them.", key="type")
        if not (name := common.get("name", name)):
            raise node.error("this grader has no `name`", "Add one.")
        values = {_BODY_KEYS[kind]: body} if body and kind in _BODY_KEYS else {}
        if body and _BODY_KEYS.get(kind) in written:
            self.notices.append(f"the body of the grader {name} is ignored, as it has `{_BODY_KEYS[kind]}`")
        value = self._baseline(node, values) if kind == "baseline" else self._value(node, kind, values)
        self.notices += [f"the grader {name} will fail: {problem}" for problem in invalid_patterns(value)]
        arm = common.get("arm", "with-only" if self._needs_the_plugin(kind, value) else None)
        return Check(name, Assertion(f"grader_{kind}", value), common.get("weight", 1.0), arm)

    def _value(self, node: Node, kind: str, from_body: dict[str, str]) -> Any:
        struct = KINDS[f"grader_{kind}"].value_type
        fields = {field.encode_name: field.type for field in msgspec.structs.fields(struct)}
        refuse_unknown_keys(node, [*_COMMON, *fields])
        values = {key: strict_value(node, key, fields[key]) for key in entries(node, kind) if key in fields}
        try:
            return msgspec.convert(from_body | msgspec.to_builtins(values), struct)
        except msgspec.ValidationError as error:
            raise node.error(f"this {kind} grader is invalid: {error}", "See docs/evals.md for its keys.") from None

    def _baseline(self, node: Node, from_body: dict[str, str]) -> BaselineGrader:
        refuse_unknown_keys(node, [*_COMMON, "baseline_file", "criteria"])
        values = from_body | {key: strict_value(node, key, Text) for key in entries(node, "") if key not in _COMMON}
        if values.keys() != {"baseline_file", "criteria"}:
            raise node.error("a baseline grader needs `baseline_file` and `criteria`", "Add the missing one.")
        file = self._folder / values["baseline_file"]
        self._location.require(file, entries(node, "")["baseline_file"])
        if not file.is_file():
            self.notices.append(f"a baseline grader will fail: {file} does not exist")
            return BaselineGrader(values["criteria"], None, values["baseline_file"])
        return BaselineGrader(
            values["criteria"], first_and_last_lines(read_text(file, 64 * MIB)), values["baseline_file"]
        )

    def _needs_the_plugin(self, kind: str, value: Any) -> bool:
        reads_mock_calls = reads(value) == "mock_calls"
        return (kind == "tool_used" and value.tool == "Skill") or (reads_mock_calls and self._only_plugin_mocks)
