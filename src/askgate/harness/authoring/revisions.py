"""The writer's edits of a skill: what they may not do, and their form as a patch."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import diff_bytes, unified_diff
from pathlib import Path

from msgspec import Struct

from askgate.errors import UsageError
from askgate.harness.authoring.particulars import found_in, particulars
from askgate.harness.authoring.versions import INCLUDED, Texts
from askgate.harness.cases.importers.location import repository_of
from askgate.harness.cases.scenario import Case
from askgate.harness.runs.interrupts import deferred
from askgate.harness.sandbox.view import real
from askgate.support.files import MIB, decode_text, read_bytes, remove_leftovers, write_atomic
from askgate.support.front_matter import SKILL_FILE, front_matter_value, split_front_matter
from askgate.support.text import one_line

GROWTH = 0.25
LEAST_GROWTH = 1000  # Characters, so that a short skill can be mended too.
_LONGEST_DESCRIPTION = 1024
_DESCRIPTION = re.compile(r"^description:.*\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)


class Replacement(Struct, frozen=True):
    file: str
    old: str
    new: str


class Revision(Struct, frozen=True):
    """The writer's reply."""

    why: str
    edits: list[Replacement]


class Refused(Exception):
    """A revision that may not be tried. The writer is told the message, so it never quotes a held-back case."""


class Limits:
    """What any version of a skill may differ in from the original."""

    def __init__(self, original: Texts, seen: Sequence[Case], held_back: Sequence[Case]) -> None:
        self._original = original
        self.longest = length_of(original) + max(LEAST_GROWTH, int(length_of(original) * GROWTH))
        own, others = particulars(seen), particulars(held_back, only_sure=True)
        known = found_in(own | others, original.values())
        self._seen, self._held_back = own - known, others - known

    def revised(self, texts: Texts, revision: Revision) -> Texts:
        """The texts with the revision. Raises `Refused`."""
        revised = dict(texts)
        for edit in revision.edits:
            if edit.file not in revised:
                raise Refused(f"{one_line(edit.file)} is not one of the skill's instructions")
            if (times := revised[edit.file].count(edit.old)) != 1:
                raise Refused(f"`old` must occur once in {edit.file}, and {one_line(edit.old)!r} occurs {times} times")
            revised[edit.file] = revised[edit.file].replace(edit.old, edit.new)
        if revised == texts:
            raise Refused("it changes nothing")
        for problem in self._problems(revised):
            raise Refused(problem)
        return revised

    def _problems(self, texts: Texts) -> Iterator[str]:
        for file, old in self._original.items():
            if (new := texts[file]) != old:
                yield from _problems_of(file, old, new)
        if (length := length_of(texts)) > self.longest:
            yield f"it grows the skill to {length} characters, and the limit is {self.longest}"
        if copied := found_in(self._seen, texts.values()):
            listed = one_line(", ".join(map(repr, sorted(copied, key=lambda phrase: (len(phrase), phrase)))), 400)
            yield f"it holds text that is particular to a case: {listed}"
        ordinary = set(re.findall(r"[^\W\d_]+", " ".join(texts.values())))  # Such as "may", beside the month.
        if found_in(self._held_back - ordinary, texts.values()):
            yield "it holds text that is particular to a case, such as a name, a number or a sample answer"


def _problems_of(file: str, old: str, new: str) -> Iterator[str]:
    if any(not character.isprintable() for character in set(new) - set(old) - set("\n\t")):
        yield f"it adds an invisible character to {file}"
    if _settings(file, new) != _settings(file, old):
        yield f"it changes the front matter of {file}, of which only the skill's `description` may change"
    elif _DESCRIPTION.findall(_front_matter(new)) != _DESCRIPTION.findall(_front_matter(old)):
        description = front_matter_value(new, "description")
        if not (isinstance(description, str) and 0 < len(description) <= _LONGEST_DESCRIPTION):
            yield f"the `description` must be one valid YAML text of at most {_LONGEST_DESCRIPTION} characters"
    if set(INCLUDED.findall(new)) - set(INCLUDED.findall(old)):
        yield "it adds a !`command` or an @file, which the agent would run or read unasked"


def _front_matter(text: str) -> str:
    return split_front_matter(text.lstrip())[0] or ""


def _settings(file: str, text: str) -> tuple[bool, bool, str]:
    """All that an agent could take for settings, which can grant tools and declare hooks."""
    block = _DESCRIPTION.sub("", _front_matter(text), count=1) if file == SKILL_FILE else _front_matter(text)
    return text.lstrip().startswith("---"), split_front_matter(text)[0] is None, block


def length_of(texts: Texts) -> int:
    return sum(map(len, texts.values()))


def diff_of(old: Texts, new: Texts) -> str:
    """The change for a person to read."""
    diffs = (unified_diff(old[file].splitlines(), new[file].splitlines(), file, file, lineterm="") for file in old)
    return "\n".join(line for diff in diffs for line in diff)


class FileChange(Struct, frozen=True):
    """One file of an edit, before and after."""

    path: str
    old: bytes
    new: bytes

    @property
    def content(self) -> bytes | None:
        """What the file holds now."""
        return Path(self.path).read_bytes() if os.path.isfile(self.path) else None


def is_half_applied(changes: Sequence[FileChange]) -> bool:
    """Whether some of the files are still the old ones, and nobody has edited any since."""
    left = [change for change in changes if change.content != change.new]
    return bool(left) and all(change.content == change.old for change in left)


def take_back(changes: Sequence[FileChange]) -> None:
    for change in changes:
        remove_leftovers(change.path)
        if change.content == change.new:
            write_atomic(change.path, change.old)


class SkillFiles:
    """The author's instructions, byte for byte as they were at the start."""

    def __init__(self, folder: Path, texts: Texts) -> None:
        self._paths = {file: real(folder / file) for file in texts}
        self._bytes = {file: read_bytes(path, 4 * MIB) for file, path in self._paths.items()}
        here = real(Path.cwd())
        self.root = repository_of(real(folder)) or (here if real(folder).is_relative_to(here) else real(folder))

    def patch(self, texts: Texts) -> bytes:
        """The edit as a patch for `git apply` in `root`."""
        lines = []
        for file, new in self._changed(texts).items():
            before, after = (os.fsencode(f"{side}/{os.path.relpath(self._paths[file], self.root)}") for side in "ab")
            old_lines, new_lines = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (self._bytes[file], new))
            lines += [
                b"diff --git %s %s\n" % (before, after),
                *diff_bytes(unified_diff, old_lines, new_lines, before, after),
            ]
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)

    def apply(self, texts: Texts, note: Callable[[list[FileChange]], None] = lambda changes: None) -> None:
        """Edits all the files or none. `note` is given what `take_back` would need if this were killed."""
        for file, path in self._paths.items():
            if not path.is_file() or path.read_bytes() != self._bytes[file]:
                raise UsageError(f"{path} has changed meanwhile, so nothing was applied", "Merge the diff by hand.")
        changes = [
            FileChange(str(self._paths[file]), self._bytes[file], new) for file, new in self._changed(texts).items()
        ]
        with deferred(lambda: None):  # It is too late to stop.
            note(changes)
            try:
                for change in changes:
                    write_atomic(change.path, change.new)
            except OSError:
                take_back(changes)
                raise
            note([])

    def _changed(self, texts: Texts) -> dict[str, bytes]:
        """The new bytes, with each file's own encoding and line ends."""
        return {
            file: texts[file].replace("\n", "\r\n" if b"\r\n" in old else "\n").encode(json.detect_encoding(old))
            for file, old in self._bytes.items()
            if texts[file] != decode_text(old, file)
        }
