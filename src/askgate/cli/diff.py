from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.errors import UsageError


@click.command()
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@click.option(
    "--conversation", "ids", metavar="ID", multiple=True, help="For each OpenCode store, in order: which one."
)
@shared.output_format
def command(a: str, b: str, ids: tuple[str, ...], as_json: bool) -> None:
    """Show where two conversations differ: questions, answers, calls, files and cost.

    Each of A and B is a run's id or folder, a cassette or a host's transcript. The exit code is 1 if they differ.
    """
    from askgate.harness.report.differences import differences, differences_text
    from askgate.harness.report.stored import open_run
    from askgate.transcripts.files import is_store

    stores = [is_store(Path(reference)) for reference in (a, b)]
    if len(ids) > sum(stores):
        raise UsageError("--conversation is given more often than an OpenCode store", "Give it once for each store.")
    rest = iter(ids)
    first, second = (
        open_run(reference, shared.runs_root(), next(rest, None) if needs_an_id else None)
        for reference, needs_an_id in zip((a, b), stores, strict=True)
    )
    found = differences(first, second)
    if not as_json:
        print(differences_text(found, a, b, of_runs=not (first.is_transcript or second.is_transcript)))
    shared.finish([], as_json, ok=not found, differences=found)
