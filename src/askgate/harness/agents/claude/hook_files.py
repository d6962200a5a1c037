"""Declared hooks that can never run. Claude Code drops them in silence."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.harness import events
from askgate.harness.events import Event
from askgate.support.text import nearest

_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied")
_EVENTS = (
    *_TOOL_EVENTS,
    *("PostToolBatch", "Notification", "UserPromptSubmit", "UserPromptExpansion", "SessionStart", "SessionEnd"),
    *("Stop", "StopFailure", "Interrupt", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
    *("PreModelSwitch", "PostModelSwitch", "Setup", "TeammateIdle", "TaskCreated", "TaskCompleted", "Elicitation"),
    *("ElicitationResult", "ConfigChange", "WorktreeCreate", "WorktreeRemove", "InstructionsLoaded", "CwdChanged"),
    *("FileChanged", "DirectoryAdded", "MessageDisplay", "PreSkillShellCommand"),
)


def hook_mistakes(file: Path, hooks: object, tools: Sequence[str]) -> Iterator[Event]:
    """`hooks` is the value of the key `hooks` in `file`."""
    if isinstance(hooks, dict) and "hooks" in hooks:
        hooks = hooks["hooks"]
    known = {name.lower(): name for name in _EVENTS}
    for name, groups in hooks.items() if isinstance(hooks, dict) else ():
        if name in _TOOL_EVENTS and isinstance(groups, list):
            matchers = (group.get("matcher") for group in groups if isinstance(group, dict))
            for matcher in (one for one in matchers if isinstance(one, str)):
                if problem := _matcher_problem(matcher, tools):
                    yield events.warning(f"the matcher `{matcher}` in {file} {problem}")
        elif name in _EVENTS:
            continue
        elif meant := nearest(name.lower(), known, cutoff=0.85):
            yield events.LoadFailed(f"the hook for {name} in {file} never runs: the event is {known[meant]}")
        else:
            text = f"{file} has a hook for {name}, an event that askgate does not know: it may never run"
            yield events.warning(text)


def _matcher_problem(matcher: str, tools: Sequence[str]) -> str | None:
    """The tools differ by model, so a name counts as misspelt only if it is very near to one of them."""
    if (rule := re.match(r"(\w+)\((?![^)]*\)[?*])", matcher)) and rule[1] in tools and "|" not in matcher:
        return f"looks like a permission rule, but is compared with the tool's name alone: write {rule[1]}"
    known = {name.lower(): name for name in (*tools, "Agent")}
    for name in re.findall(r"\w+", matcher) if re.fullmatch(r"[\w|, ]+", matcher) else ():
        meant = nearest(name.lower(), known, cutoff=max(0.75, 1 - 1.5 / len(name)))
        if meant and name not in known.values() and not name.startswith("mcp__"):
            return f"names no tool {name}: write {known[meant]}"
    return None
