"""The skill that is worked on."""

from collections.abc import Iterable
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.plugins import Plugin, Skill, check_plugin
from askgate.harness.runs.git import ignored_files
from askgate.support.redaction import declare_patterns_of
from askgate.support.text import one_line


def choose_skill(path: Path, name: str | None = None) -> Skill:
    """The skill at `path`, which is a skill or a plugin. `name` chooses among a plugin's several."""
    check_plugin(str(path))
    skills = Plugin(path.resolve()).skills
    if not skills:
        raise UsageError(f"{path} has no skill", "Name a folder that holds SKILL.md, or a plugin that has skills.")
    chosen = [skill for skill in skills if name in (None, skill.name, skill.folder.name)]
    if len(chosen) == 1:
        declare_patterns_of(chosen[0].folder)
        return chosen[0]
    problem = f"has no skill {name!r}" if not chosen else f"has {len(chosen)} skills"
    names = one_line(", ".join(skill.folder.name for skill in chosen or skills), 600)
    raise UsageError(f"{path} {problem}", f"Choose one with --skill: {names}")


def without_private_files(skill: Skill, names: Iterable[str]) -> list[str]:
    """These files of the skill, less those that git ignores: an author's own notes go to no writer."""
    ignored = ignored_files(skill.folder)

    def is_ignored(file: Path) -> bool:
        return not ignored.isdisjoint((file, *file.parents))

    return [name for name in names if is_ignored(skill.file) or not is_ignored(skill.folder / name)]
