"""Receipts: notes that let uninstalling restore what the file no longer shows, such as an earlier `"hooks": {}`.

A receipt holds only the differences, not a copy of the file. An empty one marks a folder that was already there.
Without a receipt, uninstalling still works, and leaves settings that mean the same.
"""

import json
from contextlib import suppress
from difflib import SequenceMatcher
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path

from askgate.support.files import write_atomic

_VERSION = 1


def keep(path: Path, stripped: str, original: str) -> None:
    """Note how to get from `stripped`, the file without our entries, to `original`."""
    ours, theirs = stripped.splitlines(keepends=True), original.splitlines(keepends=True)
    edits = []
    for kind, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes():
        if kind != "equal":
            offset = sum(map(len, ours[:start]))
            edits.append(_narrowed(offset, "".join(ours[start:end]), "".join(theirs[first:last])))
    with suppress(OSError):
        _receipt(path).parent.mkdir(parents=True, exist_ok=True)
        receipt = {"version": _VERSION, "of": _digest(stripped), "edits": edits}
        write_atomic(_receipt(path), json.dumps(receipt), mode=0o600)


def original(path: Path, stripped: str) -> str | None:
    """The text from before the install, if there is a receipt and the user has changed nothing since."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        receipt = json.loads(_receipt(path).read_bytes())
        if receipt["version"] == _VERSION and receipt["of"] == _digest(stripped):
            for start, end, text in reversed(receipt["edits"]):
                stripped = stripped[:start] + text + stripped[end:]
            return stripped
    return None


def discard(path: Path) -> None:
    with suppress(OSError):
        _receipt(path).unlink()


def _narrowed(offset: int, old: str, new: str) -> tuple[int, int, str]:
    start = _shared_start(old, new)
    tail = _shared_start(old[start:][::-1], new[start:][::-1])
    return offset + start, offset + len(old) - tail, new[start : len(new) - tail]


def _shared_start(this: str, other: str) -> int:
    shorter = min(len(this), len(other))
    return next((n for n in range(shorter) if this[n] != other[n]), shorter)


def _receipt(path: Path) -> Path:
    return user_state_path("askgate") / "receipts" / f"{_digest(str(path.resolve()))[:32]}.json"


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
