"""The parts of a plugin or bare skill, and how much of each a model sees."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import msgspec

from askgate.harness.snapshots import FileTree, short_digest
from askgate.support.front_matter import split_front_matter

MANIFEST = ".claude-plugin/plugin.json"
ROOT = "./"  # Among the parts that a run used, the name of a folder ends in a slash.

Kind = Literal["skills", "commands", "agents"]
_KINDS: tuple[Kind, ...] = ("skills", "commands", "agents")
_CONFIG = (MANIFEST, "hooks/hooks.json", ".mcp.json", ".lsp.json", "settings.json")
_CONFIG_KEYS = ("hooks", "mcpServers", "lspServers")
# What the model is told of a skill, command or sub-agent before it is loaded.
_LISTED_ENTRY = re.compile(
    r"^(?:name|description|when_to_use|disable-model-invocation|paths|tools|disallowedTools):.*(?:\n(?:[ \t-].*)?$)*",
    re.MULTILINE,
)
_NOTES_AND_GIT_FILES = re.compile(
    r"(?:changelog|changes|history|news|release[-_ ]?notes)(?:\.md|\.rst|\.txt)?|\.git\w+(?:/.*)?", re.IGNORECASE
)


class PluginFiles:
    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self._digests: dict[tuple[str, ...], dict[str, str]] = {}

    @cached_property
    def manifest(self) -> dict[str, Any]:
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(self.tree.text(MANIFEST), type=dict[str, Any])
        return {}

    @cached_property
    def config(self) -> list[str]:
        """The files that the agent always reads."""
        wanted = {*_CONFIG, *(path for key in _CONFIG_KEYS for path in self._paths_at(key))}
        return [name for name in self.tree.names if name in wanted]

    @cached_property
    def definitions(self) -> dict[str, Kind]:
        """The file that defines each skill, command and sub-agent."""
        found: dict[str, Kind] = {"SKILL.md": "skills"} if "SKILL.md" in self.tree.names else {}
        for kind in _KINDS:
            ending = "/SKILL.md" if kind == "skills" else ".md"
            for place in (kind, *self._paths_at(kind)):
                below = (name for name in self.tree.names if place in (name, ".") or name.startswith(f"{place}/"))
                found |= {name: kind for name in below if name.endswith(ending)}
        return found

    def inline_config(self) -> str:
        """The hooks and servers that the manifest itself holds."""
        return msgspec.json.encode([self.manifest.get(key) for key in _CONFIG_KEYS]).decode()

    def files_in(self, part: str) -> Iterator[str]:
        """A folder stands for its files, without release notes. The root also leaves out the skills below it."""
        if not part.endswith("/"):
            yield from [part] if part in self.tree.names else []
            return
        prefix = part.removeprefix(ROOT)
        other_parts = () if prefix or "SKILL.md" in self.definitions else tuple(map(self.part_of, self.definitions))
        for name in self.tree.names:
            if (
                name.startswith(prefix)
                and not name.startswith(other_parts)
                and not _NOTES_AND_GIT_FILES.fullmatch(name, len(prefix))
            ):
                yield name

    def part_of(self, definition: str) -> str:
        """What is loaded with a definition: a skill's whole folder, or else the file alone."""
        is_skill = self.definitions[definition] == "skills"
        return (definition.removesuffix("SKILL.md") or ROOT) if is_skill else definition

    def digests(self, used: Sequence[str]) -> dict[str, str]:
        """Of the config and the used parts in full, and of the other definitions as they are listed."""
        if (key := tuple(used)) not in self._digests:
            whole = {*self.config, *(name for part in used for name in self.files_in(part))}
            found = {name: self.tree.digest(name) for name in whole}
            found |= {name: self._listing_digest(name) for name in self.definitions.keys() - whole}
            self._digests[key] = {name: digest for name, digest in sorted(found.items()) if digest}
        return self._digests[key]

    def _listing_digest(self, definition: str) -> str:
        front_matter, body = split_front_matter(self.tree.text(definition))
        entries = sorted(" ".join(entry.split()) for entry in _LISTED_ENTRY.findall(front_matter or ""))
        if not any(entry.startswith("description: ") for entry in entries):
            entries.append(body.strip().partition("\n")[0])  # The agent lists the first line in its place.
        return short_digest("\n".join(entries).encode())

    def _paths_at(self, key: str) -> list[str]:
        value = self.manifest.get(key)
        paths = value if isinstance(value, list) else [value]
        return [posixpath.normpath(path) for path in paths if isinstance(path, str)]
