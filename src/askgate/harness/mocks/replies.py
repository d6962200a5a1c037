"""What a mock answers to a call."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import UNSET

from askgate.errors import RunError, UsageError
from askgate.gates.types import Json
from askgate.harness.mocks.definitions import PATTERN, Mock
from askgate.llm.messages import Prompt
from askgate.llm.model import Model
from askgate.llm.spending import Account
from askgate.support.files import read_text
from askgate.support.js_patterns import find_all
from askgate.support.json_text import compact_json, parse_json
from askgate.support.text import one_line

_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}
_PLACEHOLDER = re.compile(r"\{\{\s*(?:input\.([^{}\s]+)|file:((?:[^{}]|\{input\.[^{}]+\})+?))\s*\}\}")
_INSTRUCTIONS = (
    "You play the MCP server {server} in a test. The user message is JSON with the `earlier` calls, your replies to "
    "them, and the `current` call. Write only that call's result, as the real server would give it and in keeping "
    "with your earlier replies. For a tool error write one line that starts with `ERROR: `."
)
_ABORTING = "Only if the call meets this condition, write one line that starts with `ABORT: ` and says why: "


class MockReply(NamedTuple):
    text: str
    kind: Literal["ok", "error", "abort"] = "ok"


class Responder:
    """The replies of one run's mocks. `model` plays the mocks of type `agent`, at most `most_calls` times."""

    def __init__(self, model: Model, account: Account, most_calls: int) -> None:
        self._model, self._account, self._most_calls = model, account, most_calls
        self._earlier: list[Json] = []

    def reply(self, mock: Mock, arguments: Json) -> MockReply:
        """The mock's reply to a call. Raises `RunError` if the model fails."""
        if breach := next(_breaches(mock.keys.expect, arguments), None):
            return MockReply(breach, "abort")
        try:
            body = _PLACEHOLDER.sub(lambda found: _filled(found, mock.folder, arguments), mock.body)
        except FileNotFoundError as missing:
            return MockReply(f"{{{{file:{missing}}}}}: no such fixture", "error")
        if mock.keys.type == "fixed":
            return MockReply(body, "error" if mock.keys.error else "ok")
        if len(self._earlier) == self._most_calls:
            return MockReply(f"the mocks have had their {self._most_calls} calls", "abort")
        call = {"server": mock.server, "tool": mock.tool.name, "input": arguments}
        reply = _saved_reply(mock, arguments) or self._play(mock, body, call)
        self._earlier.append(call | {"reply": reply.text})
        return reply

    def _play(self, mock: Mock, description: str, call: Json) -> MockReply:
        conditions = mock.keys.abort_when
        aborting = [_ABORTING + (conditions if isinstance(conditions, str) else "; or ".join(conditions))]
        parts = [_INSTRUCTIONS.format(server=mock.server), *(aborting if conditions else []), description]
        earlier = [made for made in self._earlier if made["server"] == mock.server]
        prompt = Prompt("\n\n".join(parts), compact_json({"earlier": earlier, "current": call}))
        text = self._model.ask(prompt, str.strip, self._account)
        if text.startswith("ABORT: ") and conditions:
            return MockReply(text.removeprefix("ABORT: "), "abort")
        return MockReply(text.removeprefix("ERROR: "), "error" if text.startswith("ERROR: ") else "ok")


def _saved_reply(mock: Mock, arguments: Json) -> MockReply | None:
    for file in sorted((mock.folder.parent / ".replay" / mock.folder.name).glob("*.json")):
        if file.stem.rpartition("-")[0] == mock.tool.name:
            with suppress(ValueError, UsageError):  # The model then answers.
                match parse_json(read_text(file)):
                    case {"input": saved, "output": str(output), "verdict": verdict} if saved == arguments:
                        return MockReply(
                            output, "ok" if verdict == "ok" else "abort" if verdict == "abort" else "error"
                        )
    return None


def _breaches(expected: Json, arguments: Json) -> Iterator[str]:
    for path, wanted in expected.items():
        value = _at(arguments, path)
        if value is UNSET or not _meets(value, wanted):
            found = "missing" if value is UNSET else one_line(compact_json(value))
            yield f"`{path}` is {found}, and `expect` wants {one_line(compact_json(wanted))}"


def _meets(value: object, wanted: object) -> bool:
    if isinstance(wanted, str) and wanted in _TYPES:
        return type(value) in _TYPES[wanted]
    if isinstance(wanted, str) and (pattern := PATTERN.fullmatch(wanted)):
        try:
            return bool(find_all(pattern[1], pattern[2], _as_text(value)))
        except ValueError as error:
            raise RunError(f"a mock's `expect` failed: {error}", "Simplify the pattern.") from None
    return _as_text(value) in map(_as_text, wanted if isinstance(wanted, list) else [wanted])


def _filled(placeholder: re.Match[str], folder: Path, arguments: Json) -> str:
    if placeholder[1]:
        return _as_text(_at(arguments, placeholder[1]))
    name = re.sub(r"\{input\.([^{}]+)\}", lambda field: _as_text(_at(arguments, field[1])), placeholder[2])
    with suppress(UsageError, ValueError):
        file = Path(os.path.realpath(folder / name))
        if file.is_relative_to(os.path.realpath(folder)) and os.path.isfile(file):
            return read_text(file)
    raise FileNotFoundError(name)


def _at(value: object, path: str) -> object:
    for step in path.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(step, UNSET) if isinstance(value, dict) else UNSET
    return value


def _as_text(value: object) -> str:
    return "" if value is UNSET else value if isinstance(value, str) else compact_json(value)
