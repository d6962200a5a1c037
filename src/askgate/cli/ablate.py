"""`askgate eval --ablate`."""

from typing import NoReturn

import click

from askgate.cli.envelope import print_envelope
from askgate.cli.experiments import load_cases, open_experiment, tell_cost
from askgate.errors import UsageError
from askgate.harness.authoring.ablation import ablate, sections_in
from askgate.harness.authoring.experiment import MAX_RUNS
from askgate.harness.authoring.versions import Versions, skill_under_test
from askgate.harness.report.ablation import ablation_text, write_ablation_page
from askgate.harness.report.formats import Reports
from askgate.harness.suites.planning import EvalOptions
from askgate.harness.suites.trial_log import TrialLog
from askgate.harness.suites.trials import Execution
from askgate.support.text import count, one_line, tell


def ablate_command(
    options: EvalOptions,
    execution: Execution,
    skill_name: str | None,
    max_runs: int | None,
    reports: Reports,
    resume: bool,
    dry_run: bool,
    as_json: bool,
) -> NoReturn:
    _refuse_other_flags(options, reports)
    cases = load_cases(options, execution)
    versions = Versions(skill_under_test(cases, options.paths, skill_name), cases, options)
    runs, max_runs = int(options.runs or 1), max_runs or MAX_RUNS
    sections, each = sections_in(versions.original.texts), len(versions.cases) * runs
    if not sections:
        raise UsageError(f"{versions.skill.file} has no text to cut out", "Write the skill's instructions first.")
    if max_runs < each:
        raise UsageError(f"the whole skill alone takes {count(each, 'run')}", "Raise --max-runs, or add --case.")
    tell(f"{count(len(sections), 'section')}, {count(len(versions.cases), 'case')}: at most {count(max_runs, 'run')}.")
    forecast = tell_cost(versions, options, execution, max_runs, dry_run=dry_run)
    if dry_run:
        tell(
            "\n".join(f"  {one_line(section.file)}:{section.line} {one_line(section.heading)}" for section in sections)
        )
        tell(f"Dry run: each takes up to {count(each, 'run')}, and 10 or more to confirm a fall. Nothing was started.")
        if as_json:
            print_envelope("eval", ok=True, results=[], summary={"sections": sections, "forecast": forecast})
        click.get_current_context().exit(0)
    command = ["ablate", str(versions.skill.folder)]
    log = TrialLog.of(options.store, command, resume=resume)
    try:
        with open_experiment(versions, execution, log, max_runs) as experiment:
            ablation = ablate(versions, experiment, runs, lambda news: tell(one_line(news, 200)))
    except KeyboardInterrupt:
        tell("Add --resume to keep the finished runs.")
        raise
    tell("\n" + ablation_text(ablation))
    if reports.html:
        write_ablation_page(ablation, reports.html)
    if as_json:
        summary = {"skill": ablation.skill, "sections": ablation.sections, "failing": ablation.failing}
        print_envelope("eval", ok=not ablation.fault, results=ablation.results, fault=ablation.fault, summary=summary)
    click.get_current_context().exit(2 if ablation.fault else 0)


def _refuse_other_flags(options: EvalOptions, reports: Reports) -> None:
    given = {
        "--against": options.against,
        "--fail-if": options.fail_if_worse,
        "--runs auto": options.runs == "auto",
        "--shard": options.shard,
        "--record": options.record,
        "--junit": reports.junit,
        "--markdown": reports.markdown,
        "a second --agent or --model": options.agents[1:] or options.models[1:],
    }
    for flag in filter(given.get, given):
        raise UsageError(f"--ablate does not go with {flag}", "It compares a skill with itself, and writes --html.")
