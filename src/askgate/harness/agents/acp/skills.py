"""Putting skills where agents find them. Of a plugin, only the skills carry over."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.plugins import Plugin, Skill, is_skill, skills_at, typed_command
from askgate.harness.sandbox.view import View
from askgate.harness.snapshots import Snapshot
from askgate.support.files import read_text
from askgate.support.front_matter import SKILL_FILE, front_matter_problem, split_front_matter

SKILLS_FOLDER = ".agents/skills"
_CLAUDE_ONLY = ("hooks", "agents", "commands", ".mcp.json")


def place_skills(plugins: tuple[Path, ...], workspace: Path, view: View) -> list[str]:
    """Copy each skill into the workspace, and return their names."""

    def is_hidden(path: Path) -> bool:
        return workspace.is_relative_to(path) or view.hides(path)  # The run's own folder may lie in the skill.

    if any((folder / ".git").exists() for folder in workspace.parents):
        # Agents take the nearest `.git` for the project's root, and Kimi looks for skills only there.
        (workspace / ".git").mkdir(parents=True, exist_ok=True)
    placed = skills_by_name(plugins)
    for name, skill in placed.items():
        try:
            Snapshot(skill.folder, follow_links=True, is_hidden=is_hidden).copy_to(workspace / SKILLS_FOLDER / name)
        except OSError as error:
            raise UsageError(f"cannot copy the skill {skill.folder}: {error}", "Check its files and links.") from None
    return list(placed)


def skills_by_name(plugins: Iterable[Path]) -> dict[str, Skill]:
    found: dict[str, Skill] = {}
    for skill in (skill for plugin in plugins for skill in _skills_in(plugin.resolve())):
        name = skill.name if re.fullmatch(r"\w[\w.-]*", skill.name) else skill.folder.name
        if found.setdefault(name, skill) != skill:
            raise UsageError(
                f"{found[name].folder} and {skill.folder} are both named {name!r}", "Load only one of them."
            )
    return found


def skill_places(plugins: list[Path]) -> list[str]:
    """Where `place_skills` will put the skills, from the workspace."""
    return [f"{SKILLS_FOLDER}/{name}" for name in skills_by_name(plugins)]


def parts_left_out(plugins: tuple[Path, ...]) -> list[Path]:
    whole = [plugin for plugin in plugins if not _is_bare_skill(Plugin(plugin))]
    return [plugin / part for plugin in whole for part in _CLAUDE_ONLY if (plugin / part).exists()]


def unreadable_skills(plugins: tuple[Path, ...], workspace: Path) -> Iterator[events.Event]:
    """What is wrong with the skills' files. These agents do not report what they have loaded."""
    placed = skills_by_name(plugins)
    own = [skill for skill in skills_at(workspace / SKILLS_FOLDER) if skill.folder.name not in placed]
    for file in (skill.file for skill in (*placed.values(), *own)):
        if problem := front_matter_problem(file, lenient=True):
            yield events.LoadFailed(f"the front matter of {file} is broken: {problem}")
        elif not re.search(r"(?m)^\W?description\W? *:", split_front_matter(read_text(file))[0] or ""):
            yield events.warning(f"{file} has no `description`, so the agent may not load it")


def invoked_skill(prompt: str, skills: list[str]) -> tuple[str, str] | None:
    """The skill that a leading `/plugin:skill` names, and the rest of the prompt."""
    typed = typed_command(prompt)
    skill = typed.rpartition(":")[2]
    return (skill, prompt.removeprefix(f"/{typed}")) if skill in skills else None


def _skills_in(root: Path) -> list[Skill]:
    plugin = Plugin(root)
    if skills := [Skill(root)] if _is_bare_skill(plugin) else plugin.skills:
        return skills
    raise UsageError(
        f"{root} holds no skill, and this agent can load no other part of a plugin",
        f"Give a folder with {SKILL_FILE} or skills/NAME/{SKILL_FILE}, or use --agent claude.",
    )


def _is_bare_skill(plugin: Plugin) -> bool:
    """Whether the folder is placed whole, as one skill."""
    return is_skill(plugin.root) and not (plugin.manifest and plugin.skills != [Skill(plugin.root)])
