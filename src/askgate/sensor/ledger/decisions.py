"""The decision log: a line of JSON for each witnessed answer, so that it can be appended to, merged and searched."""

from __future__ import annotations

import json
import os

from askgate.errors import UsageError
from askgate.sensor.ledger import consent, git
from askgate.sensor.ledger.entry import CHAT, now
from askgate.sensor.ledger.project import Project
from askgate.support.files import write_atomic
from askgate.support.posix import Lock
from askgate.support.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_VERSION = 1
_LONGEST_TEXT = 4000


class Decision:
    __slots__ = ("answer", "branch", "host", "id", "question", "time", "tool")

    def __init__(self, stored: dict[str, object]) -> None:
        self.id = str(stored["id"])
        self.question = str(stored["question"])
        self.answer = str(stored["answer"])
        self.time = str(stored.get("time", ""))
        self.host = str(stored.get("host", ""))
        self.branch = str(stored.get("branch", ""))
        self.tool = str(stored.get("tool", ""))

    @property
    def how(self) -> str:
        """A reply in chat is only what the user said next, so it is weaker evidence than an option that they picked."""
        return "the user replied" if self.tool == CHAT else "the user answered"

    @property
    def day(self) -> str:
        return one_line(self.time[:10])

    @property
    def holds_a_secret(self) -> bool:
        """An earlier askgate, or a teammate's, may have kept one."""
        from askgate.support.redaction import holds_a_secret

        return _gives_a_secret(self.question, self.answer) or holds_a_secret(f"{self.question}\n{self.answer}")

    def as_json(self) -> dict[str, str]:
        content = {"id": self.id, "question": self.question, "answer": self.answer, "how": self.how}
        return content | {"time": self.time, "host": self.host, "branch": self.branch, "tool": self.tool}


def _gives_a_secret(question: str, answer: str) -> bool:
    from askgate.support.named_secrets import asks_for_a_secret, secrets_in_answer, states_a_secret

    return asks_for_a_secret(question) or bool(secrets_in_answer(question, answer)) or states_a_secret(answer)


class DecisionLog:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.path = os.path.join(consent.decisions_folder(project), "log.jsonl")
        self.unreadable_lines = 0

    def is_kept(self) -> bool:
        return consent.keeps_decisions(self._project)

    def add(self, question: str, answer: str, host: str, tool: str) -> None:
        """Does nothing without consent, nor for an answer that gives a password or the like."""
        from askgate.support.redaction import Redactor, user_patterns

        if not self.is_kept() or _gives_a_secret(question, answer):
            return
        redactor = Redactor(user_patterns((), self._project.root), scanner=False)
        record = {
            "version": _VERSION,
            "id": os.urandom(4).hex(),
            "question": redactor.redact(question)[:_LONGEST_TEXT],
            "answer": redactor.redact(answer)[:_LONGEST_TEXT],
            "time": now(),
            "host": host,
            "branch": git.branch(self._project.root),
            "tool": tool,
        }
        line = json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n"
        with self._lock():
            self._prepare_folder()
            is_cut_short = self.data(1) not in (b"", b"\n")
            with open(self.path, "ab") as file:
                os.fchmod(file.fileno(), 0o600)
                file.write(b"\n" * is_cut_short + line)

    def forget(self, decision_id: str) -> Decision:
        """Every other line stays as it is, also one that cannot be read."""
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
                    write_atomic(self.path, b"".join(kept), durable=True)
                    return forgotten[0]
        raise UsageError(f"there is no decision {decision_id!r}", "See `askgate decisions` for their ids.")

    def search(self, words: Iterable[str] = ()) -> list[Decision]:
        """Those with all of `words` in the question or the answer."""
        wanted = [word.casefold() for word in words]
        decisions = self.parse(self.data().splitlines())
        return [d for d in decisions if all(word in f"{d.question}\n{d.answer}".casefold() for word in wanted)]

    def with_secrets(self) -> list[Decision]:
        return [decision for decision in self.search() if decision.holds_a_secret]

    def data(self, last_bytes: int | None = None) -> bytes:
        if not os.path.isfile(self.path):
            return b""
        try:
            with open(self.path, "rb") as file:
                file.seek(max(0, os.path.getsize(self.path) - last_bytes) if last_bytes else 0)
                return file.read()
        except OSError as error:
            raise UsageError(f"cannot read {self.path}: {error.strerror}", "Check its rights.") from None

    def parse(self, lines: Iterable[bytes]) -> list[Decision]:
        """Newest first. A merge can leave the lines out of order, or repeat one."""
        decisions = {}
        for line in filter(bytes.strip, lines):
            try:
                stored = json.loads(line)
                if stored["version"] != _VERSION or None in (stored["question"], stored["answer"]):
                    raise ValueError("damaged, or written by a later askgate")
                decisions[stored["id"]] = Decision(stored)
            except (ValueError, LookupError, TypeError, RecursionError):
                self.unreadable_lines += 1
        return sorted(decisions.values(), key=lambda decision: decision.time)[::-1]

    def _prepare_folder(self) -> None:
        consent.prepare_folder(self._project, share=consent.project_consent(self._project).share)

    def _lock(self) -> Lock:
        return Lock(self._project.worktrees()[0].lock_file())
