"""What a hook says at the end of a turn: each warning once, and some things only the first time."""

import json
import os
import time

from askgate.errors import AskgateError
from askgate.sensor.ledger.plain_layout import Entry
from askgate.sensor.ledger.project import Project, Scope
from askgate.sensor.ledger.reading import is_observed
from askgate.sensor.ledger.unresolved import Reading
from askgate.sensor.ledger.wording import warning
from askgate.support.locks import Lock

LISTED = 10  # For each scope. A host shows a warning in a few lines.
CLAIM_SECONDS = 15


def remind(project: Project, readings: list[Reading], session_id: str, speaker: str, *, claims: bool) -> str:
    """The warning for this turn, or nothing. `speaker` tells this hook from others that fire with it."""
    if all(reading.clean and not (claims and reading.claimed) for reading in readings):
        return ""
    try:
        with Lock(project.lock_file(), seconds=3):
            if not _claim_warning(project, session_id, speaker):
                return ""
            return _compose(readings, [_first_mentions(project, r, claims) for r in readings])
    except (OSError, AskgateError):  # With nowhere to keep notes, repeat rather than miss a warning.
        return _compose(readings, [_said_once(reading, claims) for reading in readings])


def _compose(readings: list[Reading], firsts: list[list[Entry]]) -> str:
    claims: dict[Scope, list[Entry]] = {}
    for reading, first in zip(readings, firsts, strict=True):
        new = {entry["id"] for entry in first}
        reading.unresolved = [e for e in reading.unresolved if e["id"] in new or not _is_dismissed(e)]
        listed = {entry["id"] for entry in reading.unresolved}
        claims[reading.scope] = [entry for entry in first if entry["id"] not in listed]
    if all(reading.clean and not claims[reading.scope] for reading in readings):
        return ""
    return warning(readings, claims, LISTED)


def _is_dismissed(entry: Entry) -> bool:
    return is_observed(entry) and entry["status"] == "open"


def _said_once(reading: Reading, claims: bool) -> list[Entry]:
    return [*filter(_is_dismissed, reading.unresolved), *(reading.claimed if claims else [])]


def _first_mentions(project: Project, reading: Reading, claims: bool) -> list[Entry]:
    """Those of the things to say once that were not said yet. From now on they count as said."""
    by_note = {
        json.dumps([entry["id"], entry["question"], entry["status"], entry.get("answered_at")]): entry
        for entry in _said_once(reading, claims)
    }
    if not by_note:
        return []
    name = f"named/{reading.scope.kind}-{reading.scope.name}"
    named = set(project.read_note(name).split("\n"))
    first = [entry for note, entry in by_note.items() if note not in named]
    if first:
        project.write_note(name, "\n".join(sorted(named | set(by_note))))
    return first


def _claim_warning(project: Project, session_id: str, speaker: str) -> bool:
    """A user's hook and a project's both fire. For a short time, only the one that warned last warns.

    That holds in whichever order they run, and never silences a hook that is alone.
    """
    path = os.path.join(project.local, "floor")
    session = json.dumps(session_id)
    held_in, _, held_by = project.read_note("floor").partition("\n")
    if (held_in, held_by) == (session, speaker):
        os.utime(path)
        return True
    if held_in == session and abs(time.time() - os.path.getmtime(path)) < CLAIM_SECONDS:
        return False
    project.write_note("floor", f"{session}\n{speaker}")
    return True
