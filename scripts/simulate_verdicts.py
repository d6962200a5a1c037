"""Prints the figures of docs/comparing.md, by giving made-up scores to the comparison that `askgate eval` uses."""

import random
from bisect import bisect_left
from functools import partial
from itertools import product

from askgate.harness.suites.comparison import compare
from askgate.harness.suites.permutation import Scores

EVALS = 2000


def scores(chance: random.Random, rate: float, runs: int) -> list[float]:
    return [float(chance.random() < rate) for _ in range(runs)]


def is_mostly_seen(cases: int, rates: tuple[float, float], runs: int) -> bool:
    chance = random.Random(1)
    evals = ([Scores(*(scores(chance, rate, runs) for rate in rates)) for _ in range(cases)] for _ in range(EVALS))
    return sum(compare(one).verdict == "better" for one in evals) >= 0.8 * EVALS


def runs_to_see(cases: int, points: int, middle: float) -> int:
    """The fewest runs with which four evals in five say `better`."""
    rates = middle + points / 200, middle - points / 200
    tried = range(1, 60_000 // (cases * points**2) + 8)
    return tried[bisect_left(tried, True, key=partial(is_mostly_seen, cases, rates))]


def false_verdicts(cases: int, runs: int) -> float:
    chance = random.Random(2)

    def equal_variants() -> list[Scores]:
        rates = [chance.random() for _ in range(cases)]
        return [Scores(scores(chance, rate, runs), scores(chance, rate, runs)) for rate in rates]

    return sum(compare(equal_variants()).verdict != "unclear" for _ in range(EVALS)) / EVALS


print("| Cases | 10 points | 20 points | 40 points |\n|---|---|---|---|")
for cases in (1, 3, 5, 10, 30):
    cells = [f"{runs_to_see(cases, n, 0.5)} ({runs_to_see(cases, n, 1 - n / 200)})" for n in (10, 20, 40)]
    print(f"| {cases} | {' | '.join(cells)} |", flush=True)
by_size = {size: false_verdicts(*size) for size in product((1, 2, 3, 5, 10, 20, 30), (1, 2, 3, 5, 10))}
worst = max(by_size, key=by_size.__getitem__)
print(f"\nFalse verdicts: {sum(by_size.values()) / len(by_size):.1%} on average over {len(by_size)} sizes,", end=" ")
print(f"and at most {by_size[worst]:.1%}, with {worst[0]} cases of {worst[1]} runs.")
