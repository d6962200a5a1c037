import click

from askgate.cli.options import Number, output_format, runs_root
from askgate.support.text import count, tell


@click.command()
@click.option("--older-than", "days", type=Number(0), default=30, metavar="DAYS", help="Default: 30.")
@click.option("--keep", type=click.IntRange(0), default=0, metavar="N", help="Keep the newest N, however old.")
@click.option("--dry-run", is_flag=True, help="List them, and remove nothing.")
@output_format
def command(days: float, keep: int, dry_run: bool, as_json: bool) -> None:
    """Remove old run folders. A live run is never removed."""
    from askgate.cli.envelope import print_envelope
    from askgate.harness.runs.pruning import old_runs, remove_run

    runs = old_runs(root := runs_root(), days, keep)
    for folder in runs:
        if not dry_run:
            remove_run(folder)
        tell(folder.run_id)
    tell(f"{'would remove' if dry_run else 'removed'} {count(len(runs), 'run')} from {root}")
    if as_json:
        print_envelope("prune", ok=True, results=[str(folder.path) for folder in runs])
