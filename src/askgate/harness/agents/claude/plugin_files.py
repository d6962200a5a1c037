"""Mistakes in a plugin's files that Claude Code passes over in silence."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.agents.claude import messages
from askgate.harness.events import Event
from askgate.support.files import read_text
from askgate.support.front_matter import front_matter_value, split_front_matter
from askgate.support.json_text import parse_json
from askgate.support.text import nearest
from askgate.support.yaml_nodes import parse_yaml

_HOOK_EVENTS = (
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Notification", "UserPromptSubmit"),
    *("UserPromptExpansion", "SessionStart", "SessionEnd", "Stop", "StopFailure", "Interrupt", "SubagentStart"),
    *("SubagentStop", "PreCompact", "PostCompact", "PreModelSwitch", "PostModelSwitch", "PermissionRequest"),
    *("PermissionDenied", "Setup", "TeammateIdle", "TaskCreated", "TaskCompleted", "Elicitation", "ElicitationResult"),
    *("ConfigChange", "WorktreeCreate", "WorktreeRemove", "InstructionsLoaded", "CwdChanged", "FileChanged"),
    *("DirectoryAdded", "MessageDisplay", "PreSkillShellCommand"),
)
_MISPLACED = ("hooks.json", *(f".claude-plugin/{name}" for name in ("skills", "commands", "agents", "hooks")))
_UNQUOTED_VALUE = re.compile(r"""^([\w-]+:) +([^\s"'|>].*)$""", re.MULTILINE)


def skill_files(plugin: Path) -> list[Path]:
    return [*plugin.glob("SKILL.md"), *sorted(plugin.glob("skills/*/SKILL.md"))]


def passed_over(plugin: Path, init: messages.Init) -> Iterator[Event]:
    """What surely failed to load fails the run. What may be so on purpose is a warning."""
    commands = {name.rpartition(":")[2] for name in init.slash_commands if ":" in name}
    described = {name.rpartition(":")[2] for name in init.skills or () if ":" in name}
    for file in skill_files(plugin):
        # A skill whose front matter gave no description is listed, under its folder's name, as a command only.
        if file.parent.name in commands - described:
            if problem := _front_matter_problem(file, lenient=False):
                yield events.LoadFailed(f"the agent could not read the front matter of {file}: {problem}")
            else:
                yield _warning(f"{file} has no `description` in its front matter, so the model may never choose it")
    for file in sorted([*plugin.glob("commands/**/*.md"), *plugin.glob("agents/**/*.md")]):
        if problem := _front_matter_problem(file, lenient=True):
            yield _warning(f"the agent may ignore the front matter of {file}: {problem}")
    yield from _misplaced(plugin, commands | described)
    yield from _unknown_hook_events(plugin)


def _front_matter_problem(file: Path, *, lenient: bool) -> str | None:
    """The agent accepts a one-line value that is not YAML, such as `description: Use when: asked`."""
    try:
        text = read_text(file)
        fields, _ = split_front_matter(text)
        if not text.strip() or b"\0" in file.read_bytes():
            return "the file is empty, or is not UTF-8"
        if fields is None:
            return "`---` must be the first line, and must close it too" if text.lstrip().startswith("---") else None
        if lenient:
            fields = _UNQUOTED_VALUE.sub(lambda found: f"{found[1]} {json.dumps(found[2])}", fields)
        parse_yaml(f"\n{fields}", file.name)  # The empty line keeps the numbers of the file's lines.
    except UsageError as error:
        return error.message
    return None


def _misplaced(plugin: Path, loaded: set[str]) -> Iterator[Event]:
    folders = {file.parent for file in skill_files(plugin)}
    for file in sorted(
        [*plugin.glob("skills/*.md"), *plugin.glob("skills/*/*.md"), *plugin.glob("skills/*/*/SKILL.md")]
    ):
        if not folders.isdisjoint({file.parent, file.parent.parent}) or file.parent.name in loaded:
            continue
        if file.name != "SKILL.md" and file.name.lower() == "skill.md":
            yield events.LoadFailed(f"the agent could not load {file}: name it SKILL.md")
        elif (name := _declared_name(file)) and name not in loaded:
            yield _warning(f"the agent did not load {file}: a skill belongs in skills/NAME/SKILL.md")
    manifest = json.dumps(_json_in(plugin / ".claude-plugin/plugin.json"))
    for name in _MISPLACED:
        if (plugin / name).exists() and name not in manifest:
            place = "hooks/hooks.json" if name == "hooks.json" else f"{Path(name).name}/"
            yield _warning(f"the agent does not look at {plugin / name}: it belongs in the plugin's {place}")


def _unknown_hook_events(plugin: Path) -> Iterator[Event]:
    known = {name.lower(): name for name in _HOOK_EVENTS}
    for file in (plugin / "hooks/hooks.json", plugin / ".claude-plugin/plugin.json"):
        for name in _hook_events_in(file):
            if name in _HOOK_EVENTS:
                continue
            if meant := nearest(name.lower(), known, cutoff=0.85):
                yield events.LoadFailed(f"the hook for {name} in {file} never runs: the event is {known[meant]}")
            else:
                yield _warning(f"{file} has a hook for {name}, an event that askgate does not know: it may never run")


def _hook_events_in(file: Path) -> Sequence[str]:
    match _json_in(file):
        case {"hooks": {"hooks": dict(by_event)}} | {"hooks": dict(by_event)}:
            return list(by_event)
    return ()


def _declared_name(file: Path) -> str | None:
    with suppress(UsageError):
        if name := front_matter_value(read_text(file), "name"):
            return str(name)
    return None


def _json_in(file: Path) -> object:
    """None for a file that is missing or broken. The agent reports the latter itself."""
    with suppress(UsageError, ValueError):
        return parse_json(read_text(file))
    return None


def _warning(text: str) -> events.Notice:
    return events.Notice(text, is_warning=True)
