"""What a run would start outside the sandbox, with the user's rights."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from askgate.gates.types import Json
from askgate.harness.agents.settings_files import SETTINGS_FILES
from askgate.harness.agents.traits import traits_of
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.plugins import Hook, Plugin, hooks_in
from askgate.harness.sandbox.confinement import why_no_sandbox
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.support.json_text import json_line, read_json_object
from askgate.support.text import one_line

_WHOLE = 10_000  # A command that is cut short could hide its worst part.


def outside_the_sandbox(specs: Iterable[RunSpec], fallback: FallbackChoice) -> list[str]:
    """One line for each such thing, however many runs share it."""
    found = [thing for spec in specs for thing in _of_run(spec)]
    found += [f"--decider-cmd: {fallback.decider_cmd}"] if fallback.decider_cmd else []
    return [one_line(thing, _WHOLE) for thing in dict.fromkeys(found)]


def _of_run(spec: RunSpec) -> Iterator[str]:
    rights = "all your rights" if spec.allow_unsandboxed else "the network and your files to read"
    yield from (f"set-up, with {rights}: {command}" for command in spec.setup)
    if spec.agent_cmd:
        yield f"agent_cmd, and every command that it runs: {spec.agent_cmd}"
    elif problem := why_no_sandbox() if traits_of(spec.agent).has_sandbox else "it has no sandbox":
        yield f"every command that {spec.agent} is allowed to run, since {problem}"
    if spec.agent_name == CLAUDE:
        for plugin in map(Plugin, spec.plugins):
            yield from _of_plugin(plugin, with_servers=spec.plugin_servers and not spec.mocks)
    if spec.mcp_config:
        yield from _servers_in(Path(spec.mcp_config))
    if spec.project_settings:
        yield from _of_project(spec)


def _of_plugin(plugin: Plugin, *, with_servers: bool) -> Iterator[str]:
    yield from _hooks(plugin.hooks)
    if with_servers:
        yield from _servers(plugin.servers, plugin.root)
        if plugin.has_servers and not plugin.servers:
            yield f"the MCP servers of {plugin.root}, which askgate cannot list"
    for key, file in (("lspServers", ".lsp.json"), ("monitors", "monitors/monitors.json")):
        experimental = plugin.manifest.get("experimental")
        if declared := plugin.manifest.get(key) or (isinstance(experimental, dict) and experimental.get(key)):
            yield f"{key} of {plugin.root}: {json_line(declared)}"
        if (plugin.root / file).is_file():
            yield f"the programs in {plugin.root / file}"


def _of_project(spec: RunSpec) -> Iterator[str]:
    """The folder as it is now. A set-up or another commit can give it other settings."""
    files = dict.fromkeys([*SETTINGS_FILES.get(spec.agent_name, ()), ".mcp.json"])
    source = spec.project.source if spec.project else "the set-up's project"
    yield f"project_settings: the hooks, MCP servers and `env` of {source}"
    if spec.project:
        for file in (Path(source, name) for name in files):
            yield from _hooks(hooks_in(file, (read_json_object(file) or {}).get("hooks")))
            yield from _servers_in(file)
        yield from _hooks(Plugin(Path(source, ".claude")).hooks)


def _hooks(hooks: Iterable[Hook]) -> Iterator[str]:
    return (f"hook {hook.event} in {hook.file}: {_action(hook.handler)}" for hook in hooks if hook.handler)


def _servers_in(file: Path) -> Iterator[str]:
    servers = (read_json_object(file) or {}).get("mcpServers")
    return _servers(servers if isinstance(servers, dict) else {}, file)


def _servers(servers: Json, place: Path) -> Iterator[str]:
    return (f"MCP server {name} in {place}: {_action(how)}" for name, how in servers.items() if isinstance(how, dict))


def _action(entry: Json) -> str:
    """What a hook or a server runs or calls. Its `env` and `headers` often hold keys, and are left out."""
    arguments = listed if isinstance(listed := entry.get("args"), list) else []
    parts = [
        entry.get("command"),
        *arguments,
        str(entry.get("url") or "").partition("?")[0],
        entry.get("headersHelper"),
    ]
    return " ".join(map(str, filter(None, parts))) or f"of the type {entry.get('type')}"
