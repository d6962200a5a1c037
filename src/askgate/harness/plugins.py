"""What a plugin holds, found as Claude Code finds it. A bare skill is a plugin too.

A file that is missing or broken holds nothing here: the agent reports what is wrong with it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.support.files import StrPath, read_text
from askgate.support.front_matter import SKILL_FILE, front_matter_value
from askgate.support.json_text import read_json_object

MANIFEST = ".claude-plugin/plugin.json"
MCP_CONFIG_FORM = 'The form is {"mcpServers": {"NAME": {"command": "...", "args": []}}}.'
_MANIFESTS = (MANIFEST, "plugin.json")  # Only `claude plugin eval` reads the second.
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied")
HOOK_EVENTS = (
    *TOOL_EVENTS,
    *("PostToolBatch", "Notification", "UserPromptSubmit", "UserPromptExpansion", "SessionStart", "SessionEnd"),
    *("Stop", "StopFailure", "Interrupt", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"),
    *("PreModelSwitch", "PostModelSwitch", "Setup", "TeammateIdle", "TaskCreated", "TaskCompleted", "Elicitation"),
    *("ElicitationResult", "ConfigChange", "WorktreeCreate", "WorktreeRemove", "InstructionsLoaded", "CwdChanged"),
    *("FileChanged", "DirectoryAdded", "MessageDisplay", "PreSkillShellCommand"),
)
_PARTS = (SKILL_FILE, MANIFEST, "skills", "commands", "agents", "hooks")
_CONFIG_FILES = {"hooks": "hooks/hooks.json", "mcpServers": ".mcp.json", "lspServers": ".lsp.json"}
_COMMAND = re.compile(r"/([\w.:-]+)(?=\s|$)")
_front_matter_value = lru_cache(maxsize=1024)(front_matter_value)  # Each case of a suite asks again.


@dataclass(frozen=True, order=True)
class Skill:
    """A folder of instructions that an agent loads by name."""

    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / SKILL_FILE

    @cached_property
    def name(self) -> str:
        """The name in its front matter, or else its folder's."""
        return str(declared(self.file, "name") or self.folder.name)


class Hook(NamedTuple):
    """One handler for one event."""

    file: Path  # Where it is declared.
    event: str
    matcher: str
    handler: Json  # Such as {"type": "command", "command": "..."}. Empty if the event lists none.


class Plugin:
    """A plugin's folder. Each part is read once, when it is first asked for."""

    def __init__(self, root: StrPath) -> None:
        self.root = Path(root)

    @cached_property
    def manifest(self) -> Json:
        return read_json_object(self.root / MANIFEST) or {}

    @property
    def name(self) -> str:
        return str(self.manifest.get("name") or self.root.name)

    @cached_property
    def skills(self) -> list[Skill]:
        """Those in `skills/` and those that the manifest lists. The root is a skill only if there is neither."""
        places = [self.root / "skills", *self.listed("skills")]
        if "skills" not in self.manifest and not os.path.isdir(places[0]):
            return [Skill(self.root)] if is_skill(self.root) else self._skills_among_commands
        return sorted({*(skill for place in places for skill in skills_at(place)), *self._skills_among_commands})

    @cached_property
    def commands(self) -> list[Path]:
        """The Markdown file of each command."""
        folders = [skill.folder for skill in self._skills_among_commands]
        return [file for file in self._markdown("commands") if not any(map(file.is_relative_to, folders))]

    @cached_property
    def agents(self) -> list[Path]:
        """The Markdown file of each sub-agent."""
        return self._markdown("agents")

    @property
    def definitions(self) -> list[Path]:
        """The file that defines each skill, command and sub-agent."""
        return [*(skill.file for skill in self.skills), *self.commands, *self.agents]

    @cached_property
    def skill_names(self) -> list[str]:
        """What its skills and commands can be called, without the plugin's own name."""
        own = [Skill(self.root)] if is_skill(self.root) else []
        names = [name for skill in (*own, *self.skills) for name in (skill.name, skill.folder.name)]
        return list(dict.fromkeys([*names, *(file.stem for file in self.commands)]))

    @cached_property
    def hooks(self) -> list[Hook]:
        """Those of the whole plugin, then those in the front matter of its definitions."""
        tables = [*self._config("hooks"), *((file, declared(file, "hooks")) for file in self.definitions)]
        return [hook for file, table in tables for hook in hooks_in(file, table)]

    @cached_property
    def servers(self) -> Json:
        """The settings of each MCP server, by its name."""
        return {name: server for _, table in self._config("mcpServers") for name, server in table.items()}

    @property
    def has_servers(self) -> bool:
        """Whether it declares MCP servers, even in a bundle or a broken file, which `servers` cannot list."""
        return "mcpServers" in self.manifest or os.path.exists(self.root / _CONFIG_FILES["mcpServers"])

    @property
    def config_files(self) -> list[Path]:
        """The files that the agent reads in every run. They need not exist."""
        listed = (file for key, usual in _CONFIG_FILES.items() for file in (self.root / usual, *self.listed(key)))
        return list(dict.fromkeys([self.root / MANIFEST, self.root / "settings.json", *listed]))

    @property
    def inline_config(self) -> list[object]:
        """What the manifest itself says of hooks and servers."""
        return [self.manifest.get(key) for key in _CONFIG_FILES]

    def listed(self, key: str) -> list[Path]:
        """The paths at a key of the manifest."""
        return self._inside(_as_list(self.manifest.get(key)))

    @cached_property
    def _skills_among_commands(self) -> list[Skill]:
        return [Skill(file.parent) for file in self._markdown("commands") if file.name == SKILL_FILE]

    def _markdown(self, kind: str) -> list[Path]:
        """The files of the commands or the sub-agents. What the manifest lists replaces the usual folder."""
        places = self.listed(kind) if kind in self.manifest else [self.root / kind]
        if isinstance(by_name := self.manifest.get(kind), dict):
            places = self._inside([entry.get("source") for entry in _objects_in(list(by_name.values()))])
        files = (file for place in places for file in (place, *place.glob("**/*.md")))
        return sorted({file for file in files if file.suffix == ".md" and os.path.isfile(file)})

    def _config(self, key: str) -> Iterator[tuple[Path, Json]]:
        """The tables of hooks or of servers, each with its file. What the manifest has adds to the usual file."""
        files = dict.fromkeys([self.root / _CONFIG_FILES[key], *self.listed(key)])
        inline = [(self.root / MANIFEST, entry) for entry in _as_list(self.manifest.get(key))]
        for file, data in [*((file, read_json_object(file)) for file in files), *inline]:
            if isinstance(data, dict) and isinstance(table := data.get(key, data), dict):
                yield file, table

    def _inside(self, entries: list[object]) -> list[Path]:
        """The entries that are paths. The agent refuses one that leads out of the plugin."""
        paths = (os.path.normpath(entry) for entry in entries if isinstance(entry, str) and "\0" not in entry)
        return [self.root / path for path in paths if path.split("/")[0] not in ("", "..")]


