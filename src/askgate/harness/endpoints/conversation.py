"""A model request and its reply, in terms that hold for every provider's protocol."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from askgate.gates.types import Json
from askgate.harness.endpoints.server import Request, Response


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
    """Built in order by a dialect. The first exchange is the opening: the model has no part in it."""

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
        return [text for each in self.exchanges for text in (*each.results.values(), *each.heard)]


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
