"""How often `askgate improve` is wrong: made-up scores and a made-up writer go through its real steps."""

import random
from collections.abc import Iterator, Sequence
from statistics import fmean

from askgate.harness.authoring.improvement import Improver
from benchmarks.kit import Figure
from tests.kit.searches import adding, made_up_search

SEARCHES = 300
CASES = 8
MEND, HARM = "[mend]", "[harm]"


def measure() -> Iterator[Figure]:
    idle = [searched(seed, [0.5] * CASES, ["nothing"]) for seed in range(SEARCHES)]
    alone = _share(search.best is not search.original for search in idle)
    name = "Edits that do nothing, called better"
    yield Figure(name, _share(map(_is_better, idle)), "%", 5, alone, "the search alone")
    missed = 100 - min(mended(failing) for failing in (2, 4, 6))
    yield Figure("Planted faults not mended and confirmed, at the worst of 2, 4 and 6 failing cases", missed, "%", 20)


def mended(failing: int) -> float:
    """One edit in three is the mend, one does nothing and one does harm. The sound cases pass 19 times in 20."""
    rates = [0.1] * failing + [0.95] * (CASES - failing)
    searches = (searched(seed, rates, [MEND, "nothing", HARM]) for seed in range(SEARCHES))
    return _share(_is_better(search) and MEND in search.outcome.diff for search in searches)


def searched(seed: int, rates: Sequence[float], edits: Sequence[str]) -> Improver:
    chance = random.Random(seed)

    def score(case: int, text: str) -> int:
        rate = max(rates[case], 0.9) if MEND in text else rates[case]
        return int(chance.random() < rate * (0.5 if HARM in text else 1))

    search, _ = made_up_search(CASES, score, lambda request: adding(f"{chance.choice(edits)} {chance.random():.9f}"))
    search.improve()
    return search


def _is_better(search: Improver) -> bool:
    return search.outcome.verdict == "better"


def _share(findings: Iterator[bool]) -> float:
    return 100 * fmean(findings)
