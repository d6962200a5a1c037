from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import click
from msgspec import Struct

from askgate.cli import options as shared
from askgate.cli.batch_options import Batch, batch_options, load_scenarios, shown_one_by_one, tell_notices, tell_totals
from askgate.cli.options import ANY_PATH
from askgate.cli.run_options import Given, fallback_options, scenario_options
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.runs.result import RunResult
from askgate.support.text import count, tell


class _PassRate(Struct, omit_defaults=True):
    name: str
    runs: int
    passed: int
    ok: bool
    errors: int = 0


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=ANY_PATH)
@batch_options
@click.option("--repeat", type=click.IntRange(1), default=1, metavar="N", help="Run each scenario N times.")
@click.option(
    "--min-pass-rate",
    type=shared.Number(0, 1, min_open=True),
    metavar="RATE",
    help="With --repeat: the share of each scenario's runs that must pass, such as 0.8. Default: all.",
)
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs together.")
@scenario_options
@fallback_options(refused=("--decider-llm", "--intent"))
@shared.allow_ungated
@click.option("--dry-run", is_flag=True, help="Check everything and list the scenarios, but start nothing.")
@shared.output_format
def command(
    paths: tuple[Path, ...],
    batch: Batch,
    repeat: int,
    min_pass_rate: float | None,
    max_budget_usd: float | None,
    given: Given,
    fallback: FallbackChoice,
    allow_ungated: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Run scenarios on the agent, and check their assertions.

    A folder stands for the scenario files below it. A gate that no rule covers goes to --decider-dir or
    --decider-cmd, else to the scenario's `on_unanswered`, else to --on-unanswered (fail or first).

    \b
    askgate run scenarios/ --jobs 4 --junit results.xml
    askgate run report.scenario.yaml --repeat 10 --min-pass-rate 0.9 --max-budget-usd 5
    """
    from askgate.harness.cases.refusals import check_batch
    from askgate.harness.suites.batch import shard
    from askgate.harness.suites.evaluation import evaluate
    from askgate.harness.suites.planning import Plan
    from askgate.harness.suites.trials import Execution

    if min_pass_rate is not None and repeat == 1:
        raise UsageError("--min-pass-rate is for repeated runs", "Add --repeat N.")
    scenarios = load_scenarios(paths, given)
    check_batch(
        "run",
        scenarios,
        fallback,
        jobs=batch.jobs or 1,
        repeat=repeat,
        budget_usd=max_budget_usd,
        allow_ungated=allow_ungated,
    )
    scenarios = shard(scenarios, batch.shard)
    tell_notices(scenarios)
    if dry_run:
        from askgate.harness.runs.dry_run import check_start

        warnings = check_start((scenario.spec for scenario in scenarios), fallback, shared.runs_root())
        sources = [scenario.source for scenario in scenarios]
        tell(
            "\n".join(
                [*sources, *warnings, f"Dry run: {count(len(sources), 'scenario')} checked, nothing was started."]
            )
        )
        shared.finish([], as_json, scenarios=sources)
    total = len(scenarios) * repeat
    execution = Execution(shared.runs_root(), fallback, jobs=batch.jobs or 1, budget_usd=max_budget_usd)
    results = evaluate(Plan.of_scenarios(scenarios, repeat), shown_one_by_one(execution, total)).results
    tell_totals(results, total)
    batch.reports.write(results)
    if repeat == 1:
        shared.finish(results, as_json)
    starts = [position for position, result in enumerate(results) if result.trial == 1]
    rates = [
        _tell_pass_rate(results[start:end], repeat, min_pass_rate or 1) for start, end in pairwise([*starts, None])
    ]
    shared.finish(results, as_json, ok=len(results) == total and all(rate.ok for rate in rates), passRates=rates)


def _tell_pass_rate(results: Sequence[RunResult], repeat: int, needed: float) -> _PassRate:
    name, passed = results[0].name, sum(result.passed for result in results)
    runs = sum(result.outcome != "error" for result in results)
    ok = passed / repeat >= needed  # It must hold however the errors would have ended.
    errors = f"; {count(repeat - runs, 'more run')} ended in an error or did not start" if runs < repeat else ""
    tell(f"{'✓' if ok else '✗'} {name}: {passed} of {runs} passed, and {needed:.0%} must{errors}")
    return _PassRate(name, runs, passed, ok, repeat - runs)
