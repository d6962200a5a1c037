"""How much of a plugin a model saw: the parts that a run loaded, read or ran. In doubt, a part counts as used."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec

from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.harness import events
from askgate.harness.events import Event
from askgate.harness.plugins import MANIFEST, Plugin
from askgate.harness.snapshots import Snapshot, short_digest
from askgate.harness.spec import CLAUDE
from askgate.support.front_matter import SKILL_FILE, front_matter_value, split_front_matter
from askgate.support.json_text import map_strings
from askgate.support.redaction import MARKER

_TYPED_COMMAND = re.compile(r"\A\s*/([\w.:-]+)|\$([\w:-]+)")  # Codex loads a skill for `$name`.
_PATH = re.compile(r"[^\s;&|<>()`,:]*")
_VARYING_END = re.compile(rf"[^/]*(?:[*?\[{{$]|{MARKER}).*")
_IN_THE_WORKSPACE = re.compile(r"(?:/@run|(?<![\w/.-])(?:outputs|uploads))/[\w./-]*")
# In a skill or command, the agent itself runs !`command` and includes @file.
_EXPANDED = re.compile(r"!`[^`]+`|```!.*?```|(?<!\S)@\S+", re.DOTALL)
ROOT = "./"  # Among the parts that a run used, the name of a folder ends in a slash.

Kind = Literal["skills", "commands", "agents"]
_KINDS: tuple[Kind, ...] = ("skills", "commands", "agents")
# What the model is told of a skill, command or sub-agent before it is loaded.
_LISTED_ENTRY = re.compile(
    r"^(?:name|description|when_to_use|disable-model-invocation|paths|tools|disallowedTools):.*(?:\n(?:[ \t-].*)?$)*",
    re.MULTILINE,
)
_NOTES_AND_GIT_FILES = re.compile(
    r"(?:changelog|changes|history|news|release[-_ ]?notes)(?:\.md|\.rst|\.txt)?|\.git\w+(?:/.*)?", re.IGNORECASE
)
_WORD = re.compile(r"[\w.-]*\w")
_IMPORT = re.compile(r"\b(?:import|from|require|require_relative|use)\b|\s-m\s")
_LAST_SEGMENT = re.compile(r"""["'/]([\w.-]+)(?=["'\s);]|/["'*$\s{]|$)""")
_MODULE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".lua")
_PACKAGE_FILES = ("__init__", "__main__", "index")


class PluginParts:
    """A plugin's files, by their names in its snapshot."""

    def __init__(self, files: Snapshot) -> None:
        self.files = files
        self.declared = Plugin(files.root)
        self._digests: dict[tuple[str, ...], dict[str, str]] = {}

    @cached_property
    def config(self) -> list[str]:
        """The files that the agent always reads."""
        return sorted(self.names_of(self.declared.config_files).intersection(self.files.names))

    @cached_property
    def definitions(self) -> dict[str, Kind]:
        """The files that may define a skill, command or sub-agent, on some agent.

        Stored cassettes have a digest for each, so any change of this set would make them stale.
        """
        found: dict[str, Kind] = {SKILL_FILE: "skills"} if SKILL_FILE in self.files.names else {}
        for kind in _KINDS:
            ending = f"/{SKILL_FILE}" if kind == "skills" else ".md"
            for place in (kind, *self.names_of(self.declared.listed(kind))):
                below = (name for name in self.files.names if place in (name, ".") or name.startswith(f"{place}/"))
                found |= {name: kind for name in below if name.endswith(ending)}
        return found

    def names_of(self, paths: Iterable[Path]) -> set[str]:
        return {str(path.relative_to(self.files.root)) for path in paths}

    def files_in(self, part: str) -> Iterator[str]:
        """The files of a part. A folder's leave out release notes, and the root's also the skills below it."""
        if not part.endswith("/"):
            yield from [part] if part in self.files.names else []
            return
        prefix = part.removeprefix(ROOT)
        other_parts = () if prefix or SKILL_FILE in self.definitions else tuple(map(self.part_of, self.definitions))
        for name in self.files.names:
            if (
                name.startswith(prefix)
                and not name.startswith(other_parts)
                and not _NOTES_AND_GIT_FILES.fullmatch(name, len(prefix))
            ):
                yield name

    def part_of(self, definition: str) -> str:
        """What is loaded with a definition: a skill's whole folder, or else the file alone."""
        is_skill = self.definitions[definition] == "skills"
        return (definition.removesuffix(SKILL_FILE) or ROOT) if is_skill else definition

    def digests(self, used: Sequence[str]) -> dict[str, str]:
        """The digests of the config and the used parts in full, and of the other definitions as they are listed."""
        if (key := tuple(used)) not in self._digests:
            whole = {*self.config, *(name for part in used for name in self.files_in(part))}
            found = {name: self.files.digest(name) for name in whole}
            found |= {name: self._listing_digest(name) for name in self.definitions.keys() - whole}
            self._digests[key] = {name: digest for name, digest in sorted(found.items()) if digest}
        return self._digests[key]

    def _listing_digest(self, definition: str) -> str:
        front_matter, body = split_front_matter(self.files.text(definition))
        entries = sorted(" ".join(entry.split()) for entry in _LISTED_ENTRY.findall(front_matter or ""))
        if not any(entry.startswith("description: ") for entry in entries):
            entries.append(body.strip().partition("\n")[0])  # The agent lists the first line in its place.
        return short_digest("\n".join(entries).encode())


