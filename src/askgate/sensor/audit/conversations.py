"""Finding past conversations, and what was asked in them. What a fork or a backup repeats counts once."""

import os
from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.audit.corrections import Correction, corrections_in
from askgate.sensor.install.host_site import user_folder
from askgate.sensor.ledger.project import find_or_place_project
from askgate.sensor.review import AskedQuestion, Assumption, Review
from askgate.transcripts.entries import ToolResult, UserMessage
from askgate.transcripts.files import READ_ERRORS, Conversation, reason_of, transcripts_in
from askgate.transcripts.reader import Transcript, transcripts_under


class PastConversation:
    def __init__(self, host: str, conversation_id: str, path: Path) -> None:
        self.host = host
        self.id = conversation_id
        self.path = path
        self.folder = ""
        self.corrections: list[Correction] = []
        self.questions: list[AskedQuestion] = []
        self.assumptions: dict[str, Assumption] = {}  # By text: a parent often repeats its sub-agent's.
        self.skill_changes: list[tuple[str, str]] = []

    def skill_of(self, assumption: Assumption) -> str:
        """The skill that it belongs to. A sub-agent works for the one that its parent was following at the time."""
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
            | ({"then": asked.then} if asked.then else {})
            for asked in self.questions
        ]
        return {
            "host": self.host,
            "id": self.id,
            "path": str(self.path),
            "assumptions": list(self.assumptions),
            "questions": questions,
            "corrections": [correction._asdict() for correction in self.corrections],
        }


class History:
    """All the conversations in some files."""

    def __init__(self, files: Iterable[Path], project: Path | None = None) -> None:
        self.unknown_lines = 0
        self.unreadable: list[str] = []
        self._conversations: dict[tuple[str, str], PastConversation] = {}
        self._questions: dict[int, AskedQuestion] = {}
        self._seen: set[int] = set()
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
        entries = [entry for entry in transcript.entries() if type(entry) is not ToolResult]  # Those are the bulk.
        review = Review()
        review.read(entries)
        review.end_turn()
        self.unknown_lines += transcript.unknown_lines
        if not (transcript.conversation_id or review.questions or review.assumptions):
            return
        key = (transcript.host, transcript.conversation_id or file.stem)
        conversation = self._conversations.setdefault(key, PastConversation(*key, file))
        if not all(entry.from_subagent for entry in entries):
            conversation.path, conversation.folder = file, transcript.folder
        for correction in corrections_in(entries):
            if self._is_new(correction.time, correction.said):
                conversation.corrections.append(correction)
        conversation.skill_changes += review.skill_changes
        conversation.questions += self._new_questions(review.questions)
        for assumption in review.assumptions:
            if self._is_new(assumption.time, assumption.text):
                conversation.assumptions.setdefault(assumption.text, assumption)

    def _is_new(self, time: str, text: str) -> bool:
        """Whether no other transcript had it. A fork keeps the times of what it copies, but not always the ids."""
        is_new = not time or hash((time, text)) not in self._seen
        self._seen.add(hash((time, text)))
        return is_new

    def _new_questions(self, questions: list[AskedQuestion]) -> list[AskedQuestion]:
        """Those not seen before. A fork or a backup repeats a question, and may add its answer."""
        new = []
        for asked in questions:
            first = asked
            if asked.time:
                first = self._questions.setdefault(hash((asked.time, asked.question.text)), asked)
            if first is asked:
                new.append(asked)
            elif first.outcome == "unanswered":
                first.outcome, first.answer = asked.outcome, asked.answer
        return new


def current_project() -> Path:
    try:
        return Path(find_or_place_project(".").root)
    except UsageError as error:
        raise UsageError(error.message, "Go to a project's folder, or add --all.") from None


def files_at(paths: Iterable[Path]) -> list[Path]:
    """The transcripts at these paths. The oldest comes first, so that a conversation is read before its forks."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += filter(Path.is_file, [*map(Path, transcripts_under(str(path))), *path.rglob("opencode*.db")])
        elif path.is_file():
            files.append(path)
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise UsageError(f"{path} {problem}", "Name a transcript, or a folder of them.")
    return sorted({file.resolve() for file in files}, key=lambda file: (file.stat().st_mtime, file))


def files_of_the_hosts() -> list[Path]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    codex = user_folder(hosts.named("codex"))
    gemini = user_folder(hosts.named("gemini"))
    places = [
        user_folder(hosts.named("claude")) / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        *data.glob("opencode/opencode*.db"),
        *gemini.glob("tmp/*/chats"),
    ]
    return files_at(filter(os.path.exists, places))


class Dialogue:
    """The user's side of one conversation, from which a scenario can be made."""

    def __init__(self, conversation: Conversation) -> None:
        transcript, entries = conversation[0]
        self.messages: list[str] = []  # What the user typed, except replies to a question.
        review = Review()
        for entry in entries:
            review.take(entry)
            if isinstance(entry, UserMessage) and entry.typed and not entry.is_reply:
                self.messages.append(entry.text)
        review.end_turn()
        self.corrections = corrections_in(entries)
        self.host = transcript.host
        self.folder = transcript.folder
        self.skills = list(dict.fromkeys(skill for _, skill in review.skill_changes if skill))
        # An answer is empty where the user gave none.
        self.answers = [(asked.question, asked.answer) for asked in review.questions if asked.outcome != "went_on"]
