"""What `--dry-run` checks beyond `check_spec`, and what it lists as running outside the sandbox."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from askgate.errors import RunError, UsageError
from askgate.gates.types import Json
from askgate.harness.agents.factory import check_installed
from askgate.harness.agents.settings_files import SETTINGS_FILES
from askgate.harness.agents.traits import traits_of
from askgate.harness.deciders import settings
from askgate.harness.deciders.directory.layout import GateDirectory
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.plugins import Hook, Plugin, hooks_in, servers_in
from askgate.harness.sandbox.confinement import why_no_sandbox
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.support.json_text import json_line, read_json_object
from askgate.support.posix import is_held
from askgate.support.text import one_line

_WHOLE = 10_000  # A command that is cut short could hide its worst part.


def outside_the_sandbox(specs: Iterable[RunSpec], fallback: FallbackChoice) -> list[str]:
    """One line for each such thing, however many runs share it."""
    plugin_at, why_none = cache(Plugin), cache(why_no_sandbox)  # A suite has thousands of runs.
    found = [thing for spec in specs for thing in _of_run(spec, plugin_at, why_none)]
    found += [f"--decider-cmd: {fallback.decider_cmd}"] if fallback.decider_cmd else []
    return [one_line(thing, _WHOLE) for thing in dict.fromkeys(found)]


def _of_run(spec: RunSpec, plugin_at: Callable[[str], Plugin], why_none: Callable[[], str | None]) -> Iterator[str]:
    rights = "all your rights" if spec.allow_unsandboxed else "the network and your files to read"
    yield from (f"set-up, with {rights}: {command}" for command in spec.setup)
    if spec.agent_cmd:
        yield f"agent_cmd, and every command that it runs: {spec.agent_cmd}"
    elif problem := why_none() if traits_of(spec.agent).has_sandbox else "it has no sandbox":
        yield f"every command that {spec.agent} is allowed to run, since {problem}"
    if spec.agent_name == CLAUDE:
        for plugin in map(plugin_at, spec.plugins):
            yield from _of_plugin(plugin, with_servers=spec.plugin_servers and not spec.mocks)
    if spec.mcp_config:
        yield from _servers(servers_in(config := Path(spec.mcp_config)), config)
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
            yield from _servers(servers_in(file), file)
        yield from _hooks(Plugin(Path(source, ".claude")).hooks)


def _hooks(hooks: Iterable[Hook]) -> Iterator[str]:
    return (f"hook {hook.event} in {hook.file}: {_action(hook.handler)}" for hook in hooks if hook.handler)


def _servers(servers: Json | None, place: Path) -> Iterator[str]:
    for name, how in (servers or {}).items():
        if isinstance(how, dict):
            yield f"MCP server {name} in {place}: {_action(how)}"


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


def check_start(specs: Iterable[RunSpec], fallback: FallbackChoice, runs_root: Path) -> list[str]:
    """Returns the lines to show: what would run outside the sandbox, and a warning for each agent that is missing.

    That is no error, since a plan can be checked anywhere.
    """
    if not _can_be_a_folder(runs_root):
        raise RunError(f"cannot make a run folder in {runs_root}", "Name another place: askgate --run-dir PATH ...")
    settings.background_wait_s()
    if fallback.decider_cmd is not None:
        settings.seconds("CMD_TIMEOUT_MS", 1)
    if fallback.decider_dir is not None:
        _check_gate_directory(fallback.decider_dir)
    specs = list(specs)
    exposed = [f"  {thing}" for thing in outside_the_sandbox(specs, fallback)]
    heading = "Outside the sandbox:" if exposed else "No hook, server or set-up would run outside the sandbox."
    return [heading, *exposed, *_missing_agents({spec.agent_name: spec for spec in specs}.values())]


def _check_gate_directory(path: Path) -> None:
    for name in ("DIR_POLL_MS", "DIR_TIMEOUT_MS"):
        settings.seconds(name, 1)
    files, hint = GateDirectory(path), "Name a new or empty folder."
    if not _can_be_a_folder(path):
        raise UsageError(f"cannot use {path} for gates", hint)
    if is_held(files.owner):
        raise UsageError(f"{path} belongs to another live run", hint)
    if files.is_used() or os.path.exists(files.owner):
        raise UsageError(f"{path} holds gate files", hint)


def _can_be_a_folder(path: Path) -> bool:
    existing = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)


def _missing_agents(specs: Iterable[RunSpec]) -> Iterator[str]:
    for spec in specs:
        try:
            check_installed(spec)
        except RunError as error:
            yield f"warning: on this machine the run would fail: {error.message}. {error.hint}"
