"""Mistakes in a plugin's or a project's files that Claude Code ignores without a warning."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from askgate.harness import events
from askgate.harness.agents.claude import messages
from askgate.harness.events import Event
from askgate.harness.plugins import HOOK_EVENTS, TOOL_EVENTS, Hook, Plugin, Skill, declared, hooks_in, is_skill
from askgate.support.front_matter import SKILL_FILE, front_matter_problem
from askgate.support.json_text import read_json_object
from askgate.support.text import nearest

_MISPLACED = ("hooks.json", *(f".claude-plugin/{name}" for name in ("skills", "commands", "agents", "hooks")))


def mistakes_in_plugin(plugin: Plugin, init: messages.Init) -> Iterator[Event]:
    """A failure for each part that certainly did not load, and a warning for each that may be left out on purpose."""
    commands = {name.rpartition(":")[2] for name in init.slash_commands if ":" in name}
    described = {name.rpartition(":")[2] for name in init.skills or () if ":" in name}
    yield from _in_markdown(plugin, commands, described)
    if is_skill(plugin.root) and (own := Skill(plugin.root)) not in plugin.skills:
        advice = 'beside other skills, it loads only if the manifest has "./" in `skills`'
        yield events.warning(f"the agent did not load {own.file}: {advice}")
    for name in _MISPLACED:
        if (plugin.root / name).exists() and name not in json.dumps(plugin.manifest):
            place = "hooks/hooks.json" if name == "hooks.json" else f"{Path(name).name}/"
            yield events.warning(f"the agent does not look at {plugin.root / name}: it belongs in the plugin's {place}")
    yield from _in_hooks(plugin.hooks, init.tools or ())


def mistakes_in_project(workspace: Path, init: messages.Init) -> Iterator[Event]:
    """The same for a project, whose `.claude` folder is laid out like a plugin. Its skills have no prefix."""
    folder, settings = Plugin(workspace / ".claude"), workspace / ".claude/settings.json"
    yield from _in_markdown(folder, set(init.slash_commands), set(init.skills or ()))
    hooks = [hook for hook in folder.hooks if hook.file in folder.definitions]
    hooks += hooks_in(settings, (read_json_object(settings) or {}).get("hooks"))
    yield from _in_hooks(hooks, init.tools or ())


def _in_markdown(plugin: Plugin, commands: set[str], described: set[str]) -> Iterator[Event]:
    for skill in plugin.skills:
        # A skill whose front matter gave no description is listed, under its folder's name, as a command only.
        if skill.folder.name in commands - described:
            if problem := front_matter_problem(skill.file, lenient=False):
                yield events.LoadFailed(f"the agent could not read the front matter of {skill.file}: {problem}")
            else:
                text = f"{skill.file} has no `description` in its front matter, so the model may never choose it"
                yield events.warning(text)
    for file in sorted([*plugin.commands, *plugin.agents]):
        if problem := front_matter_problem(file, lenient=True):
            yield events.warning(f"the agent may ignore the front matter of {file}: {problem}")
    yield from _misplaced_skills(plugin, commands | described)


def _misplaced_skills(plugin: Plugin, loaded: set[str]) -> Iterator[Event]:
    folders = {skill.folder for skill in plugin.skills}
    patterns = ("skills/*.md", "skills/*/*.md", f"skills/*/*/{SKILL_FILE}")
    for file in sorted(file for pattern in patterns for file in plugin.root.glob(pattern)):
        if not folders.isdisjoint({file.parent, file.parent.parent}) or file.parent.name in loaded:
            continue
        if file.name != SKILL_FILE and file.name.lower() == SKILL_FILE.lower():
            yield events.LoadFailed(f"the agent could not load {file}: name it {SKILL_FILE}")
        elif (name := declared(file, "name")) and str(name) not in loaded:
            yield events.warning(f"the agent did not load {file}: a skill belongs in skills/NAME/{SKILL_FILE}")


def _in_hooks(hooks: Iterable[Hook], tools: Sequence[str]) -> Iterator[Event]:
    """The hooks that can never run."""
    known = {name.lower(): name for name in HOOK_EVENTS}
    distinct = {(hook.file, hook.event, hook.matcher if hook.event in TOOL_EVENTS else ""): None for hook in hooks}
    for file, event, matcher in distinct:
        if event in HOOK_EVENTS:
            if problem := _matcher_problem(matcher, tools):
                yield events.warning(f"the matcher `{matcher}` in {file} {problem}")
        elif meant := nearest(event.lower(), known, cutoff=0.85):
            yield events.LoadFailed(f"the hook for {event} in {file} never runs: the event is {known[meant]}")
        else:
            text = f"{file} has a hook for {event}, an event that askgate does not know: it may never run"
            yield events.warning(text)


def _matcher_problem(matcher: str, tools: Sequence[str]) -> str | None:
    """What is wrong with a matcher. The tools differ by model, so only a very near name counts as misspelt."""
    if (rule := re.match(r"(\w+)\((?![^)]*\)[?*])", matcher)) and rule[1] in tools and "|" not in matcher:
        return f"looks like a permission rule, but is compared with the tool's name alone: write {rule[1]}"
    known = {name.lower(): name for name in (*tools, "Agent")}
    for name in re.findall(r"\w+", matcher) if re.fullmatch(r"[\w|, ]+", matcher) else ():
        meant = nearest(name.lower(), known, cutoff=max(0.75, 1 - 1.5 / len(name)))
        if meant and name not in known.values() and not name.startswith("mcp__"):
            return f"names no tool {name}: write {known[meant]}"
    return None
