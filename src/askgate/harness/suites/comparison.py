"""Whether the candidate scores higher than the baseline, by how much, and how sure that is."""

from collections.abc import Sequence
from math import ceil, hypot, sqrt
from statistics import NormalDist, fmean
from typing import Literal

from msgspec import Struct

from askgate.harness.suites.permutation import Scores, permutation_margins
from askgate.harness.suites.stopping import strictness

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
_Z_POWER = NormalDist().inv_cdf(0.8)
_MOST_RUNS_WORTH_IT = 100
_SMALL_DIFFERENCE = 0.1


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
