"""How often verdicts are wrong, and what they cost: made-up scores go through the rounds that `askgate eval` runs.

`python -m benchmarks.verdicts` prints the table of runs in docs/suites.md.
"""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import product, starmap
from statistics import fmean

from askgate.harness.suites.comparison import LOOKS, Comparison, compare
from askgate.harness.suites.falls import MOST_FRESH_RUNS, Retesting
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.results import EvalOutcome
from askgate.harness.suites.rounds import run_rounds
from askgate.harness.suites.summary import Evaluation, scores_by_pair
from benchmarks.kit import Figure
from tests.kit.evals import MadeUpRunner, plan_of

EVALS = 1000
CAP = LOOKS[-1]

Rates = Sequence[tuple[float, float]]  # How often each case passes, in the candidate and in the baseline.


def measure() -> Iterator[Figure]:
    yield from _equal_variants()
    yield from _gate()
    yield from _auto()


def _equal_variants() -> Iterator[Figure]:
    def fixed(cases: int, runs: int) -> float:
        return _share(compare(_drawn(chance, _equal(chance, cases), runs)).verdict != "unclear" for chance in _evals())

    def auto(cases: int) -> float:
        plan = plan_of(cases, adds_rounds=True)
        outcomes = (_outcome(plan, _drawn(chance, _equal(chance, cases))) for chance in _evals())
        return _share(_comparison(outcome).verdict != "unclear" for outcome in outcomes)

    worst = max(starmap(fixed, product((1, 2, 5, 10, 30), (1, 3, 5, 10))))
    yield Figure("False verdicts, at the worst of 20 sizes", worst, "%", 5)
    yield Figure("False verdicts with `--runs auto`, at the worse of 2 and 10 cases", max(auto(2), auto(10)), "%", 5)


def _gate() -> Iterator[Figure]:
    def passes(plan: Plan, chance: random.Random, rates: Rates) -> bool:
        return Evaluation(_outcome(plan, _drawn(chance, rates, CAP + MOST_FRESH_RUNS)), fail_if_worse=True).passed

    def false_alarms(cases: int, shards: int = 1, **fields: bool) -> float:
        plans = [plan_of(cases, retesting=Retesting(shards), **fields)] * shards
        return _share(not all(passes(plan, chance, _equal(chance, cases)) for plan in plans) for chance in _evals(500))

    def misses(cases: int) -> float:
        plan = plan_of(cases, retesting=Retesting())
        return _share(passes(plan, chance, [(0, 1), *_equal(chance, cases - 1)]) for chance in _evals(100))

    worst = max(map(false_alarms, (1, 2, 10, 30)))
    yield Figure("Equal variants that fail the gate, at the worst of 1, 2, 10 and 30 cases", worst, "%", 5)
    yield Figure("The same, in any of 4 shards of 3 cases", false_alarms(3, shards=4), "%", 5)
    yield Figure("The same, with `--runs auto` on 5 cases", false_alarms(5, adds_rounds=True), "%", 5)
    yield Figure("A case that stops passing, missed among 1, 2 or 30", max(map(misses, (1, 2, 30))), "%", 0)


def _auto() -> Iterator[Figure]:
    plan = plan_of(10, adds_rounds=True)
    for points, most in ((0, 72), (40, 55), (60, 31)):
        looks = (_outcome(plan, _drawn(chance, _gain(10, points))).stopped_after for chance in _evals(300))
        yield Figure(f"Cap used by `--runs auto` at a gain of {points} points", 100 * fmean(looks) / CAP, "%", most)
    fixed = auto = held = 0
    for chance in _evals():  # Both designs get the same scores, so that little chance is left in their difference.
        scores = _drawn(chance, _gain(10, 20))
        found = _comparison(_outcome(plan, scores))
        fixed += compare(scores).verdict == "better"
        auto += found.verdict == "better"
        held += found.interval[0] <= 0.2 <= found.interval[1]
    yield Figure("Power that it loses at 20 points", 100 * (fixed - auto) / EVALS, "points", 3)
    yield Figure("Its intervals that miss those 20 points", 100 - 100 * held / EVALS, "%", 5)


def _evals(number: int = EVALS) -> list[random.Random]:
    return [random.Random(1)] * number


def _equal(chance: random.Random, cases: int) -> Rates:
    return [(chance.random(),) * 2 for _ in range(cases)]


def _gain(cases: int, points: int, middle: float = 0.5) -> Rates:
    return [(middle + points / 200, middle - points / 200)] * cases


def _drawn(chance: random.Random, rates: Rates, runs: int = CAP) -> list[Scores]:
    return [Scores(*([float(chance.random() < rate) for _ in range(runs)] for rate in pair)) for pair in rates]


def _outcome(plan: Plan, scores: Sequence[Scores]) -> EvalOutcome:
    return run_rounds(plan, MadeUpRunner(lambda trial: scores[trial.row][trial.variant.is_baseline][trial.number - 1]))


def _comparison(outcome: EvalOutcome) -> Comparison:
    return compare(list(scores_by_pair(outcome).values()), look=outcome.stopped_after)


def _share(events: Iterator[bool]) -> float:
    return 100 * fmean(events)


def _runs_to_see(cases: int, points: int, middle: float) -> int:
    """The fewest runs with which four evals in five say `better`."""

    def is_mostly_seen(runs: int) -> bool:
        rates = _gain(cases, points, middle)
        return _share(compare(_drawn(chance, rates, runs)).verdict == "better" for chance in _evals(2000)) >= 80

    tried = range(1, 60_000 // (cases * points**2) + 8)
    return tried[bisect_left(tried, True, key=is_mostly_seen)]


if __name__ == "__main__":
    print("| Cases | 10 points | 20 points | 40 points |\n|---|---|---|---|")
    for size in (1, 3, 5, 10, 30):
        cells = [f"{_runs_to_see(size, n, 0.5)} ({_runs_to_see(size, n, 1 - n / 200)})" for n in (10, 20, 40)]
        print(f"| {size} | {' | '.join(cells)} |", flush=True)
