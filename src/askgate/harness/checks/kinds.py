"""How an assertion is declared: one function gives its key, its value's type, its manual entry and its check."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from askgate.harness.checks.run_view import RunView
from askgate.support.text import one_line

T = TypeVar("T")

_MOST_LISTED = 12


class Observation(NamedTuple):
    holds: bool
    evidence: str  # What was found, worded to suit a pass and a failure alike.

    def negated(self) -> "Observation":
        return Observation(not self.holds, self.evidence)

    def expected(self, wanted: bool) -> "Observation":
        return self if wanted else self.negated()

    def unless(self, *gaps: str | None) -> "Observation":
        """This observation, which rests on an absence. It cannot pass if part of the evidence is missing."""
        if self.holds and any(gaps):
            raise NotChecked(next(filter(None, gaps)))
        return self


class NotChecked(Exception):
    """The evidence to judge an assertion is missing. The message says which."""


Checker = Callable[[RunView, Any], Observation]
C = TypeVar("C", bound=Checker)


class Kind(NamedTuple):
    check: Checker
    example: str  # A value, in YAML.
    spends_tokens: bool  # A model judges it, and a cassette keeps the verdict.
    turns_on: tuple[str, ...]  # The switches of `RunSpec` that it needs.
    depends_on_answers: bool  # Edited rules or an edited `user` can make it pass on a recording on which it failed.

    @property
    def value_type(self) -> Any:
        return list(self.check.__annotations__.values())[1]

    @property
    def meaning(self) -> str:
        return " ".join((self.check.__doc__ or "").split())


class Family:
    """The assertions under one heading of the manual."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.kinds: dict[str, Kind] = {}

    def assertion(
        self,
        example: str,
        *,
        spends_tokens: bool = False,
        turns_on: tuple[str, ...] = (),
        depends_on_answers: bool = False,
    ) -> Callable[[C], C]:
        def register(check: C) -> C:
            self.kinds[check.__name__] = Kind(check, example, spends_tokens, turns_on, depends_on_answers)
            return check

        return register


def known(value: T | None, what: str) -> T:
    """The value. If it is None, the assertion is not checked."""
    if value is None:
        raise NotChecked(f"there is no record of {what}")
    return value


def listing(what: str, items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    shown = [one_line(item, 200) for item in distinct[:_MOST_LISTED]]
    more = f" and {len(distinct) - _MOST_LISTED} more" if distinct[_MOST_LISTED:] else ""
    return f"{what}: {', '.join(shown) or 'none'}{more}"


def any_of(what: str, items: Iterable[str], matches: Callable[[str], object]) -> Observation:
    """Whether an item matches. It shows the items that match, or else all of them."""
    items = list(items)
    matched = [item for item in items if matches(item)]
    return Observation(bool(matched), listing(what, matched or items))
