"""The checks that only a run with the skill can pass, whatever the skill says."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from askgate.gates.patterns import escaped, names_tool
from askgate.harness.cases.scenario import Case, Check
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.commands import CommandCheck, skill_variables_in
from askgate.harness.checks.graders import CallPattern, RegexGrader, ToolOrderGrader, ToolUsedGrader
from askgate.harness.checks.matching import matching
from askgate.harness.checks.skills import Trigger
from askgate.harness.checks.tools import CallFilter
from askgate.harness.plugins import Plugin

_OF_A_TOOL = ("tool_called", "tool_no_error", "tool_available", "subagent_tool_used")
_OF_A_LOAD = re.compile(r"""Launching.{1,3}skill|Base directory for this skill|"Skill"|"skill"|SKILL\.md""")


def needs_the_skill(check: Check, case: Case) -> bool:
    """Whether its author says so, or it asks that a part of the plugin is offered or used."""
    key, value, plugins = check.assertion.key, check.assertion.value, list(map(Plugin, case.subjects))
    if check.arm:
        return check.arm == "with-only"
    if key in ("skill_available", "skill_triggered", "skill_tool_used"):
        return True
    match value:
        case Trigger():
            return value.expected
        case CommandCheck() if skill_variables_in(value.run):
            return True
        case RegexGrader(target="trace", match="contains"):
            return _shows_the_skill(value.pattern, plugins)
        case str() if key in ("tool_result_contains", "tool_result_matches"):
            return bool(_OF_A_LOAD.search(value))
        case str() if key in ("connector_available", "subagent_dispatched"):
            return any(matching(value, name) for name in _servers_and_agents(plugins))
    return any(
        _is_the_skills(tool) or _shows_the_skill(pattern, plugins) for tool, pattern in _calls_wanted(key, value)
    )


def with_former_names(baseline: Case, candidate: Case) -> Case:
    """The baseline, where a check that a renamed skill loads takes the names that the candidate no longer has."""
    old, new = ({name for path in case.subjects for name in Plugin(path).skill_names} for case in (baseline, candidate))
    gone, added = sorted(old - new), new - old

    def widened(check: Check) -> Check:
        key, value = check.assertion.key, check.assertion.value
        if isinstance(value, Trigger) and added.intersection(value.skills):
            value = replace(value, skills=[*value.skills, *gone])
        elif key in ("skill_available", "skill_triggered") and any(name in value for name in added):
            value = "|".join([value, *map(escaped, gone)])
        else:
            return check
        return replace(check, name=check.label, assertion=Assertion(key, value))

    checks = list(map(widened, baseline.scenario.checks))
    return baseline.with_scenario(checks=checks) if gone else baseline


def _calls_wanted(key: str, value: object) -> Iterator[tuple[str, str]]:
    """The tool, and the pattern for its input, of each call without which the check fails."""
    match value:
        case str() if key in _OF_A_TOOL:
            yield value, ""
        case CallFilter() if key in _OF_A_TOOL:
            yield value.tool, " ".join(map(str, value.input.values()))
        case ToolUsedGrader() if value.min:
            yield value.tool, value.input_match
        case ToolOrderGrader():
            for call in (value.before, value.after):
                yield (call.tool, call.input_match) if isinstance(call, CallPattern) else (call, "")


def _is_the_skills(tool: str) -> bool:
    is_general = any(names_tool(tool, other) for other in ("Bash", "Read", "Write"))
    return (names_tool(tool, "Skill") and not is_general) or tool.startswith("mcp__plugin_")


def _shows_the_skill(pattern: str, plugins: list[Plugin]) -> bool:
    """Whether a pattern spells out a skill's loading, or the name of one of its scripts or references."""
    text = pattern.replace("\\", "")
    folders = [folder for plugin in plugins for folder in (plugin.root, *(skill.folder for skill in plugin.skills))]
    files = (file for folder in folders for part in ("scripts", "references") for file in folder.glob(f"{part}/*.*"))
    return bool(_OF_A_LOAD.search(text)) or any(file.name in text for file in files)


def _servers_and_agents(plugins: list[Plugin]) -> Iterator[str]:
    for plugin in plugins:
        yield from (f"plugin:{plugin.name}:{server}" for server in plugin.servers)
        yield from (f"{plugin.name}:{file.stem}" for file in plugin.agents)
