import re
from collections.abc import Iterator

from msgspec import Struct

from askgate.gates.patterns import names_tool
from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, Finding, any_of, known
from askgate.harness.checks.matching import SkillName, ToolName, check_patterns, matching
from askgate.harness.checks.observed import Observed, ToolCall
from askgate.harness.events import UserSaid

family = Family("Skills")


class SkillTool(Struct, frozen=True, forbid_unknown_fields=True):
    skill: SkillName
    tool: ToolName

    def __post_init__(self) -> None:
        check_patterns(self.skill)


@family.assertion("report")
def skill_available(run: Observed, pattern: SkillName) -> Finding:
    """The agent was offered a skill whose name matches."""
    return any_of("skills", known(run.session.skills, "the agent's skills"), lambda name: matching(pattern, name))


@family.assertion("report")
def skill_triggered(run: Observed, pattern: SkillName) -> Finding:
    """A skill whose name matches was loaded, by the agent or by a prompt that starts with `/name`."""
    return any_of("loaded", (name for _, name in skill_loads(run)), lambda name: matching(pattern, name))


@family.assertion("deploy")
def no_skill_triggered(run: Observed, pattern: SkillName) -> Finding:
    """No skill whose name matches was loaded."""
    not_loaded = skill_triggered(run, pattern).negated()
    return not_loaded.unless(gaps.in_skill_name(run, pattern), gaps.in_skill_loads(run))


@family.assertion("{skill: report, tool: Bash}")
def skill_tool_used(run: Observed, use: SkillTool) -> Finding:
    """Some agent called the tool after the skill was loaded, and before the next skill was."""
    triggered = skill_triggered(run, use.skill)
    if not triggered.holds:
        return triggered
    loads = skill_loads(run)
    ends = [position for position, _ in loads[1:]] + [len(run.evidence.events)]
    spans = [(start, end) for (start, name), end in zip(loads, ends, strict=True) if matching(use.skill, name)]
    used = (call.name for call in run.calls if any(start < call.position < end for start, end in spans))
    return any_of("the skill called", used, lambda name: names_tool(use.tool, name))


def skill_loads(run: Observed) -> list[tuple[int, str]]:
    """Each skill that was loaded, with its position in the log."""
    by_call = ((call.position, name) for call in run.calls if call.succeeded and (name := _skill_loaded_by(call)))
    return sorted((position, _full_name(run, name) or name) for position, name in (*by_call, *_commands(run)))


def _commands(run: Observed) -> Iterator[tuple[int, str]]:
    for position, event in enumerate(run.evidence.events):
        command = re.match(r"/([\w.:-]+)(\s|$)", event.text) if isinstance(event, UserSaid) else None
        if command and _full_name(run, command[1]):
            yield position, command[1]


def _full_name(run: Observed, name: str) -> str | None:
    """A plugin's skill can be named without the plugin."""
    offered = run.session.skills or []
    return name if name in offered else next((one for one in offered if one.endswith(f":{name}")), None)


def _skill_loaded_by(call: ToolCall) -> str | None:
    if call.name == "Skill":
        return str(call.input.get("skill") or call.input.get("name") or "").removeprefix("/")
    # An agent without a skill tool reads the skill's file from where askgate put it.
    place = str(call.input.get("file_path") or call.input.get("command") or "")
    found = re.search(r"\.agents/skills/([^/]+)/SKILL\.md", place)
    return found[1] if found else None
