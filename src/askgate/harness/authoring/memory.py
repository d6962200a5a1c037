"""What `draft` and `improve` keep between calls: the work that is under way, and which cases are held back."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.authoring.drafts import FinishedCase
from askgate.harness.authoring.revisions import FileChange, Revision
from askgate.harness.suites.digests import json_digest
from askgate.support.files import write_atomic

M = TypeVar("M", "Memory", "DraftMemory")

VERSION = 1


class _Version(Struct):
    version: int


class DraftMemory(Struct):
    """The content of `draft.json`."""

    version: int = VERSION
    replies: dict[str, str] = {}  # The writer's, by the digest of the request.
    writing: list[FinishedCase] = []  # From just before the first of their files is written.


class Memory(Struct, rename="camel"):
    """The content of `improve-*.json`."""

    version: int = VERSION
    seen: list[str] = []  # The cases that a writer may have seen. They are never held back.
    held_back: dict[str, list[str]] = {}  # By case: a run's id for each comparison that used it.
    search: int = 1  # It names the log of trials.
    replies: dict[str, Revision] = {}  # The writer's in this search, by the digest of the request.
    applying: list[FileChange] = []  # From just before `--apply` writes the first file, until it has written the last.

    def split(self, scores: Mapping[str, float]) -> None:
        """Gives each new case a side: the failing ones in turn from the worst, and then until a third is held back."""
        new = [name for name in scores if name not in self.seen and name not in self.held_back]
        for name in sorted(new, key=lambda name: (scores[name], json_digest(name))):
            held, seen = ([other for other in side if other in scores] for side in (self.held_back, self.seen))
            failing_held, failing_seen = (sum(scores[other] < 1 for other in side) for side in (held, seen))
            if (scores[name] < 1 and failing_held < failing_seen) or len(scores) - len(seen) <= math.ceil(
                len(scores) / 3
            ):
                self.held_back[name] = []
            else:
                self.seen.append(name)

    def note_use(self, cases: Sequence[str], run_id: str) -> None:
        for name in cases:
            self.held_back[name] = list(dict.fromkeys([*self.held_back[name], run_id]))

    def end_search(self) -> None:
        self.search, self.replies = self.search + 1, {}


def memory_file(store: Path, skill_folder: Path) -> Path:
    return store / f"improve-{json_digest(str(skill_folder))}.json"


def read_memory(path: Path) -> Memory:
    return _read(path, Memory, "Delete it, and the cases are split anew.")


def note_applying(path: Path, changes: list[FileChange]) -> None:
    write_memory(path, replace(read_memory(path), applying=changes))


def read_draft_memory(path: Path) -> DraftMemory:
    return _read(path, DraftMemory, "Delete it, and the draft begins anew.")


def _read(path: Path, kind: type[M], if_damaged: str) -> M:
    if not path.exists():
        return kind()
    try:
        if msgspec.json.decode(data := path.read_bytes(), type=_Version).version > VERSION:
            raise UsageError(f"a later askgate wrote {path}", "Upgrade askgate.")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"{path} is damaged: {error}", if_damaged) from None


def write_memory(path: Path, memory: Memory | DraftMemory) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomic(path, msgspec.json.format(msgspec.json.encode(memory)) + b"\n", mode=0o600)
