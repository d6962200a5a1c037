"""The user's login and provider, for a Claude Code that has none of their other settings and leaves nothing with them.

It gets a configuration folder of its own. The tokens stay in the user's store, where a renewed one is saved too.
"""

import os
import re
import shlex
import shutil
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from askgate.errors import UsageError
from askgate.llm.claude_binary import logged_in_environment
from askgate.support.files import MIB, read_text
from askgate.support.json_text import parse_json

# No other session can reach it, nor it another: not on this machine, and not through the account.
UNREACHABLE = {
    "crossSessionInbound": "refuse",
    "disableRemoteControl": True,
    "disableAgentView": True,
    "disableClaudeAiConnectors": True,
    "enableArtifact": False,
}
NO_PEER_MESSAGES = {"CLAUDE_CODE_HARBOR_KITE": "0"}

_OWN_ENDPOINT = "https://api.anthropic.com"
_MANAGED_FILES = ("remote-settings*", "policy-limits*")
_HELPERS = (
    *("apiKeyHelper", "customHeadersHelper", "proxyAuthHelper"),
    *("awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
)
_PROVIDER = re.compile(
    r"(ANTHROPIC|API|AWS|AZURE|CLOUD_ML|CLOUDSDK|GCLOUD|GOOGLE|VERTEX)_\w+|\w+_PROMPT_CACHING\w*|ENABLE_TOOL_SEARCH"
    r"|(?i:\w+_proxy)|SSL_\w+|NODE_(EXTRA_CA|TLS)_\w+"
    r"|CLAUDE_CODE_(USE_\w+|\w*(AUTH|BETAS|CERT|CLIENT|EXTRA_BODY|GATEWAY|HEADER|HELPER|MODEL|PROXY|TOKENS)\w*)"
)
_OTHER_PROVIDER = re.compile(r"ANTHROPIC_\w*BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_RENEWAL_S = 10  # After that, Claude Code itself takes the lock for a dead one's.


class Login(NamedTuple):
    """What the user's own `claude` would reach its model with."""

    variables: dict[str, str]  # The whole environment.
    settings: dict[str, Any]  # They hold no secret, so they can go on a command line.

    @property
    def endpoint(self) -> str:
        return (self.variables.get("ANTHROPIC_BASE_URL") or _OWN_ENDPOINT).rstrip("/")

    def through(self, proxy_url: str) -> "Login":
        """The login with its model calls sent through a proxy of ours.

        Claude Code would take that for another provider, and skip an organisation's server-managed settings.
        """
        is_own = {"_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL": "1"} if self.endpoint == _OWN_ENDPOINT else {}
        return self._replace(variables=self.variables | is_own | {"ANTHROPIC_BASE_URL": proxy_url})

    def environment(self, config: Path) -> dict[str, str]:
        """The variables for a Claude Code that keeps its state in `config`, which `make_config` makes."""
        own = {"CLAUDE_CONFIG_DIR": str(config), "CLAUDE_SECURESTORAGE_CONFIG_DIR": _token_store()}
        return self.variables | NO_PEER_MESSAGES | own


def users_login() -> Login:
    """The user's login. As in Claude Code, `env` in the settings outranks the shell's variables."""
    state, settings = map(_read, (_state_file(), users_config_folder() / "settings.json"))
    given = _variables_in(state) | _variables_in(settings)
    taken = {name: value for name, value in given.items() if _PROVIDER.fullmatch(name)}
    kept = {name: settings[name] for name in ("modelOverrides",) if isinstance(settings.get(name), dict)}
    if any(map(_OTHER_PROVIDER.fullmatch, taken)) and isinstance(settings.get("model"), str):
        kept["model"] = settings["model"]  # That provider may have no other.
    others = {name: value for name, value in given.items() if name not in taken}
    for helper in (name for name in _HELPERS if settings.get(name)):  # Its command can hold a key.
        variable = f"ASKGATE_{helper.upper()}_SECRET"
        taken[variable], kept[helper] = _script(str(settings[helper]), others), f'eval "${variable}"'
    shell = logged_in_environment()
    has_key = "apiKeyHelper" in kept or any(map((shell | taken).get, _KEYS))
    if not has_key and isinstance(key := state.get("primaryApiKey"), str):  # A Console login, outside the Keychain.
        taken["ANTHROPIC_API_KEY"] = key
    return Login(shell | taken, UNREACHABLE | kept)


def make_config(config: Path) -> Path:
    """A new configuration folder with what the user's organisation last required, for when its server is down."""
    config.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in (file for pattern in _MANAGED_FILES for file in users_config_folder().glob(pattern)):
        with suppress(FileNotFoundError, IsADirectoryError):
            shutil.copy2(file, config)
    return config


def wait_for_renewal() -> None:
    """Waits until a renewed token is saved, since the old one has ended. Call it before a Claude Code is killed."""
    lock, deadline = _token_folder() / ".oauth_refresh.lock", time.monotonic() + _RENEWAL_S
    with suppress(OSError):
        while time.time() - lock.stat().st_mtime < _RENEWAL_S and time.monotonic() < deadline:
            time.sleep(0.02)


def _script(command: str, variables: dict[str, str]) -> str:
    """A helper starts in the user's folder and not in the workspace, and gets all the variables of their settings."""
    exports = (f"export {name}={shlex.quote(value)}" for name, value in variables.items())
    return "\n".join([f"cd {shlex.quote(os.getcwd())} || exit", *exports, command])


def users_config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def _state_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json").absolute()


def _token_store() -> str:
    """The tokens' folder; empty for the usual one.

    It names the Keychain's entry, so an absolute path is not changed.
    """
    named = os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", os.environ.get("CLAUDE_CONFIG_DIR", ""))
    return named and os.path.join(os.getcwd(), named)


def _token_folder() -> Path:
    return Path(_token_store() or Path.home() / ".claude")


def _variables_in(settings: dict[str, Any]) -> dict[str, str]:
    listed = settings.get("env")
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (listed.items() if isinstance(listed, dict) else ())
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and value is not None and "\0" not in str(value)
    }


def _read(file: Path) -> dict[str, Any]:
    """A file's object. A broken one is an error: without it, the user's work could bypass their company's gateway."""
    return _parsed(file, (found := file.stat()).st_mtime_ns, found.st_size) if os.path.isfile(file) else {}


@lru_cache(maxsize=4)
def _parsed(file: Path, *_version: int) -> dict[str, Any]:
    text = read_text(file, 256 * MIB).strip()
    with suppress(ValueError):
        if isinstance(found := parse_json(text or "{}"), dict):
            return found
    raise UsageError(f"{file} is not a JSON object, so your model's provider is not known", "Correct that file.")
