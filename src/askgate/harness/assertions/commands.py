from typing import Annotated

from msgspec import Meta, Struct

from askgate.harness.assertions.kinds import Family, Finding, NotChecked, listing
from askgate.harness.assertions.matching import Pattern, Text, check_patterns, containing, listed, matching, quoted
from askgate.harness.assertions.observed import Observed
from askgate.support.text import one_line

family = Family("Commands")

_SHOWN_CHARS = 600


class CommandCheck(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    run: Annotated[str, Meta(min_length=1, description="A shell command.")]
    exit_code: Annotated[int, Meta(ge=0, le=255)] = 0
    contains: Text | list[Text] = []
    not_contains: Text | list[Text] = []
    matches: Pattern | None = None
    not_matches: Pattern | None = None
    timeout_ms: Annotated[int, Meta(ge=1)] = 120_000

    def __post_init__(self) -> None:
        check_patterns(self.matches, self.not_matches)
        if not self.run.strip() or "\0" in self.run:
            raise ValueError("`run` is not a shell command")


@family.assertion("{run: git log -1 --format=%s, matches: discount}")
def command(run: Observed, check: CommandCheck) -> Finding:
    """The command, run in the workspace afterwards with no network, exits with `exit_code` (0) within `timeout_ms`
    (120000), and its output meets those of `contains`, `not_contains`, `matches` and `not_matches` that are given."""
    outcome = next((one for one in run.evidence.commands if one.run == check.run), None)
    if outcome is None:
        raise NotChecked("there is no outcome of this command: only a scenario's whole run or rerun executes it")
    if outcome.not_run:
        raise NotChecked(outcome.not_run)
    output = outcome.output.rstrip("\n")
    ending = f"its output ends {_ending(output)}" if output.strip() else "it printed nothing"
    if outcome.exit_code is None:
        return Finding(False, f"it was stopped at its time limit; {ending}")
    if outcome.exit_code != check.exit_code:
        return Finding(False, f"it exited with code {outcome.exit_code}; {ending}")
    unwanted = [containing(part, output) for part in listed(check.not_contains)]
    unwanted += [matching(pattern, output) for pattern in listed(check.not_matches)]
    if found := next(filter(None, unwanted), None):
        return Finding(False, f"its output has {found}")
    missing = [quoted(part) for part in listed(check.contains) if not containing(part, output)]
    missing += [f"/{pattern}/" for pattern in listed(check.matches) if not matching(pattern, output)]
    if outcome.is_cut and (missing or unwanted):
        raise NotChecked("only the end of its long output was kept; have it print less, such as through grep")
    if missing:
        return Finding(False, f"{listing('missing', missing)}; {ending}")
    return Finding(True, f"it exited with code {outcome.exit_code}; {ending}")


def _ending(output: str) -> str:
    """A test runner prints its verdict last."""
    return '"' + "…" * (len(output) > _SHOWN_CHARS) + one_line(output[-_SHOWN_CHARS:], 2 * _SHOWN_CHARS) + '"'
