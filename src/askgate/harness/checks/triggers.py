"""Whether a skill loads, and whether the run ends on a question."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, Finding, listing
from askgate.harness.checks.names import near_miss
from askgate.harness.checks.observed import Observed
from askgate.harness.checks.skills import skill_loads
from askgate.harness.events import Stalled
from askgate.harness.options import Text

family = Family("Triggers and endings")


class Trigger(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    skills: Annotated[list[Text], Meta(min_length=1)]
    expected: bool = True


@family.assertion("{skills: [report], expected: false}")
def should_trigger(run: Observed, trigger: Trigger) -> Finding:
    """A skill with one of these exact names loads; with `expected: false`, none does. If the scenario checks nothing
    else, the run stops as soon as one has loaded."""
    loaded = loaded_among(run, trigger.skills)
    shown = loaded or [name for _, name in skill_loads(run)]
    return (
        Finding(bool(loaded), listing("loaded", shown))
        .expected(trigger.expected)
        .unless(None if loaded else _misspelt(run, trigger.skills) or gaps.in_skill_loads(run))
    )


@family.assertion("true", turns_on=("allow_stall", "stop_at_question"))
def ends_on_question(run: Observed, wanted: bool | Literal["allowed"]) -> Finding:
    """The run ends on a question that nobody answers, in prose or by the question tool; with `false` it does not.
    `allowed` takes either."""
    questions = [stall.question for stall in run.all(Stalled)]
    finding = Finding(wanted in ("allowed", bool(questions)), listing("left waiting on", questions))
    return finding.unless(gaps.in_the_run(run) if wanted is False else None)


def loaded_among(run: Observed, skills: Sequence[str]) -> list[str]:
    """Those of the skills that loaded. A built-in skill does not count for a plugin's skill of the same name."""
    offered = run.session.skills or []
    loaded = (name for _, name in skill_loads(run) if name in skills or name.rpartition(":")[2] in skills)
    return [name for name in loaded if not any(one.endswith(f":{name}") for one in offered)]


def _misspelt(run: Observed, skills: Sequence[str]) -> str | None:
    """Only a plugin's skills are suggested: in a baseline the skill is absent, and a built-in one can resemble it."""
    offered = run.session.skills or []
    known = [name for one in offered if ":" in one for name in (one, one.rpartition(":")[2])]
    for name in skills:
        if name not in (*known, *offered) and (guess := near_miss(name, set(known).difference(skills))):
            return f"there is no skill {name}. Did you mean {guess}?"
    return None
