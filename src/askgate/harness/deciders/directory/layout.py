"""The files of a gate directory."""

import os
import re

from askgate.errors import empty_path

VERSION = 1
_GATE_FILE = re.compile(r"(req|resp)-([0-9]{1,9})\.json(\..+)?")


class GateDirectory:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if not self.path:
            raise empty_path("DIR")
        self.owner = os.path.join(self.path, ".askgate-run")  # Locked for as long as the run lives.
        self.done = os.path.join(self.path, "done.json")

    def request(self, seq: int) -> str:
        return os.path.join(self.path, f"req-{seq}.json")

    def reply(self, seq: int) -> str:
        return os.path.join(self.path, f"resp-{seq}.json")

    def taken(self, seq: int) -> str:
        return self.request(seq) + ".done"

    def withdrawn(self, seq: int) -> str:
        return self.request(seq) + ".withdrawn"

    def rejected(self, seq: int, attempt: int) -> str:
        return f"{self.reply(seq)}.rejected-{attempt}"

    def is_closed(self, seq: int) -> bool:
        return os.path.exists(self.taken(seq)) or os.path.exists(self.withdrawn(seq))

    def is_used(self) -> bool:
        names = os.listdir(self.path) if os.path.isdir(self.path) else []
        return os.path.exists(self.done) or any(map(_GATE_FILE.fullmatch, names))

    def first_unclosed(self) -> int:
        requests = [
            (int(found[2]), found[3])
            for found in map(_GATE_FILE.fullmatch, os.listdir(self.path))
            if found and found[1] == "req"
        ]
        after_the_last = max((seq for seq, _ in requests), default=0) + 1
        return min((seq for seq, suffix in requests if suffix is None), default=after_the_last)
