"""The log of an eval's finished trials, from which `--resume` goes on.

Each line is an `_Entry`. A trial is reused only while its case, options, inputs and skill are as they were.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from threading import Lock

import msgspec
from msgspec import Struct

from askgate.errors import RunError, UsageError
from askgate.harness.suites.digests import digest_of, json_digest
from askgate.harness.suites.first_digests import first_digest
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.trials import Trial

VERSION = 1
_TIME = "%Y%m%d-%H%M%S-%f"


class _Version(Struct):
    version: int


class _Entry(_Version):
    digest: str
    result: TrialResult


class TrialLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = Lock()
        self._known: dict[str, str] = {}

    @classmethod
    def new(cls, store: Path, command: Sequence[object]) -> "TrialLog":
        """`command` is what tells one eval from another."""
        return cls(store / f"{json_digest(command)}-{datetime.now(UTC):{_TIME}}.jsonl")

    @classmethod
    def latest(cls, store: Path, command: Sequence[object]) -> "TrialLog | None":
        return next(map(cls, sorted(store.glob(f"{json_digest(command)}-*.jsonl"), reverse=True)), None)

    @property
    def started(self) -> float:
        """When the eval first began, in seconds since the epoch."""
        return datetime.strptime(self.path.stem.partition("-")[2], _TIME).replace(tzinfo=UTC).timestamp()

    def kept(self, trial: Trial) -> TrialResult | None:
        """The result that an earlier eval has for the trial, if it still holds."""
        if not (logged := self._earlier.get((trial.case.name, trial.variant.name, trial.number))):
            return None
        digest = digest_of(trial.case, self._known)
        return logged.get(digest if digest in logged else first_digest(trial.case, self.started) or "")

    @cached_property
    def _earlier(self) -> dict[tuple[str, str, int], dict[str, TrialResult]]:
        earlier: dict[tuple[str, str, int], dict[str, TrialResult]] = {}
        for digest, result in self.entries():
            if not result.is_error:
                earlier.setdefault((result.case, result.variant, result.trial), {})[digest] = result
        return earlier

    def add(self, trial: Trial, result: TrialResult) -> None:
        digest = digest_of(trial.case, self._known)
        # The newline comes first, so that an earlier line which a kill cut short cannot spoil this one.
        line = b"\n" + msgspec.json.encode(_Entry(VERSION, digest, result))
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, self.path.open("ab") as file:
                file.write(line)
        except OSError as error:
            raise RunError(f"cannot keep the trial in {self.path}: {error.strerror}", "Check the disk.") from None

    def entries(self) -> Iterator[tuple[str, TrialResult]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for line in file:
                try:
                    if msgspec.json.decode(line, type=_Version).version > VERSION:
                        raise UsageError(f"a later askgate wrote {self.path}", "Upgrade, or leave out --resume.")
                    entry = msgspec.json.decode(line, type=_Entry)
                except (msgspec.DecodeError, UnicodeError):  # That trial runs again.
                    continue
                yield entry.digest, entry.result
