"""What the trials of an eval add up to, and whether it passes. Its exit code and every report come from this."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import comb
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from askgate.harness.events import Fault
from askgate.harness.runs.asking import comparable_f1s
from askgate.harness.suites.comparison import Comparison, Interval, compare, rounded, wilson_interval
from askgate.harness.suites.falls import Fall, Pair, could_fall, falls_without_fresh_runs
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.results import BASELINE, CANDIDATE, Edit, EvalOutcome, TrialResult, VariantLabel
from askgate.support.text import count

CaseTrials = Mapping[str, Sequence[TrialResult]]  # By variant.

_MORE_RUNS = "Raise --runs on both sides, or let `askgate eval --against git:REF --fail-if worse` make fresh runs."


class Figures(Struct, rename="camel", kw_only=True):
    """One variant, in one case or in all. Errors and retests count only in `errors` and in the cost."""

    name: str  # These three are its `VariantLabel`.
    against: str | None
    is_baseline: bool
    difference: float | None  # From the variant that `against` names.
    comparison: Comparison | None = None  # Only over all cases.
    runs: int
    passed: int
    errors: int
    retests: int  # The fresh runs that got a score.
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
    scored: bool
    variants: dict[str, Rate]
    candidate: Rate | None = None
    baseline: Rate | None = None

    @property
    def always_passed(self) -> bool:
        return all(rate.passed == rate.runs for rate in self.variants.values())


class _ByVariant(Struct, rename="camel", kw_only=True):
    variants: list[Figures]
    candidate: Figures | None = None  # In an eval of one agent and model, the variants of these names.
    baseline: Figures | None = None

    def __post_init__(self) -> None:
        by_name = {figures.name: figures for figures in self.variants}
        self.candidate, baseline = by_name.get(CANDIDATE.name), by_name.get(BASELINE.name)
        self.baseline = baseline if baseline and baseline.runs + baseline.errors else None

    @property
    def candidates(self) -> list[Figures]:
        """The variants that are no baseline."""
        return [figures for figures in self.variants if not figures.is_baseline]


class CaseSummary(_ByVariant, rename="camel", kw_only=True):
    name: str
    difference: float | None  # The largest that a variant has.
    flaky: bool  # A variant that is no baseline both passed and failed.
    checks: list[CheckSummary]
    pass_without_skill: list[str]  # Checks that always passed, with the skill and without it.

    @property
    def lowest_score(self) -> float | None:
        return min((figures.score for figures in self.candidates if figures.score is not None), default=None)


class Summary(_ByVariant, kw_only=True):
    """The envelope's `summary`."""

    cases: list[CaseSummary]
    comparison: Comparison | None  # That of `candidate`. None unless a case has a score in it and in its baseline.
    k: int  # The fewest scored runs that a case has in a variant.
    falls: list[Fall] | None = None  # These three are the `EvalOutcome`'s.
    stopped_after: int | None = None
    edits: list[Edit] = []

    @property
    def comparisons(self) -> dict[str, Comparison]:
        return {figures.name: figures.comparison for figures in self.variants if figures.comparison}


