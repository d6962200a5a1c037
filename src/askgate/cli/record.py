import os
from collections.abc import Sequence
from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import (
    Batch,
    batch_options,
    check_writable,
    collect,
    load_scenarios,
    observer_for,
    tell_notices,
)
from askgate.cli.options import ANY_PATH
from askgate.cli.run_options import Given, fallback_options, scenario_options
from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.runs.result import RunResult
from askgate.harness.suites.trials import Trial, shard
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
    from askgate.harness.cases.running import run_scenario
    from askgate.harness.cassettes.record import RecordingTarget, Tape, keep_recording
    from askgate.harness.runs.supervisor import Supervisor
    from askgate.harness.suites.runner import Suite
    from askgate.support.redaction import user_patterns

    scenarios = load_scenarios(paths, given)
    check_batch("record", scenarios, fallback, jobs=batch.jobs, budget_usd=max_budget_usd, allow_ungated=allow_ungated)
    targets = {
        source: RecordingTarget(path, user_patterns(redact, Path(source).absolute().parent), allow_failing, given)
        for source, path in _targets(scenarios, out).items()
    }
    scenarios = shard(scenarios, batch.shard)
    tell_notices(scenarios)
    trials, written = list(map(Trial, scenarios)), set[Path]()

    root = shared.runs_root()

    def record(trial: Trial, decider: GateDecider, cap_usd: float | None) -> RunResult:
        tape, target = Tape(), targets[trial.scenario.source]
        supervisor = Supervisor(decider, observer_for(trial, len(trials)), endpoint=tape.endpoint)
        run = run_scenario(trial.scenario, supervisor, root, cap_usd=cap_usd, saved_to=[target.path])
        written.update(filter(None, [keep_recording(run, tape.turns, target)]))
        return run.result

    results = collect(Suite(trials, fallback, batch.jobs, max_budget_usd).run(record), len(trials))
    cassettes = sorted(map(str, written))
    for cassette in cassettes:
        tell(f"recorded {cassette}")
    batch.write_reports(results)
    shared.finish(results, as_json, cassettes=cassettes)


def _targets(scenarios: Sequence[Scenario], out: Path | None) -> dict[str, Path]:
    """Where each scenario's cassette goes, by the scenario's source."""
    from askgate.harness.cassettes.record import default_cassette_path, refuse_to_replace_another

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
        if not names_a_file:
            refuse_to_replace_another(target, scenario)
        targets[scenario.source] = target
    return targets
