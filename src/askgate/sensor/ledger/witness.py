"""What a host or the harness saw of a question, as against what the agent says of it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor.ledger.plain_layout import Entry
from askgate.sensor.ledger.project import UNNAMED_SESSION, Project, Scope, is_plain_name
from askgate.sensor.ledger.reading import is_claimed, is_observed, is_witnessed, read_ledger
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
            seen = self._of_this_call(question)
            if seen and (self._call_id or seen["status"] == "open"):
                return
            if not self._take_over(question, None):
                self._open(question, "hook")

    def answered(self, question: str, answer: str) -> None:
        with locked(self._project):
            seen = self._of_this_call(question)
            if not seen or not (self._call_id or _agrees(seen, answer)):
                seen = self._take_over(question, answer) or self._open(question, "hook")
            self._settle(seen, answer, {})

    def delivered(self, question: str, answer: str, source: str) -> None:
        with locked(self._project):
            from_hooks_alone = (e for e in self._sightings(question) if "source" not in e and _agrees(e, answer))
            seen = self._of_this_call(question) or next(from_hooks_alone, None)
            self._settle(seen or self._open(question, "harness"), answer, {"source": source})

    def _sightings(self, question: str) -> list[Entry]:
        """Newest first."""
        entries = reversed(read_ledger(self._scope.path))
        return [entry for entry in entries if is_observed(entry) and _same_text(entry, question)]

    def _of_this_call(self, question: str) -> Entry | None:
        return next((e for e in self._sightings(question) if e.get("call_id", "") == self._call_id), None)

    def _take_over(self, question: str, answer: str | None) -> Entry | None:
        """The harness's entry for this call. Some hosts give their hooks one id and their client another."""
        for entry in self._sightings(question):
            if entry["opened_by"] == "harness" and (answer is None or _agrees(entry, answer)):
                return save(self._scope, {"id": entry["id"], "opened_by": "hook", "call_id": self._call_id})
        return None

    def _open(self, question: str, opened_by: str) -> Entry:
        entry = {
            "id": free_id("asked-", read_ledger(self._scope.path)),
            "question": question,
            "status": "open",
            "asked_in": self._tool,
            "opened_at": now(),
            "opened_by": opened_by,
        }
        return save(self._scope, entry | ({"call_id": self._call_id} if self._call_id else {}))

    def _settle(self, seen: Entry, answer: str, source: Entry) -> None:
        if is_witnessed(seen):
            if source:
                self._add_source(seen, source)
            return
        evidence = {"tool": self._tool, "answer_digest": digest(answer), "evidence": "witnessed"}
        seen = save(self._scope, {"id": seen["id"], "status": "answered", "answered_at": now()} | evidence | source)
        self._project.write_note(_LATEST, self._scope.name)
        waiting = [(scope, marker) for scope, marker in self._markers() if _waits_for(seen, marker)]
        if waiting:
            scope, marker = max(waiting, key=lambda w: (w[1]["status"] == "open", w[1].get("opened_at", "")))
            back(self._scope, seen, scope, marker)

    def _add_source(self, seen: Entry, source: Entry) -> None:
        save(self._scope, {"id": seen["id"]} | source)
        for scope, marker in self._markers():
            if seen.get("backs") == f"{scope}/{marker['id']}":
                save(scope, {"id": marker["id"]} | source)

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
    return project.read_note(_LATEST)


def can_confirm(seen: Entry, marker: Entry) -> bool:
    """A witnessed answer backs one marker at most, and only one that the agent opened before it."""
    unspent = is_observed(seen) and is_witnessed(seen) and "backs" not in seen and "answer_digest" in seen
    wanting = not is_observed(marker) and (marker["status"] == "open" or is_claimed(marker))
    return unspent and wanting and not _is_later(marker.get("opened_at", ""), seen.get("answered_at", ""))


def back(session: Scope, seen: Entry, scope: Scope, marker: Entry) -> Entry:
    # Spend the answer first: a writer that dies in between must leave a marker open, not an answer to reuse.
    save(session, {"id": seen["id"], "backs": f"{scope}/{marker['id']}"})
    copied = ("status", "answered_at", "tool", "answer_digest", "evidence", "source")
    fields = {key: seen[key] for key in copied if key in seen}
    if marker.get("answer_digest", seen["answer_digest"]) != seen["answer_digest"]:
        fields["claimed_digest"] = marker["answer_digest"]
    return save(scope, {"id": marker["id"]} | fields)


def _waits_for(seen: Entry, marker: Entry) -> bool:
    # Kimi Code does not wait for its hook, so the agent's `clarify answer` can get here first.
    answered_before_hook = marker.get("answer_digest") == seen["answer_digest"] and _is_later(
        marker.get("answered_at", ""), seen.get("opened_at", "")
    )
    return (answered_before_hook or _same_text(marker, seen["question"])) and can_confirm(seen, marker)


def _same_text(entry: Entry, question: str) -> bool:
    return entry["question"].split() == well_formed(question).split()


def _agrees(entry: Entry, answer: str) -> bool:
    return entry["status"] == "open" or entry.get("answer_digest") == digest(answer)


def _is_later(first: str, second: str) -> bool:
    try:
        return datetime.fromisoformat(first).timestamp() > datetime.fromisoformat(second).timestamp()
    except ValueError:  # A marker written by hand need not say when.
        return False
