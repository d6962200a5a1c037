from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askgate.cli import options as shared
from askgate.cli.batch_options import jobs_option, report_file
from askgate.cli.options import ANY_PATH, FILE
from askgate.cli.run_options import fallback_options, scenario_options
from askgate.cli.writer_options import skill_option, writer_options
from askgate.errors import UsageError
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.llm.model import Model
from askgate.support.text import count, one_line, tell

if TYPE_CHECKING:
    from askgate.harness.authoring.experiment import Experiment
    from askgate.harness.authoring.improvement import Improvement
    from askgate.harness.authoring.versions import Texts, Versions
    from askgate.harness.events import Fault
    from askgate.harness.suites.planning import EvalOptions
    from askgate.harness.suites.trials import Execution

_GO_ON = "The same command goes on from here, and pays for no finished run again."


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=ANY_PATH)
@skill_option
@click.option("--apply", is_flag=True, help="Edit the skill, if the gain is confirmed.")
@click.option("--out", type=FILE, callback=report_file, help="Write a confirmed edit as a patch for `git apply`.")
@click.option("--html", type=FILE, callback=report_file, help="Write the diff, the verdict and the attempts as a page.")
@click.option("--max-runs", type=click.IntRange(1), metavar="N", help="With the confirmation. Default: 100.")
@click.option("--max-budget-usd", type=shared.USD, metavar="USD", help="For all runs and the writer together.")
@click.option("--resume/--no-resume", default=True, help="Go on with a search that was stopped. This is the default.")
@writer_options
@click.option("--case", "case_globs", multiple=True, metavar="GLOB", help="Only the cases whose name matches.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the cases that have one of these tags.")
@click.option("--scaffold", is_flag=True, help="Run the cases' scaffold scripts, unconfined.")
@click.option("--trust-suite", is_flag=True, help="Let an imported suite run commands and allow tools.")
@jobs_option
@scenario_options
@fallback_options()
@shared.allow_ungated
@click.option("--dry-run", is_flag=True, help="Say what it would run and likely cost, but start nothing.")
@shared.output_format
def command(
    paths: tuple[Path, ...],
    skill_name: str | None,
    apply: bool,
    out: Path | None,
    html: Path | None,
    max_runs: int | None,
    max_budget_usd: float | None,
    resume: bool,
    writer: Model,
    scaffold: bool,
    trust_suite: bool,
    jobs: int | None,
    fallback: FallbackChoice,
    dry_run: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Search for an edit of a skill, and confirm its gain on cases that it never saw.

    PATH is a skill or a plugin, with its suite in it or as a further PATH. The exit code is 0 only if a gain was
    confirmed. Without --apply no file of the skill changes.

    \b
    askgate improve my-skill
    askgate improve my-skill --apply
    askgate improve my-plugin --skill report --out report.patch
    """
    from askgate.cli.experiments import load_cases, tell_cost
    from askgate.harness.authoring.experiment import MAX_RUNS
    from askgate.harness.authoring.improvement import FEWEST_CASES, Allotment, Improvement, with_a_played_user
    from askgate.harness.authoring.memory import memory_file, note_applying
    from askgate.harness.authoring.revisions import SkillFiles
    from askgate.harness.authoring.versions import Versions, skill_under_test
    from askgate.harness.cases.importers.location import Trust
    from askgate.harness.report.improvement import improvement_text, write_improvement_page
    from askgate.harness.report.output import write_output
    from askgate.harness.suites.planning import EvalOptions
    from askgate.harness.suites.progress import Meter
    from askgate.harness.suites.trials import Execution

    root, max_runs = shared.runs_root(), max_runs or MAX_RUNS
    options = EvalOptions(paths=paths or [Path()], runs_root=root, trust=Trust(trust_suite, scaffold), **chosen)
    execution = Execution(root, fallback, None, jobs, max_budget_usd, meter=Meter(tell))
    cases = load_cases(options, execution)
    skill = skill_under_test(cases, options.paths, skill_name)
    kept = memory_file(options.store, skill.folder)
    if not dry_run and _takes_back_half_an_edit(kept, apply=apply):
        cases = load_cases(options, execution)
    cases = list(map(with_a_played_user, cases))
    if out:  # An earlier patch in the skill's folder would show the edit to the original's runs.
        cases = [case.with_spec(hidden=[*case.scenario.spec.hidden, str(out.absolute())]) for case in cases]
    versions = Versions(skill, cases, options)
    files, size = SkillFiles(versions.skill.folder, versions.original.texts), len(versions.cases)
    if size < FEWEST_CASES:
        outcome = Improvement(verdict="nothing to search", reasons=[f"it takes {FEWEST_CASES} cases to hold some back"])
        tell(improvement_text(outcome, f"The suite has {size}."))
        shared.finish([], as_json, ok=False, summary=outcome)
    enough = next(runs for runs in range(max_runs, 10**9) if Allotment.of(versions.cases, runs).covers(size, runs))
    if enough > max_runs:
        message = f"{count(max_runs, 'run')} cannot try and confirm an edit on {size} cases"
        raise UsageError(message, f"Give --max-runs {enough} or more, or choose fewer with --case.")
    tell(f"{one_line(versions.skill.name)}, {size} cases: at most {max_runs} runs, and some calls to the writer.")
    forecast = tell_cost(versions, options, execution, max_runs, dry_run=dry_run)
    if dry_run:
        tell("Dry run. Nothing was started.")
        listed = [{"name": case.name} for case in versions.cases]
        shared.finish([], as_json, ok=True, summary={"cases": listed, "maxRuns": max_runs, "forecast": forecast})

    outcome, texts, experiment, fault = _search(versions, options, execution, writer, max_runs, resume=resume)
    usd = experiment.runner.spent_usd if any(result.model == "live" for result in experiment.results) else 0
    spent = f"It took {count(len(experiment.results), 'run')}" + (f"; this call spent ${usd:.2f}." if usd else ".")
    if outcome.verdict == "better":
        outcome.patch = files.patch(texts).decode(errors="replace")
    tell("\n" + improvement_text(outcome, spent))
    if html:
        write_improvement_page(outcome, versions.skill.name, spent, html)
    if fault:
        tell("\n  ".join(filter(None, [f"askgate: {fault.message}", fault.hint, _GO_ON])))
    elif outcome.patch:
        if out:
            write_output(out, files.patch(texts), "Give --out another path.")
        if out and not apply:
            tell(f"In {files.root}, apply it with: git apply {out.absolute()}")
        if apply:
            files.apply(texts, partial(note_applying, kept))
        tell(f"Applied to {versions.skill.folder}." if apply else "Add --apply to edit the skill. It needs no new run.")
    if as_json:
        from askgate.cli.envelope import print_envelope

        print_envelope("improve", ok=bool(outcome.patch), results=experiment.results, fault=fault, summary=outcome)
    click.get_current_context().exit(2 if fault else 0 if outcome.patch else 1)


def _takes_back_half_an_edit(memory: Path, *, apply: bool) -> bool:
    """Whether a kill has cut `--apply` short. The skill is then put back, so that the search's runs hold again."""
    from askgate.harness.authoring.memory import note_applying, read_memory
    from askgate.harness.authoring.revisions import is_half_applied, take_back

    changes = read_memory(memory).applying
    if is_half := is_half_applied(changes):
        if not apply:
            raise UsageError("the last call was killed as it applied its edit", "Add --apply to finish that.")
        take_back(changes)
    if changes:
        note_applying(memory, [])
    return is_half


def _search(
    versions: "Versions", options: "EvalOptions", execution: "Execution", writer: Model, max_runs: int, *, resume: bool
) -> "tuple[Improvement, Texts, Experiment, Fault | None]":
    """The outcome, the best texts, all trials, and what stopped it."""
    from askgate.cli.experiments import open_experiment
    from askgate.harness.authoring.experiment import Halted
    from askgate.harness.authoring.improvement import Improver
    from askgate.harness.authoring.memory import memory_file, read_memory, write_memory
    from askgate.harness.authoring.revising import Reviser
    from askgate.harness.suites.trial_log import TrialLog

    path = memory_file(options.store, versions.skill.folder)
    memory, fault = read_memory(path), None
    save = partial(write_memory, path, memory)
    if not resume:
        memory.end_search()
    save()
    command = ["improve", str(versions.skill.folder), memory.search]
    log = TrialLog.of(options.store, command, resume=True)
    if log.path.exists():
        tell("Keeping the runs of the last search that still hold. --no-resume starts afresh.")
    with open_experiment(versions, execution, log, max_runs) as experiment:
        revise = Reviser(writer, experiment.runner, execution.budget_usd, memory, save).revise
        improver = Improver(versions.original, versions.cases, experiment, revise, memory, save, tell)
        try:
            improver.improve()
        except Halted as halt:
            fault, improver.outcome.reasons = halt.fault, ["the search was stopped"]
        except KeyboardInterrupt:
            tell(_GO_ON)
            raise
    # A confirmed search is kept for --apply, and one that lacked runs for a higher --max-runs.
    if improver.outcome.verdict != "better" and not (fault or experiment.ran_short):
        memory.end_search()
        save()
    return improver.outcome, improver.best.texts, experiment, fault
