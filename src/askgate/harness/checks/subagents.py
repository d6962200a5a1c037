"""The assertions on sub-agents."""

from msgspec import Struct

from askgate.gates.patterns import WRITING_TOOLS, composed, names_tool
from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, NotChecked, Observation, any_of, listing
from askgate.harness.checks.matching import (
    Count,
    FilePath,
    LiteralText,
    NamePattern,
    ToolName,
    check_patterns,
    containing,
    matching,
    names_path,
    quoted,
)
from askgate.harness.checks.run_view import Dispatch, RunView, ToolCall
from askgate.support.text import count

SUBAGENTS = Family("Sub-agents")

ANY_WRITING_TOOL = "|".join(WRITING_TOOLS)


class SubagentOutput(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    match: NamePattern | None = None
    contains: LiteralText

    def __post_init__(self) -> None:
        check_patterns(self.match)


class SubagentWrite(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    path: FilePath | None = None
    path_suffix: LiteralText | None = None
    tool: ToolName | None = None

    def __post_init__(self) -> None:
        if (self.path is None) == (self.path_suffix is None):
            raise ValueError("give exactly one of `path` and `path_suffix`")

    def names(self, run: RunView, path: str) -> bool:
        if self.path_suffix:
            return composed(f"/{path}").endswith(composed(self.path_suffix))
        return names_path(run.relative(self.path or ""), path)


@SUBAGENTS.assertion("reviewer")
def subagent_dispatched(run: RunView, pattern: NamePattern) -> Observation:
    """A sub-agent was started whose type or description matches."""
    chosen = _chosen(run, pattern)
    return Observation(bool(chosen), listing("started", map(str, chosen or run.dispatches)))


@SUBAGENTS.assertion("2")
def dispatch_count_max(run: RunView, most: Count) -> Observation:
    """At most this many sub-agents were started."""
    started = run.dispatches
    few = Observation(len(started) <= most, listing(count(len(started), "sub-agent"), map(str, started)))
    return few.unless(gaps.in_subagents(run))


@SUBAGENTS.assertion("Read")
def subagent_tool_used(run: RunView, tool: ToolName) -> Observation:
    """A sub-agent called this tool."""
    return any_of("sub-agents called", (call.name for call in reported_calls(run)), lambda name: names_tool(tool, name))


@SUBAGENTS.assertion("Bash")
def subagent_tool_absent(run: RunView, tool: ToolName) -> Observation:
    """No sub-agent called this tool."""
    return subagent_tool_used(run, tool).negated().unless(gaps.in_tool_name(run, tool), gaps.in_calls(run))


@SUBAGENTS.assertion("Read")
def subagent_declared_but_unused(run: RunView, tool: ToolName) -> Observation:
    """Fails if a sub-agent lists this tool under `tools` in its definition and never called it, a sign that it
    made its findings up. Not checked if no sub-agent that was started lists the tool."""
    declaring = [
        dispatch for dispatch in run.dispatches if any(names_tool(tool, name) for name in dispatch.declared_tools)
    ]
    if not declaring:
        raise NotChecked(f"no sub-agent is known to declare it; {listing('started', map(str, run.dispatches))}")
    idle = [dispatch for dispatch in declaring if not any(names_tool(tool, call.name) for call in dispatch.calls)]
    return Observation(not idle, listing("declared but never called by", map(str, idle))).unless(gaps.in_subagents(run))


@SUBAGENTS.assertion("{match: reviewer, contains: No findings}")
def subagent_output_contains(run: RunView, wanted: SubagentOutput) -> Observation:
    """A sub-agent's last message contains this text. `match` narrows it by type or description."""
    chosen = _chosen(run, wanted.match)
    if not chosen:
        return Observation(False, listing("started", map(str, run.dispatches)))
    for dispatch in chosen:
        if excerpt := containing(wanted.contains, dispatch.output):
            return Observation(True, f"{dispatch} said {excerpt}")
    return Observation(
        False, listing("outputs", (f"{dispatch.agent_type} {quoted(dispatch.output, 160)}" for dispatch in chosen))
    )


@SUBAGENTS.assertion("{path: outputs/review.md}")
def subagent_file_write(run: RunView, wanted: SubagentWrite) -> Observation:
    """A sub-agent wrote the file at `path`, or one that ends in `path_suffix`, with a file tool (or with `tool`),
    and the call succeeded."""
    written = files_touched(run, reported_calls(run), wanted.tool or ANY_WRITING_TOOL)
    return any_of("sub-agents wrote", written, lambda path: wanted.names(run, path))


def files_touched(run: RunView, calls: list[ToolCall], tool: str) -> list[str]:
    """The files that successful calls to a tool named, from the workspace."""
    done = (call.input for call in calls if call.succeeded and names_tool(tool, call.name))
    paths = (given.get("file_path") or given.get("notebook_path") or given.get("path") for given in done)
    return list(dict.fromkeys(run.relative(path) for path in paths if isinstance(path, str)))


def _chosen(run: RunView, pattern: str | None) -> list[Dispatch]:
    return [
        dispatch
        for dispatch in run.dispatches
        if pattern is None or matching(pattern, dispatch.agent_type) or matching(pattern, dispatch.description)
    ]


def reported_calls(run: RunView) -> list[ToolCall]:
    """The sub-agents' calls. If there are none only because the agent does not report them, nothing is checked."""
    if not run.subagent_calls and (gap := gaps.in_subagent_calls(run)):
        raise NotChecked(gap)
    return run.subagent_calls
