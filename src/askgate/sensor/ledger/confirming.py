"""Which marker a witnessed answer belongs to."""

from datetime import datetime

from askgate.prose import same_question
from askgate.sensor.ledger.digests import has_answer
from askgate.sensor.ledger.entry import Entry, Fields, is_claimed, is_observed, is_witnessed
from askgate.sensor.ledger.project import Scope
from askgate.sensor.ledger.writing import save, storable, well_formed


def can_confirm(observed: Entry, marker: Entry) -> bool:
    """A witnessed answer confirms one marker at most: one for the same question, opened before the answer came."""
    is_answer = is_observed(observed) and is_witnessed(observed) and "answer_digest" in observed
    needs_evidence = not is_observed(marker) and (marker["status"] == "open" or is_claimed(marker))
    if not is_answer or "backs" in observed or not needs_evidence:
        return False
    if _is_later(marker.get("opened_at", ""), observed.get("answered_at", "")):
        return False
    return same_question(marker["question"], observed["question"])


def best_match(observed: Entry, candidates: list[tuple[Scope, Entry]]) -> tuple[Scope, Entry] | None:
    """Prefers the same words to a rewording, then an open marker to a claimed one, and then the newest."""

    def rank(candidate: tuple[Scope, Entry]) -> tuple[bool, bool, str]:
        marker = candidate[1]
        return same_text(marker, observed["question"]), marker["status"] == "open", marker.get("opened_at", "")

    return max(candidates, key=rank, default=None)


def confirm(session: Scope, observed: Entry, scope: Scope, marker: Entry) -> Entry:
    # Mark the answer as used first: a writer that dies in between must leave a marker open, not an answer to reuse.
    save(session, observed["id"], {"backs": scope.reference(marker["id"])})
    fields = Fields(status="answered")
    if not same_text(marker, observed["question"]):
        fields["asked_as"] = observed["question"]
    if "answer_digest" in marker and not has_answer(observed, marker["answer_digest"]):
        fields["claimed_digest"] = marker["answer_digest"]
    # `answered_at` goes in the middle, since it differs between entries: a merge would join four equal lines in a row.
    for key in ("source", "other_digests", "answered_at", "tool", "answer_digest"):
        if key in observed:
            fields[key] = observed[key]
    return save(scope, marker["id"], fields | Fields(evidence="witnessed"))


def same_text(entry: Entry, question: str) -> bool:
    return entry["question"].split() in (well_formed(question).split(), storable(question).split())


def _is_later(first: str, second: str) -> bool:
    try:
        return datetime.fromisoformat(first).timestamp() > datetime.fromisoformat(second).timestamp()
    except ValueError:  # A marker written by hand need not say when.
        return False
