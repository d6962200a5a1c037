"""What models other than the agent's spent on a run."""

from collections.abc import Iterable

from msgspec import Struct, structs

from askgate.harness.events import Usage


class Spending(Struct, frozen=True):
    """One or more model calls in one role."""

    role: str  # Such as "judge".
    usage: Usage = Usage()
    usd: float | None = None  # None where the provider gives no price.
    calls: int = 1

    def __add__(self, other: "Spending") -> "Spending":
        usage = Usage(*map(sum, zip(structs.astuple(self.usage), structs.astuple(other.usage), strict=True)))
        prices = [one.usd for one in (self, other) if one.usd is not None]
        return Spending(self.role, usage, sum(prices) if prices else None, self.calls + other.calls)


def by_role(spent: Iterable[Spending]) -> list[Spending]:
    totals: dict[str, Spending] = {}
    for one in spent:
        totals[one.role] = totals[one.role] + one if one.role in totals else one
    return list(totals.values())
