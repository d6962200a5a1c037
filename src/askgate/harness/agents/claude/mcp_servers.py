"""The MCP servers that Claude Code would find in a folder."""

import re
from pathlib import Path

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.support.json_text import read_json_object


def servers_in(project: Path) -> list[str]:
    servers = _read(project / ".mcp.json").get("mcpServers")
    return list(servers) if isinstance(servers, dict) else []


def check_mcp_config(path: str | None) -> None:
    if path is not None and not isinstance(_read(Path(path)).get("mcpServers"), dict):
        hint = 'The form is {"mcpServers": {"NAME": {"command": "...", "args": []}}}.'
        raise UsageError(f"{path} is not JSON with an `mcpServers` object", hint)


def tool_prefix(server: str) -> str:
    """How the names of a server's tools start."""
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"


def _read(path: Path) -> Json:
    """A file that cannot be read names no server; the agent reports what is wrong with it."""
    return read_json_object(path) or {}
