"""The command line and environment that start Claude Code, isolated from the user's own set-up."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from askgate.gates.types import Json
from askgate.harness.agents.claude.reach import NOT_OFFERED
from askgate.harness.agents.claude.sandbox import sandbox_settings, temporary_folder
from askgate.harness.agents.protocol import Launch
from askgate.harness.plugins import Plugin, servers_in
from askgate.harness.sandbox.variables import outside_any_repository
from askgate.harness.sandbox.view import View, real
from askgate.llm.claude_binary import find_claude, offline_environment
from askgate.llm.claude_login import NO_PEER_MESSAGES, UNREACHABLE, users_login

_STREAM_FLAGS = (
    *("--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-hook-events"),
    *("--permission-prompt-tool=stdio", "--no-session-persistence"),
)


def command_line(launch: Launch, *, sandboxed: bool) -> list[str]:
    options = {
        "setting-sources": "project" if loads_the_project(launch) else "",
        "settings": json.dumps(_settings(launch, sandboxed)),
        "permission-mode": launch.spec.permission_mode,
        "mcp-config": launch.spec.mcp_config,
        "model": launch.spec.model,
        "effort": launch.spec.effort,
        "max-turns": launch.spec.max_turns,
        "max-budget-usd": launch.spec.max_budget_usd,
        "resume": launch.spec.history_file,
        "append-system-prompt": launch.spec.append_system_prompt,
        "disallowed-tools": ",".join([*launch.spec.disallowed_tools, *NOT_OFFERED]),
    }
    with_servers = launch.spec.plugin_servers and any(Plugin(plugin).has_servers for plugin in launch.plugins)
    with_servers |= launch.spec.project_settings and bool(_servers_of(launch.workspace))
    return [
        find_claude(),
        *_STREAM_FLAGS,
        # That flag drops a plugin's and the project's servers too. Without it, the settings below keep the user's out.
        *([] if with_servers else ["--strict-mcp-config"]),
        *(f"--{name}={value}" for name, value in options.items() if value is not None),
        *(f"--plugin-dir={plugin}" for plugin in launch.plugins),
    ]


def environment(launch: Launch) -> dict[str, str]:
    if launch.offline and launch.model_url:
        base = offline_environment(launch.private_dir / "home", launch.model_url) | NO_PEER_MESSAGES
    else:
        login = users_login().through(launch.model_url) if launch.model_url else users_login()
        base = login.environment(config_folder(launch))
    base = outside_any_repository(base) | launch.variables
    if launch.spec.effort:  # The variable would outrank the flag.
        base.pop("CLAUDE_CODE_EFFORT_LEVEL", None)
    ours = {
        "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(temporary_folder(launch.workspace.parent))),
    }
    if not launch.spec.file_mentions:
        ours["CLAUDE_CODE_DISABLE_FILE_MENTIONS"] = "1"
    if launch.model_url:  # A company's proxy cannot reach our loopback endpoint.
        bypass = ",".join(filter(None, [base.get("no_proxy") or base.get("NO_PROXY"), "127.0.0.1"]))
        ours |= {"NO_PROXY": bypass, "no_proxy": bypass}
    return base | ours


def _settings(launch: Launch, sandboxed: bool) -> Json:
    settings: Json = (UNREACHABLE if launch.offline else users_login().settings) | {"autoMemoryEnabled": False}
    settings["useAutoModeDuringPlan"] = False  # Or a classifier would settle what plan mode asks the user.
    view = agents_view(launch)
    if sandboxed:
        # Some toolchains stop if they cannot write to their cache in a throw-away HOME.
        caches = [launch.private_dir / "home" / name for name in (".cache", ".npm") if launch.offline]
        for cache in caches:
            cache.mkdir(parents=True, exist_ok=True)
        writable = [*caches, real(temporary_folder(launch.workspace.parent))]
        settings["sandbox"] = sandbox_settings(view, writable, environment(launch), launch.variables)
    unreadable = {*view.hidden_in_readable(), *filter(view.hides_all_of, _mentioned(launch))}
    settings["permissions"] = {"deny": sorted(map(_read_rule, unreadable))}
    if launch.offline:
        settings["skipWebFetchPreflight"] = True  # It asks Anthropic's servers about each domain.
    if loads_the_project(launch):  # The workspace's guides, but not those of the folders above it.
        names = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**")
        settings["claudeMdExcludes"] = [str(up / name) for up in launch.workspace.parents for name in names]
        servers = {name for folder in (launch.workspace, *launch.workspace.parents) for name in _servers_of(folder)}
        wanted = _servers_of(launch.workspace) if launch.spec.project_settings else []
        settings["disabledMcpjsonServers"] = sorted(servers.difference(wanted))
    return settings


def config_folder(launch: Launch) -> Path:
    """Where Claude Code keeps its state, in place of the user's `~/.claude`."""
    return launch.private_dir / "home/.claude"


def agents_view(launch: Launch) -> View:
    """The run's view, with Claude Code itself, which brings `rg`, and its temporary folder."""
    view = launch.view.showing([real(find_claude())])
    return view.showing([real(temporary_folder(launch.workspace.parent))], writable=True)


def _mentioned(launch: Launch) -> Iterator[Path]:
    """The paths that an `@path` could attach. That takes no call for our hook to refuse, but it obeys a rule."""
    spec = launch.spec
    folders = [*launch.plugins, launch.workspace / ".claude"]
    files = [*launch.workspace.glob("*.md"), *(file for folder in folders for file in folder.rglob("*.md"))]
    messages = "\n".join([spec.prompt, *spec.follow_ups, *(rule.answer or "" for rule in spec.rules)])
    texts = {file: os.fsdecode(file.read_bytes()) for file in files if os.path.isfile(file)}
    if any(re.search(r"@\$(?:ARGUMENTS|\d)", text) for text in texts.values()):
        messages += re.sub(r"\s+", " @", messages)
    for file, text in {launch.workspace / "prompt": messages, **texts}.items():
        for quoted, plain in re.findall(r'@"([^"\n\0]+)"|@((?:\\ |[^\s#\0])+)', text):
            written = os.path.expanduser(re.sub(r"\$\{CLAUDE_\w+\}", ".", quoted or plain.replace("\\ ", " ")))
            for base in (launch.workspace, file.parent, *launch.plugins):
                paths = (real(base / name) for name in (written, re.sub(r"\W+$", "", written)) if len(name) < 1000)
                yield from filter(os.path.exists, paths)


def loads_the_project(launch: Launch) -> bool:
    spec = launch.spec
    return spec.clarify or (spec.has_project and (spec.project_guides or spec.project_settings))


def _servers_of(project: Path) -> list[str]:
    return list(servers_in(project / ".mcp.json") or ())


def _read_rule(path: Path) -> str:
    """A rule holds a pattern as .gitignore does, and two slashes start an absolute one."""
    pattern = re.sub(r"[*?\[\]\\]", r"\\\g<0>", str(path))
    return f"Read(/{pattern}/**)" if os.path.isdir(path) else f"Read(/{pattern})"
