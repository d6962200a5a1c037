"""Checking assertions on evidence. A live run and a replay share it."""

from collections.abc import Callable, Sequence

from askgate.errors import ModelUnavailable
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import CommandOutcome, Evidence
from askgate.harness.checks.kinds import NotChecked
from askgate.harness.checks.mistakes import error_in
from askgate.harness.checks.run_view import RunView
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import AssertionResult, FailureCode, Findings
from askgate.llm.model import Model

Execute = Callable[[], list[CommandOutcome]]

# The failures of a verdict that an assertion declares to be expected.
_EXPECTED: dict[FailureCode, Assertion] = {
    "agent": Assertion("result", "error"),
    "stalled": Assertion("allow_stall", True),
}


def check_assertions(
    assertions: Sequence[Assertion],
    evidence: Evidence,
    result: RunResult,
    *,
    execute: Execute | None = None,
    judge: Model | None = None,
    skill_files: Sequence[str] = (),
) -> Findings:
    """The outcome of each assertion. `judge` gives the judgements that `evidence` lacks, and they are added to it.

    `execute` runs the commands of the `command` assertions, and their outcomes go into `evidence` too.
    """
    run = RunView(evidence, result, judge, skill_files)
    for assertion in assertions:
        run.asserted[assertion.key].append(assertion.value)
    # A command can change the workspace, which the others must see as it was left.
    early = {index: _check(assertion, run) for index, assertion in enumerate(assertions) if assertion.key != "command"}
    if execute and run.asserted["command"]:
        evidence.commands = execute()
    return Findings(
        assertions=[early.get(index) or _check(assertion, run) for index, assertion in enumerate(assertions)],
        expected=[code for code, assertion in _EXPECTED.items() if assertion in assertions],
        spent=run.account.spent,
        judge_failed=run.judge_error is not None,
        blocker=run.judge_error.message if isinstance(run.judge_error, ModelUnavailable) else None,
    )


def _check(assertion: Assertion, run: RunView) -> AssertionResult:
    try:
        observation = assertion.kind.check(run, assertion.value)
    except NotChecked as missing:
        return AssertionResult(str(assertion), "not checked", str(missing))
    if observation.holds and (error := error_in(assertion)):  # A cassette can hold what a run would have refused.
        return AssertionResult(str(assertion), "not checked", f"{error.message}. {error.hint}")
    is_live = run.evidence.workspace is not None
    if is_live and not observation.holds and not assertion.kind.depends_on_answers:
        run.evidence.found_live.append(str(assertion))
    elif not is_live and observation.holds and str(assertion) in run.evidence.found_live:
        return AssertionResult(str(assertion), "not checked", "it failed when recorded, on text since redacted")
    return AssertionResult(str(assertion), "passed" if observation.holds else "failed", observation.evidence)
