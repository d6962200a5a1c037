"""The user's side of one conversation, from which a scenario can be made."""

import sqlite3
from pathlib import Path

from askgate.errors import UsageError
from askgate.gates.types import Option, Question
from askgate.sensor.audit.places import files_at, transcripts_in
from askgate.sensor.notes import Asked
from askgate.sensor.review import Review
from askgate.support.text import one_line
from askgate.transcripts.entries import UserMessage
from askgate.transcripts.reader import Transcript


class Dialogue:
    def __init__(self, transcript: Transcript) -> None:
        self.messages: list[str] = []  # What the user typed, except replies to a question.
        review = Review()
        for entry in transcript.entries():
            review.take(entry)
            if isinstance(entry, UserMessage) and entry.typed and not entry.is_reply:
                self.messages.append(entry.text)
        review.end_turn()
        self.host = transcript.host
        self.id = transcript.conversation_id
        self.folder = transcript.folder
        self.skills = list(dict.fromkeys(skill for _, skill in review.skill_changes if skill))
        # An answer is empty where the user gave none.
        self.answers = [(_question(asked), asked.answer) for asked in review.questions if asked.outcome != "went_on"]


def read_dialogue(file: Path, conversation_id: str | None = None) -> Dialogue:
    try:
        found = [Dialogue(one) for path in files_at([file]) for one in transcripts_in(path)]
    except (OSError, sqlite3.Error) as error:
        raise UsageError(
            f"cannot read {file}: {getattr(error, 'strerror', None) or error}", "Check the path."
        ) from None
    found = [one for one in found if one.messages and conversation_id in (None, one.id)]
    if not found:
        raise UsageError(
            f"{file} has no message that a person typed" + (f" in {conversation_id}" if conversation_id else ""),
            "Name a conversation's own transcript, from Claude Code, Codex, OpenCode or Gemini CLI.",
        )
    if found[1:]:
        latest = "".join(f"\n    {one.id}  {one_line(one.messages[0], 60)}" for one in found[-10:])
        raise UsageError(f"{file} has {len(found)} conversations", f"Choose one with --conversation ID:{latest}")
    return found[0]


def _question(asked: Asked) -> Question:
    question = asked.question
    return Question(question.text, question.header, tuple(map(Option, question.labels)), question.multi_select)
