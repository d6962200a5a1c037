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
from askgate.harness.assertions.evidence import Artifact, Evidence
from askgate.harness.events import Event
from askgate.harness.models.recorded import RecordedTurn
from askgate.harness.runs.folder import own_files
from askgate.support.files import MIB, read_text, write_atomic

VERSION = 1
SUFFIX = ".cassette.json"
MAX_BYTES = 256 * MIB
RECORD_AGAIN = "Restore the file from version control, or record it again."
_EVIDENCE = [name for name in Evidence.__struct_fields__ if name != "workspace"]  # What a cassette keeps of it.
_MAKE_ONE = "Make one with `askgate record SCENARIO`."


class Cassette(Struct, kw_only=True, rename="camel"):
    """Its paths to the scenario's files are relative to the cassette's own folder."""

    generator: str = "askgate"
    version: int = VERSION
    scenario: Json
    source: str | None = None  # The scenario's file.
    source_digest: str | None = None
    fingerprint: dict[str, str] | None = None  # The skill's files.
    events: list[Event]
    inputs: dict[str, str] | None = None
    files: dict[str, str] | None = None
    artifacts: list[Artifact] = []
    unresolved: list[str] | None = None
    judgements: Json = {}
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


def read_cassette(path: Path) -> Cassette:
    text = read_text(path, MAX_BYTES)
    try:
        label = msgspec.json.decode(text, type=_Label)
        if label.foreign_version is not None:
            from askgate.harness.importers.cowork import read_cowork_cassette

            scenario, evidence = read_cowork_cassette(text, label.foreign_version, str(path))
            return Cassette.of(scenario, evidence, no_rerun="cowork-harness does not record the model's responses")
        if label.generator != "askgate" or label.version is None:
            raise UsageError(f"{path} is not a cassette", _MAKE_ONE)
        if label.version > VERSION:
            message = f"{path} has cassette version {label.version}, and this askgate reads up to {VERSION}"
            raise UsageError(message, "Upgrade askgate.")
        return msgspec.json.decode(text, type=Cassette)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        if path.suffix in (".yaml", ".yml"):
            raise UsageError(f"{path} is not a cassette", _MAKE_ONE) from None
        raise UsageError(f"{path} is damaged: {error}", RECORD_AGAIN) from None


def write_cassette(cassette: Cassette, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, msgspec.json.format(msgspec.json.encode(cassette), indent=1) + b"\n", durable=True)
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}", "Mend that, and record it again.") from None


def find_cassettes(paths: Sequence[Path]) -> list[Path]:
    found: dict[str, Path] = {}
    for path in paths:
        files = sorted(own_files(path, (SUFFIX,))) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"there is no *{SUFFIX} file in {path}", _MAKE_ONE)
        for file in files:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())
