"""Judging assertions on evidence. A live run and a replay share it."""

from collections.abc import Sequence

from askgate.harness.assertions.assertion import Assertion
from askgate.harness.assertions.evidence import Evidence
from askgate.harness.assertions.kinds import NotChecked
from askgate.harness.assertions.mistakes import error_in
from askgate.harness.assertions.observed import Observed
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.verdict import AssertionResult, FailureCode, Findings

# The failures of a verdict that an assertion declares to be expected.
_EXPECTED: dict[FailureCode, Assertion] = {
    "agent": Assertion("result", "error"),
    "stalled": Assertion("allow_stall", True),
}


def check_assertions(
    assertions: Sequence[Assertion], evidence: Evidence, result: RunResult, *, ask_judge: bool
) -> Findings:
    """With `ask_judge`, a model gives the verdicts that `evidence.judgements` lacks, and they are added to it."""
    run = Observed(evidence, result, ask_judge=ask_judge)
    return Findings(
        assertions=[_check(assertion, run) for assertion in assertions],
        expected=[code for code, assertion in _EXPECTED.items() if assertion in assertions],
        spent=run.spent,
    )


def _check(assertion: Assertion, run: Observed) -> AssertionResult:
    try:
        finding = assertion.kind.check(run, assertion.value)
    except NotChecked as missing:
        return AssertionResult(str(assertion), "not checked", str(missing))
    if finding.holds and (error := error_in(assertion)):  # A cassette can hold what a run would have refused.
        return AssertionResult(str(assertion), "not checked", f"{error.message}. {error.hint}")
    return AssertionResult(str(assertion), "passed" if finding.holds else "failed", finding.evidence)
