"""Removing old run folders."""

import os
import shutil
import time
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.agents.claude.sandbox import temporary_folder
from askgate.harness.runs.folder import RunFolder, list_runs
from askgate.harness.runs.status import LIVE_STATES, read_status

_DAY_S = 86_400


def old_runs(root: Path, days: float, keep: int) -> list[RunFolder]:
    """Runs that ended more than `days` ago, except the newest `keep`. Live runs and other folders stay."""
    runs = [(folder, state) for folder in list_runs(root) if (state := _state(folder, root))]
    return [
        folder
        for folder, state in runs[: max(0, len(runs) - keep)]
        if state not in LIVE_STATES and time.time() - folder.status.stat().st_mtime > days * _DAY_S
    ]


def remove_run(folder: RunFolder) -> None:
    """Removes a run. The status goes last, so that a removal which was cut short is taken up again."""
    # A run that was killed has left its temporary folder behind.
    for part in (folder.workspace, folder.agent_dir, temporary_folder(folder.path)):
        if part.is_dir() and not part.is_symlink():
            _make_writable(part)
            shutil.rmtree(part)
    shutil.rmtree(folder.path)


def _make_writable(top: Path) -> None:
    """Lets a folder be removed: copies of read-only folders are read-only too."""
    top.chmod(0o700)
    for parent, names, _ in os.walk(top):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)


def _state(folder: RunFolder, root: Path) -> str | None:
    try:
        return read_status(folder).state if folder.path.parent == root.resolve() else None
    except UsageError:
        return None
