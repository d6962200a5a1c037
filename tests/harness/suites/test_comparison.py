import random
from bisect import bisect_left
from collections import Counter
from itertools import combinations, product
from math import comb
from statistics import fmean

import pytest

from askgate.harness.suites.comparison import compare, wilson_interval
from askgate.harness.suites.permutation import Scores

# Each gives the score of one run, for a case of some difficulty.
KINDS = {
    "pass or fail": lambda chance, level: float(chance.random() < level),
    "five checks": lambda chance, level: sum(chance.random() < level for _ in range(5)) / 5,
    "any fraction": lambda chance, level: chance.random() ** (2 - 2 * level),
    "rare failures": lambda chance, level: 0.0 if chance.random() < level / 8 else 1 - chance.randrange(2) / 20,
}


def equal_variants(chance, kind, cases, runs, baseline_runs, errors=0.0):
    def scores(number, level):
        return [KINDS[kind](chance, level) for run in range(number) if not run or chance.random() >= errors]

    levels = [chance.random() for _ in range(cases)]
    return [Scores(scores(runs, level), scores(baseline_runs, level)) for level in levels]


def is_clear(cases):
    """Also checks that the interval agrees."""
    found = compare(cases)
    low, high = found.interval
    assert -1 <= low <= found.difference <= high <= 1
    assert found.verdict == ("better" if low > 0 else "worse" if high < 0 else "unclear")
    assert (found.runs_needed is not None) == (found.verdict == "unclear")
    return found.verdict != "unclear"


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("baseline_runs", "errors"), [(None, 0), (None, 0.3), (1, 0), (10, 0)])
def test_equal_variants_get_a_verdict_at_most_one_time_in_twenty(kind, baseline_runs, errors):
    chance = random.Random(1)
    repeats = 10 if kind == "any fraction" else 40  # Its many distinct sums take seven times as long.
    sizes = list(product((1, 2, 5, 10, 30), (1, 2, 3, 5, 10))) * repeats
    wrong = sum(is_clear(equal_variants(chance, kind, n, runs, baseline_runs or runs, errors)) for n, runs in sizes)
    assert wrong <= 0.05 * len(sizes)


def test_equal_variants_seldom_get_a_verdict_at_any_size():
    chance = random.Random(2)
    sizes = list(product(range(1, 31), range(1, 11))) * 4
    wrong = sum(is_clear(equal_variants(chance, "pass or fail", cases, runs, runs)) for cases, runs in sizes)
    assert 0 < wrong <= 0.05 * len(sizes)


def chance_of_better(passes, runs):
    """Exactly, if the variants are equal. `passes` has each case's passes in both variants together."""
    fewest = [max(0, passed - runs) for passed in passes]
    totals = Counter({0: 1.0})
    for passed, least in zip(passes, fewest, strict=True):
        before, totals = totals, Counter()
        for own in range(least, min(passed, runs) + 1):
            share = comb(runs, own) * comb(runs, passed - own) / comb(2 * runs, passed)
            totals.update({total + own - least: share * chance for total, chance in before.items()})

    def is_better(total):
        cases = []
        for passed, least in zip(passes, fewest, strict=True):
            more = min(total, min(passed, runs) - least)
            total -= more
            cases.append(Scores(*([1] * own + [0] * (runs - own) for own in (least + more, passed - least - more))))
        return compare(cases).verdict == "better"

    first = bisect_left(range(len(totals)), True, key=is_better)
    return sum(chance for total, chance in totals.items() if total >= first)


@pytest.mark.slow
def test_no_single_size_gives_false_verdicts_more_than_one_time_in_twenty():
    chance = random.Random(5)
    sizes = product(range(1, 31), range(1, 11))
    rates = [2 * chance_of_better([chance.randint(0, 2 * runs) for _ in range(n)], runs) for n, runs in sizes]
    assert 0.04 < max(rates) <= 0.05


@pytest.mark.parametrize(
    "cases",
    [
        [([0, 0, 0, 0, 0, 1, 1, 1, 1, 1], 5)],
        [([0, 0.1, 0.25, 0.3, 0.5, 0.7, 0.75, 0.9, 1], 4)],
        [([0, 1], 1)] * 8,
        [([0, 0.5, 1, 1], 1), ([0, 0.2, 0.9, 1], 2), ([0, 1, 1, 1, 1, 1], 5)],
    ],
)
def test_of_all_ways_to_deal_the_same_scores_at_most_one_in_twenty_gets_a_verdict(cases):
    def deals(scores, size):
        for taken in combinations(range(len(scores)), size):
            yield Scores([scores[n] for n in taken], [one for n, one in enumerate(scores) if n not in taken])

    assert 0 < fmean(map(is_clear, product(*(deals(*case) for case in cases)))) <= 0.05


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ([([1] * 5, [0] * 5)], "better"),
        ([([1] * 4, [0] * 4)], "better"),
        ([([1] * 3, [0] * 3)], "unclear"),
        ([([1] * 3, [0] * 3)] * 2, "better"),
        ([([1] * 5, [0.9] * 5)], "better"),
        ([([1], [0])] * 6, "better"),
        ([([1], [0])] * 5, "unclear"),
        ([([1] * 5, [0] * 5)] + [([1] * 5, [1] * 5)] * 29, "better"),
        ([([1] * 5, [0] * 5), ([0] * 5, [1] * 5)], "unclear"),
        ([([1] * 10, [1]), ([0], [0] * 10)], "unclear"),  # Pooled over the cases, this would be 10 of 11 to 1 of 11.
        ([([1] * 6 + [0] * 4, [1] * 5 + [0] * 5)] * 1000, "better"),
    ],
)
def test_the_verdict_and_its_mirror_image(cases, verdict):
    assert compare([Scores(*case) for case in cases]).verdict == verdict
    assert compare([Scores(*reversed(case)) for case in cases]).verdict == verdict.replace("better", "worse")


def test_runs_that_all_agree_leave_an_interval():
    low, high = compare([Scores([1] * 3, [1] * 3)]).interval
    assert low == -high < -0.5


@pytest.mark.parametrize(("cases", "runs", "gain"), [(1, 3, 0.4), (5, 3, 0.2), (30, 1, 0.2), (10, 10, 0.1)])
def test_the_interval_holds_a_true_difference(cases, runs, gain):
    chance, run = random.Random(3), KINDS["pass or fail"]

    def holds():
        levels = [chance.uniform(0, 1 - gain) for _ in range(cases)]
        drawn = [Scores(*([run(chance, p) for _ in range(runs)] for p in (level + gain, level))) for level in levels]
        low, high = compare(drawn).interval
        return low <= gain <= high

    assert fmean(holds() for _ in range(300)) >= 0.94


def test_the_runs_that_it_asks_for_mostly_settle_it():
    chance = random.Random(4)
    runs = compare([Scores([1, 1, 0], [1, 0, 0])] * 3).runs_needed

    def again():
        return [Scores(*([float(chance.random() < p) for _ in range(runs)] for p in (2 / 3, 1 / 3))) for _ in range(3)]

    assert 0.7 <= fmean(is_clear(again()) for _ in range(200)) <= 0.95


@pytest.mark.parametrize(
    ("passed", "runs", "interval"), [(4, 5, (0.376, 0.964)), (0, 3, (0, 0.561)), (3, 3, (0.439, 1)), (0, 0, (0, 1))]
)
def test_wilsons_interval(passed, runs, interval):
    assert wilson_interval(passed, runs) == pytest.approx(interval, abs=0.001)
