"""What a host or the harness saw of a question, as against what the agent says of it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal

from askgate.errors import UsageError
from askgate.sensor.ledger.entry import Entry, Fields, is_claimed, is_observed, is_witnessed
from askgate.sensor.ledger.project import UNNAMED_SESSION, Project, Scope, is_plain_name
from askgate.sensor.ledger.reading import read_ledger
from askgate.sensor.ledger.writing import free_id, locked, now, save, well_formed

_LATEST = "latest-session"


def digest(answer: str) -> str:
    return sha256(well_formed(answer).encode()).hexdigest()[:12]


class Witness:
    """Records one call of a question tool. Reports of the same call, in any order, make one entry a question.

    `call_id` is empty on hosts that give none.
    """

    def __init__(self, project: Project, session_id: str, call_id: str, tool: str) -> None:
        self._project = project
        self._scope = project.session(session_id if is_plain_name(session_id) else UNNAMED_SESSION)
        self._call_id = well_formed(call_id)
        self._tool = tool

    def asked(self, question: str) -> None:
        with locked(self._project):
            observed = self._of_this_call(question)
            if observed and (self._call_id or observed["status"] == "open"):
                return
            if not self._adopt_harness_entry(question, None):
                self._open(question, "hook")

    def answered(self, question: str, answer: str) -> None:
        with locked(self._project):
            observed = self._of_this_call(question)
            if not observed or not (self._call_id or _agrees(observed, answer)):
                observed = self._adopt_harness_entry(question, answer) or self._open(question, "hook")
            self._record_answer(observed, answer, {})

    def delivered(self, question: str, answer: str, source: str) -> None:
        with locked(self._project):
            from_hooks_alone = (e for e in self._observed(question) if "source" not in e and _agrees(e, answer))
            observed = self._of_this_call(question) or next(from_hooks_alone, None)
            self._record_answer(observed or self._open(question, "harness"), answer, {"source": source})

    def _observed(self, question: str) -> list[Entry]:
        """Newest first."""
        entries = reversed(read_ledger(self._scope.path))
        return [entry for entry in entries if is_observed(entry) and _same_text(entry, question)]

    def _of_this_call(self, question: str) -> Entry | None:
        return next((e for e in self._observed(question) if e.get("call_id", "") == self._call_id), None)

    def _adopt_harness_entry(self, question: str, answer: str | None) -> Entry | None:
        """The harness's entry for this call. Some hosts give their hooks one id and their client another."""
        for entry in self._observed(question):
            if entry["opened_by"] == "harness" and (answer is None or _agrees(entry, answer)):
                return save(self._scope, entry["id"], {"opened_by": "hook", "call_id": self._call_id})
        return None

    def _open(self, question: str, opened_by: Literal["hook", "harness"]) -> Entry:
        fields = Fields(question=question, status="open", asked_in=self._tool, opened_at=now(), opened_by=opened_by)
        if self._call_id:
            fields["call_id"] = self._call_id
        return save(self._scope, free_id("asked-", read_ledger(self._scope.path)), fields)

    def _record_answer(self, observed: Entry, answer: str, source: Fields) -> None:
        if is_witnessed(observed):
            if source:
                self._add_source(observed, source)
            return
        evidence = Fields(tool=self._tool, answer_digest=digest(answer), evidence="witnessed")
        observed = save(self._scope, observed["id"], Fields(status="answered", answered_at=now()) | evidence | source)
        self._project.write_local(_LATEST, self._scope.name)
        waiting = [(scope, marker) for scope, marker in self._markers() if _waits_for(observed, marker)]
        if waiting:
            scope, marker = max(waiting, key=lambda w: (w[1]["status"] == "open", w[1].get("opened_at", "")))
            confirm(self._scope, observed, scope, marker)

    def _add_source(self, observed: Entry, source: Fields) -> None:
        save(self._scope, observed["id"], source)
        for scope, marker in self._markers():
            if observed.get("backs") == f"{scope}/{marker['id']}":
                save(scope, marker["id"], source)

    def _markers(self) -> Iterator[tuple[Scope, Entry]]:
        for scope in self._project.sessions_seen_from(self._scope.name) + self._project.active_changes():
            with suppress(UsageError):  # The sensor reports it. It must not cost us this answer.
                yield from ((scope, entry) for entry in read_ledger(scope.path))


def record_harness_answers(root: Path, session_id: str, call_id: str, answers: dict[str, str], source: str) -> None:
    """The harness saw `answers`, by question text, arrive at the agent: they count as witnessed."""
    witness = Witness(Project(root), session_id, call_id, "harness")
    for question, answer in answers.items():
        if question.strip() and answer.strip():
            witness.delivered(question, answer, source)


def latest_witnessed_session(project: Project) -> str:
    """For `clarify answer` on a host that does not tell its shell the session."""
    return project.read_local(_LATEST)


def can_confirm(observed: Entry, marker: Entry) -> bool:
    """A witnessed answer backs one marker at most, and only one that the agent opened before it."""
    unused = (
        is_observed(observed) and is_witnessed(observed) and "backs" not in observed and "answer_digest" in observed
    )
    needs_evidence = not is_observed(marker) and (marker["status"] == "open" or is_claimed(marker))
    return unused and needs_evidence and not _is_later(marker.get("opened_at", ""), observed.get("answered_at", ""))


def confirm(session: Scope, observed: Entry, scope: Scope, marker: Entry) -> Entry:
    # Mark the answer as used first: a writer that dies in between must leave a marker open, not an answer to reuse.
    save(session, observed["id"], {"backs": f"{scope}/{marker['id']}"})
    fields = Fields(status="answered")
    for key in ("answered_at", "tool", "answer_digest"):
        if key in observed:
            fields[key] = observed[key]
    fields["evidence"] = "witnessed"
    if "source" in observed:
        fields["source"] = observed["source"]
    if marker.get("answer_digest", observed["answer_digest"]) != observed["answer_digest"]:
        fields["claimed_digest"] = marker["answer_digest"]
    return save(scope, marker["id"], fields)


def _waits_for(observed: Entry, marker: Entry) -> bool:
    # Kimi Code does not wait for its hook, so the agent's `clarify answer` can get here first.
    answered_before_hook = marker.get("answer_digest") == observed["answer_digest"] and _is_later(
        marker.get("answered_at", ""), observed.get("opened_at", "")
    )
    return (answered_before_hook or _same_text(marker, observed["question"])) and can_confirm(observed, marker)


def _same_text(entry: Entry, question: str) -> bool:
    return entry["question"].split() == well_formed(question).split()


def _agrees(entry: Entry, answer: str) -> bool:
    return entry["status"] == "open" or entry.get("answer_digest") == digest(answer)


def _is_later(first: str, second: str) -> bool:
    try:
        return datetime.fromisoformat(first).timestamp() > datetime.fromisoformat(second).timestamp()
    except ValueError:  # A marker written by hand need not say when.
        return False