class Evaluation:
    """The outcome of an eval. It is true only if the eval passed."""

    def __init__(self, outcome: EvalOutcome, threshold: float = 1.0, *, fail_if_worse: bool = False) -> None:
        self.outcome, self.results, self.load_errors = outcome, outcome.results, outcome.load_errors
        self.summary = summarize(outcome)
        self.threshold, self.fail_if_worse = threshold, fail_if_worse
        self.warnings: list[str] = []

    @property
    def passed(self) -> bool:
        return not (self.fault or self.load_errors or self._scores_fail)

    @property
    def _scores_fail(self) -> bool:
        return bool((self.worse or self.confirmed_falls) if self.fail_if_worse else self.below_threshold)

    def __bool__(self) -> bool:
        return self.passed

    @cached_property
    def errors(self) -> list[TrialResult]:
        return [result for result in self.results if result.score is None]

    @property
    def fault(self) -> Fault | None:
        """Why the eval has no answer: an error, or too few runs for `fail_if_worse`."""
        return self.errors[0].fault if self.errors else self.too_few_runs

    @cached_property
    def too_few_runs(self) -> Fault | None:
        """The fault of an eval that would pass `fail_if_worse` only because it could not have failed."""
        if not self.fail_if_worse or self.errors or self.load_errors or self._scores_fail:
            return None
        if untested := [fall.case for fall in self.falls if fall.outcome == "too few runs"]:
            return Fault("usage", f"too few runs to tell whether {count(len(untested), 'case')} truly fell", _MORE_RUNS)
        if self.summary.cases and self.outcome.falls is None and not self._could_be_worse:
            return Fault("usage", "so few runs could never show that a variant is worse", _MORE_RUNS)
        return None

    @cached_property
    def falls(self) -> list[Fall]:
        """The cases that fell far, by their fresh runs where they had any."""
        retested = self.outcome.falls or []
        if not self.fail_if_worse:
            return retested
        known, saved = {fall.pair for fall in retested}, falls_without_fresh_runs(scores_by_pair(self.outcome))
        return retested + [fall for fall in saved if fall.pair not in known and fall.variant not in self.worse]

    @property
    def confirmed_falls(self) -> list[Fall]:
        return [fall for fall in self.falls if fall.outcome == "confirmed"]

    def is_below_threshold(self, score: float | None) -> bool:
        return score is not None and score < self.threshold - 1e-9

    @cached_property
    def below_threshold(self) -> list[CaseSummary]:
        return [case for case in self.summary.cases if self.is_below_threshold(case.lowest_score)]

    @property
    def worse(self) -> list[str]:
        """The variants that were shown to be worse."""
        return [name for name, comparison in self.summary.comparisons.items() if comparison.verdict == "worse"]

    @property
    def _could_be_worse(self) -> bool:
        pairs = scores_by_pair(self.outcome)
        variants = by_variant(pairs).values()

        def could_be(cases: list[Scores]) -> bool:
            worst = [Scores([0] * len(own), [1] * len(other)) for own, other in cases]
            overall = compare(worst, len(variants) * self.outcome.shares, self.outcome.stopped_after)
            return overall.verdict == "worse" or any(
                could_fall(len(own), len(other), len(pairs)) for own, other in cases
            )

        return bool(variants) and all(map(could_be, variants))


def trials_by_case(outcome: EvalOutcome) -> dict[str, dict[str, list[TrialResult]]]:
    cases = {case: {label.name: list[TrialResult]() for label in outcome.variants} for case in outcome.cases}
    for result in outcome.results:
        cases[result.case][result.variant].append(result)
    return cases


def paired_scores(name: str, against: str | None, trials: CaseTrials) -> Scores | None:
    """A case's scores in one variant and in the one that it is compared with, if both have any."""
    scores = Scores(_scores(trials[name]), _scores(trials.get(against or "", ())))
    return scores if all(scores) else None


def scores_by_pair(outcome: EvalOutcome) -> dict[Pair, Scores]:
    """The scores of every case and variant that can be compared."""
    return {
        Pair(case, label.name, label.against): scores
        for case, trials in trials_by_case(outcome).items()
        for label in outcome.variants
        if label.against and (scores := paired_scores(label.name, label.against, trials))
    }


def by_variant(pairs: Mapping[Pair, Scores]) -> dict[str, list[Scores]]:
    variants: dict[str, list[Scores]] = {}
    for pair, scores in pairs.items():
        variants.setdefault(pair.variant, []).append(scores)
    return variants


def summarize(outcome: EvalOutcome) -> Summary:
    by_case = trials_by_case(outcome)
    cases, tried = list(by_case.values()), {result.variant for result in outcome.results}
    labels = [label for label in outcome.variants if label.name in tried or not label.is_baseline]
    shown = {label.name for label in labels}
    labels = [label if label.against in shown else replace(label, against=None) for label in labels]
    k = min(filter(None, (len(_scores(trials)) for case in cases for trials in case.values())), default=1)
    variants = {label.name: _figures(label, cases, k) for label in labels}
    compared = {label.name: paired for label in labels if (paired := _paired(label, cases))}
    for name, paired in compared.items():
        variants[name].comparison = compare(paired, len(compared) * outcome.shares, outcome.stopped_after)
    return Summary(
        variants=list(variants.values()),
        cases=[_case(name, trials, labels, k, outcome.against == "without") for name, trials in by_case.items()],
        comparison=variants[CANDIDATE.name].comparison if CANDIDATE.name in variants else None,
        k=k,
        falls=outcome.falls,
        stopped_after=outcome.stopped_after,
        edits=outcome.edits,
    )


