"""How the files that one run made differ from another's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from askgate.harness.cassettes.comparison import changed_lines
from askgate.harness.checks.evidence import Artifact, Evidence, in_managed_folder

# After its third number, a date must not take the first digits of an id that follows it.
_UUID_OR_DATE = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+([-_.:]\d+){2}([-_.:]\d+(?![a-z\d]))*")
_WORD_WITH_A_DIGIT = re.compile(r"[A-Za-z0-9]*\d[A-Za-z0-9]*")
# One digit in a name such as q3, mp4 or chapter2 is its author's choice.
_CHOSEN_NAME = re.compile(r"(?!tmp)([A-Z]?[a-z]*|[A-Z]*)\d[a-z]?")
# A random name, as from mktemp, can be all letters. Its mix of upper and lower case tells it from a word.
_RANDOM_LETTERS = re.compile(r"(?=[A-Za-z]{6})[A-Za-z]*[a-z][A-Z][A-Za-z]*")
_EMPTY = sha256().hexdigest()


class FilePair(NamedTuple):
    old: Artifact | None
    new: Artifact | None

    @property
    def path(self) -> str:
        return next(file.path for file in self if file)

    def content_change(self, labels: tuple[str, str] = ("recorded", "now")) -> str | None:
        old, new = self
        if old is None or new is None or old.sha256 == new.sha256:
            return None
        if old.body is None or new.body is None:
            return f"{old.bytes:,} bytes, then {new.bytes:,}"
        if old.body == new.body:  # They differ only in a secret or in the run's own path.
            return None
        return changed_lines(old.body, new.body, labels) or "the difference is not in the lines that were compared"


def pair_files(old: Sequence[Artifact], new: Sequence[Artifact]) -> list[FilePair]:
    """Pairs files with the same path, then those whose paths differ only in dates and ids, which change in each run."""
    before, after = ({one.path: one for one in files if "__pycache__/" not in one.path} for files in (old, new))
    unpaired: dict[str, list[Artifact]] = {}
    for file in after.values():
        if file.path not in before:
            unpaired.setdefault(_without_ids(file.path), []).append(file)
    pairs = []
    for path, file in before.items():
        alike = unpaired.get(_without_ids(path))
        pairs.append(FilePair(file, after[path] if path in after else alike.pop(0) if alike else None))
    return pairs + [FilePair(None, file) for files in unpaired.values() for file in files]


def lost_files(pairs: Sequence[FilePair], present: Mapping[str, str]) -> Iterator[str]:
    """`present` has every file that the rerun left, also those that it did not touch."""
    for old, new in pairs:
        if old and not new and old.path not in present:
            yield f"a recorded file was not made: {old.path}"
        elif old and old.bytes and (not new.bytes if new else present[old.path] == _EMPTY):
            yield f"a recorded file is now empty: {(new or old).path}"


def other_differences(pairs: Sequence[FilePair], present: Mapping[str, str]) -> Iterator[str]:
    for pair in pairs:
        old, new = pair
        if old is None:
            yield f"a file that the recording does not have: {pair.path}"
        elif new is None:
            yield from [f"a file is no longer changed: {old.path}"] if old.path in present else []
        elif new.bytes and (change := pair.content_change()):
            yield f"the content changed of: {new.path}\n{change}"
        elif new.path != old.path:
            yield f"a file has another name: {old.path} is now {new.path}"


def other_deletions(recorded: Evidence, now: Evidence) -> Iterator[str]:
    """Of the files that both runs started with."""
    if recorded.files is None or now.files is None:
        return
    for path in sorted((recorded.inputs or {}).keys() & (now.inputs or {}).keys()):
        if (path in recorded.files) != (path in now.files) and not in_managed_folder(path):
            yield f"a file is {'no longer' if path in now.files else 'now'} deleted: {path}"


def _without_ids(path: str) -> str:
    path = _UUID_OR_DATE.sub("#", path)
    path = _WORD_WITH_A_DIGIT.sub(lambda word: word[0] if _CHOSEN_NAME.fullmatch(word[0]) else "#", path)
    return _RANDOM_LETTERS.sub("#", path)
