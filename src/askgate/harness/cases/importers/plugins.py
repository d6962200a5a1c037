"""The plugin or skill that a suite tests."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.harness.agents.settings_files import read_json_object
from askgate.support.files import read_text
from askgate.support.front_matter import front_matter_value

_MANIFESTS = (".claude-plugin/plugin.json", "plugin.json")
_SKILL_HOMES = (".", "skills", ".claude/skills", ".agents/skills")


def is_skill(folder: Path) -> bool:
    return os.path.isfile(folder / "SKILL.md")


def has_manifest(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _MANIFESTS)


def is_plugin(folder: Path) -> bool:
    """Claude Code loads a bare skill as a plugin too, and a folder of `skills` that has no manifest."""
    return is_skill(folder) or has_manifest(folder) or any(folder.glob("skills/*/SKILL.md"))


def manifest_of(plugin: Path) -> Json:
    return next(filter(None, (_json_object(plugin / name) for name in _MANIFESTS)), {})


def plugin_name(plugin: Path) -> str:
    return str(manifest_of(plugin).get("name") or plugin.name)


def declared_servers(plugin: Path) -> list[str]:
    declared = manifest_of(plugin).get("mcpServers")
    names: list[str] = []
    for one in (".mcp.json", *(declared if isinstance(declared, list) else [declared])):
        config = _json_object(plugin / one) if isinstance(one, str) and ".." not in one and one[:1] != "/" else one
        servers = config.get("mcpServers", config) if isinstance(config, dict) else None
        names += servers if isinstance(servers, dict) else ()
    return names


def repository_of(folder: Path) -> Path | None:
    """A repository of a home's dotfiles does not count."""
    found = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)
    return None if found is None or Path.home().is_relative_to(found) else found


def up_to(top: Path, folder: Path) -> list[Path]:
    return [folder, *folder.parents[: len(folder.parts) - len(top.parts)]] if folder.is_relative_to(top) else []


def nearest_plugin(folder: Path, top: Path) -> Path | None:
    return next(filter(is_plugin, up_to(top, folder)), None)


def skill_of_suite(folder: Path, top: Path, name: str | None) -> Path | None:
    """The skill that holds a JSON suite, or one of its name nearby; else the nearest plugin."""
    steps = up_to(top, folder)
    names = [one for one in (name, *(step.name.removesuffix("-workspace") for step in steps[:2])) if one]
    for up in steps:
        nearby = (up / home / one for one in names if "/" not in one and one != ".." for home in _SKILL_HOMES)
        if found := next(filter(is_skill, (up, *nearby)), None):
            return found
        if has_manifest(up):
            return up
    return nearest_plugin(folder, top)


@lru_cache(maxsize=1024)
def skill_names(plugin: Path) -> tuple[str, ...]:
    """What its skills and commands can be called, without the plugin's own name."""
    return tuple(dict.fromkeys(_names(plugin)))


def _names(plugin: Path) -> Iterator[str]:
    listed = manifest_of(plugin).get("skills")
    homes = [plugin / one for one in (listed if isinstance(listed, list) else [listed]) if isinstance(one, str)]
    for home in (plugin, plugin / "skills", *homes):
        inside = sorted(home.glob("*/SKILL.md")) if home != plugin else []
        for file in filter(os.path.isfile, (home / "SKILL.md", *inside)):
            try:
                name = front_matter_value(read_text(file), "name")
            except UsageError:  # The agent will say what is wrong with it.
                name = None
            yield from (str(name or file.parent.name), file.parent.name)
    yield from (file.stem for file in sorted(plugin.glob("commands/**/*.md")))


def _json_object(file: Path) -> Json:
    return read_json_object(file) or {}  # The agent will say what is wrong with it.
