"""What `--dry-run` checks beyond `check_spec`: what a run finds out as it takes its folders and reads its settings."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from askgate.errors import RunError, UsageError
from askgate.harness.agents.factory import check_installed
from askgate.harness.deciders import settings
from askgate.harness.deciders.directory.layout import GateDirectory
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.runs.exposure import outside_the_sandbox
from askgate.harness.spec import RunSpec
from askgate.support.posix import is_held


def check_start(specs: Iterable[RunSpec], fallback: FallbackChoice, runs_root: Path) -> list[str]:
    """Returns the lines to show: what would run outside the sandbox, and a warning for each agent that is missing.

    That is no error, since a plan can be checked anywhere.
    """
    if not _can_be_a_folder(runs_root):
        raise RunError(f"cannot make a run folder in {runs_root}", "Name another place: askgate --run-dir PATH ...")
    settings.background_wait_s()
    if fallback.decider_cmd is not None:
        settings.seconds("CMD_TIMEOUT_MS", 1)
    if fallback.decider_dir is not None:
        _check_gate_directory(fallback.decider_dir)
    specs = list(specs)
    exposed = [f"  {thing}" for thing in outside_the_sandbox(specs, fallback)]
    heading = "Outside the sandbox:" if exposed else "Outside the sandbox: nothing."
    return [heading, *exposed, *_missing_agents({spec.agent_name: spec for spec in specs}.values())]


def _check_gate_directory(path: Path) -> None:
    for name in ("DIR_POLL_MS", "DIR_TIMEOUT_MS"):
        settings.seconds(name, 1)
    files, hint = GateDirectory(path), "Name a new or empty folder."
    if not _can_be_a_folder(path):
        raise UsageError(f"cannot use {path} for gates", hint)
    if is_held(files.owner):
        raise UsageError(f"{path} belongs to another live run", hint)
    if files.is_used() or os.path.exists(files.owner):
        raise UsageError(f"{path} holds gate files", hint)


def _can_be_a_folder(path: Path) -> bool:
    existing = next(one for one in (path, *path.absolute().parents) if os.path.lexists(one))
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)


def _missing_agents(specs: Iterable[RunSpec]) -> Iterator[str]:
    for spec in specs:
        try:
            check_installed(spec)
        except RunError as error:
            yield f"warning: on this machine the run would fail: {error.message}. {error.hint}"
