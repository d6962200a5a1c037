"""Claude Code's own sandbox, and the temporary folder that a run gives it."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from askgate.gates.types import Json
from askgate.harness.sandbox.view import View, real
from askgate.support.named_secrets import is_secret_name

_CREDENTIAL_FILE_VARIABLES = (
    *("CLAUDE_CODE_CLIENT_KEY", "ANTHROPIC_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS"),
    *("AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_FEDERATED_TOKEN_FILE"),
)
# Claude Code gains providers often, so its keys are known by the form of their names.
_MODEL_KEY_NAME = (
    r"(?:ANTHROPIC|CLAUDE|ASKGATE|COWORK_HARNESS)_\w+|AZURE_CLIENT_\w+|AZURE_PASSWORD"
    r"|AWS_(?:BEARER_TOKEN_BEDROCK|SECRET_ACCESS_KEY|SESSION_TOKEN|CONTAINER_AUTHORIZATION_TOKEN)"
)
_FOR_COMMANDS = r"HOME|LANG|LC_\w+|TZ|TERM|TMPDIR|CLAUDE_CODE_TMPDIR|SHELL|USER|LOGNAME|.*[^\w].*|\d.*"
_FIRST_TO_HIDE_KEYS = (2, 1, 187)
_MOUNT_POINTS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc"),
    *(".vscode", ".zprofile", ".zshrc", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/launch.json"),
    *(".claude/loop.md", ".claude/output-styles", ".claude/routines", ".claude/scheduled_tasks.json"),
    *(".claude/settings.json", ".claude/settings.local.json", ".claude/skills", ".claude/workflows"),
)
_LONGEST_BASE = 30  # The agent makes sockets there, whose paths may have about 100 characters.


def why_keys_are_visible(version: str) -> str | None:
    """An older Claude Code ignores the setting that hides them."""
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", version)
    if found and tuple(map(int, found.groups())) < _FIRST_TO_HIDE_KEYS:
        needed = ".".join(map(str, _FIRST_TO_HIDE_KEYS))
        return f"Claude Code {found[0]} is too old to hide the model's key from sandboxed commands; {needed} can"
    return None


def model_key_names() -> list[str]:
    """The variables that are set, and hold a login to a model."""
    return [name for name in os.environ if re.fullmatch(_MODEL_KEY_NAME, name) and is_secret_name(name)]


def mount_points(workspace: Path) -> list[str]:
    """The names that the sandbox will block with empty files, as the workspace has nothing there."""
    return [name for name in _MOUNT_POINTS if not os.path.lexists(workspace / name)]


def remove_mount_points(workspace: Path, names: Sequence[str]) -> None:
    """They stay if a command was running when the run ended."""
    for path in (workspace / name for name in names):
        with suppress(OSError):
            if path.resolve() != path:  # The agent has made a link there.
                continue
            if path.is_dir():
                path.rmdir()
            elif path.lstat().st_size == 0:
                path.unlink()


def sandbox_settings(
    view: View, writable: Sequence[Path], environment: Mapping[str, str], given: Iterable[str]
) -> Json:
    """Commands see this view, and of the agent's `environment` only harmless variables and the `given` ones."""
    logins = {real(path) for path in map(environment.get, _CREDENTIAL_FILE_VARIABLES) if path and os.path.exists(path)}
    hidden, readable = view._replace(hidden=view.hidden | logins).boundaries()
    kept_back = sorted(name for name in {*environment} - {*given} if not re.fullmatch(_FOR_COMMANDS, name))
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": False,  # The permission policy allows them, which puts them on the record.
        "filesystem": {
            "denyRead": list(map(str, hidden)),
            "allowRead": [str(path) for path in readable if path not in writable],  # Or 2.1.187 makes it read-only.
            "allowWrite": list(map(str, writable)),
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in kept_back]},
    }


def temporary_folder(run: Path) -> Path:
    """A run's own temporary folder. Claude Code's usual one is shared with the user's sessions, and never emptied."""
    base = tempfile.gettempdir()
    name = f"askgate-{hashlib.sha256(os.fsencode(run)).hexdigest()[:12]}"
    return Path(base if len(base) <= _LONGEST_BASE else "/tmp", name)
