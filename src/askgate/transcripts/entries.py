"""What happens in a conversation, in the same words for every host."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    Outcome = Literal["answered", "dismissed", "timed_out", "unanswered", "went_on"]


class TranscriptEntry:
    record_id = ""  # The same in every copy of the record, such as a fork's.
    time = ""  # ISO 8601, in UTC.
    from_subagent = False


class UserMessage(TranscriptEntry):
    """A message in the user's role. If no person `typed` it, it is a notification, a summary or the like."""

    def __init__(self, text: str, *, typed: bool, is_reply: bool = False) -> None:
        self.text = text
        self.typed = typed
        self.is_reply = is_reply  # Whether it answers a question. For one in prose, the review sets this.

    @property
    def is_command(self) -> bool:
        """Such as `/review 12`, but not a path."""
        return self.text.startswith("/") and not any(mark in self.text.split()[0][1:] for mark in "/.")


class AgentText(TranscriptEntry):
    def __init__(self, text: str) -> None:
        self.text = text


class SkillStart(TranscriptEntry):
    def __init__(self, name: str) -> None:
        self.name = name


class Action(TranscriptEntry):
    """A call of a tool that may change something."""


class Lookup(TranscriptEntry):
    """A call of a tool that only reads, or keeps the agent's own notes."""


class TranscriptQuestion:
    __slots__ = ("header", "labels", "multi_select", "text")

    def __init__(self, text: str, header: str = "", labels: Sequence[str] = (), multi_select: bool = False) -> None:
        self.text = text
        self.header = header
        self.labels = labels
        self.multi_select = multi_select


class QuestionCall(TranscriptEntry):
    def __init__(self, call_id: str, questions: list[TranscriptQuestion]) -> None:
        self.call_id = call_id
        self.questions = questions


class QuestionResult(TranscriptEntry):
    """`answers` are in the order of the questions. A question without one has the outcome `otherwise`."""

    def __init__(self, call_id: str, answers: Sequence[str] = (), otherwise: Outcome = "unanswered") -> None:
        self.call_id = call_id
        self.answers = answers
        self.otherwise = otherwise


class InvalidCall(TranscriptEntry):
    """The host refused a call of the question tool, so the user never saw it."""

    def __init__(self, call_id: str) -> None:
        self.call_id = call_id
