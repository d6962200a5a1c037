from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import report_flags
from askgate.cli.eval_reports import Passing, Reports, finish_eval, passing_options
from askgate.errors import UsageError
from askgate.support.text import tell


@click.command()
@click.argument("paths", metavar="RESULT.json...", nargs=-1, required=True, type=shared.FILE)
@passing_options
@shared.gathered("reports", Reports, *report_flags())
@shared.output_format
def command(paths: tuple[Path, ...], passing: Passing, reports: Reports, as_json: bool) -> None:
    """Join the shards of an eval, or compare two saved results.

    A RESULT.json is what `askgate eval --output-format json` printed. Files with no case in common are joined.
    Of two results with the same cases, the first is the baseline. Nothing runs, and the exit code is as for `eval`.

    \b
    askgate compare shard-*.json --html report.html
    askgate compare before.json after.json --fail-if worse
    """
    from askgate.harness.suites.joining import join_results

    outcome, notes = join_results(paths)
    for note in notes:
        tell(f"note: {note}")
    if not (outcome.results or outcome.load_errors):
        raise UsageError("these shards hold no trial", "Name the other shards too.")
    if passing.fail_if and not any(result.variant == "baseline" for result in outcome.results):
        message = "--fail-if needs a baseline, and no case has one"
        raise UsageError(message, "Name an earlier result of the same cases first.")
    finish_eval(outcome, passing, reports, as_json)
