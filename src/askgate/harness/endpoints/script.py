"""The YAML file behind `--model-script`."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from askgate.harness.endpoints.conversation import Conversation, answer_to, last_result, last_user, skill_folder
from askgate.support.files import StrPath
from askgate.support.text import nearest
from askgate.support.yaml_nodes import Node, read_yaml
from askgate.support.yaml_types import convert, convert_any

T = TypeVar("T")
_FILLED = msgspec.Meta(min_length=1)
_NAMES = ("workspace", "skill_dir", "last_result", "last_user")
_PLACEHOLDER = re.compile(r"\{\{\s*(" + "|".join(_NAMES) + r"|answer:.+?)\s*\}\}", re.DOTALL)
_SHELL_QUOTED = re.compile(r"""\\.|(?<![^\s;&|(])#[^\n]*|'[^']*'|"(?:\\.|[^"\\])*"|(['"])""", re.DOTALL)


class ScriptedOption(msgspec.Struct, frozen=True):
    label: str
    description: str = ""
    preview: str = ""


class ScriptedQuestion(msgspec.Struct, frozen=True):
    question: str
    header: str = ""
    options: list[str | ScriptedOption] = []
    multi_select: bool = msgspec.field(default=False, name="multiSelect")

    @property
    def choices(self) -> list[ScriptedOption]:
        return [ScriptedOption(option) if isinstance(option, str) else option for option in self.options]


class ScriptedCall(msgspec.Struct, frozen=True):
    tool: str | None = None
    input: dict[str, Any] = {}
    ask: ScriptedQuestion | Annotated[list[ScriptedQuestion], _FILLED] | None = None
    shell: str | None = None

    def __post_init__(self) -> None:
        if sum(part is not None for part in (self.tool, self.ask, self.shell)) != 1:
            raise ValueError("a call takes exactly one of `tool`, `ask` and `shell`")
        if self.input and self.tool is None:
            raise ValueError("`input` goes with `tool`")


class Turn(msgspec.Struct, frozen=True):
    think: str = ""
    note: str = ""  # Said before a call. Claude's models send it in a marked thinking block.
    say: str | None = None
    ask: ScriptedQuestion | Annotated[list[ScriptedQuestion], _FILLED] | None = None
    shell: str | None = None
    call: ScriptedCall | Annotated[list[ScriptedCall], _FILLED] | None = None
    error: Annotated[int, msgspec.Meta(ge=400, le=599)] | None = None  # An HTTP status in place of a reply.
    refuse: Annotated[str, _FILLED] | None = None  # The category of a refusal that ends the reply.
    delay_ms: Annotated[int, msgspec.Meta(ge=0, le=86_400_000)] = 0

    def __post_init__(self) -> None:
        if self.say is None and self.error is None and self.refuse is None and not self.calls:
            raise ValueError("a turn needs one of `say`, `ask`, `shell`, `call`, `error`, `refuse` and `branch`")
        if self.error and self.calls:
            raise ValueError("a turn with `error` can make no call")
        if self.error and self.refuse:
            raise ValueError("a turn takes `error` or `refuse`, not both")
        if self.note and not self.calls:
            raise ValueError("`note` goes before a call; use `say` in a turn that makes none")
        refuse_misspelt(repr(self))

    @property
    def calls(self) -> list[ScriptedCall]:
        shorthands = [ScriptedCall(ask=self.ask)] if self.ask else []
        shorthands += [] if self.shell is None else [ScriptedCall(shell=self.shell)]
        return shorthands + listed(self.call)


class Step(msgspec.Struct, frozen=True):
    turn: Turn
    line: int


class ScriptedBranch(msgspec.Struct, frozen=True):
    question: str
    cases: dict[str, "Steps"]
    otherwise: "Steps | None"
    line: int


class ScriptedCondition(msgspec.Struct, frozen=True):
    pattern: re.Pattern[str]
    then: "Steps"
    otherwise: "Steps"
    line: int


Steps = list[Step | ScriptedBranch | ScriptedCondition]


class Script(msgspec.Struct, frozen=True):
    source: str
    turns: Steps
    subagents: dict[str, Steps]
    side_calls: dict[str, Step]


class _BranchText(msgspec.Struct):
    branch: str
    cases: Annotated[dict[str, list[Node]], _FILLED]
    otherwise: list[Node] | None = None


class _ConditionText(msgspec.Struct):
    if_read: Annotated[str, _FILLED]
    then: list[Node] = []
    otherwise: list[Node] = []


class _ScriptText(msgspec.Struct):
    turns: list[Node] = []
    subagents: dict[str, list[Node]] = {}
    side_calls: dict[str, Node] = {}


def load_script(path: StrPath) -> Script:
    return read_script(read_yaml(path))


def read_script(root: Node) -> Script:
    if not isinstance(root.value, dict) or not root.value:
        raise root.error("a model script is a map with the key `turns`", "Start with: turns: [{say: Hello.}]")
    text = convert(root, _ScriptText)
    return Script(
        root.source,
        _steps(text.turns),
        {key: _steps(nodes) for key, nodes in text.subagents.items()},
        {key: _side_reply(node) for key, node in text.side_calls.items()},
    )


def listed(value: T | list[T] | None) -> list[T]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _steps(nodes: list[Node]) -> Steps:
    return list(map(_entry, nodes))


def _entry(node: Node) -> Step | ScriptedBranch | ScriptedCondition:
    keys = node.value if isinstance(node.value, dict) else {}
    return _branch(node) if "branch" in keys else _condition(node) if "if_read" in keys else _step(node)


def _step(node: Node) -> Step:
    return Step(convert(node, Turn), node.line)


def _branch(node: Node) -> ScriptedBranch:
    text = convert(node, _BranchText)
    cases = {label: _steps(nodes) for label, nodes in text.cases.items()}
    return ScriptedBranch(text.branch, cases, None if text.otherwise is None else _steps(text.otherwise), node.line)


def _condition(node: Node) -> ScriptedCondition:
    text = convert(node, _ConditionText)
    try:
        pattern = re.compile(text.if_read, re.IGNORECASE)
    except re.error as error:
        raise node.error(f"`if_read` is no regular expression: {error}", "Put a backslash before a ( or [.") from None
    return ScriptedCondition(pattern, _steps(text.then), _steps(text.otherwise), node.line)


def _side_reply(node: Node) -> Step:
    reply = convert_any(node, str | Turn)
    return Step(Turn(say=reply) if isinstance(reply, str) else reply, node.line)


class NoTurn(Exception):
    """A point from which the script cannot go on."""


def refuse_misspelt(text: str) -> None:
    """Raises `ValueError` for a near miss of a placeholder. Other braces are text, so a turn can write a template."""
    known = (*_NAMES, "answer:")
    for name in re.findall(r"\{\{\s*(\w+:?)", text):
        if name not in known and (guess := nearest(name, known, cutoff=0.8)):
            raise ValueError(f"unknown placeholder {{{{{name}}}}}; the nearest is {{{{{guess}}}}}")


class Placeholders:
    def __init__(self, conversation: Conversation, workspace: Path) -> None:
        self._conversation = conversation
        self._workspace = workspace

    def fill(self, value: Any) -> Any:
        """`value` with every text in it filled. What is filled in is not searched again."""
        if isinstance(value, dict):
            return {self.fill(key): self.fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        if isinstance(value, str):
            return _PLACEHOLDER.sub(lambda found: self._value(found[1]), value)
        return value

    def fill_command(self, command: str) -> str:
        """As `fill`, with each value quoted so that the shell takes it as text."""

        def quoted(found: re.Match[str]) -> str:
            before = _PLACEHOLDER.sub("x", command[: found.start()])
            open_quote = next(filter(None, _SHELL_QUOTED.findall(before)), "")
            return f"{open_quote}{shlex.quote(self._value(found[1]))}{open_quote}"

        return _PLACEHOLDER.sub(quoted, command)

    def _value(self, name: str) -> str:
        conversation = self._conversation
        match name:
            case "workspace":
                return str(self._workspace)
            case "skill_dir":
                value, lack = skill_folder(conversation), "no skill has been loaded"
            case "last_result":
                value, lack = last_result(conversation), "no tool has returned"
            case "last_user":
                value, lack = last_user(conversation), "the user has said nothing"
            case _:
                question = name.removeprefix("answer:").strip()
                value = answer_to(question, conversation.exchanges)
                lack = "the model has received no answer to that question"
        if value is None:
            raise NoTurn(f"{{{{{name}}}}} has no value: {lack}")
        return value
