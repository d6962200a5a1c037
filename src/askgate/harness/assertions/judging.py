"""Judging assertions on evidence. A live run and a replay share it."""

from collections.abc import Sequence

from askgate.harness.assertions import KINDS
from askgate.harness.assertions.assertion import Assertion
from askgate.harness.assertions.evidence import Evidence
from askgate.harness.assertions.kinds import NotChecked
from askgate.harness.assertions.observed import Observed
from askgate.harness.runs.result import AssertionResult, RunResult

# The failures of a verdict that an assertion declares to be expected.
_EXPECTED = {"agent": Assertion("result", "error"), "stalled": Assertion("allow_stall", True)}


def check_assertions(
    assertions: Sequence[Assertion], evidence: Evidence, result: RunResult, *, ask_judge: bool
) -> list[AssertionResult]:
    """Give the list to `result.add_assertions`. Failures that the assertions expect are lifted from `result`.

    With `ask_judge`, a model gives the verdicts that `evidence.judgements` lacks, and they are added to it.
    """
    verdict = result.verdict
    if expected := [failure for failure in verdict.failures if _EXPECTED.get(failure.code) in assertions]:
        verdict.failures = [failure for failure in verdict.failures if failure not in expected]
        verdict.passed = not verdict.failures
    run = Observed(evidence, result, ask_judge=ask_judge)
    return [_check(assertion, run) for assertion in assertions]


def _check(assertion: Assertion, run: Observed) -> AssertionResult:
    try:
        finding = KINDS[assertion.key].check(run, assertion.value)
    except NotChecked as missing:
        return AssertionResult(str(assertion), "not checked", str(missing))
    return AssertionResult(str(assertion), "passed" if finding.holds else "failed", finding.evidence)
