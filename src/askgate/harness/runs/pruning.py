"""Removing what runs and evals no longer need."""

import os
import re
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.agents.claude.sandbox import temporary_folder
from askgate.harness.runs.fingerprints import files_left, keep_files_left
from askgate.harness.runs.folder import RunFolder, list_runs
from askgate.harness.runs.status import LIVE_STATES, read_status
from askgate.harness.snapshots import stored_name, walk
from askgate.support.files import MIB
from askgate.support.redaction import is_secrets_file

EVALS = ".askgate-evals"  # In the folder of runs.
_RUN_ID = re.compile(r'"runId":"([^"]+)"')
_LARGE_WORKSPACE = 5 * MIB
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
        remove_folder(part)
    shutil.rmtree(folder.path)


def remove_folder(folder: Path) -> None:
    if folder.is_dir() and not folder.is_symlink():
        _make_writable(folder)
        shutil.rmtree(folder)


def old_evals(root: Path, days: float, kept_runs: Collection[str]) -> list[Path]:
    """The trial logs and the checkouts of baselines that were last used more than `days` ago.

    A log stays while it has a trial of one of `kept_runs`, which are ids.
    """
    store = root / EVALS
    logs = sorted(store.glob("*.jsonl"))
    checkouts = sorted(path for path in store.glob("*") if re.fullmatch(r"[0-9a-f]{40,64}", path.name))
    old = [path for path in (*logs, *checkouts) if time.time() - path.lstat().st_mtime > days * _DAY_S]
    used = [
        log for log in logs if log not in old or set(_RUN_ID.findall(log.read_text("utf-8", "replace"))) & {*kept_runs}
    ]
    return [path for path in old if path not in used]


def remove_eval(path: Path) -> None:
    remove_folder(path)
    path.unlink(missing_ok=True)


def drop_unchanged_inputs(folder: RunFolder) -> None:
    """Leaves of a large workspace only what the run made or changed, and the files of secrets that reports redact."""
    if sum(os.lstat(folder.workspace / name).st_size for name in walk(folder.workspace)) < _LARGE_WORKSPACE:
        return
    keep_files_left(folder)
    inputs, left = folder.read_inputs(), files_left(folder)
    _make_writable(folder.workspace)
    for name in sorted(walk(folder.workspace), reverse=True):  # A folder comes after what it holds.
        path, key = folder.workspace / name, stored_name(name)
        with suppress(OSError):
            if name.endswith("/"):
                path.rmdir()
            elif inputs.get(key) == left.get(key) and not is_secrets_file(path):
                path.unlink()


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
