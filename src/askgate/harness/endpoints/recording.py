"""Keeping a model's responses as they pass. Of a request only its place is kept: no header, no system prompt."""

import html
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from askgate.gates.types import Json
from askgate.harness.endpoints.anthropic import HistoryReader, assemble, without_thinking
from askgate.harness.endpoints.conversation import (
    Conversation,
    opening_of,
)
from askgate.harness.endpoints.recorded import RecordedTurn, TokenCount
from askgate.harness.endpoints.server import Backend, Request, Response
from askgate.support.json_text import parse_json


class Place(NamedTuple):
    """Where a request stands in its conversation. `RecordedTurn` explains the fields."""

    after: str
    opening: str
    steps: int
    side: bool


def conversation_in(request: Request, reader: HistoryReader) -> Conversation | None:
    """The request's conversation; None if it asks for no model turn."""
    if request.method != "POST" or not request.path.partition("?")[0].endswith("/v1/messages"):
        return None
    return reader.read(request)


def place_of(conversation: Conversation) -> Place:
    exchanges, side = conversation.exchanges, not conversation.tools
    for steps, exchange in enumerate(reversed(exchanges)):
        if exchange.calls:
            return Place(max(call.id for call in exchange.calls), "", steps, side)
    return Place("", opening_of(conversation), len(exchanges) - 1, side)


def task_notifications(conversation: Conversation) -> list[str]:
    """What the agent has just told the model of background tasks that ended."""
    last = conversation.exchanges[-1]
    return [text for text in (*last.results.values(), *last.heard) if "<task-notification>" in text]


class Recorder:
    def __init__(self, model: Backend) -> None:
        self._model = model
        self._reader = HistoryReader()
        self._lock = threading.Lock()
        self._asked: list[RecordedTurn | None] = []  # None until a response has come.
        self._token_counts: list[TokenCount] = []
        self._cut_short: set[int] = set()
        self._latest: dict[str, int] = {}  # Each conversation's last request, by its opening.
        self._unreported: dict[int, str] = {}  # The turns that ended a conversation, with its opening.

    @property
    def turns(self) -> list[RecordedTurn]:
        """The recorded turns, in the order of their requests, without failed calls that the agent has tried again.

        From a stream that broke off it can instead take what had arrived, and go on after that.
        """
        asked = list(self._asked)
        for index in list(self._cut_short):
            if (turn := asked[index]) and not _was_taken(turn, asked[index + 1 :]):
                asked[index] = None
        kept_before = [0]
        for turn in asked:
            kept_before.append(kept_before[-1] + (turn is not None))
        turns: list[RecordedTurn] = []
        for turn in filter(None, asked):
            waits_for = kept_before[turn.waits_for]
            turns.append(replace(turn, waits_for=waits_for if waits_for > len(turns) + 1 else 0))
        if turns:
            turns[0].token_counts = list(self._token_counts)
        return turns

    def respond(self, request: Request) -> Response:
        if asks_for_a_count(request):
            counted, response = read_count(request, self._model.respond(request))
            self._token_counts.append(counted)
            return response
        conversation = conversation_in(request, self._reader)
        if conversation is None:
            return self._model.respond(request)
        with self._lock:
            index = len(self._asked)
            self._asked.append(None)
            if conversation.tools:
                self._follow_reports(conversation, index)
        response = self._model.respond(request)
        if response.status != 200:
            return response
        return response._replace(chunks=self._passing(response, index, conversation))

    def _follow_reports(self, conversation: Conversation, index: int) -> None:
        """Makes a sub-agent's last turn wait for the requests that came before its report.

        News of a finished sub-agent takes a moment, in which the agent may already ask for its next turn.

        So the sub-agent's last turn must also wait for the request before the one that brought the news.
        """
        opening = opening_of(conversation)
        previous, self._latest[opening] = self._latest.get(opening, -1), index
        news = html.unescape("\n".join(task_notifications(conversation)))
        for earlier, whose in list(self._unreported.items()) if news else ():
            turn = self._asked[earlier]
            if turn and whose != opening and turn.content[-1].get("text", "").strip()[:200] in news:
                turn.waits_for = max(turn.waits_for, previous + 1)
                del self._unreported[earlier]

    def _passing(self, response: Response, index: int, conversation: Conversation) -> Iterator[bytes]:
        if not conversation.stream:
            whole = b"".join(response.chunks)
            self._keep(index, conversation, parse_json(whole.decode()))
            yield whole
            return
        body = bytearray()
        try:
            for chunk in response.chunks:
                body += chunk
                # Before the last chunk goes out, since the run may end as soon as it has.
                if b"message_stop" in body[-len(chunk) - 200 :]:
                    message, has_ended = assemble(bytes(body))
                    if has_ended:
                        self._keep(index, conversation, message)
                yield chunk
        finally:
            if self._asked[index] is None:
                self._cut_short.add(index)
                self._keep(index, conversation, assemble(bytes(body))[0])

    def _keep(self, index: int, conversation: Conversation, message: Json) -> None:
        usage = {
            name: tokens for name, tokens in message.get("usage", {}).items() if tokens and isinstance(tokens, int)
        }
        self._asked[index] = turn = RecordedTurn(
            **place_of(conversation)._asdict(),
            waits_for=len(self._asked),
            model=message.get("model", ""),
            content=without_thinking(message["content"]),
            stop_reason=message.get("stop_reason") or "end_turn",
            usage=usage,
            stop_details=message.get("stop_details"),
        )
        if turn.content and turn.stop_reason == "end_turn" and not turn.side:
            self._unreported[index] = opening_of(conversation)


def _was_taken(turn: RecordedTurn, later: list[RecordedTurn | None]) -> bool:
    """Whether the agent went on from this turn, and did not ask for it again."""
    places = {(other.after, other.opening, other.steps) for other in later if other}
    if calls := [block["id"] for block in turn.content if block["type"] == "tool_use"]:
        return any((call, "", 0) in places for call in calls)
    here = turn.after, turn.opening
    return (*here, turn.steps + 1) in places and (*here, turn.steps) not in places


def asks_for_a_count(request: Request) -> bool:
    return request.path.partition("?")[0].endswith("/count_tokens")


def read_count(request: Request, response: Response) -> tuple[TokenCount, Response]:
    """The count, and a copy of the response, since reading consumes the original."""
    body, tokens = b"".join(response.chunks), None
    with suppress(ValueError, LookupError, TypeError):
        tokens = int(parse_json(body.decode())["input_tokens"])
    return TokenCount(len(request.body), tokens), response._replace(chunks=[body])
