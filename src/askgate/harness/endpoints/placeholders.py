"""Filling a turn's `{{placeholders}}` from the conversation."""

import re
import shlex
from pathlib import Path
from typing import Any

from askgate.harness.endpoints import history
from askgate.harness.endpoints.conversation import Conversation
from askgate.support.text import nearest

_NAMES = ("workspace", "skill_dir", "last_result", "last_user")
_PLACEHOLDER = re.compile(r"\{\{\s*(" + "|".join(_NAMES) + r"|answer:.+?)\s*\}\}", re.DOTALL)
_SHELL_QUOTED = re.compile(r"""\\.|(?<![^\s;&|(])#[^\n]*|'[^']*'|"(?:\\.|[^"\\])*"|(['"])""", re.DOTALL)


class NoTurn(Exception):
    """The script cannot go on from here."""


def refuse_misspelt(text: str) -> None:
    """Other braces are text, so that a turn can write a template. A near miss is a mistake."""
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
                value, lack = history.skill_folder(conversation), "no skill has been loaded"
            case "last_result":
                value, lack = history.last_result(conversation), "no tool has returned"
            case "last_user":
                value, lack = history.last_user(conversation), "the user has said nothing"
            case _:
                question = name.removeprefix("answer:").strip()
                value = history.answer_to(question, conversation.exchanges)
                lack = "the model has received no answer to that question"
        if value is None:
            raise NoTurn(f"{{{{{name}}}}} has no value: {lack}")
        return value
