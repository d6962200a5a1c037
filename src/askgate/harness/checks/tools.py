"""The assertions on tool calls, their results and hooks."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from askgate.gates.patterns import input_text, names_tool
from askgate.harness.checks import gaps
from askgate.harness.checks.kinds import Family, NotChecked, Observation, any_of, known, listing
from askgate.harness.checks.matching import (
    HookName,
    LiteralText,
    NamePattern,
    OnlyTrue,
    Pattern,
    ToolName,
    Wording,
    check_patterns,
    containing,
    matches_wording,
    matching,
    names_path,
    quoted,
)
from askgate.harness.checks.run_view import RunView, ToolCall
from askgate.harness.checks.subagents import reported_calls
from askgate.harness.events import HookRan, ToolReturned

TOOLS = Family("Tools")


class CallFilter(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    tool: ToolName
    input: dict[str, Wording] = {}
    scope: Literal["main", "subagent", "any"] = "main"

    def __post_init__(self) -> None:
        for field, pattern in self.input.items():  # A path's glob, such as `*.py`, is no regular expression.
            check_patterns(pattern.replace("*", "x") if field.endswith("path") else pattern)

    def accepts(self, run: RunView, call: ToolCall, *, widely: bool = False) -> bool:
        return names_tool(self.tool, call.name) and all(
            field in call.input and _matches_input(run, pattern, input_text(call.input[field]), widely=widely)
            for field, pattern in self.input.items()
        )

    def candidates(self, run: RunView) -> list[ToolCall]:
        return {"main": run.main_calls, "subagent": run.subagent_calls, "any": run.calls}[self.scope]


@TOOLS.assertion("{tool: Bash, input: {command: 'summarise\\.py'}}")
def tool_called(run: RunView, wanted: ToolName | CallFilter) -> Observation:
    """The main agent called this tool. Give its name, or a map with `tool`, patterns for fields of its `input`,
    and a `scope` of `main`, `subagent` or `any`."""
    return _called(run, _as_filter(wanted))


@TOOLS.assertion("WebFetch")
def tool_not_called(run: RunView, wanted: ToolName | CallFilter) -> Observation:
    """The main agent never called this tool, not even in a call that was denied. It takes the same map as
    `tool_called`; `scope: any` includes sub-agents."""
    wanted = _as_filter(wanted)
    to_the_tool = [call for call in wanted.candidates(run) if names_tool(wanted.tool, call.name)]
    not_called = _called(run, wanted, widely=True).negated()
    return not_called.unless(
        gaps.in_tool_name(run, wanted.tool),
        *(gaps.in_input_field(run, wanted.tool, field, to_the_tool) for field in wanted.input),
        gaps.in_the_run(run) if wanted.scope == "main" else gaps.in_calls(run),
    )


@TOOLS.assertion("12 rows")
def tool_result_contains(run: RunView, text: LiteralText) -> Observation:
    """The result of some tool call, by any agent, contains this text."""
    return _in_results(run, lambda result: containing(text, result))


@TOOLS.assertion("Traceback")
def tool_result_not_contains(run: RunView, text: LiteralText) -> Observation:
    """No tool result contains this text."""
    return tool_result_contains(run, text).negated().unless(gaps.in_results(run))


@TOOLS.assertion(r"'wrote \d+'")
def tool_result_matches(run: RunView, pattern: Pattern) -> Observation:
    """Some tool result matches this pattern."""
    return _in_results(run, lambda result: matching(pattern, result))


@TOOLS.assertion("warning|deprecated")
def tool_result_not_matches(run: RunView, pattern: Pattern) -> Observation:
    """No tool result matches this pattern."""
    return tool_result_matches(run, pattern).negated().unless(gaps.in_results(run))


@TOOLS.assertion("Bash")
def tool_no_error(run: RunView, tool: ToolName) -> Observation:
    """Some agent called this tool, and none of those calls failed or was denied."""
    called = any_of("called", (call.name for call in run.calls), lambda name: names_tool(tool, name))
    return tool_no_error_if_called(run, tool) if called.holds else called


@TOOLS.assertion("mcp__db__*")
def tool_no_error_if_called(run: RunView, tool: ToolName) -> Observation:
    """As `tool_no_error`, but it also holds when the tool was never called."""
    calls = [call for call in run.calls if names_tool(tool, call.name)]
    errors = describe_errors(calls)
    misspelt = None if calls else gaps.in_tool_name(run, tool)
    return Observation(not errors, listing("errors", errors)).unless(misspelt, gaps.in_outcomes(run, calls))


@TOOLS.assertion("mcp__db__query")
def tool_available(run: RunView, tool: ToolName) -> Observation:
    """The agent had this tool when it started."""
    return any_of("tools", known(run.session.tools, "the agent's tools"), lambda name: names_tool(tool, name))


@TOOLS.assertion("db")
def connector_available(run: RunView, pattern: NamePattern) -> Observation:
    """An MCP server whose name matches was connected when the agent started."""
    servers = known(run.session.mcp_servers, "the agent's MCP servers")
    connected = any(status == "connected" and matching(pattern, name) for name, status in servers.items())
    return Observation(connected, listing("servers", (f"{name} ({status})" for name, status in servers.items())))


@TOOLS.assertion("true")
def no_mcp_error(run: RunView, _: OnlyTrue) -> Observation:
    """No MCP server failed to start, and no call to an MCP tool failed."""
    calls = [call for call in run.calls if call.name.startswith("mcp__")]
    errors = describe_errors(calls)
    if not errors:  # A failed call is enough to fail, even where the servers are not reported.
        known(run.session.mcp_servers, "the agent's MCP servers")
    servers = run.session.mcp_servers or {}
    errors += [f"the server {name} is {state}" for name, state in servers.items() if state in ("failed", "needs-auth")]
    return Observation(not errors, listing("errors", errors)).unless(gaps.in_outcomes(run, calls))


@TOOLS.assertion("Bash")
def hook_blocked(run: RunView, name: HookName) -> Observation:
    """A hook blocked a call to this tool. The name of a hook's event, such as `Stop`, works too."""
    return any_of(
        "blocked",
        (hook.name for hook in _blocking_hooks(run)),
        lambda hook: any(names_tool(name, part) for part in (hook, *hook.split(":", 1))),
    )


