"""The plugin or skill that a suite tests."""

import os
from pathlib import Path

from askgate.harness.plugins import Plugin, is_plugin, is_skill, manifest_file

_SKILL_HOMES = (".", "skills", ".claude/skills", ".agents/skills")


def repository_of(folder: Path) -> Path | None:
    """The git repository that holds a folder. One of a home's dotfiles does not count."""
    found = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)
    return None if found is None or Path.home().is_relative_to(found) else found


def up_to(top: Path, folder: Path) -> list[Path]:
    """The folder and those above it, as far as `top`."""
    return [folder, *folder.parents[: len(folder.parts) - len(top.parts)]] if folder.is_relative_to(top) else []


def nearest_plugin(folder: Path, top: Path) -> Path | None:
    return next(filter(is_plugin, up_to(top, folder)), None)


def skill_of_suite(folder: Path, top: Path, name: str | None) -> Path | None:
    """The skill that holds a JSON suite, or one of its name nearby; else the nearest plugin."""
    steps = up_to(top, folder)
    guesses = (name, *(step.name.removesuffix("-workspace") for step in steps[:2]))
    names = [guess for guess in guesses if guess and "/" not in guess and guess != ".."]
    for up in steps:
        nearby = (up / home / name for name in names for home in _SKILL_HOMES)
        if found := next(filter(is_skill, (up, *nearby)), None):
            return found
        if manifest_file(up):
            skills = Plugin(up).skills
            return next((skill.folder for name in names for skill in skills if skill.folder.name == name), up)
    return nearest_plugin(folder, top)


def plugin_around(skill: Path, top: Path) -> Path:
    """The plugin up to `top` that loads a skill, or else the skill itself."""
    plugins = (Plugin(up) for up in up_to(top, skill) if manifest_file(up))
    return next((plugin.root for plugin in plugins if any(held.folder == skill for held in plugin.skills)), skill)
