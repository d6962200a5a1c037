"""A run's folder: its files, and how to find it again."""

import itertools
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from askgate.errors import RunError, UsageError
from askgate.harness.events import AgentSaid, Event, Retracted
from askgate.harness.snapshots import is_run_folder, walk
from askgate.support.files import write_atomic

if TYPE_CHECKING:
    from askgate.harness.spec import RunSpec

T = TypeVar("T")

VERSION = 1  # Of every file in the folder. `status.json` and the log's first event carry it.
FIRST_RUN = 'Make one with `askgate skill FOLDER "PROMPT"`, or name one that is elsewhere.'
_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")


def default_runs_root() -> Path:
    from platformdirs import user_state_path

    return user_state_path("askgate") / "runs"


def slug(name: str) -> str:
    """`name` as a part of a file name."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[:60] or "run"


class RunFolder:
    """The paths of one run's files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.run_id = path.name
        self.workspace = path / "work"
        self.agent_dir = path / "agent"
        self.lock = path / ".lock"
        self.spec = path / "spec.json"
        self.inputs = path / "inputs.json"  # The workspace's files before the run, with their digests.
        self.status = path / "status.json"
        self.log = path / "events.jsonl"
        self.gates = path / "gates.jsonl"
        self.result = path / "result.json"
        self.pinned_policy = path / "answers.yaml"
        # Files and lines of the log from which passed values were removed, each with its original. Only the run
        # itself has them, so that its checks see a value that leaked.
        self.unredacted: dict[bytes, bytes] = {}
        self.secrets: list[str] = []  # The values that the run was given. These too only the run itself has.

    @classmethod
    def create(cls, root: Path, name: str) -> "RunFolder":
        """A new run's folder below `root`. Ids sort by age."""
        stamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]
        folder = cls(root.resolve() / f"{stamp}-{slug(name)}-{os.urandom(2).hex()}")
        try:
            folder.path.mkdir(mode=0o700, parents=True)
            folder.agent_dir.mkdir()
        except OSError as error:
            if isinstance(error, FileExistsError) and folder.path.is_dir():  # A parallel run drew the same id.
                return cls.create(root, name)
            message = f"cannot make a run folder in {root}: {error.strerror}"
            raise RunError(message, "Name another place: askgate --run-dir PATH ...") from None
        return folder

    def write(self, file: Path, value: object, *, original: object = None) -> None:
        write_atomic(file, data := msgspec.json.format(msgspec.json.encode(value)) + b"\n")
        if original is not None:
            self.unredacted[data] = msgspec.json.encode(original)

    def read(self, file: Path, kind: type[T]) -> T:
        try:
            data = file.read_bytes()
            return msgspec.json.decode(self.unredacted.get(data, data), type=kind)
        except (OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
            raise _unreadable(file, error) from None

    def read_spec(self) -> "RunSpec":
        from askgate.harness.spec import RunSpec  # `status` needs none, and starts sooner without.

        return self.read(self.spec, RunSpec)

    def read_inputs(self) -> dict[str, str]:
        return self.read(self.inputs, dict[str, str])

    def events(self) -> Iterator[Event]:
        """The log, read as it is needed. Retracted text is left out, as is a last line that a kill cut short."""
        decoder = msgspec.json.Decoder(Event)
        try:
            with self.log.open("rb") as log:
                notes = (line for line in log if line.startswith(b'{"event":"retracted"') and line.endswith(b"\n"))
                retracted = {at for line in notes for at in msgspec.json.decode(line, type=Retracted).positions}
                log.seek(0)
                said = itertools.count()
                for event in (decoder.decode(self.unredacted.get(line, line)) for line in log if line.endswith(b"\n")):
                    if not (isinstance(event, Retracted) or (isinstance(event, AgentSaid) and next(said) in retracted)):
                        yield event
        except (OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
            raise _unreadable(self.log, error) from None


def list_runs(root: Path) -> list[RunFolder]:
    """The runs in a folder, oldest first."""
    return [RunFolder(status.parent.resolve()) for status in sorted(root.glob("*/status.json"))]


def find_run(reference: str, root: Path) -> RunFolder | None:
    """The run with this id or folder, or the newest in a folder of runs."""
    for path in (Path(reference), root / reference):
        if os.path.isfile(RunFolder(path).status):
            return RunFolder(path.resolve())
    runs = list_runs(Path(reference)) if os.path.isdir(reference) else []
    return runs[-1] if runs else None


def require_run(reference: str, root: Path) -> RunFolder:
    if folder := find_run(reference, root):
        return folder
    hint = f"Give a run's id or folder, or a --run-dir path such as {root}."
    raise UsageError(f"no run found at {reference}", FIRST_RUN if Path(reference) == root else hint)


def own_files(root: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files below a folder that are not hidden, installed, or a run's copies of its inputs."""

    def leaves_out(name: str) -> bool:
        last = os.path.basename(name.removesuffix("/"))
        return last.startswith(".") or last in _SKIPPED_FOLDERS or (name.endswith("/") and is_run_folder(root / name))

    return (root / name for name in walk(root, leaves_out) if name.endswith(suffixes))


def _unreadable(file: Path, error: Exception) -> UsageError:
    return UsageError(f"cannot read {file}: {error}", "If a later askgate wrote it, upgrade; else run it again.")
