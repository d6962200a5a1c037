"""Cases whose score fell far, and the fresh runs that tell such a fall from chance.

Among many cases one falls by chance, so the runs that singled a case out cannot also confirm its fall.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from statistics import fmean
from typing import Literal, NamedTuple

from msgspec import Struct

from askgate.harness.suites.comparison import rounded
from askgate.harness.suites.permutation import Scores, permutation_margins

MOST_FRESH_RUNS = 10
_FAR = 0.5


class Pair(NamedTuple):
    """One case, in a variant and in the one that it is compared with."""

    case: str
    variant: str
    against: str


FreshRuns = Callable[[Sequence[Pair], int], Mapping[Pair, Scores]]  # Gives the first N fresh scores, less errors.


class Retesting(NamedTuple):
    """How an eval confirms falls."""

    shards: int = 1

    @property
    def shares(self) -> int:
        """Into how many parts the chance of a false alarm is cut. Half is left for the verdict on the joined shards."""
        return 1 if self.shards == 1 else 2 * self.shards


class Fall(Struct, rename="camel", frozen=True):
    """A case that scored far lower in a variant, and what the test of that found."""

    case: str
    variant: str
    against: str
    outcome: Literal["confirmed", "not confirmed", "too few runs"]
    is_retested: bool  # If so, the rest is about the fresh runs.
    runs: int
    score: float | None
    baseline: float | None

    @property
    def pair(self) -> Pair:
        return Pair(self.case, self.variant, self.against)


def fell_far(scores: Scores) -> bool:
    """Whether the score or the pass rate fell by half of its range, or every run scored lower."""
    own, other = (side.count(1) / len(side) for side in scores)
    return _is_always_lower(scores) or rounded(max(other - own, -scores.difference)) >= _FAR


def confirm_falls(compared: Mapping[Pair, Scores], fresh_runs: FreshRuns, shares: int = 1) -> list[Fall]:
    """A `Fall` for each pair that fell far. If none truly did, one is confirmed at most 2.4% / `shares` of the time.

    It looks twice: after the fewest fresh runs that could confirm a fall, and after the most.
    """
    fallen = [pair for pair, scores in compared.items() if fell_far(scores)]
    if not fallen:
        return []
    among, falls = 2 * len(fallen) * shares, dict[Pair, Fall]()
    fewest = next(runs for runs in count(1) if runs == MOST_FRESH_RUNS or could_fall(runs, runs, among))
    for runs in sorted({fewest, MOST_FRESH_RUNS}):
        fresh = fresh_runs(fallen, runs)
        falls |= {pair: _tested(pair, fresh[pair], among, is_retested=True) for pair in fallen}
        fallen = [pair for pair in fallen if falls[pair].outcome != "confirmed" and _may_yet_fall(fresh[pair])]
    return list(falls.values())


def falls_without_fresh_runs(compared: Mapping[Pair, Scores]) -> list[Fall]:
    """The falls that saved runs show. Every pair takes a share of the 2.4%, whether it fell or not."""
    fallen = {pair: scores for pair, scores in compared.items() if fell_far(scores)}
    falls = (_tested(pair, scores, len(compared), is_retested=False) for pair, scores in fallen.items())
    return [fall for fall in falls if fall.outcome != "too few runs" or _is_always_lower(fallen[fall.pair])]


def could_fall(runs: int, baseline_runs: int, among: int) -> bool:
    """Whether so many runs could confirm a fall, as one of `among` tests."""
    return min(runs, baseline_runs) > 0 and _is_lower(Scores([0] * runs, [1] * baseline_runs), among)


def _tested(pair: Pair, scores: Scores, among: int, *, is_retested: bool) -> Fall:
    runs, baseline_runs = map(len, scores)
    score, baseline = (rounded(fmean(side)) if side else None for side in scores)
    if not could_fall(runs, baseline_runs, among):
        return Fall(*pair, "too few runs", is_retested, runs, score, baseline)
    return Fall(*pair, "confirmed" if _is_lower(scores, among) else "not confirmed", is_retested, runs, score, baseline)


def _is_lower(scores: Scores, among: int) -> bool:
    return scores.difference < 0 and permutation_margins([scores], among).high < 0


def _is_always_lower(scores: Scores) -> bool:
    return max(scores.candidate) < min(scores.baseline)


def _may_yet_fall(scores: Scores) -> bool:
    return all(scores) and scores.difference < 0
