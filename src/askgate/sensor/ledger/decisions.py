"""The decision log, and the consent to keep one, which only `init` and `install` ask for.

It has a line of JSON for each witnessed answer, so that it can be appended to, merged and searched.
A shared log also has a line for each forgotten decision, with only its id: a merge can bring a removed line back.
"""

import json
import os
from collections.abc import Iterable

from askgate.errors import UsageError
from askgate.sensor.ledger import git
from askgate.sensor.ledger.entry import CHAT, now
from askgate.sensor.ledger.project import FORGE, Project
from askgate.support.edited_file import EditedFile
from askgate.support.files import write_atomic
from askgate.support.posix import Lock
from askgate.support.text import one_line

OWN = "askgate decisions"  # The `tool` of a decision that the user added.
FORGOTTEN = "forgotten"  # The key of a line that names a forgotten decision.
_VERSION = 1
_LONGEST_TEXT = 4000
_CONSENT_VERSION = 1
_IGNORE_ALL = "*\n"


class Decision:
    __slots__ = ("answer", "basis", "branch", "conversation", "host", "id", "question", "time", "tool")

    def __init__(self, stored: dict[str, object]) -> None:
        self.id = str(stored["id"])
        self.question = str(stored["question"])
        self.answer = str(stored["answer"])
        self.time = str(stored.get("time", ""))
        self.host = str(stored.get("host", ""))
        self.branch = str(stored.get("branch", ""))
        self.tool = str(stored.get("tool", ""))
        self.basis = str(stored.get("basis", ""))  # "option" if it was offered; "marker" if a reply resolved one.
        self.conversation = str(stored.get("conversation", ""))

    @property
    def how(self) -> str:
        """How it was given. A reply in chat is only what the user said next, so it is weaker than a picked option."""
        return "the user replied" if self.tool == CHAT else "the user answered"

    @property
    def day(self) -> str:
        return one_line(self.time[:10])

    @property
    def holds_a_secret(self) -> bool:
        """Whether it has a secret. An earlier askgate, or a teammate's, may have kept one."""
        from askgate.support.redaction import holds_a_secret

        is_given = _gives_a_secret(self.question, self.answer, self.basis)
        return is_given or holds_a_secret(f"{self.question}\n{self.answer}")

    def as_json(self) -> dict[str, str]:
        content = {"id": self.id, "question": self.question, "answer": self.answer, "how": self.how}
        return content | {"time": self.time, "host": self.host, "branch": self.branch, "tool": self.tool}


def _gives_a_secret(question: str, answer: str, basis: str = "") -> bool:
    from askgate.support.named_secrets import gives_a_secret

    return gives_a_secret(question, answer, was_offered=basis == "option")


def _must_not_be_kept(question: str, answer: str, basis: str = "") -> bool:
    """Whether a new answer gives a secret, or was typed with one in it. Redacted, it would be recalled as another."""
    from askgate.support.redaction import Redactor

    if _gives_a_secret(question, answer, basis):
        return True
    return basis != "option" and bool(Redactor(scanner=False).secrets_in(answer))


