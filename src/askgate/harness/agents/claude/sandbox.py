"""Claude Code's own sandbox: whether it can work here, and how it is set up."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from askgate.gates.types import Json

_CREDENTIAL_FILES = (
    *(".ssh", ".aws", ".azure", ".gnupg", ".kube", ".netrc", ".git-credentials", ".docker/config.json"),
    *(".config/gcloud", ".config/gh", ".claude.json", ".claude/.credentials.json"),
)
_MODEL_KEYS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY"),
    *("CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    *("ASKGATE_DECIDER_API_KEY", "COWORK_HARNESS_DECIDER_API_KEY"),
)
_MOUNT_POINTS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc"),
    *(".vscode", ".zprofile", ".zshrc"),
)


def why_no_sandbox() -> str | None:
    """What keeps the sandbox from working, or None if it works."""
    if os.environ.get("ASKGATE_SANDBOX") == "off":
        return "ASKGATE_SANDBOX is off"
    if sys.platform == "darwin":
        return None if shutil.which("sandbox-exec") else "sandbox-exec is missing"
    if missing := [name for name in ("bwrap", "socat") if not shutil.which(name)]:
        return f"{' and '.join(missing)} not found"
    return _try_bubblewrap()


@cache
def _try_bubblewrap() -> str | None:
    """Containers and some distributions forbid the namespaces that it needs."""
    command = ["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true"]
    tried = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    return None if tried.returncode == 0 else f"bubblewrap cannot start: {tried.stderr.strip()}"


def remove_mount_points(workspace: Path) -> None:
    """The sandbox blocks these names with empty files, which stay if a command was running when the run ended."""
    for path in (workspace / name for name in _MOUNT_POINTS):
        with suppress(OSError):
            if path.is_dir():
                path.rmdir()
            elif path.lstat().st_size == 0:
                path.unlink()


def sandbox_settings() -> Json:
    hidden = [Path.home() / name for name in _CREDENTIAL_FILES]
    if config := os.environ.get("CLAUDE_CONFIG_DIR"):
        hidden.append(Path(config, ".credentials.json"))
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": False,  # The permission policy allows them, which puts them on the record.
        "filesystem": {"denyRead": [str(path) for path in hidden if os.path.exists(path)]},
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in _MODEL_KEYS]},
    }
