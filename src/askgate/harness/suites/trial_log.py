"""The log of an eval's finished trials, from which `--resume` goes on.

Each line is an `_Entry`. A trial is reused only while its case, options, inputs and skill are as they were.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import TypeVar

import msgspec
from msgspec import Struct

from askgate.errors import RunError, UsageError
from askgate.harness.cases.scenario import Case
from askgate.harness.cassettes.staleness import committed_files
from askgate.harness.ignoring import IgnoreRules
from askgate.harness.inputs import Project
from askgate.harness.snapshots import Snapshot, identity_of, short_digest
from askgate.harness.spec import RunSpec
from askgate.harness.suites.results import TrialResult

T = TypeVar("T")

VERSION = 1
_TIME = "%Y%m%d-%H%M%S-%f"
_SCRIPT = re.compile(r"\bbash ('/[^']+'|/\S+)$")  # As a scaffold script is started.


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
        return cls(store / f"{json_digest(command)}-{datetime.now(UTC):{_TIME}}.jsonl")

    @classmethod
    def latest(cls, store: Path, command: Sequence[object]) -> "TrialLog | None":
        return next(map(cls, sorted(store.glob(f"{json_digest(command)}-*.jsonl"), reverse=True)), None)

    @property
    def started(self) -> float:
        """When the eval first began, in seconds since the epoch."""
        return datetime.strptime(self.path.stem.partition("-")[2], _TIME).replace(tzinfo=UTC).timestamp()

    def add(self, digest: str, result: TrialResult) -> None:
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


def digest_of(case: Case, known: dict[str, str]) -> str:
    """The digest of all that a trial of the case depends on. `known` keeps those of files between calls."""
    scenario, spec = case.scenario, case.scenario.spec

    def once(identify: Callable[[T, Sequence[str]], str], source: T) -> str:
        if (key := repr((identify, source, spec.hidden))) not in known:
            known[key] = identify(source, spec.hidden)
        return known[key]

    digests = [once(_plugin_digest, plugin) for plugin in spec.plugins]
    digests += [once(_input_digest, path) for path in input_paths(spec)]
    digests += [once(_project_digest, spec.project)] if spec.project else []
    options = [msgspec.structs.replace(spec, hidden=[]), scenario.on_unanswered, scenario.intent]
    return json_digest([options, scenario.checks, digests])


def input_paths(spec: RunSpec) -> list[str]:
    """The files and folders that a run reads, other than its plugins and its project."""
    paths = [spec.model_script, spec.history_file, spec.mcp_config, *spec.uploads, *spec.add_dirs]
    paths += [entry.source for entries in (spec.files, spec.folders, spec.mocks) for entry in entries]
    paths += [script.strip("'") for command in spec.setup for script in _SCRIPT.findall(command)]
    return list(filter(None, paths))


def visible_files(folder: str, hidden: Sequence[str], *, is_project: bool = False) -> Snapshot:
    """A plugin or a project without what is hidden from the agent. What git ignores in a project is left out too."""
    root, paths = Path(folder), set(map(Path, hidden))
    rules = IgnoreRules(root, root) if is_project else None
    return Snapshot(root, follow_links=not is_project, rules=rules, is_hidden=paths.__contains__)


def json_digest(data: object) -> str:
    return short_digest(msgspec.json.encode(data, enc_hook=str))


def _plugin_digest(plugin: str, hidden: Sequence[str]) -> str:
    return visible_files(plugin, hidden).identity


def _input_digest(path: str, hidden: Sequence[str]) -> str:
    """The digest of every file at the path: an input is given whole, even from inside a hidden suite."""
    return identity_of(path)


def _project_digest(project: Project, hidden: Sequence[str]) -> str:
    if project.ref:
        return json_digest(committed_files(Path(project.source), project.ref))
    return visible_files(project.source, hidden, is_project=True).identity
