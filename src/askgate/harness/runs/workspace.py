"""The fresh folder that the agent works in."""

import hashlib
import os
import shutil
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.spec import RunSpec

# The agent reads these, so to write them is to change what it may do.
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def fill_workspace(workspace: Path, spec: RunSpec, *, runs_root: Path) -> None:
    (workspace / "outputs").mkdir(parents=True)
    runs = (runs_root, workspace.parent)  # An input can hold the folder of runs, or be it.
    for upload in map(Path, spec.uploads):
        _copy(upload, workspace / "uploads" / upload.name, runs)
    for file in spec.files:
        _copy(Path(file.source), workspace / file.to, runs)
    for folder in spec.folders:
        _copy(Path(folder.source), workspace / Path(folder.source).name, runs)


def read_only_places(workspace: Path, spec: RunSpec) -> list[Path]:
    names = [Path(folder.source).name for folder in spec.folders if folder.read_only]
    return [workspace / name for name in (*names, *(_SETTINGS if spec.clarify else ()))]


def fingerprint_files(root: Path) -> dict[str, str]:
    """The SHA-256 of each file, by its path from `root`. Links are not followed: they could lead anywhere."""
    digests = {}
    for folder, folders, names in os.walk(root):
        for path in (Path(folder, name) for name in (*names, *folders)):
            if path.is_symlink():
                digest = hashlib.sha256(os.fsencode(path.readlink()))
            elif path.is_file():
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256")
            else:
                continue
            digests[os.fsencode(path.relative_to(root)).decode("utf-8", "replace")] = digest.hexdigest()
    return dict(sorted(digests.items()))


def _copy(source: Path, target: Path, runs: tuple[Path, ...]) -> None:
    def leave_out_runs(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(os.path.realpath(folder), name) in runs]

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=leave_out_runs, dirs_exist_ok=True)
        else:
            shutil.copy(source, target)
    except OSError as error:
        failed = error.args[0]  # `copytree` lists every (source, target, reason).
        message = f"cannot copy {source} into the workspace: {failed[0][2] if isinstance(failed, list) else error}"
        raise UsageError(message, "Check that it is readable, and holds only files, folders and links.") from None
