from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from askgate.cli import batch_options as batch
from askgate.cli import options as shared
from askgate.cli.options import ANY_PATH
from askgate.errors import UsageError
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.runs.result import RunResult
    from askgate.harness.scenarios.scenario import Scenario


class _Job(NamedTuple):
    scenario: "Scenario"
    cap_usd: float | None = None


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=ANY_PATH)
@click.option("--out", type=ANY_PATH, help="A .json file, or a folder. Default: cassettes/ beside the scenario.")
@click.option("--allow-failing", is_flag=True, help="Write the cassette although the run failed.")
@shared.redact_option
@batch.batch_options
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs together.")
@batch.override_options
@shared.fallback_options(refused=("--decider-cmd",))
@shared.allow_ungated
@shared.output_format
def command(
    paths: Sequence[Path], out: Path | None, allow_failing: bool, redact: Sequence[str], as_json: bool, **options: Any
) -> None:
    """Run scenarios live, and keep each as a cassette for `askgate replay`.

    A cassette holds the run's events, answers, files and the model's responses, without secrets or this machine's
    paths. A run that fails leaves the old cassette as it was.
    """
    from askgate.harness.cassettes.record import record_scenario
    from askgate.harness.cassettes.redaction import user_patterns
    from askgate.harness.report.progress import Progress
    from askgate.harness.scenarios.refusals import check_batch
    from askgate.harness.scenarios.running import batch_fallbacks
    from askgate.harness.suites.batch import Budget, run_batch, shard

    flags, scenarios, jobs = shared.take_fallback(options), batch.take_scenarios(paths, options), options["jobs"]
    check_batch("record", scenarios, flags, jobs=jobs, allow_ungated=options["allow_ungated"])
    targets, runs_root = _targets(scenarios, out), shared.runs_root()
    patterns = {one.source: user_patterns(redact, Path(one.source).absolute().parent) for one in scenarios}
    scenarios = shard(scenarios, options["shard"])
    batch.tell_notices(scenarios)
    written: list[str] = []

    def record_one(job: _Job) -> "RunResult":
        scenario, cap_usd = job
        target, observe = targets[scenario.source], None if scenarios[1:] else Progress()
        with open_fallback(scenario) as fallback:
            result, is_written = record_scenario(
                scenario, fallback, runs_root, target, patterns[scenario.source], allow_failing, observe, cap_usd
            )
        if is_written:
            written.append(str(target))
        return result

    usd = options["max_budget_usd"]
    budget = Budget[_Job](usd, lambda job, share: job._replace(cap_usd=share)) if usd else None
    with batch_fallbacks(flags, jobs) as open_fallback:
        results = run_batch(
            [_Job(scenario) for scenario in scenarios],
            record_one,
            name_of=lambda job: job.scenario.name,
            jobs=jobs,
            budget=budget,
            on_result=batch.tell_result,
        )
    batch.tell_totals(results)
    for target in sorted(written):
        tell(f"recorded {target}")
    batch.write_reports(results, options["junit"], options["html"])
    shared.finish(results, as_json, cassettes=sorted(written))


def _targets(scenarios: "Sequence[Scenario]", out: Path | None) -> dict[str, Path]:
    """Where each scenario's cassette goes, by the scenario's source."""
    from askgate.harness.cassettes.record import default_cassette_path

    sources: dict[Path, str] = {}
    for scenario in scenarios:
        target = default_cassette_path(scenario)
        if out is not None:
            target = out if out.suffix == ".json" and not out.is_dir() else out / target.name
        if target in sources:
            raise UsageError(
                f"{sources[target]} and {scenario.source} would both be recorded to {target}",
                "Give --out a folder, and each scenario a `name` of its own.",
            )
        batch.check_writable(target, "--out")
        sources[target] = scenario.source
    return {source: target for target, source in sources.items()}
