"""One trial: running a case in a variant, and giving the run a score."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from askgate.errors import UsageError
from askgate.harness.agents.traits import traits_of
from askgate.harness.cases.running import ScenarioRun, check_run, run_scenario
from askgate.harness.cases.scenario import Case, Scenario
from askgate.harness.cassettes.record import RecordingTarget, Tape, keep_recording
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.run_view import RunView
from askgate.harness.checks.skills import loaded_among
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.deciders.protocol import GateDecider
from askgate.harness.events import Fault, TurnEnded
from askgate.harness.plugins import Plugin
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.pruning import drop_unchanged_inputs
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.supervisor import FinishedRun, Observer, Supervisor
from askgate.harness.runs.verdict import Findings
from askgate.harness.sandbox.confinement import how_to_mend, why_no_sandbox
from askgate.harness.spec import RunSpec
from askgate.harness.suites.pace import jobs_for
from askgate.harness.suites.progress import Meter
from askgate.harness.suites.results import CANDIDATE, NEVER_LOADED, CheckResult, TrialResult, VariantLabel
from askgate.support.text import one_line


class Trial(NamedTuple):
    case: Case  # As its variant has it.
    variant: VariantLabel = CANDIDATE
    number: int = 1
    row: int = 0  # The case's position in the suite.


class Execution(NamedTuple):
    """How a suite's trials are run."""

    runs_root: Path
    fallback: FallbackChoice = FallbackChoice()
    decider: GateDecider | None = None  # It outranks `fallback`, and serves every trial.
    jobs: int | None = 1  # None for as many as is safe.
    budget_usd: float | None = None
    # A run that has failed scores 0 whatever its checks say, so an eval pays no judge for it. `run` checks it too.
    for_scores: bool = True
    recording: Callable[[Trial], RecordingTarget] | None = None
    on_start: Callable[[Trial], Observer | None] = lambda trial: None  # It gives what shows the run's progress.
    on_recorded: Callable[[Path], None] = lambda cassette: None
    on_result: Callable[[TrialResult, int, int], None] = lambda result, number, total: None
    meter: Meter | None = None

    def jobs_for(self, trials: Sequence[Trial]) -> int:
        """The most of these trials that run at once."""
        return self.jobs or jobs_for((trial.case.scenario.spec for trial in trials), self.fallback)


def run_trial(trial: Trial, execution: Execution, fallback: GateDecider, cap_usd: float | None) -> TrialResult:
    written = execution.fallback.with_models(trial.case.scenario.spec)
    spec, warnings = trial.case.on_snapshots(written) if trial.case.on_snapshots else (written, [])
    copies = dict(zip(written.plugins, spec.plugins, strict=True))
    skills = [name for plugin in trial.case.subjects for name in Plugin(copies.get(plugin, plugin)).skill_names]
    if execution.for_scores and not (skills or trial.variant.is_baseline) and _checks(trial.case, "should_trigger"):
        # Every query that must not load the skill would pass.
        raise UsageError("no skill was found that could load", "Put the suite in the skill's folder, or add --plugin.")
    scenario = replace(trial.case.scenario, spec=written)
    supervisor, tape = Supervisor(fallback, execution.on_start(trial)), Tape()
    if target := execution.recording and execution.recording(trial):
        supervisor = supervisor._replace(endpoint=tape.endpoint)
        if execution.for_scores:  # No file describes a variant, so the cassette must.
            scenario = replace(scenario, path=None)
    checks: list[CheckResult] = []

    def check(scenario: Scenario, run: FinishedRun, evidence: Evidence) -> list[Findings]:
        findings, graded = _grade(scenario, run, evidence, for_scores=execution.for_scores)
        checks.extend(graded)
        return [findings]

    saved_to = [target.path] if target else []
    frozen = replace(scenario, spec=spec)
    run = run_scenario(frozen, supervisor, execution.runs_root, cap_usd=cap_usd, saved_to=saved_to, check=check)
    run.result.warnings += warnings
    as_written = run._replace(scenario=scenario)
    if target and (cassette := keep_recording(as_written, tape.turns, target._replace(ran_as=spec))):
        execution.on_recorded(cassette)
    if execution.for_scores:
        _require_a_sandbox(run.result)
    if run.log.end.timed_out and scenario.only_trigger:  # The skill might yet have loaded.
        run.result.ran_out = False
    is_open = run.log.stalled or (run.log.end.fault and run.log.end.fault.category == "unanswered")
    if execution.for_scores and is_open and run.log.reader_failure:  # The reader might have settled the question.
        run.result.ran_out = False
        run.result.fail("runtime", run.log.reader_failure)
    result = trial_result(trial, run.result, checks, for_scores=execution.for_scores)
    view = RunView(run.evidence, run.result)
    result.ended_on_question = bool(run.log.stalled and not run.log.stalled.went_on)
    result.skill_loaded = bool(loaded_among(view, skills)) if skills else None
    result.turns = sum(turn.model_turns or 0 for turn in view.all(TurnEnded)) or None
    result.agent_version, result.served_model = run.log.session.agent_version or None, run.log.served_model
    if execution.for_scores:
        result.warnings += _warnings(trial, run, result)
        _tidy(result, written)
    return result


