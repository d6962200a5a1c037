from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import Batch, batch_options, check_writable, tell_each_once
from askgate.cli.eval_reports import PassRule, finish_eval, pass_rule_options
from askgate.cli.options import ANY_PATH, FOLDER
from askgate.cli.run_options import eval_options, fallback_options
from askgate.cli.writer_options import skill_option
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.support.text import count, one_line, tell

if TYPE_CHECKING:
    from askgate.harness.suites.forecast import Forecast
    from askgate.harness.suites.planning import Plan
    from askgate.harness.suites.results import TrialResult
    from askgate.harness.suites.trials import Trial

_RUNS_HELP = (
    "Trials for each case and variant. Default: the case's own, else 3, or 1 with a model script."
    " auto adds rounds until the verdict is settled."
)


def _read_runs(_context: click.Context, _option: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text == "auto":
        return text
    with suppress(ValueError):
        if 1 <= int(text) <= 1000:
            return int(text)
    raise click.BadParameter(f"{text!r} is not auto, or a number in the range from 1 to 1000.")


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=ANY_PATH)
@click.option("--against", metavar="BASELINE", help="without, git:REF, model:NAME, a folder or a saved RESULT.json.")
@click.option("--model", "models", multiple=True, metavar="MODEL", help="The agent's model. Repeat it to compare.")
@click.option("--agent", "agents", multiple=True, metavar="NAME[:MODEL]", help="The agent. Repeat it to compare.")
@click.option("--runs", callback=_read_runs, metavar="N|auto", help=_RUNS_HELP)
@click.option("--case", "case_globs", multiple=True, metavar="GLOB", help="Only the cases whose name matches.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the cases that have one of these tags.")
@click.option("--scaffold", is_flag=True, help="Run the cases' scaffold scripts, unconfined.")
@click.option("--trust-suite", is_flag=True, help="Let an imported suite run commands and allow tools.")
@pass_rule_options
@click.option("--record", type=FOLDER, metavar="DIR", help="Keep each trial as a cassette, for `askgate replay`.")
@shared.redact_option
@click.option("--resume", is_flag=True, help="Keep the trials of the last such eval, and run only the rest.")
@click.option("--ablate", is_flag=True, help="Cut out each section of the skill in turn, and see which cases notice.")
@skill_option
@click.option("--max-runs", type=click.IntRange(1), metavar="N", help="For --ablate. Default: 100.")
@batch_options
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs and their judges together.")
@eval_options
@fallback_options()
@shared.allow_ungated
@click.option("--dry-run", is_flag=True, help="List the cases, their runs and their likely cost, but start nothing.")
@shared.output_format
def command(
    paths: tuple[Path, ...],
    scaffold: bool,
    trust_suite: bool,
    pass_rule: PassRule,
    resume: bool,
    ablate: bool,
    skill_name: str | None,
    max_runs: int | None,
    batch: Batch,
    max_budget_usd: float | None,
    fallback: FallbackChoice,
    dry_run: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Run eval suites, and say whether a skill or an edit helped.

    PATH is a plugin, a skill, a folder of them or one file; by default, this folder. It finds evals.json,
    trigger sets, the cases of `claude plugin eval` and askgate's scenarios.

    \b
    askgate eval my-plugin
    askgate eval my-plugin --against without
    askgate eval my-plugin --against git:main --runs 5 --fail-if worse
    askgate eval my-plugin --model opus --model haiku
    askgate eval my-skill --ablate
    """
    from askgate.harness.cases.importers.location import Trust
    from askgate.harness.suites.evaluation import evaluate
    from askgate.harness.suites.forecast import CostHistory
    from askgate.harness.suites.planning import EvalOptions, check_eval, plan_eval
    from askgate.harness.suites.progress import Meter
    from askgate.harness.suites.trials import Execution

    root, trust = shared.runs_root(), Trust(trust_suite, scaffold)
    chosen["fail_if_worse"] = pass_rule.fail_if == "worse"
    options = EvalOptions(paths=paths or [Path()], runs_root=root, shard=batch.shard, trust=trust, **chosen)
    execution = Execution(root, fallback, None, batch.jobs, max_budget_usd, meter=Meter(tell))
    if ablate:
        from askgate.cli.ablate import ablate_command

        ablate_command(options, execution, skill_name, max_runs, batch.reports, resume, dry_run, as_json)
    if skill_name or max_runs:
        raise UsageError("--skill and --max-runs go with --ablate", "Add it, or choose cases with --case and --runs.")
    plan = plan_eval(options)
    check_eval(plan, options, fallback, jobs=batch.jobs)
    if options.record:
        check_writable(options.record / "cassette", "--record")
    tell_each_once((one_line(row.case.name), note) for row in plan.rows for note in row.notes)
    for error in plan.load_errors:
        tell(f"✗ not loaded: {error.message}" + (f"\n  {error.hint}" if error.hint else ""))
    log = options.trial_log(resume=resume)
    if dry_run:
        from askgate.harness.runs.dry_run import check_start

        for warning in check_start((trial.case.scenario.spec for trial in plan.trials()), fallback, root):
            tell(warning)
        to_run = [trial for trial in plan.trials() if log.kept(trial) is None]
        forecast = CostHistory(options.store).forecast(to_run, execution.jobs_for(to_run))
        _tell_plan(plan, forecast)
        summary = {
            "cases": [{"name": row.case.name} for row in plan.rows],
            "variants": [{"name": label.name} for label in plan.variants],
            "forecast": forecast,
        }
        errors = [error.message for error in plan.load_errors]
        shared.finish([], as_json, ok=not errors, summary=summary, loadErrors=errors)

    def on_batch(kept: int, pending: "Sequence[Trial]") -> None:
        if resume:
            tell(f"Resuming: {count(kept, 'trial')} kept, {len(pending)} to run.")
        if any(trial.case.scenario.spends_tokens for trial in pending):
            tell(str(CostHistory(options.store).forecast(pending, execution.jobs_for(pending))))

    execution = execution._replace(recording=options.recording(plan), on_result=_tell_trial)
    outcome = evaluate(plan, execution, log, on_batch, tell)
    if any(result.blocker for result in outcome.results):
        tell("Once that is mended, add --resume to keep the trials that have a score.")
    finish_eval(outcome, pass_rule, batch.reports, as_json, shard=batch.shard, shard_of=plan.shard_of)


def _tell_plan(plan: "Plan", forecast: "Forecast") -> None:
    from askgate.harness.suites.comparison import LOOKS
    from askgate.harness.suites.falls import MOST_FRESH_RUNS

    runs = [row.runs * len(row.to_run) for row in plan.rows]
    for row, own in zip(plan.rows, runs, strict=True):
        tell(f"{one_line(row.case.name, 300)} ({count(own, 'run')})")
    if sum(not label.is_baseline for label in plan.variants) > 1:
        tell(f"Variants: {one_line(', '.join(label.name for label in plan.variants), 1000)}")
    if forecast.runs:
        tell(str(forecast))
    if plan.adds_rounds:
        tell(f"--runs auto may go on to {LOOKS[-1]} runs of each: {count(sum(runs) * LOOKS[-1] // LOOKS[0], 'run')}.")
    if plan.retesting and plan.can_retest:
        tell(f"A case whose score falls far gets at most {MOST_FRESH_RUNS} fresh runs in each variant, beyond these.")
    failed = f", {len(plan.load_errors)} not loaded" if plan.load_errors else ""
    tell(f"Dry run: {count(len(runs), 'case')}, {count(sum(runs), 'run')}{failed}. Nothing was started.")


def _tell_trial(result: "TrialResult", number: int, total: int) -> None:
    outcome = "error" if result.score is None else f"{result.score:.2f}"
    lines = [f"[{number}/{total}] {outcome} {one_line(result.case)} ({one_line(result.variant)} {result.trial})"]
    lines += [f"✗ {one_line(failure.message, 300)}" for failure in result.verdict.failures]
    lines += [f"  {result.error.hint}"] if result.error and result.error.hint else []
    lines += [f"warning: {one_line(warning, 400)}" for warning in result.warnings]
    tell("\n  ".join(lines))
