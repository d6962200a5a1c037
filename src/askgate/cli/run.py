import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askgate.cli import batch_options as batch
from askgate.cli import options as shared
from askgate.cli.options import ANY_PATH
from askgate.errors import UsageError
from askgate.support.text import count, tell

if TYPE_CHECKING:
    from askgate.harness.deciders.fallback import FallbackChoice
    from askgate.harness.runs.result import RunResult
    from askgate.harness.scenarios.scenario import Scenario


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=ANY_PATH)
@batch.batch_options
@click.option("--repeat", type=click.IntRange(1), default=1, metavar="N", help="Run each scenario N times.")
@click.option(
    "--min-pass-rate",
    type=shared.Number(0, 1, min_open=True),
    metavar="RATE",
    help="With --repeat: the share of each scenario's runs that must pass, such as 0.8. Default: all.",
)
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs together.")
@batch.override_options
@shared.fallback_options(refused=("--decider-llm", "--intent"))
@click.option("--allow-stall", is_flag=True, help="Pass although the agent waits on a prose question.")
@shared.allow_ungated
@click.option("--dry-run", is_flag=True, help="Check everything and list the scenarios, but start nothing.")
@shared.output_format
def command(paths: tuple[Path, ...], repeat: int, min_pass_rate: float | None, as_json: bool, **options: Any) -> None:
    """Run scenarios on the agent, and check their assertions.

    A folder stands for the scenario files below it. A gate that no rule covers goes to --decider-dir or
    --decider-cmd, else to the scenario's `on_unanswered`, else to --on-unanswered (fail or first).

    \b
    askgate run scenarios/ --jobs 4 --junit results.xml
    askgate run report.scenario.yaml --repeat 10 --min-pass-rate 0.9 --max-budget-usd 5
    """
    from askgate.harness.scenarios.refusals import check_batch
    from askgate.harness.suites.batch import shard

    if min_pass_rate is not None and repeat == 1:
        raise UsageError("--min-pass-rate is for repeated runs", "Add --repeat N.")
    flags, scenarios = shared.take_fallback(options), batch.take_scenarios(paths, options)
    check_batch("run", scenarios, flags, jobs=options["jobs"], repeat=repeat, allow_ungated=options["allow_ungated"])
    scenarios = shard(scenarios, options["shard"])
    batch.tell_notices(scenarios)
    if options["dry_run"]:
        sources = [scenario.source for scenario in scenarios]
        tell("\n".join([*sources, f"Dry run: {count(len(sources), 'scenario')} checked, nothing was started."]))
        shared.finish([], as_json, scenarios=sources)

    runs = [scenario for scenario in scenarios for _ in range(repeat)]
    results, seconds = _run_all(runs, flags, options["jobs"], options["max_budget_usd"])
    batch.tell_totals(results)
    batch.write_reports(results, options["junit"], options["html"], seconds)
    if repeat == 1:
        shared.finish(results, as_json)
    rates = [_pass_rate(results[start : start + repeat], min_pass_rate or 1) for start in range(0, len(runs), repeat)]
    shared.finish(results, as_json, ok=all(rate["ok"] for rate in rates), passRates=rates)


def _run_all(
    runs: "Sequence[Scenario]", flags: "FallbackChoice", jobs: int, budget_usd: float | None
) -> "tuple[list[RunResult], dict[str, float]]":
    """The results, and how many seconds each took, by run id."""
    from askgate.harness.report.progress import Progress
    from askgate.harness.scenarios.running import batch_fallbacks, run_scenario
    from askgate.harness.scenarios.scenario import Scenario
    from askgate.harness.suites.batch import Budget, run_batch

    runs_root = shared.runs_root()
    seconds: dict[str, float] = {}

    def run_one(scenario: Scenario) -> "RunResult":
        if len(runs) > 1:
            tell(f"running {scenario.name}")
        started = time.monotonic()
        with open_fallback(scenario) as fallback:
            result = run_scenario(scenario, fallback, runs_root, observe=None if len(runs) > 1 else Progress()).result
        seconds[result.run_id] = time.monotonic() - started
        return result

    with batch_fallbacks(flags, jobs) as open_fallback:
        results = run_batch(
            runs,
            run_one,
            name_of=lambda scenario: scenario.name,
            jobs=jobs,
            budget=Budget(budget_usd, Scenario.capped) if budget_usd else None,
            on_result=batch.tell_result,
        )
    return results, seconds


def _pass_rate(results: "Sequence[RunResult]", needed: float) -> dict[str, object]:
    name, passed = results[0].name, sum(result.passed for result in results)
    ok = passed / len(results) >= needed
    tell(f"{'✓' if ok else '✗'} {name}: {passed} of {len(results)} passed, and {needed:.0%} must")
    return {"name": name, "runs": len(results), "passed": passed, "ok": ok}
