"""What calls to models use up, and the account that they are charged to."""

from collections.abc import Iterable

from msgspec import Struct, structs

from askgate.errors import ModelError, RunError

_TOO_MUCH = 10**12  # Tokens or dollars, for one call.


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0

    @property
    def total(self) -> int:
        return sum(structs.astuple(self))


class Spending(Struct, frozen=True):
    """One or more model calls in one role."""

    role: str  # Such as "judge".
    usage: Usage = Usage()
    usd: float | None = None  # None where the provider gives no price.
    calls: int = 1

    @classmethod
    def reported(cls, role: str, usage: Usage | None, usd: float | None) -> "Spending":
        """One call, as its provider tells it. A figure that cannot be true, such as a price of -1, is not known."""
        is_counted = usage is not None and all(0 <= tokens < _TOO_MUCH for tokens in structs.astuple(usage))
        is_priced = usd is not None and 0 <= usd < _TOO_MUCH
        return cls(role, usage if usage and is_counted else Usage(), usd if is_priced else None)

    def __add__(self, other: "Spending") -> "Spending":
        usage = Usage(*map(sum, zip(structs.astuple(self.usage), structs.astuple(other.usage), strict=True)))
        prices = [usd for usd in (self.usd, other.usd) if usd is not None]
        return Spending(self.role, usage, sum(prices) if prices else None, self.calls + other.calls)


class Account:
    """The calls of every role in one piece of work, such as a run. Any thread may charge it."""

    def __init__(self, budget_usd: float | None = None) -> None:
        self.spent: list[Spending] = []
        self.agent_usd = 0.0  # The agent keeps its own account, but shares the budget.
        self.outage: ModelError | None = None  # The failure that a call is waiting out.
        self._budget_usd = budget_usd

    def charge(self, call: Spending) -> None:
        """Records the call, and raises `RunError` if it has broken the budget."""
        self.spent.append(call)
        total = self.agent_usd + sum(spending.usd or 0 for spending in self.spent)
        if self._budget_usd is not None and total > self._budget_usd:
            message = f"the agent and the model for the {call.role} have spent ${total:.4f} of ${self._budget_usd:g}"
            raise RunError(message, "Raise --max-budget-usd.")


def by_role(spent: Iterable[Spending]) -> list[Spending]:
    """The total of each role, in the order of their first calls."""
    totals: dict[str, Spending] = {}
    for spending in spent:
        totals[spending.role] = totals[spending.role] + spending if spending.role in totals else spending
    return list(totals.values())
