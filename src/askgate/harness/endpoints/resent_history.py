"""Reading Anthropic's requests at little cost, although each one repeats the whole conversation."""

import json
from typing import NamedTuple

import msgspec

from askgate.gates.types import Json
from askgate.harness.endpoints import anthropic
from askgate.harness.endpoints.conversation import Conversation, Exchange
from askgate.harness.endpoints.server import Request

_UNSETTLED = 6  # The agent moves its cache marks among the last messages, so those are read again.
_MOST_CONVERSATIONS = 16


class _Messages(msgspec.Struct):
    messages: list[msgspec.Raw]


class _Beginning(NamedTuple):
    """A request up to the start of a turn of the model, and what was read from the messages in that."""

    text: bytes = b""
    head: bytes = b""  # The part of it that comes before the first message.
    exchanges: tuple[Exchange, ...] = ()
    system: tuple[str, ...] = ()

    def complete(self, rest: Conversation) -> Conversation:
        """`rest` was read from the messages that follow, so its own opening is empty."""
        if self.text:
            rest.exchanges[:1] = self.exchanges
            rest.system[1:1] = self.system
        return rest


class HistoryReader:
    """It gives what `anthropic.read` gives. A beginning that it has seen before is compared, and not read."""

    def __init__(self) -> None:
        self._known: list[_Beginning] = []  # Only ever replaced whole, since requests come from many threads.

    def read(self, request: Request) -> Conversation:
        known = next((one for one in self._known if request.body.startswith(one.text)), _Beginning())
        shortened = known.head + request.body[len(known.text) :]
        body = json.loads(shortened)
        if known.text and body["messages"][0]["role"] != "assistant":  # Its last exchange has grown.
            return anthropic.read(request, json.loads(request.body))
        if (settled := _settled_count(body["messages"])) and (starts := _starts_of_messages(shortened)):
            read = known.complete(anthropic.read(request, {"messages": body["messages"][:settled]}))
            text = request.body[: len(request.body) - len(shortened) + starts[settled]]
            longer = _Beginning(text, shortened[: starts[0]], tuple(read.exchanges), tuple(read.system[1:]))
            self._known = [longer, *(one for one in self._known if one is not known)][:_MOST_CONVERSATIONS]
        return known.complete(anthropic.read(request, body))


def _starts_of_messages(body: bytes) -> list[int]:
    try:
        messages = msgspec.json.decode(body, type=_Messages).messages
    except msgspec.DecodeError:  # Such as for half an emoji, which only Python's own parser accepts.
        return []
    starts, position = [], body.find(b'"messages"')
    for message in messages:
        starts.append(position := body.index(message, position))
        position += len(message)
    return starts


def _settled_count(messages: list[Json]) -> int:
    """How many of them come before a turn of the model that is not among the last."""
    for count in range(len(messages) - _UNSETTLED, 0, -1):
        before = messages[count - 1]
        if messages[count]["role"] == "assistant" and before["role"] == "user" and before["content"]:
            return count
    return 0
