"""A model request and its reply, in terms that hold for every provider's protocol."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from askgate.gates.question_tool import answers_in_text, as_codex_quotes, async_answers
from askgate.gates.types import Json
from askgate.harness.endpoints.server import Request, Response

_HOST_NOTE = re.compile(r"<(system-reminder|environment_context|session_context|askgate)\b.*?</\1>", re.DOTALL)
_SKILL_FOLDER = re.compile(r"Base directory for this skill: (?:file://)?(.+)")
_SKILL_PATH = re.compile(r'(?:^|[>"`])(/[^\n<>"`]*/skills/[\w.-]+)(?=/SKILL\.md|/$|")', re.MULTILINE)


class Tool(NamedTuple):
    name: str
    schema: Json
    namespace: str | None = None


class RequestedCall(NamedTuple):
    id: str
    name: str
    input: Json
    namespace: str | None = None


class Exchange:
    """One turn of the model, and what came back."""

    __slots__ = ("calls", "heard", "results", "said")

    def __init__(self) -> None:
        self.said = ""
        self.calls: list[RequestedCall] = []
        self.results: dict[str, str] = {}  # By call id.
        self.heard: list[str] = []  # From the user, and from the host in the user's name.


class Conversation:
    """A request's messages, as exchanges. The first is the opening: the model has no part in it."""

    def __init__(self, model: str, stream: bool, tools: Iterable[Tool]) -> None:
        self.model = model
        self.stream = stream
        self.tools = {tool.name: tool for tool in tools}
        self.system: list[str] = []
        self.exchanges = [Exchange()]
        self.minimal_json_reply: str | None = None  # Where the request demands JSON of some shape.

    def model_said(self, text: str = "", call: RequestedCall | None = None) -> None:
        last = self.exchanges[-1]
        if len(self.exchanges) == 1 or last.results or last.heard:
            self.exchanges.append(last := Exchange())
        last.said += text
        if call:
            last.calls.append(call)

    def tool_returned(self, call_id: str, text: str) -> None:
        self.exchanges[-1].results[call_id] = text

    def user_said(self, text: str) -> None:
        self.exchanges[-1].heard.append(text)

    def received(self) -> list[str]:
        """Every tool result and user text, in order."""
        return [text for exchange in self.exchanges for text in (*exchange.results.values(), *exchange.heard)]


class ModelReply(NamedTuple):
    id: str
    text: str
    calls: list[RequestedCall]
    input_tokens: int
    output_tokens: int
    thinking: str = ""
    note: str = ""  # This and `refusal` are only in Anthropic's protocol.
    refusal: str | None = None  # Its category.


class Dialect(Protocol):
    """A provider's protocol. Each is a module."""

    def read(self, request: Request, body: Json) -> Conversation: ...

    def write(self, conversation: Conversation, reply: ModelReply) -> Response: ...

    def error_response(self, status: int, message: str) -> Response: ...


def text_of(content: Any) -> str:
    """The text of a message's content, which every protocol gives as a string or as a list of parts."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


def user_words(exchange: Exchange) -> list[str]:
    """What the user said, without the notes that hosts and askgate add."""
    return [words for text in exchange.heard if (words := _HOST_NOTE.sub("", text).strip())]


def opening_of(conversation: Conversation) -> str:
    """The first user message, which tells one conversation from another."""
    return "\n".join(user_words(conversation.exchanges[0]))


def last_user(conversation: Conversation) -> str | None:
    return next((words[-1] for exchange in reversed(conversation.exchanges) if (words := user_words(exchange))), None)


def last_result(conversation: Conversation) -> str | None:
    for exchange in reversed(conversation.exchanges):
        for call in reversed(exchange.calls):
            if call.id in exchange.results:
                return _HOST_NOTE.sub("", exchange.results[call.id]).strip()
    return None


def skill_folder(conversation: Conversation) -> str | None:
    """The folder of the skill that was loaded last."""
    for pattern in (_SKILL_FOLDER, _SKILL_PATH):
        for text in reversed(conversation.received()):
            if found := pattern.search(text):
                return found[1].strip()
    return None


def answer_to(question: str, exchanges: list[Exchange]) -> str | None:
    """The answer that came back when `question` was last asked, by a tool or in prose."""
    for exchange in reversed(exchanges):
        for text in reversed(exchange.heard):
            if answer := async_answers(text).get(as_codex_quotes(question)):
                return answer
        for call in reversed(exchange.calls):
            asked = _questions(call.input)
            if question in (texts := [item.get("question") for item in asked]):
                return _answer_in(exchange.results.get(call.id, ""), asked, texts.index(question))
        if not exchange.calls and question in exchange.said:
            return "\n".join(user_words(exchange)) or None
    return None


def picks_in(answer: str, question: str, exchanges: list[Exchange]) -> list[str]:
    """The labels that were joined into a multi-select's answer. A label may itself hold a comma."""
    asked = (
        item for exchange in reversed(exchanges) for call in reversed(exchange.calls) for item in _questions(call.input)
    )
    item = next((item for item in asked if item.get("question") == question), {})
    if not any(map(item.get, ("multiSelect", "multi_select", "multiple"))):
        return []
    labels = [str(option.get("label")) for option in item.get("options") or () if isinstance(option, dict)]
    choices = [*map(re.escape, sorted(labels, key=len, reverse=True)), ".*?"]
    return re.findall(f"({'|'.join(choices)}), ", f"{answer}, ", re.DOTALL)


def _questions(tool_input: Json) -> list[Json]:
    items = tool_input.get("questions", [tool_input])
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _answer_in(result: str, asked: list[Json], index: int) -> str | None:
    result = _HOST_NOTE.sub("", result)
    item = asked[index]
    keys = (item["question"], item.get("id"), str(index))
    given = answers_in_text(result) or {}
    return (
        _between(result, [f'"{question.get("question")}"="' for question in asked], index, closing='"')
        or next((given[key] for key in keys if key in given), None)
        or _between(result, [f"**{question.get('header')}**: " for question in asked], index, closing="")
    )


def _between(result: str, markers: list[str], index: int, closing: str) -> str | None:
    """An answer from a sentence that lists them unescaped, so that only the next marker shows where one ends."""
    _, found, rest = result.partition(markers[index])
    for marker in markers:
        rest = rest.partition(marker)[0]
    return (rest.rpartition(closing)[0] if closing else rest.strip()) if found else None
