"""The envelope's `summary`: what the trials of an eval add up to."""

from collections.abc import Iterable, Sequence
from math import comb
from statistics import fmean

from msgspec import Struct

from askgate.harness.suites.comparison import Comparison, Interval, compare, rounded, wilson_interval
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.results import EvalOutcome, TrialResult


class Figures(Struct, rename="camel", kw_only=True):
    """One variant, in one case or in all. Errors count only in `errors` and in the cost."""

    runs: int
    passed: int
    errors: int
    score: float | None
    interval: Interval  # Wilson's, for the pass rate.
    pass_k: float | None  # The chance that all of `Summary.k` runs of a case pass.
    asking: float | None  # These three are means for a run.
    turns: float | None
    seconds: float | None
    cost_usd: float | None  # Of all runs, with their judges and other models.

    @property
    def is_flaky(self) -> bool:
        return 0 < self.passed < self.runs


class Rate(Struct):
    passed: int = 0
    runs: int = 0


class CheckSummary(Struct):
    name: str
    candidate: Rate
    baseline: Rate
    scored: bool


class CaseSummary(Struct, rename="camel", kw_only=True):
    name: str
    candidate: Figures
    baseline: Figures | None
    difference: float | None
    flaky: bool  # The candidate both passed and failed.
    checks: list[CheckSummary]
    pass_without_skill: list[str]  # Checks that always passed, with the skill and without it.


class Summary(Struct, kw_only=True):
    cases: list[CaseSummary]
    comparison: Comparison | None  # None unless a case has a score in both variants.
    candidate: Figures
    baseline: Figures | None
    k: int  # The fewest scored runs that a case has in a variant.

    def below(self, threshold: float) -> list[CaseSummary]:
        scored = ((case, case.candidate.score) for case in self.cases)
        return [case for case, score in scored if score is not None and score < threshold - 1e-9]

    def changed(self) -> list[CaseSummary]:
        """The largest change first, and a loss before a gain of the same size."""
        changed = [case for case in self.cases if case.difference]
        return sorted(changed, key=lambda case: (-abs(case.difference or 0), case.difference))


class CaseTrials(Struct):
    candidate: list[TrialResult] = []
    baseline: list[TrialResult] = []

    @property
    def scores(self) -> Scores | None:
        scores = Scores(_scores(self.candidate), _scores(self.baseline))
        return scores if all(scores) else None


def trials_by_case(outcome: EvalOutcome) -> dict[str, CaseTrials]:
    cases = {name: CaseTrials() for name in outcome.cases}
    for result in outcome.results:
        trials = cases[result.case]
        (trials.candidate if result.variant == "candidate" else trials.baseline).append(result)
    return cases


def summarize(outcome: EvalOutcome) -> Summary:
    by_case = trials_by_case(outcome)
    candidates = [trials.candidate for trials in by_case.values()]
    baselines = [trials.baseline for trials in by_case.values() if trials.baseline]
    k = min(filter(None, (len(_scores(trials)) for trials in candidates + baselines)), default=1)
    paired = [scores for trials in by_case.values() if (scores := trials.scores)]
    return Summary(
        cases=[_case(name, trials, k, outcome.against == "without") for name, trials in by_case.items()],
        comparison=compare(paired) if paired else None,
        candidate=_figures(candidates, k),
        baseline=_figures(baselines, k) if baselines else None,
        k=k,
    )


def _case(name: str, trials: CaseTrials, k: int, is_against_no_skill: bool) -> CaseSummary:
    candidate, checks, scores = _figures([trials.candidate], k), _checks(trials), trials.scores
    baseline = _figures([trials.baseline], k) if trials.baseline else None
    runs = (candidate.runs, baseline.runs) if baseline and scores else None  # Also those that timed out, ungraded.
    always_pass = [check.name for check in checks if (check.candidate.passed, check.baseline.passed) == runs]
    return CaseSummary(
        name=name,
        candidate=candidate,
        baseline=baseline,
        difference=rounded(scores.difference) if scores else None,
        flaky=candidate.is_flaky,
        checks=checks,
        pass_without_skill=always_pass if is_against_no_skill else [],
    )


def _figures(cases: Sequence[Sequence[TrialResult]], k: int) -> Figures:
    trials = [trial for case in cases for trial in case]
    counted = [trial for trial in trials if trial.score is not None]
    by_case = [scores for case in cases if (scores := _scores(case))]
    passed = sum(scores.count(1) for scores in by_case)
    costs = [trial.cost.usd for trial in trials if trial.cost and trial.model == "live"]
    costs += [trial.other_models_usd for trial in trials if trial.other_models_usd]
    return Figures(
        runs=len(counted),
        passed=passed,
        errors=len(trials) - len(counted),
        score=_mean(map(fmean, by_case)),
        interval=wilson_interval(passed, len(counted)),
        pass_k=_mean(comb(scores.count(1), k) / comb(len(scores), k) for scores in by_case),
        asking=_mean(trial.asking.f1 for trial in counted if trial.asking),
        turns=_mean(trial.turns for trial in counted if trial.turns is not None),
        seconds=_mean(trial.duration_ms / 1000 for trial in counted if trial.duration_ms is not None),
        cost_usd=rounded(sum(costs)) if costs else None,
    )


def _checks(trials: CaseTrials) -> list[CheckSummary]:
    """A check's rate is over the runs in which it was graded."""
    checks: dict[str, CheckSummary] = {}
    for trial in trials.candidate + trials.baseline:
        for check in trial.checks:
            if trial.score is not None and check.outcome != "not checked":
                summary = checks.setdefault(check.name, CheckSummary(check.name, Rate(), Rate(), check.scored))
                rate = summary.candidate if trial.variant == "candidate" else summary.baseline
                rate.runs += 1
                rate.passed += check.outcome == "passed"
    return list(checks.values())


def _scores(trials: Iterable[TrialResult]) -> list[float]:
    return [trial.score for trial in trials if trial.score is not None]


def _mean(numbers: Iterable[float]) -> float | None:
    listed = list(numbers)
    return rounded(fmean(listed)) if listed else None
