"""What a hook says at the end of a turn: each warning once, and some things only the first time."""

import json
import os
import time

from askgate.errors import AskgateError
from askgate.sensor.ledger.entry import Entry, is_observed
from askgate.sensor.ledger.project import Project, Scope
from askgate.sensor.ledger.unresolved import LedgerStatus
from askgate.sensor.ledger.wording import warning
from askgate.support.locks import Lock

LISTED = 10  # For each scope. A host shows a warning in a few lines.
CLAIM_SECONDS = 15


def remind(project: Project, ledgers: list[LedgerStatus], session_id: str, hook_name: str, *, claims: bool) -> str:
    """The warning for this turn, or nothing. `hook_name` tells this hook from others that fire with it."""
    if all(ledger.clean and not (claims and ledger.claimed) for ledger in ledgers):
        return ""
    try:
        with Lock(project.lock_file(), seconds=3):
            if not _claim_warning(project, session_id, hook_name):
                return ""
            return _compose(ledgers, [_first_mentions(project, r, claims) for r in ledgers])
    except (OSError, AskgateError):  # With nowhere to keep state, repeat rather than miss a warning.
        return _compose(ledgers, [_said_once(ledger, claims) for ledger in ledgers])


def _compose(ledgers: list[LedgerStatus], firsts: list[list[Entry]]) -> str:
    claims: dict[Scope, list[Entry]] = {}
    for ledger, first in zip(ledgers, firsts, strict=True):
        new = {entry["id"] for entry in first}
        ledger.unresolved = [e for e in ledger.unresolved if e["id"] in new or not _is_dismissed(e)]
        listed = {entry["id"] for entry in ledger.unresolved}
        claims[ledger.scope] = [entry for entry in first if entry["id"] not in listed]
    if all(ledger.clean and not claims[ledger.scope] for ledger in ledgers):
        return ""
    return warning(ledgers, claims, LISTED)


def _is_dismissed(entry: Entry) -> bool:
    return is_observed(entry) and entry["status"] == "open"


def _said_once(ledger: LedgerStatus, claims: bool) -> list[Entry]:
    return [*filter(_is_dismissed, ledger.unresolved), *(ledger.claimed if claims else [])]


def _first_mentions(project: Project, ledger: LedgerStatus, claims: bool) -> list[Entry]:
    """Those of the things to say once that were not said yet. From now on they count as said."""
    by_note = {
        json.dumps([entry["id"], entry["question"], entry["status"], entry.get("answered_at")]): entry
        for entry in _said_once(ledger, claims)
    }
    if not by_note:
        return []
    name = f"named/{ledger.scope.kind}-{ledger.scope.name}"
    named = set(project.read_local(name).split("\n"))
    first = [entry for note, entry in by_note.items() if note not in named]
    if first:
        project.write_local(name, "\n".join(sorted(named | set(by_note))))
    return first


def _claim_warning(project: Project, session_id: str, hook_name: str) -> bool:
    """A user's hook and a project's both fire. For a short time, only the one that warned last warns.

    That holds in whichever order they run, and never silences a hook that is alone.
    """
    path = os.path.join(project.local, "floor")
    session = json.dumps(session_id)
    held_in, _, held_by = project.read_local("floor").partition("\n")
    if (held_in, held_by) == (session, hook_name):
        os.utime(path)
        return True
    if held_in == session and abs(time.time() - os.path.getmtime(path)) < CLAIM_SECONDS:
        return False
    project.write_local("floor", f"{session}\n{hook_name}")
    return True
