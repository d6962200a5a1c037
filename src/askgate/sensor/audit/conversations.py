"""Finding past conversations, and what was asked in them. What a fork or a backup repeats counts once."""

import os
import shlex
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.audit.corrections import Correction, corrections_in
from askgate.sensor.install.host_site import user_folder
from askgate.sensor.ledger import git
from askgate.sensor.ledger.project import find_or_place_project
from askgate.sensor.review import AskedQuestion, Assumption, Review
from askgate.support.named_secrets import gives_a_secret, secrets_in_answer
from askgate.support.redaction import declare
from askgate.transcripts.entries import ToolResult, UserMessage
from askgate.transcripts.files import READ_ERRORS, Conversation, reason_of, transcripts_in
from askgate.transcripts.reader import SUFFIXES, Transcript, files_under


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
        return self.skill_before(assumption.time)

    def skill_before(self, time: str) -> str:
        index = bisect_left(self.skill_changes, time, key=itemgetter(0))
        return self.skill_changes[index - 1][1] if index else ""

    @property
    def resume_command(self) -> str:
        """The command that opens it again. Some hosts find a conversation only from its own folder."""
        command = f"{hosts.named(self.host).resume_command} {shlex.quote(self.id)}"
        is_elsewhere = os.path.isdir(self.folder) and not os.path.samefile(self.folder, ".")
        return f"cd {shlex.quote(self.folder)} && {command}" if is_elsewhere else command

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
    """All the conversations in some files; with `project`, those that took place in any checkout of it."""

    def __init__(self, files: Iterable[Path], project: Path | None = None) -> None:
        self.skipped: Counter[Path] = Counter()  # The numbers of unknown lines.
        self.unreadable: list[str] = []
        self._conversations: dict[tuple[str, str], PastConversation] = {}
        self._questions: dict[int, AskedQuestion] = {}
        self._seen: set[int] = set()
        roots = [project, *map(Path, git.worktrees(str(project)))] if project else []
        for file in files:
            try:
                for transcript in transcripts_in(file, roots):
                    self._add(transcript, file)
            except READ_ERRORS as error:
                self.unreadable.append(f"{file}: {reason_of(error)}")

    @property
    def conversations(self) -> list[PastConversation]:
        return list(self._conversations.values())

    @property
    def unknown_lines(self) -> int:
        return self.skipped.total()

    def hide_secrets(self) -> None:
        """Withhold each answer that may hold a secret, and have the secret redacted wherever else it stands."""
        for asked in (asked for conversation in self.conversations for asked in conversation.questions):
            question, answer = asked.question, asked.answer
            if answer and gives_a_secret(question.text, answer, was_offered=answer in question.labels):
                declare(secrets_in_answer(question.text, answer, may_be_a_label=answer in question.labels))
                asked.answer = "[redacted]"

    def _add(self, transcript: Transcript, file: Path) -> None:
        entries = transcript.kept(entry for entry in transcript.entries() if type(entry) is not ToolResult)
        if transcript.host == "opencode":  # Its forks give new ids to what they copy, and keep only the times.
            for entry in entries:
                entry.record_id = "any"
        review = Review()
        review.read(entries)
        review.end_turn()
        if transcript.unknown_lines:
            self.skipped[file] += transcript.unknown_lines
        if not (transcript.conversation_id or review.questions or review.assumptions):
            return
        key = (transcript.host, transcript.conversation_id or file.stem)
        conversation = self._conversations.setdefault(key, PastConversation(*key, file))
        if not all(entry.from_subagent for entry in entries):
            conversation.path, conversation.folder = file, transcript.folder
        conversation.skill_changes += review.skill_changes
        conversation.questions += self._new_questions(review.questions)
        for assumption in review.assumptions:
            if self._is_new(assumption.record_id, assumption.time, assumption.text):
                conversation.assumptions.setdefault(assumption.text, assumption)
        ids = {entry.line: entry.record_id for entry in entries}
        conversation.corrections += [
            found for found in corrections_in(entries) if self._is_new(ids[found.line], found.time, found.said)
        ]

    def _is_new(self, record_id: str, time: str, text: str) -> bool:
        identity = hash((record_id, time, text))
        is_new = identity not in self._seen or not (record_id and time)
        self._seen.add(identity)
        return is_new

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


def current_project() -> Path:
    try:
        return Path(find_or_place_project(".").root)
    except UsageError as error:
        raise UsageError(error.message, "Go to a project's folder, or add --all.") from None


def files_at(paths: Iterable[Path]) -> list[Path]:
    """The transcripts at these paths. The oldest comes first, so that a conversation is read before its forks."""
    files: list[Path] = []
    closed: list[OSError] = []  # Each such folder is taken for a file, so that it is named as unreadable.
    for path in paths:
        if path.is_dir():
            files += filter(_is_history, map(Path, files_under(str(path), closed.append)))
        elif path.is_file():
            files.append(path)
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise UsageError(f"{path} {problem}", "Name a transcript, or a folder of them.")
    real = {Path(os.path.realpath(file)) for file in (*files, *(error.filename for error in closed))}
    return sorted(real, key=lambda file: (os.path.getmtime(file) if os.path.exists(file) else 0, file))


def _is_history(file: Path) -> bool:
    """Whether a host names its conversations so. A broken link counts, and so does Gemini CLI's older format."""
    is_named_so = file.name.endswith(SUFFIXES) or file.match("opencode*.db") or file.match("chats/session-*.json")
    return is_named_so and (os.path.isfile(file) or not os.path.exists(file))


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
