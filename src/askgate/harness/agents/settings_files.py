"""Where each agent reads settings in a project, and how much of them a run lets it have.

A key that is not listed here never loads: it could allow calls, loosen the sandbox or name another endpoint.
"""

from typing import NamedTuple

from askgate.gates.types import Json
from askgate.harness.sandbox.variables import belongs_to_the_agent
from askgate.harness.spec import CLAUDE


class AllowedKeys(NamedTuple):
    """The keys of a JSON file that may load, with dots between their levels."""

    always: tuple[str, ...] = ()
    on_request: tuple[str, ...] = ()  # With `project_settings`.
    schema: str | None = None  # The agent would add it to a file that names none, which would look like a change.


class WholeFile(NamedTuple):
    """A file or folder that loads as it is, or not at all."""

    on_request: bool


_ON_REQUEST, _NEVER = WholeFile(on_request=True), WholeFile(on_request=False)
_CLAUDE = AllowedKeys(
    ("$schema", "permissions.deny", "permissions.ask", "outputStyle", "language", "attribution", "includeCoAuthoredBy"),
    ("hooks", "env", "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers"),
)
_GEMINI = AllowedKeys(("$schema", "context.fileName"), ("hooks", "mcpServers"))
_OPENCODE = AllowedKeys(
    ("$schema", "instructions", "command"), ("mcp", "plugin", "formatter", "lsp"), "https://opencode.ai/config.json"
)

SETTINGS_FILES: dict[str, dict[str, AllowedKeys | WholeFile]] = {
    CLAUDE: {".claude/settings.json": _CLAUDE},
    "codex": {".codex/hooks.json": _ON_REQUEST, ".codex/config.toml": _NEVER, ".codex/rules": _NEVER},
    "gemini": {".gemini/settings.json": _GEMINI, ".gemini/policies": _NEVER, ".gemini/.env": _NEVER},
    "kimi": {".kimi-code/mcp.json": _ON_REQUEST, ".mcp.json": _ON_REQUEST, ".kimi-code/local.toml": _NEVER},
    "opencode": {
        **{f"{folder}opencode.{ending}": _OPENCODE for folder in ("", ".opencode/") for ending in ("json", "jsonc")},
        **{f".opencode/{name}": _ON_REQUEST for name in ("plugin", "plugins", "tool", "tools")},
    },
    "qwen": {".qwen/settings.json": _GEMINI, ".mcp.json": _ON_REQUEST, ".qwen/.env": _NEVER},
}
# These agents take their endpoint from the project's own `.env`, unless they find this file first.
FIRST_ENV_FILE = {"gemini": ".gemini/.env", "qwen": ".qwen/.env"}
# In a project's `env`, these would reach the agent's own process: its connection, or how it starts the sandbox.
_AGENT_PROCESS_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "NODE_TLS_REJECT_UNAUTHORIZED"),
    *("PATH", "SHELL", "TMPDIR", "BASH_ENV", "LD_PRELOAD", "GIT_DIR", "GIT_WORK_TREE"),
)


def split_settings(settings: Json, keys: AllowedKeys, *, requested: bool) -> tuple[Json, list[str]]:
    """What may load, and the names of the rest."""
    allowed = keys.always + (keys.on_request if requested else ())
    kept: Json = {"$schema": keys.schema} if keys.schema else {}
    dropped = []
    for key, value in settings.items():
        if key in allowed and key != "env":
            kept[key] = value
        elif isinstance(value, dict) and any(name.partition(".")[0] == key for name in allowed):
            kept[key] = {name: entry for name, entry in value.items() if _may_load(key, name, allowed)}
            dropped += [f"{key}.{name}" for name in value if name not in kept[key]]
        else:
            dropped.append(key)
    return kept, dropped


def _may_load(key: str, name: str, allowed: tuple[str, ...]) -> bool:
    if key == "env":
        return not belongs_to_the_agent(name) and name.upper() not in _AGENT_PROCESS_VARIABLES
    return f"{key}.{name}" in allowed
