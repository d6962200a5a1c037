from pathlib import Path

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import Batch, batch_options
from askgate.cli.eval_options import Selection, check_flags, selection_options, tell_notes, tell_plan, tell_trial
from askgate.cli.eval_reports import Passing, Reports, finish_eval, passing_options
from askgate.cli.options import ANY_PATH, FOLDER
from askgate.cli.run_options import Given, fallback_options, scenario_options
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.support.text import count, tell


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=ANY_PATH)
@click.option("--against", metavar="BASELINE", help="without, git:REF, model:NAME, a folder or a saved RESULT.json.")
@selection_options
@passing_options
@click.option("--record", type=FOLDER, metavar="DIR", help="Keep each trial as a cassette, for `askgate replay`.")
@shared.redact_option
@click.option("--resume", is_flag=True, help="Keep the trials of the last such eval, and run only the rest.")
@batch_options
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs and their judges together.")
@scenario_options
@fallback_options()
@shared.allow_ungated
@click.option("--dry-run", is_flag=True, help="List the cases and count the runs, but start nothing.")
@shared.output_format
def command(
    paths: tuple[Path, ...],
    against: str | None,
    selection: Selection,
    passing: Passing,
    record: Path | None,
    redact: tuple[str, ...],
    resume: bool,
    batch: Batch,
    max_budget_usd: float | None,
    given: Given,
    fallback: FallbackChoice,
    allow_ungated: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Run eval suites, and say whether a skill or an edit helped.

    PATH is a plugin, a skill, a folder of them or one file; by default, this folder. It finds evals.json,
    trigger sets, the cases of `claude plugin eval` and askgate's scenarios.

    \b
    askgate eval my-plugin
    askgate eval my-plugin --against without
    askgate eval my-plugin --against git:main --runs 5 --fail-if worse
    """
    from askgate.harness.cases.importers.cases import Trust
    from askgate.harness.suites.planning import EvalOptions, plan_eval
    from askgate.harness.suites.running import Eval, outcome_without_trials
    from askgate.llm.claude_binary import NO_LOGIN

    options = EvalOptions(
        paths=paths or [Path()],
        runs_root=shared.runs_root(),
        given=given,
        against=against,
        runs=selection.runs,
        case_globs=selection.case,
        tags=selection.tag,
        shard=batch.shard,
        trust=Trust(selection.trust_suite, selection.scaffold),
        allow_ungated=allow_ungated,
        record=record,
    )
    plan = plan_eval(options)
    check_flags(plan, fallback, batch.jobs, passing.fail_if)
    tell_notes(plan)
    if dry_run:
        from askgate.harness.runs.dry_run import check_start

        tell("\n".join(check_start((trial.scenario.spec for trial in plan.trials()), fallback, options.runs_root)))
        tell_plan(plan)
        outcome = outcome_without_trials(plan)
        summary = {"cases": [{"name": name} for name in outcome.cases]}
        shared.finish([], as_json, ok=not outcome.load_errors, summary=summary, loadErrors=outcome.load_errors)
    running = Eval(plan, resume=resume)
    if resume:
        tell(f"Resuming: {count(running.resumed, 'trial')} kept, {len(running.pending)} to run.")
    for number, result in enumerate(
        running.run(fallback, jobs=batch.jobs, budget_usd=max_budget_usd, redact=redact), 1
    ):
        tell_trial(result, number, len(running.pending))
        if result.model == "live" and NO_LOGIN in result.warnings and number < len(running.pending):
            tell("Stopped, since the other trials need that login too. Add --resume to keep those that have a score.")
            break
    reports = Reports(batch.junit, batch.html, batch.markdown)
    finish_eval(running.outcome(), passing, reports, as_json, shard=batch.shard)
