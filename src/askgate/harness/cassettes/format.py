"""The cassette file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from askgate.errors import RunError, UsageError
from askgate.gates.types import Json
from askgate.harness.cases.search import Search
from askgate.harness.checks.evidence import Artifact, CommandOutcome, Evidence
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.events import Event
from askgate.support.files import MIB, read_text, write_atomic

VERSION = 2
SUFFIX = ".cassette.json"
MAX_BYTES = 256 * MIB
RECORD_AGAIN = "Restore the file from version control, or record it again."
# What a cassette keeps of it.
_EVIDENCE = [name for name in Evidence.__struct_fields__ if name not in ("workspace", "secrets")]
_MOST_LISTED_TWICE = 1000
_MOST_NAMES = 20
_MAKE_ONE = "Make one with `askgate record SCENARIO`."


class Acceptance(Struct):
    """What `replay --rerun --accept` took as harmless."""

    changes: list[str]


class InputDigests(Struct, omit_defaults=True):
    """The digests of everything that the model saw in a run."""

    settings: dict[str, str]  # By the scenario's key. One that has its default is left out.
    files: dict[str, dict[str, str]] = {}  # By input, then by the path within that.
    used: dict[str, list[str]] = {}  # The parts of each plugin that count in full.


class CaseFile(Struct):
    """The scenario file that an eval's trial came from. It does not describe the variant, so it is no `source`."""

    path: str
    digest: str


class Cassette(Struct, kw_only=True, rename="camel"):
    """The recording of one run. Its paths to the scenario's files are relative to its own folder."""

    generator: str = "askgate"
    version: int = VERSION
    scenario: Json
    source: str | None = None  # The scenario's file.
    source_digest: str | None = None  # While the file has it, `scenario` is what the file and `flags` give.
    case_file: CaseFile | msgspec.UnsetType = msgspec.UNSET
    flags: Json = {}  # The options that `record` got beside the file, by their names in Python.
    redacted: dict[str, str] = {}  # What redaction made of texts in the file's rules and assertions, by their digests.
    seen: InputDigests | None = None  # From version 2.
    accepted: list[Acceptance] = []
    fingerprint: dict[str, str] | None = None  # The skill's files, in version 1.
    events: list[Event]
    inputs: dict[str, str] | None = None
    files: dict[str, str] | None = None
    listed_folders: list[str] | msgspec.UnsetType = msgspec.UNSET
    # Only on disk, in place of a large project's `files`: where they differ from `inputs`. None is a deleted file.
    file_changes: dict[str, str | None] | msgspec.UnsetType = msgspec.UNSET
    artifacts: list[Artifact] = []
    consulted: list[Artifact] = []
    found_live: list[str] = []
    unresolved: list[str] | None = None
    judgements: Json = {}
    commands: list[CommandOutcome] = []
    responses: list[RecordedTurn] | None = None
    no_rerun: str | None = None  # Why there are no responses.

    @classmethod
    def of(cls, scenario: Json, evidence: Evidence, **more: Any) -> "Cassette":
        return cls(scenario=scenario, **{name: getattr(evidence, name) for name in _EVIDENCE}, **more)

    def evidence(self, events: list[Event]) -> Evidence:
        return replace(Evidence(**{name: getattr(self, name) for name in _EVIDENCE}), events=events)


class _Label(Struct):
    generator: str = ""
    version: int | None = None
    foreign_version: int | None = field(name="cassetteVersion", default=None)


class _Source(Struct, rename="camel"):
    source: str | None = None
    case_file: CaseFile | None = None


def read_cassette(path: Path) -> Cassette:
    text = read_text(path, MAX_BYTES)
    try:
        label = msgspec.json.decode(text, type=_Label)
        if label.foreign_version is not None:
            from askgate.harness.cases.importers.cowork import read_cowork_cassette

            scenario, evidence = read_cowork_cassette(text, label.foreign_version, str(path))
            return Cassette.of(scenario, evidence, no_rerun="cowork-harness does not record the model's responses")
        if label.generator != "askgate" or label.version is None:
            raise UsageError(f"{path} is not a cassette", _MAKE_ONE)
        if label.version > VERSION:
            message = f"{path} has cassette version {label.version}, and this askgate reads up to {VERSION}"
            raise UsageError(message, "Upgrade askgate.")
        return _with_all_files(msgspec.json.decode(text, type=Cassette))
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        if path.suffix in (".yaml", ".yml"):
            hint = f"Name its folder, or its file in cassettes/. Not recorded yet? {_MAKE_ONE}"
            raise UsageError(f"{path} is not a cassette", hint) from None
        raise UsageError(f"{path} is damaged: {error}", RECORD_AGAIN) from None


def recorded_source(path: Path) -> str | None:
    """A cassette's `source`, without the rest. None for one that names no scenario file, and for any other file."""
    return _read_source(path).source


def recorded_scenario(path: Path) -> str | None:
    """The scenario file that a cassette is a run of, whether `record` or an eval made it."""
    named = _read_source(path)
    return named.case_file.path if named.case_file else named.source


def _read_source(path: Path) -> _Source:
    try:
        return msgspec.json.decode(read_text(path, MAX_BYTES), type=_Source)
    except (UsageError, msgspec.DecodeError, ValueError, RecursionError):
        return _Source()


def source_file(source: str | None, cassette_path: Path) -> Path | None:
    return Path(os.path.abspath(cassette_path.parent / source)) if source else None


def scenario_folder(cassette: Cassette, path: Path) -> Path:
    return (source_file(cassette.source, path) or Path(os.path.abspath(path))).parent


def changed(what: str, names: Sequence[str]) -> str:
    """The sentence that tells why a cassette is stale."""
    more = f", and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
    return f"{what} changed since the recording ({', '.join(names[:_MOST_NAMES])}{more})"


def encoded(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def write_cassette(cassette: Cassette, path: Path) -> None:
    if len(data := encoded(_with_file_changes(cassette))) > MAX_BYTES:
        message = f"{path} would be larger than the limit of {MAX_BYTES // MIB} MiB, so it was not written"
        raise RunError(message, "Record a shorter run, or check this one with `askgate run`.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, data, durable=True)
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}", "Mend that, and record it again.") from None


def _with_file_changes(cassette: Cassette) -> Cassette:
    before, after = cassette.inputs or {}, cassette.files
    if after is None or len(before) <= _MOST_LISTED_TWICE:
        return cassette
    changes = {path: after.get(path) for path in before | after if after.get(path) != before.get(path)}
    return replace(cassette, files=None, file_changes=changes)


def _with_all_files(cassette: Cassette) -> Cassette:
    if cassette.file_changes is msgspec.UNSET:
        return cassette
    files = {**(cassette.inputs or {}), **cassette.file_changes}
    present = {path: digest for path, digest in sorted(files.items()) if digest}
    return replace(cassette, files=present, file_changes=msgspec.UNSET)


def _cassettes_below(folder: Path) -> list[Path]:
    search = Search(folder)
    return sorted(folder / file.relative_to(search.root) for file in search.files() if file.name.endswith(SUFFIX))


def find_cassettes(paths: Sequence[Path]) -> list[Path]:
    found: dict[str, Path] = {}
    for path in paths:
        files = _cassettes_below(path) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"there is no *{SUFFIX} file in {path}", _MAKE_ONE)
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())