def is_skill(folder: StrPath) -> bool:
    return os.path.isfile(os.path.join(folder, SKILL_FILE))


def manifest_file(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _MANIFESTS)), None)


def is_plugin(folder: Path) -> bool:
    """Whether the folder is a skill, has a manifest, or has skills in `skills/`."""
    return is_skill(folder) or bool(manifest_file(folder) or skills_at(folder / "skills"))


def skills_at(place: Path) -> list[Skill]:
    """The skill that a folder is, or else the skills directly in it."""
    return [Skill(place)] if is_skill(place) else list(map(Skill, sorted(filter(is_skill, place.glob("*")))))


def hooks_in(file: Path, table: object) -> Iterator[Hook]:
    """The hooks in `table`, which is the value of a key `hooks` in `file`."""
    if isinstance(table, dict):
        table = table.get("hooks", table)  # As in a file of hooks.
    for event, groups in table.items() if isinstance(table, dict) else ():
        for group in _objects_in(groups):
            for handler in _objects_in(group.get("hooks")):
                yield Hook(file, str(event), str(group.get("matcher") or ""), handler)


def servers_in(file: Path) -> Json | None:
    """The settings of each server in an MCP config or a settings file. None if it has no table of them."""
    servers = (read_json_object(file) or {}).get("mcpServers")
    return servers if isinstance(servers, dict) else None


def tool_prefix(server: str) -> str:
    """How the names of an MCP server's tools start."""
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"


def declared(file: Path, key: str) -> object:
    """The value of a key in a file's front matter, or None."""
    with suppress(UsageError):
        return _front_matter_value(read_text(file), key)
    return None


def typed_command(message: str) -> str:
    """The skill or command that a message names with a leading `/`. Empty for none, and for a path."""
    return found[1] if (found := _COMMAND.match(message)) else ""


def check_plugin(path: str) -> None:
    """Refuses a path of which the agent would load nothing, and names the likely one."""
    folder = Path(path)
    if not os.path.isdir(folder):
        problem = "is a file" if os.path.exists(folder) else "does not exist"
        raise UsageError(f"the skill folder {path} {problem}", f"Name the folder that holds {SKILL_FILE}.")
    if not any(os.path.exists(folder / part) for part in _PARTS):
        raise UsageError(f"{path} is neither a skill nor a plugin", _where_the_skill_is(folder))


def _where_the_skill_is(folder: Path) -> str:
    for misspelt in folder.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"):
        return f"Rename {misspelt.name} to {SKILL_FILE}."
    patterns = (f"*/{SKILL_FILE}", "*/.claude-plugin", f".claude/skills/*/{SKILL_FILE}")
    below = sorted({str(file.parent) for pattern in patterns for file in folder.glob(pattern)})
    return f"Name the folder that holds {SKILL_FILE} or {MANIFEST}" + (f", such as {below[0]}" if below else ".")


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _objects_in(value: object) -> list[Json]:
    """The objects in a list, or one empty object, so that a malformed entry is still seen."""
    return [entry for entry in _as_list(value) if isinstance(entry, dict)] or [{}]
