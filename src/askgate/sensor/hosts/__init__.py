"""One small module for each agent host. The hooks and the installer both read it."""

import os

from askgate.errors import UsageError
from askgate.sensor.hosts.base import Host

NAMES = (
    *("claude", "opencode", "codex", "gemini", "qwen", "kimi"),
    *("hermes", "cursor", "kiro", "antigravity", "windsurf", "generic"),
)


def named(name: str) -> Host:
    if name not in NAMES:
        raise UsageError(f"unknown host {name!r}", f"The hosts are: {', '.join(NAMES)}.")
    host: Host = __import__(f"askgate.sensor.hosts.{name}", fromlist=["HOST"]).HOST
    return host


def every() -> list[Host]:
    return [named(name) for name in NAMES]


def session_in_environment() -> str | None:
    """The session, if this is the shell of an agent whose host names it."""
    return next(filter(None, (os.environ.get(host.session_variable) for host in every())), None)


def agent_shell_variable() -> str | None:
    """The variable which shows that this is an agent's shell, if one does."""
    signs = (host.agent_shell_variable() for host in every())
    return next(filter(None, signs), "AI_AGENT" if os.environ.get("AI_AGENT") else None)


def refuse_an_agent(action: str) -> None:
    if variable := agent_shell_variable():
        raise UsageError(
            f"only a person can {action}, and this is an agent's shell ({variable} is set)",
            "Run the same command in your own terminal.",
        )
