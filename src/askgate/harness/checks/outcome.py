from typing import Literal

from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, Finding, listing
from askgate.harness.checks.observed import Observed
from askgate.harness.events import Stalled

family = Family("Outcome")


@family.assertion("success")
def result(run: Observed, wanted: Literal["success", "error"]) -> Finding:
    """The agent ended this way. With `error`, the agent's failure no longer fails the verdict."""
    return Finding(run.result.result == wanted, f"the result was {run.result.result}").unless(gaps.in_the_run(run))


@family.assertion("true", turns_on=("allow_stall",))
def allow_stall(run: Observed, allowed: bool) -> Finding:
    """The run may end on a prose question that nobody answers."""
    stalls = [stall.question for stall in run.all(Stalled)]
    finding = Finding(allowed or not stalls, listing("left waiting on", stalls))
    return finding if allowed else finding.unless(gaps.in_the_run(run))


@family.assertion("true")
def allow_permissive_auto_allow(_run: Observed, _allowed: bool) -> Finding:
    """Accepted for scenarios written for cowork-harness. askgate has nothing of that kind to waive."""
    return Finding(True, "nothing to waive")
