"""The `command` assertion, checked on the outcome of a command that has already run."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct

from askgate.harness.checks.evidence import CommandOutcome
from askgate.harness.checks.kinds import Family, NotChecked, Observation, listing
from askgate.harness.checks.matching import LiteralText, Pattern, check_patterns, first_found, missing_from
from askgate.harness.checks.run_view import RunView
from askgate.support.text import one_line

COMMANDS = Family("Commands")

SKILL_VARIABLE = "ASKGATE_SKILL_DIR"
_SHOWN_CHARS = 600
# A missing program or file leaves the exit code 0 after `!` or before a pipe, so its message is looked for.
# Messages from a script that the command runs start with that script's name, and do not match.
_NOT_FOUND = re.compile(r"(?m)^\S*bash: line \d+: \S+: command not found$|\Agrep: .+: No such file or directory\Z")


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


def skill_variables_in(script: str) -> list[str]:
    """The variables for a skill's folder that a command expands."""
    return re.findall(rf"\$\{{?({SKILL_VARIABLE}\w*)", script)


def shared_runs(checks: Sequence[CommandCheck]) -> list[list[CommandCheck]]:
    """The checks, grouped by the run that they share. Only neighbours do: another command may change the output."""
    return [list(neighbours) for _, neighbours in groupby(checks, lambda check: check.run)]


@COMMANDS.assertion("{run: git log -1 --format=%s, matches: discount}")
def command(run: RunView, check: CommandCheck) -> Observation:
    """The command, run in the workspace afterwards with no network, exits with `exit_code` (0) within `timeout_ms`
    (120000), and its output meets those of `contains`, `not_contains`, `matches` and `not_matches` that are given.
    Any line that fails ends it, as under `set -e`. `$ASKGATE_SKILL_DIR` is the folder of the run's only skill, as the
    variant has it; among several, name one, as `$ASKGATE_SKILL_DIR_MY_SKILL` does for `my-skill`. A command that uses
    one is not checked if the run lacks that skill, and not scored beside `--against without`."""
    outcome = _outcome_of(check, run)
    if outcome.not_run:
        raise NotChecked(outcome.not_run)
    output = outcome.output.rstrip("\n")
    ending = f"its output ends {_ending(output)}" if output.strip() else "it printed nothing"
    if outcome.exit_code is None:
        return Observation(False, f"it was stopped at its time limit; {ending}")
    if outcome.exit_code != check.exit_code:
        return Observation(False, f"it exited with code {outcome.exit_code}; {ending}")
    if found := first_found(output, check.not_contains, check.not_matches):
        return Observation(False, f"its output has {found}")
    missing = missing_from(output, check.contains, check.matches)
    if outcome.is_cut and (missing or check.not_contains or check.not_matches):
        raise NotChecked("only the end of its long output was kept; have it print less, such as through grep")
    if missing:
        return Observation(False, f"{listing('missing', missing)}; {ending}")
    if check.exit_code != 127 and (unfound := _NOT_FOUND.search(output)) and not (check.contains or check.matches):
        raise NotChecked(f"a part of it did not run: {one_line(unfound[0], 200)}")
    return Observation(True, f"it exited with code {outcome.exit_code}; {ending}")


def _outcome_of(check: CommandCheck, run: RunView) -> CommandOutcome:
    """The outcome of this check's run. In a replay that has fewer runs than the scenario now asks for, the last one."""
    outcomes = [outcome for outcome in run.evidence.commands if outcome.run == check.run]
    if not outcomes:
        raise NotChecked(
            "there is no outcome of this command: only a scenario's whole run or rerun executes it, "
            "and `replay --rerun --accept` adds it to a cassette"
        )
    runs = (checks for checks in shared_runs(run.asserted["command"]) if checks[0].run == check.run)
    paired = zip(runs, outcomes, strict=False)
    return next((outcome for checks, outcome in paired if any(other is check for other in checks)), outcomes[-1])


def _ending(output: str) -> str:
    """The end of the output, where a test runner prints its result."""
    ellipsis = "…" if len(output) > _SHOWN_CHARS else ""
    return f'"{ellipsis}{one_line(output[-_SHOWN_CHARS:], 2 * _SHOWN_CHARS)}"'
