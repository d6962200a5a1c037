"""Whose turn it is. Claude Code also starts turns by itself: for a hook, a timer or the end of background work."""

import uuid
from collections.abc import Iterator

from askgate.harness import events
from askgate.harness.agents.claude import contents, messages
from askgate.harness.agents.claude.tasks import Tasks
from askgate.harness.agents.protocol import ProseReader
from askgate.harness.events import Event


class Turns:
    def __init__(self, tasks: Tasks, reader: ProseReader) -> None:
        self.unprompted = False
        self.at_rest = False  # By the agent's own report.
        self.waits_for_background = False  # At rest but for background commands, whose end will wake the agent.
        self._message_id = ""
        self._last_words = ""  # Of that message, unless a call followed them.
        self._tasks, self._reader = tasks, reader
        self._unread: str | None = None  # The id of a user message that the model has yet to get.
        self._reports_reading = False  # Whether this version says when the model has read a message.
        self._ended: events.TurnEnded | None = None  # Until the turn is handed to the user.

    def user_speaks(self) -> str:
        """Returns an id for the message."""
        self.at_rest, self._unread = False, str(uuid.uuid4())
        if not self._reports_reading:  # An older agent. Its next turn is most likely the reply.
            self.unprompted = False
        return self._unread

    def model_has_read(self, message_ids: list[str]) -> None:
        if self._unread in message_ids:
            self._unread, self._reports_reading, self.unprompted = None, True, False

    def end(self, turn: events.TurnEnded) -> Iterator[Event]:
        self._ended = turn
        yield self._closed(turn)
        # With work in the background the agent may never come to rest, so the question must not wait for that.
        if self._tasks.any_started and turn.success and self._reader.ending_of(turn.text).kind == "waits":
            yield self.hand_over()

    def model_speaks(self, message: messages.Message) -> Iterator[Event]:
        """A line of the main agent's.

        A message without a call ends the turn, unless a Stop hook or the like sends the model back to work.
        To a user, a question in that message has been asked all the same.
        """
        if message.id != self._message_id and self._reader.ending_of(self._last_words).question:
            yield self._closed(events.TurnEnded(success=True, text=self._last_words, model_turns=0))
        self._message_id = message.id
        self._last_words = contents.last_text(message)

    def discard_last_message(self) -> None:
        """The last message was cut off or taken back, or a call of it has returned."""
        self._last_words = ""

    def state_changed(self, state: object) -> Iterator[Event]:
        self.at_rest, self.waits_for_background = state == "idle", False
        if not (self.at_rest and self._ended) or self._tasks.subagents:
            return
        if self._tasks.background and self._ended.success:
            self.waits_for_background = True
            yield events.Notice(f"waiting for what runs in the background: {'; '.join(self._tasks.background)}")
        else:
            yield self.hand_over()

    def hand_over(self) -> events.Idle:
        """Give the turn to the user, whatever still runs."""
        self._ended, self.waits_for_background = None, False
        return events.Idle(self._tasks.background, self._tasks.scheduled)

    def _closed(self, turn: events.TurnEnded) -> events.TurnEnded:
        turn.unprompted, self.unprompted, self._last_words = self.unprompted, True, ""
        return turn