class DecisionLog:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.path = os.path.join(decisions_folder(project), "log.jsonl")
        self.unreadable_lines = 0

    def is_kept(self) -> bool:
        return keeps_decisions(self.project)

    def add(self, question: str, answer: str, host: str, tool: str, basis: str = "", conversation: str = "") -> None:
        """Keep an answer, if the user agreed to that, unless it decides nothing or gives a secret."""
        from askgate.prose import decides_nothing

        if self.is_kept() and not decides_nothing(question, answer) and not _must_not_be_kept(question, answer, basis):
            known = {name: value for name, value in (("basis", basis), ("conversation", conversation)) if value}
            self._append(question, answer, host=host, tool=tool, **known)

    def replace(self, question: str, answer: str) -> Decision:
        """Keep a decision that the user wrote, in place of this branch's answers to the same question."""
        from askgate.prose import same_question

        if not (question.strip() and answer.strip()):
            raise UsageError("a decision needs a question and an answer", "Give both, each in quotes.")
        if not self.is_kept():
            raise UsageError("decisions are not being kept here", "Run `askgate init --decisions` first.")
        if _must_not_be_kept(question, answer):
            raise UsageError("that looks like a secret, and none is kept", "Say where the secret is to be found.")
        added = self._append(question, answer, host="terminal", tool=OWN)
        for old in self.search():
            if old.id != added.id and old.branch == added.branch and same_question(old.question, added.question):
                self.forget(old.id)
        return added

    def _append(self, question: str, answer: str, **source: str) -> Decision:
        from askgate.support.redaction import Redactor, user_patterns

        redactor = Redactor(user_patterns((), self.project.root), scanner=False)
        record: dict[str, object] = {
            "version": _VERSION,
            "id": os.urandom(4).hex(),
            "question": redactor.redact(question)[:_LONGEST_TEXT],
            "answer": redactor.redact(answer)[:_LONGEST_TEXT],
            "time": now(),
            "branch": git.branch(self.project.root),
            **source,
        }
        line = json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n"
        with self._lock():
            self._prepare_folder()
            is_cut_short = self.data(1) not in (b"", b"\n")
            with open(self.path, "ab") as file:
                os.fchmod(file.fileno(), 0o600)
                file.write(b"\n" * is_cut_short + line)
        return Decision(record)

    def forget(self, decision_id: str) -> Decision:
        """Remove a decision and return it. Every other line stays as it is, also one that cannot be read."""
        if os.path.exists(self.path):
            with self._lock():
                kept, forgotten = [], []
                for line in self.data().splitlines(keepends=True):
                    if found := [decision for decision in self.parse([line]) if decision.id == decision_id]:
                        forgotten += found
                    else:
                        kept.append(line)
                if forgotten:
                    self._prepare_folder()
                    if project_consent(self.project).share:
                        is_cut_short = bool(kept) and not kept[-1].endswith(b"\n")
                        line = json.dumps({"version": _VERSION, FORGOTTEN: decision_id}).encode() + b"\n"
                        kept.append(b"\n" * is_cut_short + line)
                    write_atomic(self.path, b"".join(kept), durable=True)
                    return forgotten[0]
        raise UsageError(f"there is no decision {decision_id!r}", "See `askgate decisions` for their ids.")

    def search(self, words: Iterable[str] = ()) -> list[Decision]:
        """Those with all of `words` in the question or the answer."""
        wanted = [word.casefold() for word in words]
        decisions = self.parse(self.data().splitlines())
        return [d for d in decisions if all(word in f"{d.question}\n{d.answer}".casefold() for word in wanted)]

    def with_secrets(self) -> list[Decision]:
        """Those in the file that hold a secret, also one that was forgotten and came back with a merge."""
        return [found for found in self.parse(self.data().splitlines(), with_forgotten=True) if found.holds_a_secret]

    def data(self, last_bytes: int | None = None) -> bytes:
        if not os.path.isfile(self.path):
            return b""
        try:
            with open(self.path, "rb") as file:
                file.seek(max(0, os.path.getsize(self.path) - last_bytes) if last_bytes else 0)
                return file.read()
        except OSError as error:
            raise UsageError(f"cannot read {self.path}: {error.strerror}", "Check its rights.") from None

    def parse(self, lines: Iterable[bytes], *, with_forgotten: bool = False) -> list[Decision]:
        """The decisions on these lines, newest first. A merge can leave the lines out of order, or repeat one."""
        decisions, forgotten = {}, set()
        for line in filter(bytes.strip, lines):
            try:
                stored = json.loads(line)
                if stored["version"] == _VERSION and FORGOTTEN in stored:
                    forgotten.add(stored[FORGOTTEN])
                elif stored["version"] != _VERSION or None in (stored["question"], stored["answer"]):
                    raise ValueError("damaged, or written by a later askgate")
                else:
                    decisions[stored["id"]] = Decision(stored)
            except (ValueError, LookupError, TypeError, RecursionError):
                self.unreadable_lines += 1
        kept = (decision for decision in decisions.values() if with_forgotten or decision.id not in forgotten)
        return sorted(kept, key=lambda decision: decision.time)[::-1]

    def _prepare_folder(self) -> None:
        prepare_folder(self.project, share=project_consent(self.project).share)

    def _lock(self) -> Lock:
        return Lock(self.project.worktrees()[0].lock_file())


class Consent:
    """The stored setting of the user, or of a project. `keep` is None where nobody has chosen."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.keep: bool | None = None
        self.share = False
        try:
            if text := EditedFile(path).text:
                stored = json.loads(text)
                self.keep, self.share = stored["keep"] is True, stored.get("share") is True
        except (UsageError, ValueError, LookupError, TypeError, RecursionError):
            self.keep = False  # An unreadable file may hold a refusal.

    def save(self) -> None:
        text = json.dumps({"version": _CONSENT_VERSION, "keep": self.keep, "share": self.share}) + "\n"
        if (file := EditedFile(self.path)).text != text:
            file.write(text)


def user_consent() -> Consent:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Consent(os.path.join(config, "askgate", "decisions.json"))


def project_consent(project: Project) -> Consent:
    return Consent(os.path.join(decisions_folder(project), "settings.json"))


def keeps_decisions(project: Project) -> bool:
    """Whether answers are kept. One level has to agree, and neither may decline."""
    choices = (user_consent().keep, project_consent(project).keep)
    return True in choices and False not in choices


def decisions_folder(project: Project) -> str:
    """The log's folder. Unless shared, it is in the main checkout: removing a worktree deletes what git ignores."""
    own, main = (os.path.join(each.root, FORGE, "decisions") for each in (project, project.worktrees()[0]))
    return own if own == main or Consent(os.path.join(own, "settings.json")).share else main


def prepare_folder(project: Project, *, share: bool) -> None:
    """Make the folder, hidden from git or not."""
    folder = decisions_folder(project)
    ignore = EditedFile(os.path.join(folder, ".gitignore"))
    if any(map(os.path.islink, (folder, *(os.path.join(folder, name) for name in _names_in(folder))))):
        raise UsageError(f"{folder} is or holds a link, which could lead out of the project", "Remove the link.")
    if share and ignore.text == _IGNORE_ALL:
        os.unlink(ignore.path)
    elif not share and ignore.text != _IGNORE_ALL:
        ignore.write(_IGNORE_ALL)


def _names_in(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []
