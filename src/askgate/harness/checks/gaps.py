"""What can be missing from a run's evidence. Each function says what is, or gives None.

An assertion that holds because it found nothing passes only if it could see everything: see `Observation.unless`.
"""

import posixpath
import re

from msgspec import UNSET

from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.harness import events
from askgate.harness.checks.names import Names, Typo, near_miss
from askgate.harness.checks.run_view import RunView, ToolCall
from askgate.harness.plugins import typed_command

# What agents leave in place of output that they cut. Older cassettes have only this to show it.
_CUT = re.compile(
    r"<persisted-output>|\[\d+ (?:characters|lines) truncated\]|…\d+ (?:tokens|chars) truncated…"
    r"|\.\.\.output truncated\.\.\.|\[CONTENT TRUNCATED\]|^Output too large\b",
    re.MULTILINE,
)


def in_the_run(run: RunView) -> str | None:
    end = next(iter(run.all(events.RunEnded)), None)
    return "the run was cut short before the agent had finished" if end is None or end.fault or end.stop else None


def in_subagents(run: RunView) -> str | None:
    """Sub-agents that started unseen. A workflow's are announced, except in older cassettes."""
    announced = [start for start in run.all(events.SubagentStarted) if start.opaque]
    for call in run.calls:
        if call.name == "Workflow" and not call.failed and not any(start.id.startswith(call.id) for start in announced):
            return "the agent does not report the sub-agents of a workflow"
    return in_the_run(run)


def in_subagent_calls(run: RunView, before: int | None = None) -> str | None:
    """Calls that sub-agents made unseen, before a position in the log."""
    for event in run.evidence.events[:before]:
        match event:
            case events.SubagentStarted(opaque=True) | events.ToolCalled(name="Workflow"):
                return "the agent does not report what the sub-agents of a workflow call"
            case events.ToolCalled(name=name) if name in SUBAGENT_TOOLS and not run.agent.reports_subagent_calls:
                return "this agent does not report what its sub-agents call"
    return None


def in_calls(run: RunView) -> str | None:
    return in_subagent_calls(run) or in_the_run(run)


def in_outcomes(run: RunView, calls: list[ToolCall]) -> str | None:
    """A call whose outcome is unknown: one of these that never returned, or another that was not reported."""
    return next((f"{call} never returned" for call in calls if call.result is None), None) or in_calls(run)


def in_results(run: RunView) -> str | None:
    for call in run.calls:
        if call.result and (call.result.partial or _CUT.search(call.result.text)):
            return f"the agent reported only a part of the long output of {call}"
    return in_outcomes(run, run.calls)


def in_files(run: RunView, path: str) -> str | None:
    folders = run.evidence.listed_folders
    if folders is not UNSET and not f"{posixpath.normpath(path)}/".startswith(tuple(f"{top}/" for top in folders)):
        return f"the cassette lists only the files in {', '.join(folders)}"
    return in_the_run(run)


def in_tool_name(run: RunView, pattern: str) -> str | None:
    """A typo in a tool's name. It matches no call, so finding none proves nothing."""
    return _typo_message(_names(run).tool_typo(pattern))


def in_input_field(run: RunView, tool: str, field: str, calls: list[ToolCall]) -> str | None:
    """A field that is misspelt or was not reported, in the `calls` in which it was looked for."""
    lacking = [call for call in calls if field not in call.input]
    if lacking and not run.agent.reports_whole_inputs:
        return f"this agent reported no `{field}` for {lacking[0]}"
    if len(lacking) < len(calls):
        return None
    if guess := near_miss(field, {name for call in calls for name in call.input}):
        return f"no call to {tool} has a field `{field}`. Did you mean `{guess}`?"
    return _typo_message(_names(run).field_typo(tool, field))


def in_skill_name(run: RunView, pattern: str) -> str | None:
    return _typo_message(_names(run).skill_typo(pattern))


def in_skill_loads(run: RunView) -> str | None:
    if run.session.skills is None and any(typed_command(said.text) for said in run.all(events.UserSaid)):
        return "this agent does not report its skills, so it is not known whether a `/name` loaded one"
    return in_calls(run)


def _names(run: RunView) -> Names:
    tools = {*(run.session.tools or ()), *(call.name for call in run.calls)}
    return Names(tools, run.session.skills or ())


def _typo_message(typo: Typo | None) -> str | None:
    return f"{typo.message}. {typo.hint}" if typo else None
