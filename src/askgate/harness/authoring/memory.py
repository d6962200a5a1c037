"""What `improve` keeps of a skill between calls: which cases are held back, and the search that is under way."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from askgate.errors import UsageError
from askgate.harness.authoring.revisions import Revision
from askgate.harness.suites.digests import json_digest
from askgate.support.files import write_atomic

VERSION = 1


class _Version(Struct):
    version: int


class Memory(Struct, rename="camel"):
    """The content of `improve-*.json`."""

    version: int = VERSION
    seen: list[str] = []  # The cases that a writer may have seen. They are never held back.
    held_back: dict[str, list[str]] = {}  # By case: a run's id for each comparison that used it.
    search: int = 1  # It names the log of trials.
    replies: dict[str, Revision] = {}  # The writer's in this search, by the digest of the request.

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
    if not path.exists():
        return Memory()
    try:
        if msgspec.json.decode(data := path.read_bytes(), type=_Version).version > VERSION:
            raise UsageError(f"a later askgate wrote {path}", "Upgrade askgate.")
        return msgspec.json.decode(data, type=Memory)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"{path} is damaged: {error}", "Delete it, and the cases are split anew.") from None


def write_memory(path: Path, memory: Memory) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomic(path, msgspec.json.format(msgspec.json.encode(memory)) + b"\n", mode=0o600)
