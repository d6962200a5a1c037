"""Which parts of a plugin a run loaded, read or ran. In doubt, a part counts as used."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.harness import events
from askgate.harness.cassettes.mentions import Mentions
from askgate.harness.cassettes.plugin_files import MANIFEST, ROOT, PluginFiles
from askgate.harness.events import Event
from askgate.harness.spec import CLAUDE
from askgate.support.front_matter import front_matter_value, split_front_matter
from askgate.support.json_text import map_strings
from askgate.support.redaction import MARKER

_TYPED_COMMAND = re.compile(r"\A\s*/([\w.:-]+)|\$([\w:-]+)")  # Codex loads a skill for `$name`.
_PATH = re.compile(r"[^\s;&|<>()`,:]*")
_VARYING_END = re.compile(rf"[^/]*(?:[*?\[{{$]|{MARKER}).*")
_IN_THE_WORKSPACE = re.compile(r"(?:/@run|(?<![\w/.-])(?:outputs|uploads))/[\w./-]*")
# In a skill or command, the agent itself runs !`command` and includes @file.
_EXPANDED = re.compile(r"!`[^`]+`|```!.*?```|(?<!\S)@\S+", re.DOTALL)


def used_parts(plugin: PluginFiles, place: str, log: Sequence[Event]) -> list[str]:
    """Files, and folders with a slash. `place` is what the log calls the plugin's folder."""
    calls = [event for event in log if isinstance(event, events.ToolCalled)]
    mentions = Mentions(plugin.tree.names)
    named = set(_named_by_calls(plugin, mentions, place, log, calls))
    if _hides_calls(log, calls):
        loaded, named = set(plugin.definitions), named | {ROOT}
    else:
        loaded = _loaded_definitions(plugin, log, calls)
    for definition in loaded:
        text = plugin.tree.text(definition)
        front_matter, body = split_front_matter(text)
        hooks = (front_matter or "").partition("hooks:")[2]
        named |= mentions.parts_in("\n".join([hooks, *_EXPANDED.findall(body)]))
        if plugin.definitions[definition] == "skills":  # Release notes count where the skill points to them.
            folder = definition.removesuffix("SKILL.md")
            release_notes = set(plugin.tree.names) - set(plugin.files_in(folder or ROOT))
            named |= {name for name in release_notes if name.startswith(folder) and name[len(folder) :] in text}
    named |= mentions.parts_in(plugin.inline_config())
    reached = _with_files_they_name(plugin, mentions, named | set(plugin.config) - {MANIFEST})
    return sorted((reached | set(map(plugin.part_of, loaded))) - set(plugin.config))


def _hides_calls(log: Sequence[Event], calls: list[events.ToolCalled]) -> bool:
    """Whether sub-agents ran whose calls the log may lack."""
    agent = next((event.agent for event in log if isinstance(event, events.RunStarted)), CLAUDE)
    if any(isinstance(event, events.SubagentStarted) and event.opaque for event in log):
        return True
    return any(call.name == "Workflow" or (agent != CLAUDE and call.name in SUBAGENT_TOOLS) for call in calls)


def _loaded_definitions(plugin: PluginFiles, log: Sequence[Event], calls: list[events.ToolCalled]) -> set[str]:
    asked = [event.agent_type for event in log if isinstance(event, events.SubagentStarted)]
    for said in (event for event in log if isinstance(event, events.UserSaid)):
        asked += map("".join, _TYPED_COMMAND.findall(said.text))
    for call in calls:
        if call.name in ("Skill", "SlashCommand", *SUBAGENT_TOOLS):
            asked += [str(call.input.get(key, "")) for key in ("skill", "name", "command", "subagent_type")]
        asked += re.findall(r"\.agents/skills/([\w.-]+)", _text_of(call))  # Other agents read a copy.
    asked += re.findall(r'"agent"\s*:\s*"([^"]+)"', plugin.tree.text("settings.json"))
    loaded: set[str] = set()
    by_name = _definitions_by_name(plugin)
    while asked:
        name = asked.pop().strip().lstrip("/").partition(" ")[0].rpartition(":")[2]
        for definition in by_name.pop(name, ()):
            loaded.add(definition)
            # A sub-agent can preload skills, and a skill can run in a sub-agent.
            brought = (front_matter_value(plugin.tree.text(definition), key) for key in ("skills", "agent"))
            asked += re.findall(r"[\w.:-]+", " ".join(str(value) for value in brought if value))
    return loaded


def _definitions_by_name(plugin: PluginFiles) -> dict[str, set[str]]:
    by_name: dict[str, set[str]] = {}
    for definition, kind in plugin.definitions.items():
        file = plugin.tree.root / definition
        declared = front_matter_value(plugin.tree.text(definition), "name")
        for name in filter(None, (declared, file.parent.name if kind == "skills" else file.stem)):
            by_name.setdefault(str(name).rpartition(":")[2], set()).add(definition)
    return by_name


def _named_by_calls(
    plugin: PluginFiles, mentions: Mentions, place: str, log: Sequence[Event], calls: list[events.ToolCalled]
) -> Iterator[str]:
    root = re.compile(rf"(?:{re.escape(place)}|\$\{{?CLAUDE_PLUGIN_ROOT\}}?)(?!\w)(?=(.*))")
    results = {event.id: event.text for event in log if isinstance(event, events.ToolReturned)}
    names, is_inside = plugin.tree.names, False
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


def _parts_at(plugin: PluginFiles, rest: str) -> list[str]:
    """`rest` is the line that follows the plugin's path in a call."""
    rest = re.sub(rf"""["'\\]|<(?={MARKER})""", "", rest)
    path = posixpath.normpath("./" + _VARYING_END.sub("", _PATH.findall(rest)[0]))
    if path == "." or path.startswith(".."):
        return [ROOT]
    if path in plugin.tree.names:
        return [path]
    if any(name.startswith(f"{path}/") for name in plugin.tree.names):
        return [f"{path}/"]
    # Either the file's name has a space, or the file is missing and adding it would be a change.
    return [name for name in plugin.tree.names if name.startswith(f"{path} ")] or [path]


def _with_files_they_name(plugin: PluginFiles, mentions: Mentions, parts: set[str]) -> set[str]:
    """With the files that scripts and config name in turn. A document's links count only once they are followed."""
    waiting, read = list(parts), set[str]()
    while waiting:
        for name in set(plugin.files_in(waiting.pop())) - read:
            read.add(name)
            if not name.endswith((".md", ".txt", ".rst")) and name != MANIFEST:
                more = mentions.parts_in(plugin.tree.text(name)) - parts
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
