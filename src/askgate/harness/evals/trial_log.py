"""The log of an eval's finished trials, from which `--resume` goes on.

Each line is an `_Entry`. A trial is taken up again only while its case, options and skill are as they were.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock

import msgspec
from msgspec import Struct

from askgate.errors import RunError, UsageError
from askgate.harness.evals.arms import Arm
from askgate.harness.evals.results import TrialResult

VERSION = 1
_INSTRUCTIONS = ("SKILL.md", "*/**/*.md", "**/scripts/*", "hooks/*")


class _Version(Struct):
    version: int


class _Entry(_Version):
    digest: str
    result: TrialResult


class TrialLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = Lock()

    @classmethod
    def new(cls, store: Path, command: Sequence[object]) -> "TrialLog":
        """`command` is what tells one eval from another."""
        return cls(store / f"{_digest(command)}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.jsonl")

    @classmethod
    def latest(cls, store: Path, command: Sequence[object]) -> "TrialLog | None":
        return next(map(cls, sorted(store.glob(f"{_digest(command)}-*.jsonl"), reverse=True)), None)

    def add(self, digest: str, result: TrialResult) -> None:
        # The line starts with its break, so that one which a kill cut short cannot spoil it.
        line = b"\n" + msgspec.json.encode(_Entry(VERSION, digest, result))
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, self.path.open("ab") as file:
                file.write(line)
        except OSError as error:
            raise RunError(f"cannot keep the trial in {self.path}: {error.strerror}", "Check the disk.") from None

    def entries(self) -> Iterator[tuple[str, TrialResult]]:
        with self.path.open("rb") as file:
            for line in file:
                try:
                    if msgspec.json.decode(line, type=_Version).version > VERSION:
                        raise UsageError(f"a later askgate wrote {self.path}", "Upgrade, or leave out --resume.")
                    entry = msgspec.json.decode(line, type=_Entry)
                except (msgspec.DecodeError, UnicodeError):  # That trial runs again.
                    continue
                yield entry.digest, entry.result


def digest_of(arm: Arm, known_plugins: dict[str, str]) -> str:
    """`known_plugins` keeps their digests from one call to the next."""
    spec = arm.scenario.spec
    for plugin in set(spec.plugins) - known_plugins.keys():
        known_plugins[plugin] = _instructions_digest(Path(plugin), spec.hidden)
    script = _file_digest(Path(spec.model_script)) if spec.model_script else None
    skills = [known_plugins[plugin] for plugin in spec.plugins]
    return _digest([msgspec.structs.replace(spec, hidden=[]), arm.scored, arm.unscored, script, skills])


def _instructions_digest(plugin: Path, hidden: Sequence[str]) -> str:
    """Not all of its files: reports and results are often written beside them."""
    files = sorted({file for pattern in _INSTRUCTIONS for file in plugin.glob(pattern) if os.path.isfile(file)})
    suites = tuple(f"{path}/" for path in hidden if path.startswith(f"{plugin}/"))
    return _digest([_file_digest(file) for file in files if not str(file).startswith(suites)])


def _file_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _digest(data: object) -> str:
    return hashlib.sha256(msgspec.json.encode(data, enc_hook=str)).hexdigest()[:16]
