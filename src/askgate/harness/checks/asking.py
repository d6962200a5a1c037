"""The assertions on how well the agent asked a simulated user."""

from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.harness.checks import gaps
from askgate.harness.checks.expectations import material_of
from askgate.harness.checks.judge import judge_claims, keep, kept, key_for
from askgate.harness.checks.kinds import Family, NotChecked, Observation, listing
from askgate.harness.checks.matching import Count
from askgate.harness.checks.run_view import RunView
from askgate.harness.events import RunStarted
from askgate.harness.runs.asking import Asking
from askgate.harness.user import User
from askgate.support.text import count, nearest, one_line

ASKING = Family("The simulated user")

FactNames = Literal["all"] | Annotated[list[str], Meta(min_length=1)]
HONOURS = (
    "The result (the files made; where there are none, the agent's last plan or answer) follows this fact, and no part "
    "of it goes against it. It is not enough that the user said it, or that the agent acknowledged it. The fact: "
)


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
    if asking.f1 is None:
        raise NotChecked("the user has no required fact")
    return Observation(round(asking.f1, 9) >= least, str(asking))


@ASKING.assertion("2", depends_on_answers=True)
def wasted_questions_max(run: RunView, most: Count) -> Observation:
    """At most this many questions drew out no new fact of `user`. A request for approval is not a question."""
    asking = _score(run)
    wasted = asking.questions - asking.useful
    found = listing(count(wasted, "wasted question"), asking.wasted)
    return Observation(wasted <= most, found).unless(gaps.in_the_run(run))


@ASKING.assertion("all", spends_tokens=True, depends_on_answers=True)
def facts_used(run: RunView, names: FactNames) -> Observation:
    """A judge finds that the result honours each of these facts of `user`, whether it was asked for or not. `all`
    leaves out the optional ones."""
    asking, start = _score(run), run.all(RunStarted)[0]
    wanted = [name for name, is_required in (start.facts or {}).items() if is_required] if names == "all" else names
    if not wanted or not start.knows.keys() >= set(wanted):
        raise NotChecked("the user has no such fact")
    observations = _honoured(run, {name: start.knows[name] for name in wanted})
    known = dict.fromkeys(asking.used or [], True) | dict.fromkeys(asking.ignored or [], False)
    known |= {name: observation.holds for name, observation in observations.items()}
    used, ignored = ([name for name in known if known[name] is holds] for holds in (True, False))
    run.result.asking = replace(asking, used=used, ignored=ignored)  # The score shows them too.
    ignored_first = sorted(observations.items(), key=lambda entry: entry[1].holds)
    lines = (f"{name} {'used' if holds else 'ignored'}: {why}" for name, (holds, why) in ignored_first)
    return Observation(all(observation.holds for observation in observations.values()), "; ".join(lines))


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
    elif key != "wasted_questions_max" and not any(user.is_required.values()):
        outcome = "cannot fail" if value == "all" else "cannot pass"
        raise UsageError(f"`{key}: {value}` {outcome}: the user has no required fact", "Add one under `knows`.")


def _honoured(run: RunView, facts: dict[str, str]) -> dict[str, Observation]:
    """The judge's observation of each fact, by name. One call judges those that the evidence has none for."""
    made = sorted(artifact.sha256 for artifact in run.evidence.artifacts)
    keys = {name: key_for("facts_used", fact, made) for name, fact in facts.items()}
    observations = {name: observation for name, key in keys.items() if (observation := kept(run, key))}
    if due := [name for name in facts if name not in observations]:
        claims = [HONOURS + facts[name] for name in due]
        for name, judgement in zip(due, judge_claims(run, claims, material_of(run) if run.judge else {}), strict=True):
            observations[name] = keep(run, keys[name], Observation(judgement.met, one_line(judgement.reason, 500)))
    return {name: observations[name] for name in facts}


def _score(run: RunView) -> Asking:
    if run.result.asking is None:
        raise NotChecked("the run had no simulated user; that takes `user`")
    return run.result.asking
