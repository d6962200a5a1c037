"""The questions and assumptions that a review notes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from askgate.transcripts.entries import Outcome, TranscriptEntry, TranscriptQuestion


class _Noted:
    """Copies its source's id and time, and not the message itself: an audit keeps many of these in memory."""

    __slots__ = ("from_subagent", "record_id", "skill", "time")

    def __init__(self, source: TranscriptEntry, skill: str) -> None:
        self.record_id = source.record_id
        self.time = source.time
        self.from_subagent = source.from_subagent
        self.skill = skill


class Asked(_Noted):
    __slots__ = ("answer", "how", "outcome", "question")

    def __init__(
        self, question: TranscriptQuestion, how: Literal["tool", "prose"], source: TranscriptEntry, skill: str
    ) -> None:
        super().__init__(source, skill)
        self.question = question
        self.how = how
        self.outcome: Outcome = "unanswered"
        self.answer = ""


class Assumption(_Noted):
    __slots__ = ("text",)

    def __init__(self, text: str, source: TranscriptEntry, skill: str) -> None:
        super().__init__(source, skill)
        self.text = text
