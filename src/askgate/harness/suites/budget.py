"""Dollars for many runs together."""

import math
from collections.abc import Sequence

from msgspec import Struct


class Budget(Struct):
    """In each method, `promised` holds the shares that the runs in progress may still spend."""

    usd: float | None  # None for no limit.
    spent: float = 0.0

    def left(self, promised: Sequence[float | None]) -> float:
        return math.inf if self.usd is None else self.usd - self.spent - sum(filter(None, promised))

    def share(self, promised: Sequence[float | None], free_jobs: int, at_least: float = 0.0) -> float | None:
        """What one more run may spend, such that `free_jobs` more cannot pass the limit."""
        return None if self.usd is None else max(self.left(promised) / free_jobs, at_least)