def _paired(label: VariantLabel, cases: Iterable[CaseTrials]) -> list[Scores]:
    return [scores for trials in cases if (scores := paired_scores(label.name, label.against, trials))]


def _case(name: str, trials: CaseTrials, labels: Sequence[VariantLabel], k: int, has_no_skill: bool) -> CaseSummary:
    variants, checks = [_figures(label, [trials], k) for label in labels], _checks(trials, labels)
    differences = [figures.difference for figures in variants if figures.difference is not None]

    def always_passed(check: CheckSummary) -> bool:  # Also in the runs that timed out, ungraded.
        return all(check.variants[figures.name].passed == figures.runs for figures in variants)

    return CaseSummary(
        name=name,
        variants=variants,
        difference=max(sorted(differences), key=abs, default=None),
        flaky=any(figures.is_flaky for figures in variants if not figures.is_baseline),
        checks=checks,
        pass_without_skill=[check.name for check in checks if has_no_skill and differences and always_passed(check)],
    )


def _figures(label: VariantLabel, cases: Sequence[CaseTrials], k: int) -> Figures:
    trials = [trial for case in cases for trial in case[label.name]]
    counted = [trial for trial in trials if trial.is_counted]
    by_case = [scores for case in cases if (scores := _scores(case[label.name]))]
    passed = sum(scores.count(1) for scores in by_case)
    costs = [trial.cost.usd for trial in trials if trial.cost and trial.model == "live"]
    costs += [usd for trial in trials for usd in (trial.other_models_usd, trial.lost_usd) if usd]
    every_asking = (trial.asking for case in cases for variant in case.values() for trial in variant)
    return Figures(
        name=label.name,
        against=label.against,
        is_baseline=label.is_baseline,
        difference=_mean(scores.difference for scores in _paired(label, cases)),
        runs=len(counted),
        passed=passed,
        errors=sum(trial.score is None for trial in trials),
        retests=sum(trial.is_retest and trial.score is not None for trial in trials),
        score=_mean(map(fmean, by_case)),
        interval=wilson_interval(passed, len(counted)),
        pass_k=_mean(comb(scores.count(1), k) / comb(len(scores), k) for scores in by_case),
        asking=_mean(comparable_f1s((trial.asking for trial in counted), every_asking)),
        turns=_mean(trial.turns for trial in counted if trial.turns is not None),
        seconds=_mean(  # Time spent waiting for the provider is not the skill's.
            trial.duration_ms / 1000 for trial in counted if trial.duration_ms is not None and not trial.retried_calls
        ),
        cost_usd=rounded(sum(costs)) if costs else None,
    )


def _checks(trials: CaseTrials, labels: Sequence[VariantLabel]) -> list[CheckSummary]:
    """Each check's rates, over the runs in which it was graded."""
    checks: dict[str, CheckSummary] = {}
    for trial in (trial for label in labels for trial in trials[label.name] if trial.is_counted):
        for check in (check for check in trial.checks if check.outcome != "not checked"):
            if check.name not in checks:
                rates = {label.name: Rate() for label in labels}
                pair = (rates[CANDIDATE.name], rates.get(BASELINE.name, Rate())) if CANDIDATE.name in rates else ()
                checks[check.name] = CheckSummary(check.name, check.scored, rates, *pair)
            rate = checks[check.name].variants[trial.variant]
            rate.runs += 1
            rate.passed += check.outcome == "passed"
    return list(checks.values())


def _scores(trials: Iterable[TrialResult]) -> list[float]:
    return [trial.score for trial in trials if trial.score is not None and trial.is_counted]


def _mean(numbers: Iterable[float]) -> float | None:
    listed = list(numbers)
    return rounded(fmean(listed)) if listed else None
