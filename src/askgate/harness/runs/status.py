"""`status.json`: where a run stands."""

from typing import Literal

import msgspec

from askgate.errors import UsageError
from askgate.gates.wire import DecisionRequest
from askgate.harness.runs.folder import VERSION, RunFolder
from askgate.harness.runs.verdict import Failure, Verdict
from askgate.support.posix import is_held

State = Literal["running", "waiting", "passed", "failed", "error", "interrupted", "gone"]
LIVE_STATES = ("running", "waiting")


class Status(msgspec.Struct, rename="camel"):
    version: int
    run_id: str
    name: str
    state: State
    pid: int
    out_dir: str
    started_at: str
    gates_answered: int = 0
    pending_gate: DecisionRequest | None = None
    error: str | None = None
    failures: list[Failure] | msgspec.UnsetType = msgspec.UNSET  # Of a `failed` run. They are read from its result.


class _StoredVerdict(msgspec.Struct):
    verdict: Verdict


def read_status(folder: RunFolder) -> Status:
    """Where a run stands. One that was killed could not say so; its lock does."""
    is_alive = is_held(str(folder.lock))  # First: a run writes its last status before it lets go.
    status = folder.read(folder.status, Status)
    if status.version > VERSION:
        raise UsageError(f"{folder.path} was written by a later askgate", "Upgrade askgate.")
    if status.state in LIVE_STATES and not is_alive:
        status.state, status.pending_gate = "gone", None
        status.error = "the run's process ended without finishing"
    if status.state == "failed" and folder.result.exists():
        status.failures = folder.read(folder.result, _StoredVerdict).verdict.failures
    return status
