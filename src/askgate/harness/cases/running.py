"""Running a scenario live."""

import os
from collections.abc import Sequence
from pathlib import Path

from askgate.harness.cases.scenario import Scenario
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.command_runs import run_commands
from askgate.harness.checks.evidence import CommandOutcome, Evidence, collect_evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.skills import Trigger, loaded_among
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.events import Event, SessionStarted, ToolReturned
from askgate.harness.runs.hiding import places_of_scenario
from askgate.harness.runs.live import run_live
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.supervisor import FinishedRun, Observer, StopRun, Supervisor
from askgate.harness.runs.verdict import Findings
from askgate.harness.spec import RunSpec


class ScenarioRun(Supervisor):
    """One run of a scenario that has passed `check_scenario`."""

    evidence: Evidence  # Once it has run.
    saved_to: Sequence[Path] = ()  # Other places that the run is saved to. They hold a simulated user's facts.

    def __init__(self, scenario: Scenario, fallback: GateDecider, observer: Observer | None = None) -> None:
        super().__init__(fallback, observer)
        self.scenario = scenario
        self._seen: list[Event] = []

    def run(self, runs_root: Path, cap_usd: float | None = None) -> RunResult:
        """`cap_usd` is the run's share of a larger budget."""
        limits = filter(None, (cap_usd, self.scenario.spec.max_budget_usd))
        spec = self.scenario.with_spec(max_budget_usd=min(limits, default=None)).spec
        if spec.user:
            own = places_of_scenario(self.scenario.path) if self.scenario.path else []
            spec = spec.overridden({"hidden": [*own, *map(os.path.abspath, self.saved_to)]})
        return run_live(spec, self, runs_root)

    def observe(self, event: Event) -> None:
        super().observe(event)
        if trigger := self.scenario.only_trigger:
            self._seen.append(event)
            if isinstance(event, SessionStarted | ToolReturned) and self._has_loaded(trigger):
                raise StopRun("triggered", "the skill has loaded")

    def examine(self, run: FinishedRun) -> list[Findings]:
        self.evidence = collect_evidence(run.folder)
        return [self.check(self.scenario.assertions, run)]

    def check(self, assertions: Sequence[Assertion], run: FinishedRun) -> Findings:
        from askgate.harness.endpoints.judges import judge_of

        def execute() -> list[CommandOutcome]:
            return run_commands(assertions, run.folder, run.folder.read(run.folder.spec, RunSpec)) if is_whole else []

        judge, is_whole = judge_of(self.scenario.spec), not run.log.ended_early
        return check_assertions(assertions, self.evidence, run.result, ask_judge=is_whole, judge=judge, execute=execute)

    def _has_loaded(self, trigger: Trigger) -> bool:
        so_far = RunView(Evidence(events=self._seen), LogSummary(self._seen).result(None))
        return bool(loaded_among(so_far, trigger.skills))


def fallback_choice(scenario: Scenario, flags: FallbackChoice) -> FallbackChoice:
    """A channel outranks the scenario's `on_unanswered`, which outranks the flag of that name."""
    if flags.uses_model:
        return flags._replace(intent=flags.intent or scenario.intent)
    if flags.channels:
        return flags
    if scenario.on_unanswered == "llm":
        return FallbackChoice(decider_llm=True, intent=scenario.intent, decider_model=flags.decider_model)
    return FallbackChoice(on_unanswered=scenario.on_unanswered or flags.on_unanswered)
