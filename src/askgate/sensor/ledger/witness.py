"""Recording the questions and answers that a hook or the harness saw, so that none rests on the agent's word.

A ledger stores no answer, only digests: of the answer, and of the other ways in which an agent may quote it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal

from askgate.errors import UsageError
from askgate.gates.question_tool import CODEX_NO_OPTION, CODEX_NOTE
from askgate.prose import same_question
from askgate.sensor.ledger.entry import Entry, Fields, is_claimed, is_observed, is_witnessed, now
from askgate.sensor.ledger.project import UNNAMED_SESSION, Project, Scope, is_plain_name
from askgate.sensor.ledger.reading import read_ledger
from askgate.sensor.ledger.state import ConversationState
from askgate.sensor.ledger.status import in_other_worktrees, scopes_to_read
from askgate.sensor.ledger.writing import NO_DIGEST, free_id, locked, save, storable
from askgate.support.text import well_formed

_LATEST = "latest-session"
_NO_OPTION = f"{CODEX_NO_OPTION}, "


class Witness:
    """Records one call of a question tool. Reports of the same call, in any order, make one entry per question.

    `call_id` is empty on hosts that give none.
    """

    def __init__(self, project: Project, session_id: str, call_id: str, tool: str) -> None:
        self._project = project
        self._scope = project.session(session_id if is_plain_name(session_id) else UNNAMED_SESSION)
        self._call_id = well_formed(call_id)
        self._tool = tool

    def asked(self, question: str) -> bool:
        """Records that a hook saw the question. Returns whether this is the first report of it."""
        with locked(self._project):
            observed = self._of_this_call(question)
            if observed and (self._call_id or observed["status"] == "open"):
                return False
            if not self._adopt_harness_entry(question, None):
                self._open(question, "hook")
            return True

    def answered(self, question: str, answer: str) -> bool:
        """Records that a hook saw the answer. Returns whether this is the first report of it."""
        with locked(self._project):
            observed = self._of_this_call(question)
            if not observed or not (self._call_id or _agrees(observed, answer)):
                observed = self._adopt_harness_entry(question, answer) or self._open(question, "hook")
            self._record_answer(observed, answer, {})
            return not is_witnessed(observed)

    def delivered(self, question: str, answer: str, source: str) -> None:
        """Records that the harness saw the answer arrive. `source` is who gave it."""
        with locked(self._project):
            from_hooks_alone = (e for e in self._observed(question) if "source" not in e and _agrees(e, answer))
            observed = self._of_this_call(question) or next(from_hooks_alone, None)
            self._record_answer(observed or self._open(question, "harness"), answer, {"source": source})

    def is_open(self, question: str) -> bool:
        """Whether a marker, or an earlier asking, waits for the answer to this question."""
        entries = (entry for _, entry in self._entries() if entry["status"] == "open")
        return any(same_question(entry["question"], question) for entry in entries)

    def _observed(self, question: str) -> list[Entry]:
        """The entries that were made on seeing this question, newest first."""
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
        evidence = Fields(status="answered", answered_at=now(), tool=self._tool, evidence="witnessed")
        evidence["answer_digest"] = digest(as_given(answer))
        if others := _other_digests(answer):
            evidence["other_digests"] = " ".join(others)
        observed = save(self._scope, observed["id"], evidence | source)
        self._project.write_local(_LATEST, self._scope.name)
        entries = list(self._entries())
        for scope, entry in entries:
            if _is_earlier_asking(entry, observed):  # With `backs`, the two count as one question.
                save(scope, entry["id"], evidence | Fields(backs=self._scope.reference(observed["id"])))
        if found := _best_match(observed, [(scope, entry) for scope, entry in entries if can_confirm(observed, entry)]):
            confirm(self._scope, observed, *found)

    def _add_source(self, observed: Entry, source: Fields) -> None:
        save(self._scope, observed["id"], source)
        for scope, marker in self._entries():
            if observed.get("backs") == scope.reference(marker["id"]):
                save(scope, marker["id"], source)

    def _entries(self) -> Iterator[tuple[Scope, Entry]]:
        sessions = ConversationState(self._project, self._scope.name).sessions
        for ledger in in_other_worktrees(self._project, sessions):
            yield from ((ledger.scope, entry) for entry in ledger.unresolved + ledger.claimed)
        for scope in scopes_to_read(self._project, None, sessions):
            with suppress(UsageError):  # The turn's end reports an unreadable ledger. The answer is still kept.
                yield from ((scope, entry) for entry in read_ledger(scope.path))


def record_harness_answers(root: Path, session_id: str, call_id: str, answers: dict[str, str], source: str) -> None:
    """The harness saw `answers`, by question text, arrive at the agent: they count as witnessed."""
    witness = Witness(Project(root), session_id, call_id, "harness")
    for question, answer in answers.items():
        if question.strip() and answer.strip():
            witness.delivered(question, answer, source)


def latest_witnessed_session(project: Project) -> str:
    """The session of the last witnessed answer, for `clarify answer` on a host that does not name its own."""
    return project.read_local(_LATEST)


def _is_earlier_asking(entry: Entry, observed: Entry) -> bool:
    """Whether `entry` is the same question, left open by another call. The questions of one call differ."""
    is_another_call = "call_id" not in entry or entry["call_id"] != observed.get("call_id")
    is_open = is_observed(entry) and entry["status"] == "open"
    return is_open and is_another_call and same_question(entry["question"], observed["question"])


def _agrees(entry: Entry, answer: str) -> bool:
    return entry["status"] == "open" or entry.get("answer_digest") in (digest(as_given(answer)), NO_DIGEST)


def can_confirm(observed: Entry, marker: Entry) -> bool:
    """Whether the answer can confirm this marker. It confirms one at most, for the same question and opened earlier."""
    is_answer = is_observed(observed) and is_witnessed(observed) and "answer_digest" in observed
    needs_evidence = not is_observed(marker) and (marker["status"] == "open" or is_claimed(marker))
    if not is_answer or "backs" in observed or not needs_evidence:
        return False
    if _is_later(marker.get("opened_at", ""), observed.get("answered_at", "")):
        return False
    return same_question(marker["question"], observed["question"])


def _best_match(observed: Entry, candidates: list[tuple[Scope, Entry]]) -> tuple[Scope, Entry] | None:
    """The marker to confirm: one with the same words first, then an open one, and then the newest."""

    def rank(candidate: tuple[Scope, Entry]) -> tuple[bool, bool, str]:
        marker = candidate[1]
        return _same_text(marker, observed["question"]), marker["status"] == "open", marker.get("opened_at", "")

    return max(candidates, key=rank, default=None)


def confirm(session: Scope, observed: Entry, scope: Scope, marker: Entry) -> Entry:
    # Mark the answer as used first: a writer that dies in between must leave a marker open, not an answer to reuse.
    save(session, observed["id"], {"backs": scope.reference(marker["id"])})
    fields = Fields(status="answered")
    if not _same_text(marker, observed["question"]):
        fields["asked_as"] = observed["question"]
    if "answer_digest" in marker and not has_answer(observed, marker["answer_digest"]):
        fields["claimed_digest"] = marker["answer_digest"]
    # `answered_at` goes in the middle, since it differs between entries: a merge would join four equal lines in a row.
    for key in ("source", "other_digests", "answered_at", "tool", "answer_digest"):
        if key in observed:
            fields[key] = observed[key]
    return save(scope, marker["id"], fields | Fields(evidence="witnessed"))


def _same_text(entry: Entry, question: str) -> bool:
    return entry["question"].split() in (well_formed(question).split(), storable(question).split())


def _is_later(first: str, second: str) -> bool:
    try:
        return datetime.fromisoformat(first).timestamp() > datetime.fromisoformat(second).timestamp()
    except ValueError:  # A marker written by hand need not say when.
        return False


def digest(answer: str) -> str:
    return sha256(well_formed(answer).encode()).hexdigest()[:12]


def as_given(reported: str) -> str:
    """What the user picked or typed, without the words that the host put around it."""
    return reported.removeprefix(_NO_OPTION).replace(CODEX_NOTE, "", 1) if CODEX_NOTE in reported else reported


def _other_digests(reported: str) -> list[str]:
    picked, has_note, note = reported.partition(CODEX_NOTE)
    spellings = [reported, as_given(reported)]
    if has_note:
        spellings += [note, CODEX_NOTE + note, picked.removeprefix(_NO_OPTION).removesuffix(", ")]
    spellings += [re.sub(r"(?i) ?\(recommended\)", "", text).strip() for text in spellings]
    return list(dict.fromkeys(digest(text) for text in spellings if text and text != as_given(reported)))


def has_answer(entry: Entry, answer_digest: str) -> bool:
    own = entry.get("answer_digest")
    return own == NO_DIGEST or answer_digest in (own, *entry.get("other_digests", "").split())
