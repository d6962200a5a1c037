"""The assertions on which skills load, and on whether the run ends on a question."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from askgate.gates.patterns import names_tool
from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, Observation, any_of, known, listing
from askgate.harness.checks.matching import SkillName, ToolName, check_patterns, matching
from askgate.harness.checks.names import near_miss
from askgate.harness.checks.run_view import RunView, ToolCall
from askgate.harness.events import Stalled, UserSaid
from askgate.harness.options import Text
from askgate.harness.plugins import typed_command

SKILLS = Family("Skills")
TRIGGERS = Family("Triggers and endings")


class SkillTool(Struct, frozen=True, forbid_unknown_fields=True):
    skill: SkillName
    tool: ToolName

    def __post_init__(self) -> None:
        check_patterns(self.skill)


@SKILLS.assertion("report")
def skill_available(run: RunView, pattern: SkillName) -> Observation:
    """The agent was offered a skill whose name matches."""
    return any_of("skills", known(run.session.skills, "the agent's skills"), lambda name: matching(pattern, name))


@SKILLS.assertion("report")
def skill_triggered(run: RunView, pattern: SkillName) -> Observation:
    """A skill whose name matches was loaded, by the agent or by a prompt that starts with `/name`."""
    return any_of("loaded", (name for _, name in skill_loads(run)), lambda name: matching(pattern, name))


@SKILLS.assertion("deploy")
def no_skill_triggered(run: RunView, pattern: SkillName) -> Observation:
    """No skill whose name matches was loaded."""
    not_loaded = skill_triggered(run, pattern).negated()
    return not_loaded.unless(gaps.in_skill_name(run, pattern), gaps.in_skill_loads(run))


@SKILLS.assertion("{skill: report, tool: Bash}")
def skill_tool_used(run: RunView, use: SkillTool) -> Observation:
    """Some agent called the tool after the skill was loaded, and before the next skill was."""
    triggered = skill_triggered(run, use.skill)
    if not triggered.holds:
        return triggered
    loads = skill_loads(run)
    ends = [position for position, _ in loads[1:]] + [len(run.evidence.events)]
    spans = [(start, end) for (start, name), end in zip(loads, ends, strict=True) if matching(use.skill, name)]
    used = (call.name for call in run.calls if any(start < call.position < end for start, end in spans))
    return any_of("the skill called", used, lambda name: names_tool(use.tool, name))


def skill_loads(run: RunView) -> list[tuple[int, str]]:
    """Each skill that was loaded, with its position in the log."""
    by_call = ((call.position, name) for call in run.calls if call.succeeded and (name := _skill_loaded_by(call)))
    return sorted((position, _full_name(run, name) or name) for position, name in (*by_call, *_commands(run)))


def _commands(run: RunView) -> Iterator[tuple[int, str]]:
    for position, event in enumerate(run.evidence.events):
        if isinstance(event, UserSaid) and (command := typed_command(event.text)) and _full_name(run, command):
            yield position, command


def _full_name(run: RunView, name: str) -> str | None:
    """The offered skill of that name. A plugin's skill can be named without the plugin."""
    if (offered := run.session.skills) is None:  # Such an agent has those that were put into its workspace.
        return name if f".agents/skills/{name.rpartition(':')[2]}/SKILL.md" in (run.evidence.inputs or ()) else None
    return name if name in offered else next((skill for skill in offered if skill.endswith(f":{name}")), None)


def _skill_loaded_by(call: ToolCall) -> str | None:
    if call.name == "Skill":
        return str(call.input.get("skill") or call.input.get("name") or "").removeprefix("/")
    # An agent without a skill tool reads the skill's file from where askgate put it.
    place = str(call.input.get("file_path") or call.input.get("command") or "")
    found = re.search(r"\.agents/skills/([^/]+)/SKILL\.md", place)
    return found[1] if found else None


class Trigger(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    skills: Annotated[list[Text], Meta(min_length=1)]
    expected: bool = True


@TRIGGERS.assertion("{skills: [report], expected: false}")
def should_trigger(run: RunView, trigger: Trigger) -> Observation:
    """A skill with one of these exact names loads; with `expected: false`, none does. If the scenario checks nothing
    else, the run stops as soon as one has loaded."""
    loaded = loaded_among(run, trigger.skills)
    shown = loaded or [name for _, name in skill_loads(run)]
    return (
        Observation(bool(loaded), listing("loaded", shown))
        .expected(trigger.expected)
        .unless(None if loaded else _misspelt(run, trigger.skills) or gaps.in_skill_loads(run))
    )


@TRIGGERS.assertion("true", turns_on=("allow_stall", "stop_at_question"))
def ends_on_question(run: RunView, wanted: bool | Literal["allowed"]) -> Observation:
    """The run ends on a question that nobody answers, in prose or by the question tool; with `false` it does not.
    `allowed` takes either."""
    questions = [stall.question for stall in run.all(Stalled)]
    observation = Observation(wanted in ("allowed", bool(questions)), listing("left waiting on", questions))
    return observation.unless(gaps.in_the_run(run) if wanted is False else None)


def loaded_among(run: RunView, skills: Sequence[str]) -> list[str]:
    """Those of the skills that loaded. A built-in skill does not count for a plugin's skill of the same name,
    but the project's copy of it does."""
    offered, own = run.session.skills or [], run.session.project_skills
    loaded = (name for _, name in skill_loads(run) if name in skills or name.rpartition(":")[2] in skills)
    return [name for name in loaded if name in own or not any(skill.endswith(f":{name}") for skill in offered)]


def _misspelt(run: RunView, skills: Sequence[str]) -> str | None:
    """A message for a misspelt name. It suggests no built-in skill, which can resemble one that a baseline lacks."""
    offered = run.session.skills or []
    known = [name for skill in offered if ":" in skill for name in (skill, skill.rpartition(":")[2])]
    for name in skills:
        if name not in (*known, *offered) and (guess := near_miss(name, set(known).difference(skills))):
            return f"there is no skill {name}. Did you mean {guess}?"
    return None
