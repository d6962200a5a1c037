"""Whether the candidate scores higher than the baseline, by how much, how sure that is, and when to stop running."""

from collections.abc import Sequence
from math import ceil, hypot, sqrt
from statistics import NormalDist, fmean
from typing import Literal

from msgspec import Struct

from askgate.harness.suites.permutation import TAIL, Scores, permutation_margins

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
_Z_POWER = NormalDist().inv_cdf(0.8)
_MOST_RUNS_WORTH_IT = 100
_SMALL_DIFFERENCE = 0.1
LOOKS = (3, 4, 6, 9, 12)  # The runs of each case and variant after which `--runs auto` looks.
_LAST_BOUND = 2.05  # O'Brien and Fleming's, in standard errors: with it these looks together spend `TAIL`.
_FUTILE_BELOW = {6: 0.6, 9: 1.0}  # Standard errors, from which the last bound is seldom reached.
_TAILS = {runs: NormalDist().cdf(-_LAST_BOUND * sqrt(LOOKS[-1] / runs)) for runs in LOOKS}


class Comparison(Struct, rename="camel", frozen=True):
    difference: float  # The candidate's score less the baseline's, as a mean over the cases.
    interval: Interval  # At 95%. It holds 0 exactly if the verdict is unclear.
    verdict: Literal["better", "worse", "unclear"]
    cases: int
    candidate: float
    baseline: float
    # If unclear: `runs_needed` runs of each case and variant would probably show a true difference of `to_detect`.
    runs_needed: int | None = None
    to_detect: float | None = None


def wilson_interval(passed: int, runs: int) -> Interval:
    if not runs:
        return 0.0, 1.0
    middle = (passed + _Z**2 / 2) / (runs + _Z**2)
    half_width = _Z * sqrt(passed * (runs - passed) / runs + _Z**2 / 4) / (runs + _Z**2)
    return rounded(middle - half_width), rounded(middle + half_width)


def rounded(number: float) -> float:
    """The number without the noise of floating point, and never -0."""
    return round(number, 10) + 0.0


def compare(cases: Sequence[Scores], among: int = 1, look: int | None = None) -> Comparison:
    """One of `among` comparisons, whose intervals hold together. Each case counts the same.

    With `look`, the runs after which `--runs auto` stopped, the interval holds together with those of the other looks.
    """
    difference = rounded(fmean(case.difference for case in cases))
    candidate, baseline = (rounded(fmean(map(fmean, side))) for side in zip(*cases, strict=True))
    means = candidate, baseline
    margins = permutation_margins(cases, strictness(look, among))
    # Runs that all agree do not show that the next one will, so the test's own interval can be too narrow.
    unseen = wilson_interval(0, sum(min(map(len, case)) for case in cases))[1]
    low = max(-1.0, rounded(difference - hypot(difference - margins.low, unseen)))
    high = min(1.0, rounded(difference + hypot(margins.high - difference, unseen)))
    if margins.low > 0 and difference > 0:
        low = rounded(min(margins.low, difference) * (1 - unseen))  # Widened too, but never across 0.
        return Comparison(difference, (low, high), "better", len(cases), *means)
    if margins.high < 0 and difference < 0:
        high = rounded(max(margins.high, difference) * (1 - unseen))
        return Comparison(difference, (low, high), "worse", len(cases), *means)
    runs, size = _runs_to_settle(cases, abs(difference), (high - low) / 2, among)
    return Comparison(difference, (min(low, 0.0), max(high, 0.0)), "unclear", len(cases), *means, runs, size)


def _runs_to_settle(cases: Sequence[Scores], difference: float, half_width: float, among: int) -> tuple[int, float]:
    """The runs needed, and the difference that they would show.

    That is the observed difference, or if it is almost 0, a small one that the interval still allows.
    """
    variance = fmean(case.variance for case in cases)
    z = NormalDist().inv_cdf(1 - 0.025 / among)
    one_more = round(fmean(2 / case.weight for case in cases)) + 1

    def runs_for(size: float, variance: float) -> int:
        return max(one_more, ceil(2 * variance * ((z + _Z_POWER) / size) ** 2 / len(cases)))

    if difference and (runs := runs_for(difference, variance)) <= _MOST_RUNS_WORTH_IT:
        return runs, difference
    size = max(difference, min(_SMALL_DIFFERENCE, rounded(half_width / 2)))
    # A variant that fails that much more often varies, even if no run so far did.
    return runs_for(size, max(variance, size / 2 * (1 - size / 2))), size


def strictness(look: int | None, among: int) -> float:
    """By how much the chance of a false verdict is divided for one of `among` comparisons, after `look` runs."""
    if look is None:
        return among
    # The bound counts on the looks' erring together, which they do less at a smaller chance. Then they are added up.
    return (TAIL if among == 1 else among * sum(_TAILS.values())) / _TAILS[look]


def is_settled(cases: Sequence[Scores], look: int, among: int = 1) -> bool:
    """Whether the verdict is clear after `look` runs, or plainly out of reach."""
    margins = permutation_margins(cases, strictness(look, among))
    if margins.low > 0 or margins.high < 0:
        return True
    error = sqrt(sum(case.weight * case.variance for case in cases))
    return look in _FUTILE_BELOW and abs(sum(case.difference for case in cases)) <= _FUTILE_BELOW[look] * error + 1e-9
