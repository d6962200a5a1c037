"""How many runs passed, with errors counted apart."""

from collections.abc import Sequence
from typing import NamedTuple

from askgate.harness.runs.result import RunResult


class Tally(NamedTuple):
    """`runs` are those that tell something about the skill. The others are `errors`."""

    runs: int
    passed: int
    errors: int

    @classmethod
    def of(cls, results: Sequence[RunResult]) -> "Tally":
        errors = sum(map(is_error, results))
        return cls(len(results) - errors, sum(result.passed for result in results), errors)


def is_error(result: RunResult) -> bool:
    """It never started, or a fault ended it. A question that nobody answered is the skill's own doing."""
    if result.error:
        return result.error.category != "unanswered"
    return any(failure.code == "budget" for failure in result.verdict.failures)