class _Mentions:
    """Which of a plugin's files a command, script or config file refers to."""

    def __init__(self, names: Sequence[str]) -> None:
        # The keys are the last segments of the paths.
        self._files: dict[str, set[str]] = defaultdict(set)
        self._modules: dict[str, set[str]] = defaultdict(set)
        self._folders: dict[str, set[str]] = defaultdict(set)
        for path in map(PurePosixPath, names):
            self._files[path.name].add(str(path))
            if path.suffix in _MODULE_SUFFIXES:
                self._modules[path.parent.name if path.stem in _PACKAGE_FILES else path.stem].add(str(path))
            for folder in path.parents[:-1]:
                self._folders[folder.name].add(f"{folder}/")
        self._several_words = [last for last in self._files if not _WORD.fullmatch(last)]

    def files_in(self, text: str) -> Iterator[str]:
        """The files that the text names. Of several with one name, those with the most of their path in the text."""
        words = {*_WORD.findall(text), *(last for last in self._several_words if last in text)}
        for last in words & self._files.keys():
            depths = {name: _segments_in(name, text) for name in self._files[last]}
            deepest = max(depths.values())
            yield from (name for name, depth in depths.items() if depth == deepest or name in text)

    def parts_in(self, script: str) -> set[str]:
        """Those files, the modules that the script may import, and the folders and modules that end a path in it."""
        found = set(self.files_in(script))
        for line in filter(_IMPORT.search, script.split("\n")):
            for word in re.findall(r"[\w-]+", line):
                found.update(self._modules.get(word, ()))
        for segment in set(_LAST_SEGMENT.findall(script)):
            found.update(self._folders.get(segment, ()), self._modules.get(segment, ()))
        return found


def used_parts(plugin: PluginParts, place: str, log: Sequence[Event]) -> list[str]:
    """The files, and the folders with a slash, that a run used. `place` is what its log calls the plugin."""
    calls = [event for event in log if isinstance(event, events.ToolCalled)]
    mentions = _Mentions(plugin.files.names)
    named = set(_named_by_calls(plugin, mentions, place, log, calls))
    if _hides_calls(log, calls):
        loaded, named = set(plugin.definitions), named | {ROOT}
    else:
        loaded = _loaded_definitions(plugin, log, calls)
    for definition in loaded:
        text = plugin.files.text(definition)
        front_matter, body = split_front_matter(text)
        hooks = (front_matter or "").partition("hooks:")[2]
        named |= mentions.parts_in("\n".join([hooks, *_EXPANDED.findall(body)]))
        if plugin.definitions[definition] == "skills":  # Release notes count where the skill points to them.
            folder = definition.removesuffix(SKILL_FILE)
            release_notes = set(plugin.files.names) - set(plugin.files_in(folder or ROOT))
            named |= {name for name in release_notes if name.startswith(folder) and name[len(folder) :] in text}
    named |= mentions.parts_in(msgspec.json.encode(plugin.declared.inline_config).decode())
    named |= (
        plugin.names_of(plugin.declared.commands) - plugin.definitions.keys()
    )  # The manifest gives them their names.
    reached = _with_files_they_name(plugin, mentions, named | set(plugin.config) - {MANIFEST})
    return sorted((reached | set(map(plugin.part_of, loaded))) - set(plugin.config))


def _hides_calls(log: Sequence[Event], calls: list[events.ToolCalled]) -> bool:
    """Whether sub-agents ran whose calls the log may lack."""
    agent = next((event.agent for event in log if isinstance(event, events.RunStarted)), CLAUDE)
    if any(isinstance(event, events.SubagentStarted) and event.opaque for event in log):
        return True
    return any(call.name == "Workflow" or (agent != CLAUDE and call.name in SUBAGENT_TOOLS) for call in calls)


