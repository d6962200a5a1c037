"""Mistakes in a plugin's or a project's files that Claude Code ignores without a warning."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.claude import messages
from askgate.harness.agents.claude.hook_files import hook_mistakes
from askgate.harness.agents.settings_files import read_json_object
from askgate.harness.events import Event
from askgate.support.files import read_text
from askgate.support.front_matter import front_matter_problem, front_matter_value

_MANIFEST = ".claude-plugin/plugin.json"
_MISPLACED = ("hooks.json", *(f".claude-plugin/{name}" for name in ("skills", "commands", "agents", "hooks")))


def skill_files(plugin: Path) -> list[Path]:
    folders = [plugin, plugin / "skills", *_named_in_manifest(plugin, "skills")]
    nested = (file for folder in folders[1:] for file in folder.glob("*/SKILL.md"))
    return sorted({*(file for folder in folders for file in folder.glob("SKILL.md")), *nested})


def mistakes_in_plugin(plugin: Path, init: messages.Init) -> Iterator[Event]:
    """A part that certainly did not load fails the run. One that may be left out on purpose gives a warning."""
    commands = {name.rpartition(":")[2] for name in init.slash_commands if ":" in name}
    described = {name.rpartition(":")[2] for name in init.skills or () if ":" in name}
    yield from _in_markdown(plugin, commands, described, init)
    manifest = plugin / _MANIFEST
    for name in _MISPLACED:
        if (plugin / name).exists() and name not in json.dumps(_json_in(manifest)):
            place = "hooks/hooks.json" if name == "hooks.json" else f"{Path(name).name}/"
            yield events.warning(f"the agent does not look at {plugin / name}: it belongs in the plugin's {place}")
    for file in dict.fromkeys([plugin / "hooks/hooks.json", manifest, *_named_in_manifest(plugin, "hooks")]):
        yield from hook_mistakes(file, _json_in(file).get("hooks"), init.tools or ())


def mistakes_in_project(workspace: Path, init: messages.Init) -> Iterator[Event]:
    """Its `.claude` folder is laid out like a plugin, but its skills have no prefix."""
    folder = workspace / ".claude"
    yield from _in_markdown(folder, set(init.slash_commands), set(init.skills or ()), init)
    yield from hook_mistakes(
        folder / "settings.json", _json_in(folder / "settings.json").get("hooks"), init.tools or ()
    )


def _in_markdown(root: Path, commands: set[str], described: set[str], init: messages.Init) -> Iterator[Event]:
    skills, others = skill_files(root), sorted([*root.glob("commands/**/*.md"), *root.glob("agents/**/*.md")])
    for file in skills:
        # A skill whose front matter gave no description is listed, under its folder's name, as a command only.
        if file.parent.name in commands - described:
            if problem := front_matter_problem(file, lenient=False):
                yield events.LoadFailed(f"the agent could not read the front matter of {file}: {problem}")
            else:
                yield events.warning(
                    f"{file} has no `description` in its front matter, so the model may never choose it"
                )
    for file in others:
        if problem := front_matter_problem(file, lenient=True):
            yield events.warning(f"the agent may ignore the front matter of {file}: {problem}")
    for file in (*skills, *others):
        yield from hook_mistakes(file, _declared(file, "hooks"), init.tools or ())
    yield from _misplaced_skills(root, commands | described)


def _misplaced_skills(plugin: Path, loaded: set[str]) -> Iterator[Event]:
    folders = {file.parent for file in skill_files(plugin)}
    for file in sorted(
        [*plugin.glob("skills/*.md"), *plugin.glob("skills/*/*.md"), *plugin.glob("skills/*/*/SKILL.md")]
    ):
        if not folders.isdisjoint({file.parent, file.parent.parent}) or file.parent.name in loaded:
            continue
        if file.name != "SKILL.md" and file.name.lower() == "skill.md":
            yield events.LoadFailed(f"the agent could not load {file}: name it SKILL.md")
        elif (name := _declared(file, "name")) and str(name) not in loaded:
            yield events.warning(f"the agent did not load {file}: a skill belongs in skills/NAME/SKILL.md")


def _named_in_manifest(plugin: Path, key: str) -> list[Path]:
    value = _json_in(plugin / _MANIFEST).get(key)
    return [plugin / one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def _declared(file: Path, key: str) -> object:
    with suppress(UsageError):
        return front_matter_value(read_text(file), key)
    return None


def _json_in(file: Path) -> Json:
    """Empty for a file that is missing or broken. The agent reports the latter itself."""
    return read_json_object(file) or {}
