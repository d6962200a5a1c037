"""`--runs auto`: when an eval looks at its verdict, how sure it must be at each look, and when it stops."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

from askgate.harness.suites.permutation import TAIL, Scores, permutation_margins

LOOKS = (3, 4, 6, 9, 12)  # In runs of each case and variant.
_LAST_BOUND = 2.05  # O'Brien and Fleming's, in standard errors: with it these looks together spend `TAIL`.
_FUTILE_BELOW = {6: 0.6, 9: 1.0}  # Standard errors, from which the last bound is seldom reached.
_TAILS = {runs: NormalDist().cdf(-_LAST_BOUND * sqrt(LOOKS[-1] / runs)) for runs in LOOKS}


def strictness(look: int | None, among: int) -> float:
    """By how much the chance of a false verdict is divided for one of `among` comparisons, after `look` runs."""
    if look is None:
        return among
    # The bound counts on the looks' erring together, which they do less at a smaller chance. Then they are added up.
    return (TAIL if among == 1 else among * sum(_TAILS.values())) / _TAILS[look]


def is_settled(cases: Sequence[Scores], look: int, among: int = 1) -> bool:
    """Whether the verdict is clear after `look` runs, or plainly out of reach."""
    margins = permutation_margins(cases, strictness(look, among))
    if margins.low > 0 or margins.high < 0:
        return True
    error = sqrt(sum(case.weight * case.variance for case in cases))
    return look in _FUTILE_BELOW and abs(sum(case.difference for case in cases)) <= _FUTILE_BELOW[look] * error + 1e-9