def _loaded_definitions(plugin: PluginParts, log: Sequence[Event], calls: list[events.ToolCalled]) -> set[str]:
    asked = [event.agent_type for event in log if isinstance(event, events.SubagentStarted)]
    for said in (event for event in log if isinstance(event, events.UserSaid)):
        asked += map("".join, _TYPED_COMMAND.findall(said.text))
    for call in calls:
        if call.name in ("Skill", "SlashCommand", *SUBAGENT_TOOLS):
            asked += [str(call.input.get(key, "")) for key in ("skill", "name", "command", "subagent_type")]
        asked += re.findall(r"\.agents/skills/([\w.-]+)", _text_of(call))  # Other agents read a copy.
    asked += re.findall(r'"agent"\s*:\s*"([^"]+)"', plugin.files.text("settings.json"))
    loaded: set[str] = set()
    by_name = _definitions_by_name(plugin)
    while asked:
        name = asked.pop().strip().lstrip("/").partition(" ")[0].rpartition(":")[2]
        for definition in by_name.pop(name, ()):
            loaded.add(definition)
            # A sub-agent can preload skills, and a skill can run in a sub-agent.
            brought = (front_matter_value(plugin.files.text(definition), key) for key in ("skills", "agent"))
            asked += re.findall(r"[\w.:-]+", " ".join(str(value) for value in brought if value))
    return loaded


def _definitions_by_name(plugin: PluginParts) -> dict[str, set[str]]:
    by_name: dict[str, set[str]] = {}
    for definition, kind in plugin.definitions.items():
        file = plugin.files.root / definition
        declared = front_matter_value(plugin.files.text(definition), "name")
        for name in filter(None, (declared, file.parent.name if kind == "skills" else file.stem)):
            by_name.setdefault(str(name).rpartition(":")[2], set()).add(definition)
    return by_name


def _named_by_calls(
    plugin: PluginParts, mentions: _Mentions, place: str, log: Sequence[Event], calls: list[events.ToolCalled]
) -> Iterator[str]:
    root = re.compile(rf"(?:{re.escape(place)}|\$\{{?CLAUDE_PLUGIN_ROOT\}}?)(?!\w)(?=(.*))")
    results = {event.id: event.text for event in log if isinstance(event, events.ToolReturned)}
    names, is_inside = plugin.files.names, False
    for call in calls:
        text = _text_of(call)
        parts = [part for rest in root.findall(text) for part in _parts_at(plugin, rest)]
        yield from parts
        yield from (name for name in mentions.files_in(text) if name.startswith("bin/"))  # It is on the PATH.
        names_a_folder = any(part.endswith("/") for part in parts)
        is_inside |= names_a_folder and call.name == "Bash"  # From a `cd` on, paths can be relative.
        if names_a_folder or (is_inside and call.name == "Bash"):
            yield from mentions.files_in(_IN_THE_WORKSPACE.sub("", text))
        if names_a_folder:  # A search shows the files that it found.
            yield from (name for name in names if f"{place}/{name}:" in results.get(call.id, ""))


def _parts_at(plugin: PluginParts, rest: str) -> list[str]:
    """The parts that a call names, where `rest` is the line that follows the plugin's path."""
    rest = re.sub(rf"""["'\\]|<(?={MARKER})""", "", rest)
    path = posixpath.normpath("./" + _VARYING_END.sub("", _PATH.findall(rest)[0]))
    if path == "." or path.startswith(".."):
        return [ROOT]
    if path in plugin.files.names:
        return [path]
    if any(name.startswith(f"{path}/") for name in plugin.files.names):
        return [f"{path}/"]
    # Either the file's name has a space, or the file is missing and adding it would be a change.
    return [name for name in plugin.files.names if name.startswith(f"{path} ")] or [path]


def _with_files_they_name(plugin: PluginParts, mentions: _Mentions, parts: set[str]) -> set[str]:
    """The parts, and those that their scripts and config name. A document's links count only once followed."""
    waiting, read = list(parts), set[str]()
    while waiting:
        for name in set(plugin.files_in(waiting.pop())) - read:
            read.add(name)
            if not name.endswith((".md", ".txt", ".rst")) and name != MANIFEST:
                more = mentions.parts_in(plugin.files.text(name)) - parts
                parts = parts | more
                waiting += more
    return parts


def _text_of(call: events.ToolCalled) -> str:
    strings: list[str] = []

    def keep(string: str) -> str:
        strings.append(string)
        return string

    map_strings(list(call.input.values()), keep)
    return "\n".join(strings)


def _segments_in(name: str, text: str) -> int:
    segments = name.split("/")
    return sum("/".join(segments[start:]) in text for start in range(len(segments)))
