"""From transcripts to conversations. A sub-agent's file joins its parent's, and what is copied counts once."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

from askgate.prose import changes_the_subject
from askgate.sensor.review import AskedQuestion, Assumption, Review
from askgate.transcripts.files import READ_ERRORS, reason_of, transcripts_in
from askgate.transcripts.reader import Transcript


class PastConversation:
    def __init__(self, host: str, conversation_id: str) -> None:
        self.host = host
        self.id = conversation_id
        self.questions: list[AskedQuestion] = []
        self.assumptions: dict[str, Assumption] = {}  # By text: a parent often repeats its sub-agent's.
        self.skill_changes: list[tuple[str, str]] = []

    def skill_of(self, assumption: Assumption) -> str:
        """A sub-agent works for the skill that its parent was following at the time."""
        if not assumption.from_subagent or assumption.skill:
            return assumption.skill
        index = bisect_right(self.skill_changes, assumption.time, key=itemgetter(0))
        return self.skill_changes[index - 1][1] if index else ""

    def as_json(self) -> dict[str, object]:
        questions = [
            {
                "question": asked.question.text,
                "how": asked.how,
                "outcome": asked.outcome,
                "answer": asked.answer or None,
            }
            for asked in self.questions
        ]
        return {"host": self.host, "id": self.id, "assumptions": list(self.assumptions), "questions": questions}


class History:
    """All the conversations in some files."""

    def __init__(self, files: Iterable[Path], project: Path | None = None) -> None:
        self.unknown_lines = 0
        self.unreadable: list[str] = []
        self._conversations: dict[tuple[str, str], PastConversation] = {}
        self._questions: dict[int, AskedQuestion] = {}
        self._assumptions: set[int] = set()
        for file in files:
            try:
                for transcript in transcripts_in(file, project):
                    self._add(transcript, file)
            except READ_ERRORS as error:
                self.unreadable.append(f"{file}: {reason_of(error)}")

    @property
    def conversations(self) -> list[PastConversation]:
        return list(self._conversations.values())

    def _add(self, transcript: Transcript, file: Path) -> None:
        review = Review(changes_the_subject)
        review.read(transcript.entries())
        review.end_turn()
        self.unknown_lines += transcript.unknown_lines
        if not (transcript.conversation_id or review.questions or review.assumptions):
            return
        key = (transcript.host, transcript.conversation_id or file.stem)
        conversation = self._conversations.setdefault(key, PastConversation(*key))
        conversation.skill_changes += review.skill_changes
        conversation.questions += self._new_questions(review.questions)
        for assumption in review.assumptions:
            identity = hash((assumption.record_id, assumption.time, assumption.text))
            if identity not in self._assumptions or not (assumption.record_id and assumption.time):
                conversation.assumptions.setdefault(assumption.text, assumption)
            self._assumptions.add(identity)

    def _new_questions(self, questions: list[AskedQuestion]) -> list[AskedQuestion]:
        """Those not seen before. A fork or a backup repeats a question, and may add its answer."""
        new = []
        for asked in questions:
            first = asked
            if asked.record_id and asked.time:
                first = self._questions.setdefault(hash((asked.record_id, asked.time, asked.question.text)), asked)
            if first is asked:
                new.append(asked)
            elif first.outcome == "unanswered":
                first.outcome, first.answer = asked.outcome, asked.answer
        return new
