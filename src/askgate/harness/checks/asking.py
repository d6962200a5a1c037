"""The assertions on how well the agent asked a simulated user."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from askgate.errors import UsageError
from askgate.harness.checks.kinds import Family, NotChecked, Observation, listing
from askgate.harness.checks.run_view import RunView
from askgate.harness.runs.asking import Asking
from askgate.harness.user import User
from askgate.support.text import nearest

ASKING = Family("The simulated user")

FactNames = Literal["all"] | Annotated[list[str], Meta(min_length=1)]


@ASKING.assertion("all", depends_on_answers=True)
def facts_asked(run: RunView, names: FactNames) -> Observation:
    """The agent's questions drew out these facts of `user`. `all` leaves out the optional ones."""
    asking = _score(run)
    if names == "all" and not asking.missed and not asking.recall:
        raise NotChecked("the user has no required fact")
    missed = asking.missed if names == "all" else [name for name in names if name not in asking.asked]
    return Observation(not missed, f"{listing('asked for', asking.asked)}; {listing('never asked for', missed)}")


@ASKING.assertion("0.6", depends_on_answers=True)
def ask_f1_min(run: RunView, least: Annotated[float, Meta(gt=0, le=1)]) -> Observation:
    """The asking score's `f1` is at least this."""
    asking = _score(run)
    return Observation(round(asking.f1, 9) >= least, str(asking))


def check_against_user(key: str, value: Any, user: User | None) -> None:
    """Refuses an assertion of this family that cannot be judged with the scenario's `user`."""
    if key not in ASKING.kinds:
        return
    if user is None:
        raise UsageError(f"`{key}` is asserted, but there is no `user`", "Add `user` to the scenario, or pass --user.")
    if isinstance(value, list):
        if unknown := next((name for name in value if name not in user.knows), None):
            message = f"the user has no fact {unknown!r}; the nearest is {nearest(unknown, user.knows)!r}"
            raise UsageError(message, "Use the names under `knows`.")
    elif not any(user.is_required.values()):
        outcome = "cannot fail" if value == "all" else "cannot pass"
        raise UsageError(f"`{key}: {value}` {outcome}: the user has no required fact", "Add one under `knows`.")


def _score(run: RunView) -> Asking:
    if run.result.asking is None:
        raise NotChecked("the run had no simulated user; that takes `user`")
    return run.result.asking
