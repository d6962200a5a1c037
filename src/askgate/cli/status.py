"""`status` and `prune`."""

import time
from typing import TYPE_CHECKING

import click

from askgate.cli.options import Number, output_format, runs_root
from askgate.support.json_text import json_line
from askgate.support.text import count, tell

if TYPE_CHECKING:
    from askgate.harness.runs.status import Status

_POLL_S = 0.1
_EXIT_CODES = {"failed": 1, "error": 1, "interrupted": 1, "gone": 3}


@click.command()
@click.argument("reference", metavar="RUN")
@click.option("--follow", is_flag=True, help="Print a JSON line for each change, until the run ends.")
@output_format
@click.pass_context
def command(context: click.Context, reference: str, follow: bool, as_json: bool) -> None:
    """Show where a run stands, with its pending gate or the reason why it failed.

    RUN is a run id, a run folder, or a --run-dir path for its newest run. --follow waits for a run that has
    yet to start. The exit code is 1 for a run that did not pass, and 3 if its process is gone.
    """
    from askgate.cli.envelope import print_envelope
    from askgate.harness.runs.folder import require_run
    from askgate.harness.runs.status import read_status

    status = _follow(reference) if follow else read_status(require_run(reference, runs_root()))
    code = _EXIT_CODES.get(status.state, 0)
    tell(_describe(status))
    if as_json and not follow:
        print_envelope("status", ok=code == 0, results=[status])
    context.exit(code)


def _follow(reference: str) -> "Status":
    import msgspec

    from askgate.harness.runs.folder import find_run
    from askgate.harness.runs.status import LIVE_STATES, read_status

    root = runs_root()
    if find_run(reference, root) is None:
        tell(f"waiting for a run at {reference}")
    while (folder := find_run(reference, root)) is None:
        time.sleep(_POLL_S)
    shown = None
    while True:
        if (status := read_status(folder)) != shown:
            print(json_line(msgspec.to_builtins(shown := status)), flush=True)
        if status.state not in LIVE_STATES:
            return status
        time.sleep(_POLL_S)


def _describe(status: "Status") -> str:
    from askgate.gates.describe import describe_gate
    from askgate.gates.wire import gate_from_json

    lines = [f"{status.run_id}: {status.state}, {count(status.gates_answered, 'gate')} answered"]
    if status.pending_gate:
        lines.append(f"pending: {describe_gate(gate_from_json(status.pending_gate))}")
    reasons = [f"✗ {failure.code}: {failure.message}".replace("\n", "\n      ") for failure in status.failures or ()]
    return "\n  ".join([*lines, *filter(None, [status.error]), *reasons, f"files: {status.out_dir}"])


@click.command("prune")
@click.option("--older-than", "days", type=Number(0), default=30, metavar="DAYS", help="Default: 30.")
@click.option("--keep", type=click.IntRange(0), default=0, metavar="N", help="Keep the newest N, however old.")
@click.option("--dry-run", is_flag=True, help="List them, and remove nothing.")
@output_format
def prune_command(days: float, keep: int, dry_run: bool, as_json: bool) -> None:
    """Remove old run folders and evals. A live run is never removed."""
    from askgate.cli.envelope import print_envelope
    from askgate.harness.runs.folder import list_runs
    from askgate.harness.runs.pruning import old_evals, old_runs, remove_eval, remove_run

    runs = old_runs(root := runs_root(), days, keep)
    evals = old_evals(root, days, {folder.run_id for folder in list_runs(root)} - {folder.run_id for folder in runs})
    for path in () if dry_run else evals:
        remove_eval(path)
    for folder in runs:
        if not dry_run:
            remove_run(folder)
        tell(folder.run_id)
    more = f" and {count(len(evals), 'record')} of evals" if evals else ""
    tell(f"{'would remove' if dry_run else 'removed'} {count(len(runs), 'run')}{more} from {root}")
    if as_json:
        print_envelope("prune", ok=True, results=[str(folder.path) for folder in runs])
