"""The flags that choose an eval's cases, and what `eval` says while it runs."""

from typing import TYPE_CHECKING, NamedTuple

import click

from askgate.cli.batch_options import check_writable, tell_each_once
from askgate.cli.options import F, gathered
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.support.text import count, one_line, tell

if TYPE_CHECKING:
    from askgate.harness.suites.planning import Plan
    from askgate.harness.suites.results import TrialResult

_MOST_RUNS = 1000


class Selection(NamedTuple):
    runs: int | None
    case: tuple[str, ...]
    tag: tuple[str, ...]
    scaffold: bool
    trust_suite: bool


def selection_options(function: F) -> F:
    """Gives the command `selection`."""
    runs_help = "Trials for each case and variant. Default: the case's own, else 3, or 1 with a model script."
    return gathered(
        "selection",
        Selection,
        click.Option(["--runs"], type=click.IntRange(1, _MOST_RUNS), metavar="N", help=runs_help),
        click.Option(["--case"], multiple=True, metavar="GLOB", help="Only the cases whose name matches."),
        click.Option(["--tag"], multiple=True, metavar="TAG", help="Only the cases that have one of these tags."),
        click.Option(["--scaffold"], is_flag=True, help="Run the cases' scaffold scripts, unconfined."),
        click.Option(["--trust-suite"], is_flag=True, help="Let an imported suite run commands and allow tools."),
    )(function)


def check_flags(plan: "Plan", fallback: FallbackChoice, jobs: int, fail_if: str | None) -> None:
    from askgate.harness.cases.refusals import check_batch

    options = plan.options
    asking = [one.case.scenario for one in plan.cases if one.case.scenario.on_unanswered == "llm"]
    check_batch("eval", asking[:1], fallback, jobs=jobs, allow_ungated=options.allow_ungated)
    if fail_if and options.against is None:
        raise UsageError("--fail-if needs a baseline", "Add --against, such as --against git:main.")
    if fail_if and plan.cases and not any(one.pair.baseline or one.pair.saved for one in plan.cases):
        message = f"--fail-if needs a baseline, and no case has one: {plan.cases[0].pair.note}"
        raise UsageError(message, "Choose another --against.")
    if options.record:
        check_writable(options.record / "cassette", "--record")


def tell_notes(plan: "Plan") -> None:
    tell_each_once((one_line(one.case.name), note) for one in plan.cases for note in one.notes)
    for error in plan.load_errors:
        tell(f"✗ not loaded: {error.message}" + (f"\n  {error.hint}" if error.hint else ""))


def tell_plan(plan: "Plan") -> None:
    runs = [one.runs * len(one.arms) for one in plan.cases]
    lines = [f"{one_line(one.case.name, 300)} ({count(own, 'run')})" for one, own in zip(plan.cases, runs, strict=True)]
    failed = f", {len(plan.load_errors)} not loaded" if plan.load_errors else ""
    tell(
        "\n".join(
            [*lines, f"Dry run: {count(len(runs), 'case')}, {count(sum(runs), 'run')}{failed}. Nothing was started."]
        )
    )


def tell_trial(result: "TrialResult", number: int, total: int) -> None:
    outcome = "error" if result.score is None else f"{result.score:.2f}"
    lines = [f"[{number}/{total}] {outcome} {one_line(result.case)} ({result.variant} {result.trial})"]
    lines += [f"✗ {one_line(failure.message, 300)}" for failure in result.verdict.failures]
    lines += [f"  {result.error.hint}"] if result.error and result.error.hint else []
    lines += [f"warning: {one_line(warning, 400)}" for warning in result.warnings]
    tell("\n  ".join(lines))
