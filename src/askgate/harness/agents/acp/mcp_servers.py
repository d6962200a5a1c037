"""The servers of an `--mcp-config` file, as a new session takes them."""

import json

import msgspec

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.harness.agents.acp.presets import QUESTION_SERVER
from askgate.harness.plugins import MCP_CONFIG_FORM
from askgate.support.files import read_text


class _ServerConfig(msgspec.Struct):
    type: str = "http"
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}

    def __post_init__(self) -> None:
        if not self.command and not self.url:
            raise ValueError("a server needs `command` or `url`")


class _Config(msgspec.Struct, rename="camel"):
    mcp_servers: dict[str, _ServerConfig]


def read_servers(path: str | None) -> list[Json]:
    if path is None:
        return []
    try:
        servers = msgspec.convert(json.loads(read_text(path)), _Config).mcp_servers
    except ValueError as error:
        raise UsageError(f"{path}: {error}", MCP_CONFIG_FORM) from None
    if QUESTION_SERVER in servers:
        raise UsageError(f"{path}: the server name {QUESTION_SERVER!r} is askgate's own", "Rename the server.")
    return [
        stdio_server(name, [server.command, *server.args], server.env)
        if server.command
        else {"name": name, "type": server.type, "url": server.url, "headers": _pairs(server.headers)}
        for name, server in servers.items()
    ]


def stdio_server(name: str, command: list[str], environment: dict[str, str]) -> Json:
    return {"name": name, "command": command[0], "args": command[1:], "env": _pairs(environment)}


def _pairs(values: dict[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]
