"""Which runs a suite is made of."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario

T = TypeVar("T")

CANDIDATE = "candidate"


class Trial(NamedTuple):
    scenario: Scenario
    variant: str = CANDIDATE
    number: int = 1


def interleave(cases: Sequence[Mapping[str, Scenario]], runs: int) -> list[Trial]:
    """A case is its scenario by variant. Trials go round by round, so a budget is spread over all."""
    return [
        Trial(scenario, variant, number)
        for number in range(1, runs + 1)
        for case in cases
        for variant, scenario in case.items()
    ]


def shard(items: Sequence[T], which: str | None) -> list[T]:
    """Every Nth item from the Ith on, for `which` of the form `I/N`."""
    if which is None:
        return list(items)
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", which)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard {which!r} is not I/N with I from 1 to N", "For example: --shard 1/4")
    return list(items[int(found[1]) - 1 :: int(found[2])])
