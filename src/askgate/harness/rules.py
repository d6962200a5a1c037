"""Rules as people write them: in `--answer` flags and in YAML."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from askgate.errors import UsageError
from askgate.gates.types import Option, Question
from askgate.harness.options import Positive, Text
from askgate.support.json_text import json_line

if TYPE_CHECKING:
    from askgate.support.yaml_nodes import Node


# For each kind of rule: the keys of which it needs exactly one, and the keys that it may have.
_SHAPES = {
    "when_question": (("choose", "answer", "end"), ()),
    "pin": (("choose", "answer", "end"), ()),
    "when_tool": (("decide",), ("when_input", "grant", "message", "updated_input")),
    "when_elicit": (("action",), ("content",)),
    "when_dialog": (("behavior",), ("choice",)),
}

_QUESTION_KEYS = ("when_question", "when_header", "when_option")  # They can be combined.
_IN_PLACE_OF_ALLOW_IF = """Match the input by pattern, with a denial for each negation first. For example:
  - {when_tool: Bash, when_input: {command: 'rm '}, decide: deny}
  - {when_tool: Bash, decide: allow}"""


class _Keys(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class PinnedOption(_Keys, frozen=True):
    label: str
    description: str = ""


class Pin(_Keys, frozen=True):
    """A question as it was once asked. It is recognised when it is reworded, and its text is never a pattern."""

    question: str
    header: str = ""
    options: list[str | PinnedOption] = []

    @classmethod
    def of(cls, asked: Question) -> "Pin":
        options: list[str | PinnedOption] = [
            PinnedOption(option.label, option.description)
            if option.description not in ("", option.label)
            else option.label
            for option in asked.options
        ]
        return cls(asked.text, asked.header, options)

    @property
    def asked(self) -> Question:
        options = (Option(option if isinstance(option, str) else option.label) for option in self.options)
        return Question(self.question, self.header, tuple(options))


class LabelPattern(_Keys, frozen=True):
    """A pattern that must match exactly one label."""

    matches: Text


class Rule(_Keys, frozen=True):
    """Answers the gates that its `when_` keys or its `pin` match. The first rule that matches wins."""

    when_question: Text | None = None
    when_header: Text | None = None
    when_option: Text | None = None
    pin: Pin | None = None
    when_tool: Text | None = None
    when_input: dict[str, str] | None = None
    when_elicit: Text | None = None
    when_dialog: Text | None = None
    nth: Positive | None = None
    choose: str | LabelPattern | Annotated[list[str | LabelPattern], Meta(min_length=1)] | None = None
    answer: Text | None = None
    end: bool | None = None
    decide: Literal["allow", "deny"] | None = None
    grant: Literal["once", "domain"] | None = None
    message: str | None = None
    updated_input: dict[str, Any] | None = None
    action: Literal["accept", "decline", "cancel"] | None = None
    content: dict[str, Any] | None = None
    behavior: Literal["ok", "cancelled"] | None = None
    choice: Any = None

    def __post_init__(self) -> None:
        given = {"when_question" if key in _QUESTION_KEYS else key for key in self._given()} - {"nth"}
        kinds = [kind for kind in _SHAPES if kind in given]
        if len(kinds) != 1:
            raise ValueError(f"a rule needs exactly one of {', '.join(_SHAPES)}")
        needed, optional = _SHAPES[kinds[0]]
        if strays := sorted(given - {kinds[0], *needed, *optional}):
            raise ValueError(f"`{strays[0]}` does not go with `{kinds[0]}`")
        if len(given.intersection(needed)) != 1 or self.end is False:
            raise ValueError(f"a `{kinds[0]}` rule needs exactly one of: {', '.join(needed)}")

    @property
    def choices(self) -> list[str | LabelPattern]:
        if self.choose is None:
            return []
        return self.choose if isinstance(self.choose, list) else [self.choose]

    @property
    def condition(self) -> str:
        """The same for two rules that match the same gates, `nth` aside."""
        return repr([(key, value) for key, value in self._given().items() if key.startswith(("when_", "pin"))])

    def __str__(self) -> str:
        shown = self._given() | ({"pin": self.pin.question} if self.pin else {})
        return ", ".join(f"{key}: {json_line(msgspec.to_builtins(value))}" for key, value in shown.items())

    def _given(self) -> dict[str, Any]:
        return {key: value for key, value in msgspec.structs.asdict(self).items() if value is not None}


def rules_from_flags(flags: Sequence[str]) -> list[Rule]:
    """The rules of `PATTERN=CHOICE` flags, cut at the first unescaped `=`. A repeated pattern selects several."""
    choices: dict[str, list[str]] = {}
    for flag in flags:
        parts = [part.replace("\\=", "=") for part in re.split(r"(?<!\\)=", flag, maxsplit=1)]
        if len(parts) != 2 or not all(part.strip() for part in parts):
            raise UsageError(f"--answer {flag!r} is not PATTERN=CHOICE", 'For example: --answer "format=PDF"')
        choices.setdefault(parts[0], []).append(parts[1])
    return [
        Rule(when_question=pattern, choose=labels[0] if len(labels) == 1 else list(labels))
        for pattern, labels in choices.items()
    ]


def load_policy(path: Path) -> list[Rule]:
    from askgate.support.yaml_nodes import read_yaml
    from askgate.support.yaml_types import refuse_unknown_keys

    root = read_yaml(path)
    refuse_unknown_keys(root, ("answers", "version"))
    if isinstance(root.value, dict):
        if (version := root.value.get("version")) and version.plain() != 1:
            raise version.error("this askgate reads version 1 of policy files", "Upgrade askgate.")
        root = root.value.get("answers", root)
    return rules_from_yaml(root)


def rules_from_yaml(node: "Node") -> list[Rule]:
    from askgate.support.yaml_types import convert

    if not isinstance(node.value, list):
        raise node.error("expected a list of rules", "For example: - {when_question: format, choose: PDF}")
    for item in node.value:
        for key, value in item.value.items() if isinstance(item.value, dict) else ():
            if key == "allow_if":
                raise item.error("`allow_if` is JavaScript, which askgate does not run", _IN_PLACE_OF_ALLOW_IF, key=key)
            if value.is_null:  # A `when_input` that was left blank would allow every call.
                raise item.error(f"`{key}` has no value", "Write one, in quotes if it is `null` or has `#`.", key=key)
    return convert(node, list[Rule])
