import os
from collections.abc import Sequence
from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import (
    Batch,
    batch_options,
    check_writable,
    load_scenarios,
    shown_one_by_one,
    tell_notices,
    tell_totals,
)
from askgate.cli.options import ANY_PATH
from askgate.cli.run_options import Given, fallback_options, scenario_options
from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.support.text import tell


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=ANY_PATH)
@click.option("--out", type=ANY_PATH, help="A .json file, or a folder. Default: cassettes/ beside the scenario.")
@click.option("--allow-failing", is_flag=True, help="Write the cassette although the run failed.")
@shared.redact_option
@batch_options
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs together.")
@scenario_options
@fallback_options(refused=("--decider-cmd",))
@shared.allow_ungated
@shared.output_format
def command(
    paths: Sequence[Path],
    out: Path | None,
    allow_failing: bool,
    redact: Sequence[str],
    batch: Batch,
    max_budget_usd: float | None,
    given: Given,
    fallback: FallbackChoice,
    allow_ungated: bool,
    as_json: bool,
) -> None:
    """Run scenarios live, and keep each as a cassette for `askgate replay`.

    A cassette holds the run's events, answers, files and the model's responses, without secrets or this machine's
    paths. A run that fails leaves the old cassette as it was.
    """
    from askgate.harness.cases.refusals import check_batch
    from askgate.harness.cassettes.record import RecordingTarget
    from askgate.harness.suites.batch import shard
    from askgate.harness.suites.evaluation import evaluate
    from askgate.harness.suites.planning import Plan
    from askgate.harness.suites.trials import Execution
    from askgate.support.redaction import user_patterns

    scenarios = load_scenarios(paths, given)
    check_batch(
        "record", scenarios, fallback, jobs=batch.jobs or 1, budget_usd=max_budget_usd, allow_ungated=allow_ungated
    )
    targets = {
        source: RecordingTarget(path, user_patterns(redact, Path(source).absolute().parent), allow_failing, given)
        for source, path in _targets(scenarios, out).items()
    }
    scenarios = shard(scenarios, batch.shard)
    tell_notices(scenarios)
    written = set[Path]()
    execution = Execution(
        shared.runs_root(),
        fallback,
        jobs=batch.jobs or 1,
        budget_usd=max_budget_usd,
        recording=lambda trial: targets[trial.case.scenario.source],
        on_recorded=written.add,
    )
    results = evaluate(Plan.of_scenarios(scenarios), shown_one_by_one(execution, len(scenarios))).results
    tell_totals(results, len(scenarios))
    cassettes = sorted(map(str, written))
    for cassette in cassettes:
        tell(f"recorded {cassette}")
    batch.reports.write(results)
    shared.finish(results, as_json, cassettes=cassettes)


def _targets(scenarios: Sequence[Scenario], out: Path | None) -> dict[str, Path]:
    """Where each scenario's cassette goes, by the scenario's source."""
    from askgate.harness.cassettes.record import (
        default_cassette_path,
        refuse_to_replace_another,
        refuse_to_replace_no_cassette,
    )

    sources: dict[str, str] = {}
    targets = {}
    names_a_file = out is not None and out.suffix == ".json" and not out.is_dir()
    for scenario in scenarios:
        target = default_cassette_path(scenario)
        if out is not None:
            target = out if names_a_file else out / target.name
        # Some file systems take two names that differ in case for one.
        if (other := sources.setdefault(os.path.realpath(target).casefold(), scenario.source)) != scenario.source:
            raise UsageError(
                f"{other} and {scenario.source} would both be recorded to {target}",
                "Give --out a folder, and each scenario a `name` of its own.",
            )
        check_writable(target, "--out")
        if names_a_file:
            refuse_to_replace_no_cassette(target)
        else:
            refuse_to_replace_another(target, scenario)
        targets[scenario.source] = target
    return targets
