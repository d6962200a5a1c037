"""How `eval` and `compare` end: the reports, the envelope and the exit code."""

from typing import TYPE_CHECKING, NamedTuple

import click

from askgate.cli.options import F, Number, gathered
from askgate.harness.report.formats import Reports
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.suites.results import EvalOutcome


class PassRule(NamedTuple):
    threshold: float
    fail_if: str | None


def pass_rule_options(function: F) -> F:
    """Gives the command `pass_rule`."""
    threshold_help = "The mean score that each case needs (1)."
    fail_if_help = "Fail only for this verdict, a case that truly fell, or one that did not load."
    return gathered(
        "pass_rule",
        PassRule,
        click.Option(["--threshold"], type=Number(0, 1), default=1.0, metavar="X", help=threshold_help),
        click.Option(["--fail-if"], type=click.Choice(["worse"]), help=fail_if_help),
    )(function)


def finish_eval(
    outcome: "EvalOutcome",
    pass_rule: PassRule,
    reports: Reports,
    as_json: bool,
    *,
    shard: str | None = None,
    shard_of: str | None = None,
) -> None:
    from askgate.cli.envelope import print_envelope
    from askgate.harness.report.evals import eval_text
    from askgate.harness.suites.summary import Evaluation

    context = click.get_current_context()
    evaluation = Evaluation(outcome, pass_rule.threshold, fail_if_worse=pass_rule.fail_if == "worse")
    tell("\n" + eval_text(evaluation))
    reports.write(evaluation)
    if as_json:
        print_envelope(
            context.info_name or "",
            ok=evaluation.passed,
            results=outcome.results,
            fault=evaluation.fault,
            summary=evaluation.summary,
            loadErrors=outcome.load_errors,
            against=outcome.against,
            shard=shard,
            shardOf=shard_of,
        )
    context.exit(0 if evaluation.passed else 2 if evaluation.fault else 1)
