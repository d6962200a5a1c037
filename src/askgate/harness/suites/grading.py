"""Running one trial, and giving it a score."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from msgspec.structs import asdict, replace

from askgate.harness.cases.importers.cases import CaseCheck
from askgate.harness.cases.running import check_run, run_scenario
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes.record import RecordingTarget, Tape, keep_recording
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.skills import loaded_among
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.events import Fault, TurnEnded
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.supervisor import FinishedRun, Supervisor
from askgate.harness.runs.verdict import Findings
from askgate.harness.suites.arms import Arm
from askgate.harness.suites.results import NEVER_LOADED, CheckResult, TrialResult, Variant, score_of
from askgate.harness.suites.trials import Trial
from askgate.support.text import one_line

_NOT_THE_SKILLS_DOING = ("usage", "runtime", "internal", "interrupted", "agent", "load", "budget", "unfinished")


def run_trial(
    trial: Trial, arm: Arm, decider: GateDecider, root: Path, cap_usd: float | None, target: RecordingTarget | None
) -> TrialResult:
    results: list[CheckResult] = []

    def check(scenario: Scenario, run: FinishedRun, evidence: Evidence) -> list[Findings]:
        """A run that has failed already scores 0 whatever its checks say, so no judge is paid for it."""
        may_fail = Assertion("result", "error") in scenario.assertions
        if any(not (may_fail and failure.code == "agent") for failure in run.result.verdict.failures):
            return []
        checks = [*arm.scored, *arm.unscored]
        assertions = scenario.assertions + [check.assertion for check in arm.unscored]
        (found,) = check_run(replace(scenario, assertions=assertions), run, evidence)
        outcomes = found.assertions[len(assertions) - len(checks) :]
        named = [replace(one, assertion=check.name) for one, check in zip(outcomes, checks, strict=True)]
        results.extend(
            CheckResult(check.name, one.outcome, one.evidence, check.weight, scored=position < len(arm.scored))
            for position, (one, check) in enumerate(zip(map(run.passed_values.hidden_in, named), checks, strict=True))
        )
        return [replace(found, assertions=named[: len(arm.scored)])]

    scenario, supervisor, tape = trial.scenario, Supervisor(decider), Tape()
    if target:  # No file describes a variant, so the cassette must.
        scenario, supervisor = replace(scenario, path=None), supervisor._replace(endpoint=tape.endpoint)
    run = run_scenario(
        scenario, supervisor, root, cap_usd=cap_usd, saved_to=[target.path] if target else [], check=check
    )
    if target:
        keep_recording(run, tape.turns, target)
    log, observed = run.log, RunView(run.evidence, run.result)
    ran_out = log.end.timed_out or bool(log.failed_turn and log.failed_turn.out_of_turns)
    counts_anyway = ran_out and not (log.end.timed_out and arm.scenario.only_trigger)
    graded = trial_result(trial, run.result, results, counts_anyway=counts_anyway)
    graded.ended_on_question = bool(log.stalled and not log.stalled.went_on)
    graded.skill_loaded = bool(loaded_among(observed, arm.skills)) if arm.skills else None
    graded.turns = sum(turn.model_turns or 0 for turn in observed.all(TurnEnded)) or None
    graded.warnings += _warnings(graded, log, arm)
    return graded


def _warnings(result: TrialResult, log: LogSummary, arm: Arm) -> Iterator[str]:
    if log.stalled and result.ended_on_question and not _has(arm.scored, "ends_on_question"):
        yield f"it ended on a question that nobody answered (see --answer): {one_line(log.stalled.question, 300)}"
    is_tested = _has(arm.scored, "should_trigger")
    if result.variant == "candidate" and result.skill_loaded is False and not (is_tested or result.is_error):
        yield NEVER_LOADED


def trial_result(
    trial: Trial, result: RunResult, checks: Sequence[CheckResult] = (), *, counts_anyway: bool = False
) -> TrialResult:
    """`counts_anyway` is for a run that its own limit of time or turns ended."""
    failures = [failure for failure in result.verdict.failures if failure.code != "assertion"]
    problems = [] if counts_anyway else [one.message for one in failures if one.code in _NOT_THE_SKILLS_DOING]
    problems += [f"{one.name}: {one.evidence}" for one in checks if one.scored and one.outcome == "not checked"]
    result.error = result.error or (Fault("runtime", problems[0]) if problems else None)
    return TrialResult(
        **asdict(result),
        case=trial.scenario.name,
        variant=cast(Variant, trial.variant),
        trial=trial.number,
        score=None if problems else 0.0 if failures else score_of(checks),
        is_error=bool(problems),
        checks=list(checks),
    )


def _has(checks: Sequence[CaseCheck], key: str) -> bool:
    return any(check.assertion.key == key for check in checks)
