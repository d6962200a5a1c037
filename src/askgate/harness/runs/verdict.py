"""The one place where a run's verdict is derived from what was found."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from askgate.harness.events import FaultCategory, StopCode
from askgate.llm.spending import Spending

FailureCode = Literal[
    FaultCategory,
    StopCode,
    "agent",  # The agent reported an error, or gave no result.
    "load",  # A plugin, skill or hook did not load, or the model never got the prompt.
    "stalled",  # A prose question got no answer.
    "unasked",  # A question was settled without askgate.
    "undelivered",  # An answer did not reach the agent.
    "unsent",  # A follow-up was never sent.
    "assertion",
    "stale",  # What the model saw has changed since the recording.
    "redaction",  # The cassette fails without its secrets.
    "too large",  # The cassette cannot be kept within its limit.
    "budget",  # No money was left to start the run.
    "unfinished",
]
_CAUSES: tuple[FailureCode, ...] = ("diverged", "cut")  # The other failures follow from these, so they come first.


class Failure(Struct, frozen=True):
    code: FailureCode
    message: str


class NeverExpected(Failure, frozen=True):
    """A fault of the test itself, which counts even where failures with its code are expected."""


class AssertionResult(Struct, frozen=True):
    assertion: str  # Its key and value, as written.
    outcome: Literal["passed", "failed", "not checked"]
    evidence: str


class Findings(Struct, frozen=True, kw_only=True):
    """What a check has to add to a result."""

    failures: Sequence[Failure] = ()
    assertions: Sequence[AssertionResult] = ()
    warnings: Sequence[str] = ()
    expected: Sequence[FailureCode] = ()  # Failures of these kinds do not count.
    spent: Sequence[Spending] = ()  # By the models that the check called.
    judge_failed: bool = False
    blocker: str | None = None  # Both are as in `RunResult`.


class Verdict(Struct):
    passed: bool = field(name="pass")
    failures: list[Failure]


def derive_verdict(earlier: Sequence[Failure], findings: Findings) -> Verdict:
    """The verdict with these findings added. An assertion that was not checked fails the run, like one that failed."""
    unmet = [checked for checked in findings.assertions if checked.outcome != "passed"]
    failures = [
        *(failure for failure in findings.failures if failure.code in _CAUSES),
        *(
            failure
            for failure in earlier
            if failure.code not in findings.expected or isinstance(failure, NeverExpected)
        ),
        *(failure for failure in findings.failures if failure.code not in _CAUSES),
        *(Failure("assertion", f"{checked.assertion} {checked.outcome}: {checked.evidence}") for checked in unmet),
    ]
    return Verdict(passed=not failures, failures=failures)
