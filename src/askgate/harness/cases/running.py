"""Running a scenario live."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.harness.cases.scenario import Scenario
from askgate.harness.checks.command_runs import run_commands
from askgate.harness.checks.evidence import CommandOutcome, Evidence, collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.skills import Trigger, loaded_among
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.events import Event, SessionStarted, ToolReturned
from askgate.harness.runs.hiding import places_of_scenario
from askgate.harness.runs.live import run_live
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.supervisor import FinishedRun, Observer, StopRun, Supervisor
from askgate.harness.runs.verdict import Findings
from askgate.llm.model import model_for


class ScenarioRun(NamedTuple):
    """A finished run of a scenario, from which a cassette or a score is made."""

    scenario: Scenario
    result: RunResult
    log: LogSummary
    evidence: Evidence


def check_run(scenario: Scenario, run: FinishedRun, evidence: Evidence) -> list[Findings]:
    """The outcome of each check, under its name. A run that ended early gets no judge and no commands."""
    assertions, is_whole = [check.assertion for check in scenario.checks], not run.log.ended_early

    def execute() -> list[CommandOutcome]:
        return run_commands(assertions, run.folder, run.folder.read_spec()) if is_whole else []

    judge = model_for("judge", scenario.spec.judge_model, scenario.spec.judge_url) if is_whole else None
    skill = scenario.judges_skill_files
    findings = check_assertions(assertions, evidence, run.result, judge=judge, skill_files=skill, execute=execute)
    outcomes = zip(scenario.checks, findings.assertions, strict=True)
    return [replace(findings, assertions=[replace(found, assertion=check.label) for check, found in outcomes])]


def run_scenario(
    scenario: Scenario,
    supervisor: Supervisor,
    runs_root: Path,
    *,
    cap_usd: float | None = None,
    saved_to: Sequence[Path] = (),
    check: Callable[[Scenario, FinishedRun, Evidence], list[Findings]] = check_run,
) -> ScenarioRun:
    """One run of a scenario that has passed `check_scenario`.

    `cap_usd` is its share of a larger budget. `saved_to` are other places that will hold its assertions or facts.
    Unless the supervisor has an observer of its own, a test of a trigger ends as soon as the skill has loaded.
    """
    limits = filter(None, (cap_usd, scenario.spec.max_budget_usd))
    spec = scenario.with_spec(max_budget_usd=min(limits, default=None)).spec
    spec = spec.overridden({"hidden": [*places_of_scenario(scenario.path, spec), *map(os.path.abspath, saved_to)]})
    if not supervisor.observer and (trigger := scenario.only_trigger):
        supervisor = supervisor._replace(observer=_stopping_at(trigger))
    evidence = Evidence(events=[])

    def examine(run: FinishedRun) -> list[Findings]:
        nonlocal evidence
        evidence = collect_evidence(run.folder)
        return check(scenario, run, evidence)

    run = run_live(spec, supervisor._replace(examine=examine), runs_root)
    return ScenarioRun(scenario, run.result, run.log, evidence)


def _stopping_at(trigger: Trigger) -> Observer:
    seen: list[Event] = []

    def observe(event: Event) -> None:
        seen.append(event)
        if isinstance(event, SessionStarted | ToolReturned):
            so_far = RunView(Evidence(events=seen), LogSummary(seen).result(None))
            if loaded_among(so_far, trigger.skills):
                raise StopRun("triggered", "the skill has loaded")

    return observe


def fallback_choice(scenario: Scenario, flags: FallbackChoice) -> FallbackChoice:
    """Who answers what the scenario leaves: a channel, else its `on_unanswered`, else the flag of that name."""
    if flags.uses_model:
        return flags._replace(intent=flags.intent or scenario.intent)
    if flags.channels:
        return flags
    if scenario.on_unanswered == "llm":
        return FallbackChoice(
            decider_llm=True, intent=scenario.intent, decider_model=flags.decider_model, decider_url=flags.decider_url
        )
    return FallbackChoice(on_unanswered=scenario.on_unanswered or flags.on_unanswered)
