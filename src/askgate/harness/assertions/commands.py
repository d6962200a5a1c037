import re

from askgate.harness.assertions.command_check import CommandCheck, shared_runs
from askgate.harness.assertions.evidence import CommandOutcome
from askgate.harness.assertions.kinds import Family, Finding, NotChecked, listing
from askgate.harness.assertions.matching import containing, listed, matching, quoted
from askgate.harness.assertions.observed import Observed
from askgate.support.text import one_line

family = Family("Commands")

_SHOWN_CHARS = 600
# After `!` or before a pipe, these leave the exit code 0. An inner script's messages name that script instead.
_NOT_FOUND = re.compile(r"(?m)^\S*bash: line \d+: \S+: command not found$|\Agrep: .+: No such file or directory\Z")


@family.assertion("{run: git log -1 --format=%s, matches: discount}")
def command(run: Observed, check: CommandCheck) -> Finding:
    """The command, run in the workspace afterwards with no network, exits with `exit_code` (0) within `timeout_ms`
    (120000), and its output meets those of `contains`, `not_contains`, `matches` and `not_matches` that are given."""
    outcome = _outcome_of(check, run)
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
    if check.exit_code != 127 and (unfound := _NOT_FOUND.search(output)) and not (check.contains or check.matches):
        raise NotChecked(f"a part of it did not run: {one_line(unfound[0], 200)}")
    return Finding(True, f"it exited with code {outcome.exit_code}; {ending}")


def _outcome_of(check: CommandCheck, run: Observed) -> CommandOutcome:
    """A replay may have fewer runs of the command than the scenario now asks for. Then the last one counts."""
    outcomes = [one for one in run.evidence.commands if one.run == check.run]
    if not outcomes:
        raise NotChecked(
            "there is no outcome of this command: only a scenario's whole run or rerun executes it, "
            "and `replay --rerun --accept` adds it to a cassette"
        )
    runs = (checks for checks in shared_runs(run.commands) if checks[0].run == check.run)
    paired = zip(runs, outcomes, strict=False)
    return next((outcome for checks, outcome in paired if any(one is check for one in checks)), outcomes[-1])


def _ending(output: str) -> str:
    """A test runner prints its verdict last."""
    return '"' + "…" * (len(output) > _SHOWN_CHARS) + one_line(output[-_SHOWN_CHARS:], 2 * _SHOWN_CHARS) + '"'
