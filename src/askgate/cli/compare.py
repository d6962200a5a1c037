from pathlib import Path
from typing import TYPE_CHECKING

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import report_flags
from askgate.cli.eval_reports import PassRule, finish_eval, pass_rule_options
from askgate.errors import UsageError
from askgate.harness.report.formats import Reports
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.suites.results import EvalOutcome


@click.command()
@click.argument("paths", metavar="RESULT.json...", nargs=-1, required=True, type=shared.FILE)
@pass_rule_options
@shared.gathered("reports", Reports, *report_flags())
@shared.output_format
def command(paths: tuple[Path, ...], pass_rule: PassRule, reports: Reports, as_json: bool) -> None:
    """Join the shards of an eval, or compare two saved results.

    A RESULT.json is what `askgate eval --output-format json` printed. Files with no case in common are joined.
    Of two results with the same cases, the first is the baseline. Nothing runs, and the exit code is as for `eval`.

    \b
    askgate compare shard-*.json --html report.html
    askgate compare before.json after.json --fail-if worse
    """
    from askgate.harness.suites.saved import join_results

    outcome, notes = join_results(paths)
    for note in notes:
        tell(f"note: {note}")
    if not (outcome.results or outcome.load_errors):
        raise UsageError("these shards hold no trial", "Name the other shards too.")
    if pass_rule.fail_if and not _has_a_baseline(outcome):
        message = "--fail-if needs a baseline, and no case has one"
        raise UsageError(message, "Name an earlier result of the same cases first.")
    finish_eval(outcome, pass_rule, reports, as_json)


def _has_a_baseline(outcome: "EvalOutcome") -> bool:
    baselines = {label.against for label in outcome.variants}
    return any(result.variant in baselines for result in outcome.results)
