"""The value of a `command` assertion."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct

from askgate.harness.checks.matching import LiteralText, Pattern, check_patterns


class CommandCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    run: Annotated[str, Meta(min_length=1, description="A shell command.")]
    exit_code: Annotated[int, Meta(ge=0, le=255)] = 0
    contains: LiteralText | list[LiteralText] = []
    not_contains: LiteralText | list[LiteralText] = []
    matches: Pattern | None = None
    not_matches: Pattern | None = None
    timeout_ms: Annotated[int, Meta(ge=1)] = 120_000

    def __post_init__(self) -> None:
        check_patterns(self.matches, self.not_matches)
        if not self.run.strip() or "\0" in self.run:
            raise ValueError("`run` is not a shell command")


def shared_runs(checks: Sequence[CommandCheck]) -> list[list[CommandCheck]]:
    """Checks of one command share a run only if they are consecutive: a command between them may change its output."""
    return [list(neighbours) for _, neighbours in groupby(checks, lambda check: check.run)]
