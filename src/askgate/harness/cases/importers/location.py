"""Where a suite lies, which plugin it tests, and the limits on one that may be a stranger's."""

import os
from pathlib import Path
from typing import NamedTuple

from askgate.harness.plugins import Plugin, is_plugin, is_skill, manifest_file
from askgate.support.yaml_nodes import Node

TIMEOUT_S = 300  # As in `claude plugin eval`.
_SKILL_HOMES = (".", "skills", ".claude/skills", ".agents/skills")


class Trust(NamedTuple):
    suite: bool = False  # --trust-suite
    scaffold: bool = False  # --scaffold


class SuiteLocation(NamedTuple):
    """Where a suite lies. Paths are absolute."""

    given: Path  # What the user named.
    repository: Path
    eval_folder: Path | None
    trust: Trust

    def holds(self, path: str | Path) -> bool:
        real = os.path.realpath(path) if "\0" not in str(path) else ""
        top = os.path.join(self.repository, "")
        return f"{real}/".startswith(top) and ".git" not in real[len(top) :].split("/")

    def require(self, path: str | Path, node: Node) -> None:
        """Refuses a path that leads out of the repository, links included."""
        if not self.holds(path):
            raise node.error(
                f"{path} is outside the repository {self.repository}", "Move it there: a suite reads nothing else."
            )

    def require_all(self, path: str | Path, node: Node) -> None:
        """As `require`, and also for each link in a folder."""
        self.require(path, node)
        for folder, folders, files in os.walk(path):
            for link in filter(os.path.islink, (os.path.join(folder, name) for name in folders + files)):
                self.require(link, node)

    def readable(self, file: Path) -> Path:
        """A file of the suite itself, which must be a regular file in the repository."""
        self.require(file, start_of(file))
        if not file.is_file():
            raise start_of(file).error("this is not a regular file", "Replace it with one.")
        return file


def start_of(file: Path) -> Node:
    """The node for an error about a file as a whole."""
    return Node({}, str(file), 1)


def entries(node: Node, what: str) -> dict[str, Node]:
    if isinstance(node.value, dict):
        return node.value
    if node.is_null:
        return {}
    raise node.error(f"{what} is a map of keys and values", "See docs/evals.md for an example.")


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
