"""How `eval` and `compare` end: the reports, the envelope and the exit code."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from askgate.cli.options import F, Number, gathered
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.suites.conclusion import Conclusion
    from askgate.harness.suites.results import EvalOutcome


class Passing(NamedTuple):
    threshold: float
    fail_if: str | None


class Reports(NamedTuple):
    junit: Path | None
    html: Path | None
    markdown: Path | None

    def write(self, conclusion: "Conclusion") -> None:
        if self.junit:
            from askgate.harness.report.evals.junit import write_eval_junit

            write_eval_junit(conclusion, self.junit)
        if self.html:
            from askgate.harness.report.html.comparison import write_eval_page

            write_eval_page(conclusion, self.html)
        if self.markdown:
            from askgate.harness.report.evals.markdown import write_eval_markdown

            write_eval_markdown(conclusion, self.markdown)


def passing_options(function: F) -> F:
    """Gives the command `passing`."""
    threshold_help = "The mean score that each case needs (1)."
    fail_if_help = "Fail only for this verdict, or a case that did not load."
    return gathered(
        "passing",
        Passing,
        click.Option(["--threshold"], type=Number(0, 1), default=1.0, metavar="X", help=threshold_help),
        click.Option(["--fail-if"], type=click.Choice(["worse"]), help=fail_if_help),
    )(function)


def finish_eval(
    outcome: "EvalOutcome", passing: Passing, reports: Reports, as_json: bool, *, shard: str | None = None
) -> None:
    from askgate.cli.envelope import print_envelope
    from askgate.harness.report.evals.text import eval_text
    from askgate.harness.suites.conclusion import Conclusion

    context = click.get_current_context()
    conclusion = Conclusion(outcome, passing.threshold, fail_if_worse=passing.fail_if == "worse")
    tell("\n" + eval_text(conclusion))
    reports.write(conclusion)
    if as_json:
        print_envelope(
            context.info_name or "",
            ok=conclusion.ok,
            results=outcome.results,
            fault=conclusion.fault,
            summary=conclusion.summary,
            loadErrors=outcome.load_errors,
            against=outcome.against,
            shard=shard,
        )
    context.exit(0 if conclusion.ok else 2 if conclusion.fault else 1)
