"""Whether an eval passes. Its exit code and every report come from this."""

from functools import cached_property

from askgate.harness.events import Fault
from askgate.harness.suites.comparison import compare
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.results import EvalOutcome, TrialResult
from askgate.harness.suites.summary import CaseSummary, summarize


class Conclusion:
    def __init__(self, outcome: EvalOutcome, threshold: float = 1.0, *, fail_if_worse: bool = False) -> None:
        self.outcome = outcome
        self.summary = summarize(outcome)
        self.threshold = threshold
        self.fail_if_worse = fail_if_worse

    @cached_property
    def errors(self) -> list[TrialResult]:
        return [result for result in self.outcome.results if result.score is None]

    @cached_property
    def below_threshold(self) -> list[CaseSummary]:
        return self.summary.below(self.threshold)

    @property
    def is_worse(self) -> bool:
        return self.summary.comparison is not None and self.summary.comparison.verdict == "worse"

    @property
    def could_be_worse(self) -> bool:
        """False if there are so few runs that the verdict is unclear even when the candidate fails them all."""
        runs = [(case.candidate.runs, case.baseline.runs) for case in self.summary.cases if case.baseline]
        worst = [Scores([0] * candidate, [1] * baseline) for candidate, baseline in runs if candidate and baseline]
        return bool(worst) and compare(worst).verdict == "worse"

    @property
    def fault(self) -> Fault | None:
        return fault_of(self.errors[0]) if self.errors else None

    @property
    def ok(self) -> bool:
        scores_fail = self.is_worse if self.fail_if_worse else self.below_threshold
        return not (self.errors or self.outcome.load_errors or scores_fail)


def fault_of(error: TrialResult) -> Fault:
    return error.error or Fault("runtime", "the run has no score")