def trial_result(
    trial: Trial, run: RunResult, checks: Sequence[CheckResult] = (), *, for_scores: bool = True
) -> TrialResult:
    result = TrialResult(
        **asdict(run),
        case=trial.case.name,
        variant=trial.variant.name,
        trial=trial.number,
        case_digest=trial.case.digest,
        score=None,
        checks=[*checks],
    )
    result.set_score()
    if result.is_error and for_scores:  # In an eval every error sets the exit code 2.
        result.error = result.fault
    return result


def _grade(
    scenario: Scenario, run: FinishedRun, evidence: Evidence, *, for_scores: bool
) -> tuple[Findings, list[CheckResult]]:
    """What a finished run's checks add to its verdict, and the outcome of each."""
    may_fail = Assertion("result", "error") in scenario.assertions
    if for_scores and any(not (may_fail and failure.code == "agent") for failure in run.result.verdict.failures):
        return Findings(), []
    (findings,) = check_run(scenario, run, evidence)
    outcomes = list(zip(scenario.checks, findings.assertions, strict=True))
    graded = [
        run.passed_values.hidden_in(CheckResult(check.label, found.outcome, found.evidence, check.weight, check.scored))
        for check, found in outcomes
        if not check.is_waiver
    ]
    counted = [found for check, found in outcomes if check.scored and not (for_scores and check.is_waiver)]
    return replace(findings, assertions=counted), graded


def _require_a_sandbox(result: RunResult) -> None:
    """Makes an error of a run in which a shell command was refused because the sandbox does not work here."""
    is_meant = os.environ.get("ASKGATE_SANDBOX") == "off"
    is_refused = any(call.startswith("Bash") for call in result.refused_unasked)
    if is_refused and not is_meant and traits_of(result.agent).has_sandbox and (problem := why_no_sandbox()):
        result.blocker = f"a shell command was refused, since there is no sandbox: {problem}"
        result.error, result.ran_out = Fault("runtime", result.blocker, how_to_mend(problem)), False
        result.fail("runtime", result.blocker)


def _tidy(result: TrialResult, written: RunSpec) -> None:
    """Has the run's folder name the originals, which outlive their snapshots, and hold no needless copy."""
    folder = RunFolder(Path(str(result.out_dir)))
    with suppress(UsageError, OSError):
        inputs = {name: getattr(written, name) for name in ("plugins", "project", "folders", "files", "uploads")}
        folder.write(folder.spec, replace(folder.read_spec(), **inputs))
        if result.passed:
            drop_unchanged_inputs(folder)


def _warnings(trial: Trial, run: ScenarioRun, result: TrialResult) -> Iterator[str]:
    if run.log.stalled and result.ended_on_question and not _checks(trial.case, "ends_on_question"):
        yield f"it ended on a question that nobody answered (see --answer): {one_line(run.log.stalled.question, 300)}"
    is_expected = trial.variant.is_baseline or result.is_error or _checks(trial.case, "should_trigger")
    if result.skill_loaded is False and not is_expected:
        yield NEVER_LOADED


def _checks(case: Case, key: str) -> bool:
    return any(check.scored and check.assertion.key == key for check in case.checks)
