"""Corrections: the messages in which the user corrects or undoes what the agent chose."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from askgate.prose import corrects
from askgate.transcripts.entries import (
    AgentText,
    ToolCall,
    ToolDenial,
    ToolRejection,
    TranscriptEntry,
    UserMessage,
)

_CLOSING_CHARS = 300  # A question mark among the agent's last characters makes a "no" an answer.
_OPENING_CHARS = 40
_FEWEST_WORDS = 3  # Fewer, after a call was refused, only tell the agent to go on or to stop.


class Correction(NamedTuple):
    said: str
    after: str  # The call that the user refused, or else the agent's last words, or its last call.
    time: str
    line: int  # Of what the user said.

    def draft_command(self, file: Path, conversation_id: str | None) -> str:
        """The command that makes it a test. Only a file with several conversations needs the id."""
        which = ["--conversation", conversation_id] if conversation_id else []
        return shlex.join(["askgate", "draft", "--from-transcript", str(file), *which, "--line", str(self.line)])


def corrections_in(entries: Iterable[TranscriptEntry]) -> list[Correction]:
    """The corrections among a transcript's entries, in order."""
    found: list[Correction] = []
    turn = _Turn("")
    for entry in (entry for entry in entries if not entry.from_subagent):
        turn.take(entry)
        if said := _said_in(entry):
            if turn.is_corrected_by(said):
                found.append(Correction(said, turn.outcome, entry.time, entry.line))
            turn = _Turn(said)
    return found


def _said_in(entry: TranscriptEntry) -> str:
    if isinstance(entry, UserMessage) and entry.typed:
        return entry.text
    return entry.instructions if isinstance(entry, ToolRejection) else ""


class _Turn:
    """What the agent has done since the user last spoke."""

    def __init__(self, prompt: str) -> None:
        self._prompt = prompt
        self._last_words = ""  # Since its last action.
        self._actions: dict[str, ToolCall] = {}
        self._refused: ToolCall | None = None  # By the user.
        self._stopped: ToolCall | None = None  # By anything.

    def take(self, entry: TranscriptEntry) -> None:
        if isinstance(entry, AgentText) and entry.text.strip():
            self._last_words, self._refused = entry.text.strip(), None
        elif isinstance(entry, ToolCall) and entry.is_action:
            self._actions[entry.call_id], self._last_words = entry, ""
        elif isinstance(entry, ToolDenial) and (call := self._actions.pop(entry.call_id, None)):
            self._stopped = call
            self._refused = self._refused or (call if isinstance(entry, ToolRejection) else None)

    @property
    def outcome(self) -> str:
        if self._last_words:
            return self._last_words
        if self._actions and not self._refused:
            return next(reversed(self._actions.values())).deed
        call = self._refused or self._stopped
        return call.attempt if call else ""

    def is_corrected_by(self, said: str) -> bool:
        is_sent_again = said[:_OPENING_CHARS] == self._prompt[:_OPENING_CHARS]
        if not (self._prompt and self.outcome) or said.startswith("/") or is_sent_again:
            return False
        if self._refused and len(said.split()) >= _FEWEST_WORDS:
            return True
        has_acted = bool(self._actions or self._stopped)
        return corrects(said, was_asked="?" in self._last_words[-_CLOSING_CHARS:], after_a_change=has_acted)
