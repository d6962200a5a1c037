"""Codex's asynchronous questions. The model goes on while one is open, and gets the answer as a user message.

If its turn has ended by then, Codex starts another by itself. To the run, all of that is one turn,
unless the model has meanwhile asked something else in prose.
"""

import asyncio
import json
import time
from collections.abc import Callable

from askgate.gates.question_tool import as_codex_quotes
from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.acp.client import Client
from askgate.harness.agents.acp.logs import CodexProgress
from askgate.harness.agents.acp.tool_calls import AcpCall
from askgate.harness.agents.acp.updates import UpdateReader
from askgate.harness.agents.protocol import Emit, ProseReader
from askgate.support.text import one_line

_DELIVERY_LAG_S = 20.0  # How long an idle Codex gets to take up an answer.
_POLL_S = 0.05


class AsyncQuestions:
    def __init__(
        self,
        client: Client,
        updates: UpdateReader,
        read_progress: Callable[[], CodexProgress],
        emit: Emit,
        reader: ProseReader,
    ) -> None:
        self._client, self._updates, self._read_progress = client, updates, read_progress
        self._claimed: set[int] = set()  # Replies, by position: a question can be asked twice.
        self._turns_may_follow = False
        self._emit, self._reader = emit, reader
        self._words_seen = 0

    @property
    def pending(self) -> bool:
        return self._turns_may_follow or bool(self._updates.unread)

    def report_answers(self) -> None:
        """Give a call its result once the log shows that the model has read the answer."""
        if not self._updates.unread:
            return
        log = self._read_progress()
        for words in log.last_words[self._words_seen :]:
            self._hear_last_words(words)
        self._words_seen = len(log.last_words)
        for position, reply in enumerate(log.replies_read):
            call = next((call for call in self._updates.unread if reply.keys() <= _quoted(call).keys()), None)
            if call and position not in self._claimed:
                self._claimed.add(position)
                self._turns_may_follow = True
                answers = {_quoted(call)[question]: answer for question, answer in reply.items()}
                self._updates.complete(call.id, json.dumps({"answers": answers}, ensure_ascii=False))

    def _hear_last_words(self, words: str) -> None:
        """Lets a new question in prose stand, although the answer to the open one restarts the model."""
        kind, question, _ = self._reader.ending_of(words)
        if kind != "waits":
            return
        open_questions = [asked for call in self._updates.unread for asked in call.questions or ()]
        match self._reader.compare_with_open(question, open_questions):
            case "other":
                self._updates.leave_question_standing(words)
            case "alike":
                text = f"this was taken to repeat the open question, and got no answer: {one_line(question, 300)}"
                self._emit(events.warning(text))

    async def finish_turns(self) -> Json:
        """Wait for the answers and for the turns that they start. Returns a response like that to a prompt."""
        updates, deadline = self._updates, time.monotonic() + _DELIVERY_LAG_S
        while True:
            if updates.is_working or self._client.has_open_gates:
                deadline = time.monotonic() + _DELIVERY_LAG_S
            else:
                self.report_answers()
                log = self._read_progress()
                caught_up = log.stop_reason and updates.turns_started >= log.turns_started
                cut_short = log.stop_reason == "cancelled" or updates.is_broken
                if (caught_up and (cut_short or not updates.unread)) or time.monotonic() > deadline:
                    self._turns_may_follow = False
                    updates.usage = log.usage or updates.usage
                    return {"stopReason": log.stop_reason or "end_turn"}
            await asyncio.sleep(_POLL_S)


def _quoted(call: AcpCall) -> dict[str, str]:
    return {as_codex_quotes(question.text): question.text for question in call.questions or ()}
