"""A permutation test, stratified by case.

If two variants are equal, it is chance which of a case's scores went to which of them. So the test splits each case's
scores between the two in every possible way, and sees how extreme the real split is. It assumes no
distribution of the scores.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from statistics import NormalDist, fmean, median_low
from typing import NamedTuple

TAIL = 0.024  # On each side. The rest of the 5% is room for the normal approximation.
_LEVELS = 24  # Scores are rounded to this many levels, so that equal sums can be counted together.
_NEGLIGIBLE = 1e-8

Distribution = dict[int, float]


class Scores(NamedTuple):
    """The scores of one case. Neither side is empty."""

    candidate: Sequence[float]
    baseline: Sequence[float]

    @property
    def difference(self) -> float:
        return fmean(self.candidate) - fmean(self.baseline)

    @property
    def pooled(self) -> list[float]:
        return [*self.candidate, *self.baseline]

    @property
    def weight(self) -> float:
        """How far the difference moves when a point of score goes from the baseline to the candidate."""
        return 1 / len(self.candidate) + 1 / len(self.baseline)

    @property
    def variance(self) -> float:
        pooled = self.pooled
        mean = fmean(pooled)
        return sum((score - mean) ** 2 for score in pooled) / (len(pooled) - 1)


class Margins(NamedTuple):
    """The mean difference minus the highest, and minus the lowest, difference that chance explains.

    Chance explains the observed difference if 0 lies between the two.
    """

    low: float
    high: float


def permutation_margins(cases: Sequence[Scores], among: float = 1) -> Margins:
    """The margins of one of `among` tests, which share the 5% between them."""
    tail = TAIL / among
    largest_step = max(case.weight * (max(case.pooled) - min(case.pooled)) for case in cases)
    if largest_step < 1e-9:
        return Margins(0.0, 0.0)
    deviation = sqrt(sum(case.weight * case.variance for case in cases))
    if largest_step < deviation / 4:  # No single run matters much, so the splits are normally distributed.
        total, reach = (
            sum(case.difference for case in cases),
            NormalDist().inv_cdf(1 - tail) * deviation + largest_step / 2,
        )
        return Margins((total - reach) / len(cases), (total + reach) / len(cases))
    unit = largest_step / _LEVELS
    observed, splits = 0, {0: 1.0}
    for case in cases:
        middle = median_low(case.pooled)
        levels = [round((score - middle) * case.weight / unit) for score in case.pooled]
        if any(levels):
            observed += sum(levels[: len(case.candidate)])
            splits = _added(splits, _sums_of_samples(tuple(sorted(levels)), len(case.candidate)))
    highest, lowest = _tail_edge(splits, tail, upper=True), _tail_edge(splits, tail, upper=False)
    return Margins((observed - highest) * unit / len(cases), (observed - lowest) * unit / len(cases))


@lru_cache(maxsize=1024)
def _sums_of_samples(levels: tuple[int, ...], size: int) -> Distribution:
    """The distribution of the sum of `size` levels, drawn without replacement."""
    by_missing: dict[int, Distribution] = {size: {0: 1.0}}  # By how many are still to be drawn.
    for seen, level in enumerate(filter(None, levels)):  # The zeros fill the sample up, and add nothing.
        after: dict[int, Distribution] = defaultdict(lambda: defaultdict(float))
        for missing, sums in by_missing.items():
            chance = missing / (len(levels) - seen)
            drawn, passed_over = after[missing - 1], after[missing]
            for total, probability in sums.items():
                if probability > _NEGLIGIBLE:
                    drawn[total + level] += probability * chance
                    passed_over[total] += probability * (1 - chance)
        by_missing = {missing: sums for missing, sums in after.items() if sums}
    merged: Distribution = defaultdict(float)
    for sums in by_missing.values():
        for total, probability in sums.items():
            merged[total] += probability
    return _without_negligible(merged)


def _added(first: Distribution, second: Distribution) -> Distribution:
    sums: Distribution = defaultdict(float)
    for total, chance in second.items():
        for other, probability in first.items():
            sums[total + other] += chance * probability
    return _without_negligible(sums)


def _without_negligible(sums: Distribution) -> Distribution:
    return {total: probability for total, probability in sums.items() if probability > _NEGLIGIBLE}


def _tail_edge(sums: Distribution, tail: float, *, upper: bool) -> int:
    """The most extreme sum that is not in the tail."""
    beyond = 0.0
    for total in sorted(sums, reverse=upper):
        beyond += sums[total]
        if beyond > tail:
            break
    return total