@TOOLS.assertion("true")
def no_hook_blocked(run: RunView, _: OnlyTrue) -> Observation:
    """No hook blocked anything."""
    blocks = [f"{hook.name} {quoted(hook.output, 100)}" for hook in _blocking_hooks(run)]
    return Observation(not blocks, listing("blocked", blocks)).unless(gaps.in_the_run(run))


def describe_errors(calls: list[ToolCall]) -> list[str]:
    return [f"{call.name} {quoted(call.result.text, 160)}" for call in calls if call.result and call.failed]


def _as_filter(wanted: str | CallFilter) -> CallFilter:
    return CallFilter(wanted) if isinstance(wanted, str) else wanted


def _matches_input(run: RunView, pattern: str, text: str, *, widely: bool) -> bool:
    """An agent gives a file's whole path, which a scenario can only write from the workspace, or as a glob."""
    if matches_wording(pattern, text, widely=widely):
        return True
    if pattern.startswith("*") and names_path(pattern, text.rpartition("/")[2]):  # In any folder, as a plain name is.
        return True
    if not (run.workspace and text.startswith(f"{run.workspace}/")):
        return "**" in pattern and names_path(pattern, text)
    return matches_wording(pattern, path := run.relative(text), widely=widely) or names_path(pattern, path)


def _called(run: RunView, wanted: CallFilter, *, widely: bool = False) -> Observation:
    calls = wanted.candidates(run)
    if matched := [call for call in calls if wanted.accepts(run, call, widely=widely)]:
        return Observation(True, listing("called", map(str, matched)))
    if wanted.scope != "main":
        reported_calls(run)  # It raises NotChecked if the agent does not report its sub-agents' calls.
    nearest = [str(call) for call in calls if names_tool(wanted.tool, call.name)]
    elsewhere = "; `scope: any` would find a call" if any(wanted.accepts(run, call) for call in run.calls) else ""
    return Observation(False, listing("called", nearest or (call.name for call in calls)) + elsewhere)


def _in_results(run: RunView, find: Callable[[str], str | None]) -> Observation:
    names = {call.id: call.name for call in run.calls}
    results = [(names.get(result.id, "a tool"), result.text) for result in run.all(ToolReturned)]
    for name, text in results:
        if excerpt := find(text):
            return Observation(True, f"{name} returned {excerpt}")
    return Observation(False, listing("results", (f"{name} {quoted(text, 80)}" for name, text in results)))


def _blocking_hooks(run: RunView) -> list[HookRan]:
    if not run.agent.reports_hooks and not run.all(HookRan):
        raise NotChecked("this agent does not report its hooks")
    return [hook for hook in run.all(HookRan) if hook.blocked]
