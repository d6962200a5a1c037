from pathlib import Path

import click
from msgspec import Struct

from askgate.cli import options as shared
from askgate.cli.batch_options import Batch, batch_options, collect, load_scenarios, observer_for, tell_notices
from askgate.cli.options import ANY_PATH
from askgate.cli.run_options import Given, fallback_options, scenario_options
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.suites.tally import Tally
from askgate.harness.suites.trials import CANDIDATE, interleave, shard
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
    from askgate.harness.cases.running import run_scenario
    from askgate.harness.runs.supervisor import Supervisor
    from askgate.harness.suites.runner import Suite

    if min_pass_rate is not None and repeat == 1:
        raise UsageError("--min-pass-rate is for repeated runs", "Add --repeat N.")
    scenarios = load_scenarios(paths, given)
    check_batch(
        "run",
        scenarios,
        fallback,
        jobs=batch.jobs,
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
    trials = interleave([{CANDIDATE: scenario} for scenario in scenarios], repeat)
    root = shared.runs_root()
    ended = Suite(trials, fallback, batch.jobs, max_budget_usd).run(
        lambda trial, decider, cap_usd: (
            run_scenario(
                trial.scenario, Supervisor(decider, observer_for(trial, len(trials))), root, cap_usd=cap_usd
            ).result
        )
    )
    interleaved = collect(ended, len(trials))
    by_scenario = [interleaved[first :: len(scenarios)] for first in range(len(scenarios))]
    results = [result for some in by_scenario for result in some]
    batch.write_reports(results)
    if repeat == 1:
        shared.finish(results, as_json)
    rates = [_tell_pass_rate(some[0].name, Tally.of(some), min_pass_rate or 1) for some in by_scenario]
    shared.finish(results, as_json, ok=all(rate.ok for rate in rates), passRates=rates)


def _tell_pass_rate(name: str, tally: Tally, needed: float) -> _PassRate:
    ok = tally.passed / (tally.runs + tally.errors) >= needed  # It must hold however the errors would have ended.
    errors = f"; {count(tally.errors, 'more run')} ended in an error or did not start" if tally.errors else ""
    tell(f"{'✓' if ok else '✗'} {name}: {tally.passed} of {tally.runs} passed, and {needed:.0%} must{errors}")
    return _PassRate(name, tally.runs, tally.passed, ok, tally.errors)
