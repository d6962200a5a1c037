"""The log of an eval's finished trials, from which `--resume` goes on.

Each line is an `_Entry`. A trial is reused only while its case, options, inputs and skill are as they were.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock

import msgspec
from msgspec import Struct

from askgate.errors import RunError, UsageError
from askgate.harness.cases.scenario import Case
from askgate.harness.cassettes.staleness import committed_files
from askgate.harness.ignoring import IgnoreRules
from askgate.harness.inputs import Project
from askgate.harness.snapshots import Snapshot
from askgate.harness.suites.results import TrialResult
from askgate.support.front_matter import SKILL_FILE

VERSION = 1
_INSTRUCTIONS = (
    *(SKILL_FILE, "*/**/*.md", "skills/*/*", "hooks/*", "bin/*", ".claude-plugin/*", ".mcp.json"),
    *(f"**/{folder}/**/*" for folder in ("scripts", "references", "assets", "templates")),
)
_CODE = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".go", ".rs", ".ps1")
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
        return cls(store / f"{_digest(command)}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.jsonl")

    @classmethod
    def latest(cls, store: Path, command: Sequence[object]) -> "TrialLog | None":
        return next(map(cls, sorted(store.glob(f"{_digest(command)}-*.jsonl"), reverse=True)), None)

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
    inputs = [spec.model_script, spec.history_file, spec.mcp_config, *spec.uploads, *spec.add_dirs]
    inputs += [one.source for one in spec.files] + [one.source for one in spec.folders]
    inputs += [one.source for one in spec.mocks]
    inputs += [script.strip("'") for command in spec.setup for script in _SCRIPT.findall(command)]
    paths = [*spec.plugins, *filter(None, inputs)]
    for path in (path for path in paths if path not in known):
        files = _instructions(Path(path), spec.hidden) if path in spec.plugins else _files_in(Path(path))
        known[path] = _digest([_file_digest(file) for file in sorted(files) if os.path.isfile(file)])
    options = [msgspec.structs.replace(spec, hidden=[]), scenario.on_unanswered, scenario.intent]
    digests = [known[path] for path in paths]
    if spec.project:
        if (key := repr((spec.project, spec.hidden))) not in known:
            known[key] = _project_digest(spec.project, spec.hidden)
        digests.append(known[key])
    return _digest([options, scenario.checks, digests])


def _project_digest(project: Project, hidden: Sequence[str]) -> str:
    """Without the files that git ignores, that askgate wrote, or that are hidden from the agent, such as this log."""
    folder = Path(project.source)
    if project.ref:
        return _digest(committed_files(folder, project.ref))
    tree = Snapshot(folder, follow_links=False, rules=IgnoreRules(folder, folder))
    hidden_folders = tuple(f"{path}/" for path in hidden if path.startswith(f"{folder}/"))
    names = (name for name in tree.names if not f"{folder}/{name}/".startswith(hidden_folders))
    return _digest([(os.fsencode(name), digest) for name in names if (digest := tree.digest(name))])


def _instructions(plugin: Path, hidden: Sequence[str]) -> set[Path]:
    """The files of a plugin that count. Not all do: reports and results are often written beside them."""
    files = {file for pattern in _INSTRUCTIONS for file in plugin.glob(pattern)}
    files |= {
        plugin / name
        for name in Snapshot(plugin, follow_links=False, rules=IgnoreRules(plugin, plugin)).names
        if name.endswith(_CODE)
    }
    if (skill := plugin / SKILL_FILE).is_file():
        text = skill.read_bytes()
        files |= {file for file in plugin.iterdir() if os.fsencode(file.name) in text}
    suites = tuple(f"{path}/" for path in hidden if path.startswith(f"{plugin}/"))
    return {file for file in files if not str(file).startswith(suites)}


def _files_in(path: Path) -> Iterable[Path]:
    return path.rglob("*") if path.is_dir() else [path]


def _file_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _digest(data: object) -> str:
    return hashlib.sha256(msgspec.json.encode(data, enc_hook=str)).hexdigest()[:16]
