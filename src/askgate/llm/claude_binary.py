"""Finding Claude Code, and the environment that it is started in."""

import os
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

from askgate.errors import RunError

_INSTALL = "Install Claude Code, or install askgate with its `claude` extra, or set ASKGATE_CLAUDE_BIN."
_HARMLESS = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "SHELL", "USER", "LOGNAME")
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
}
# What an agent sets for the shell that askgate may have been started from. It would make the new agent act as a part
# of that one. Claude Code's other variables are the user's settings.
_OUTER_AGENT = (
    r"AI_AGENT|CLAUDECODE|CLAUDE_(?:EFFORT|ENV_FILE|PID|(?:JOB|PROJECT|SKILL)_DIR)"
    r"|CLAUDE_(?:AGENT_SDK|BG|BRIDGE|INTERNAL|PLUGIN|PTY|RELAUNCH|REMOTE|RUNNER|SDK|SESSION|SSH)_\w+"
    r"|CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|REMOTE|SAFE_MODE|SANDBOXED|SCRATCHPAD_DIR|SIMPLE|SSE_PORT)"
    r"|CLAUDE_CODE_(?:BRIDGE|CCR|CHILD|HOST|LAUNCHED|MESSAGING|PERSONS|REMOTE|RESUME|SDK|SESSION|STARTER)_\w+"
    r"|CLAUDE_CODE_\w+_(?:FILE_DESCRIPTOR|SESSION_ID|LIST_ID|USE_ID)"
)


def find_claude() -> str:
    if chosen := os.environ.get("ASKGATE_CLAUDE_BIN"):
        if found := shutil.which(chosen):
            return os.path.abspath(found)
        raise RunError(f"ASKGATE_CLAUDE_BIN names {chosen}, which is not a program", "Correct it or unset it.")
    if found := shutil.which("claude") or bundled_claude():
        return os.path.abspath(found)
    raise RunError("Claude Code was not found", _INSTALL)


def bundled_claude() -> str | None:
    """The binary inside `claude-agent-sdk`, found without the slow import of that package."""
    spec = find_spec("claude_agent_sdk")
    return shutil.which(f"{Path(spec.origin).parent}/_bundled/claude") if spec and spec.origin else None


def login_command() -> str:
    """What to type to log in. The binary that comes with the `claude` extra is not on the PATH."""
    program = os.environ.get("ASKGATE_CLAUDE_BIN") or (None if shutil.which("claude") else bundled_claude())
    return f"{shlex.quote(program or 'claude')} auth login"


def no_login() -> str:
    """The warning of a run whose agent has no login."""
    return (
        f"the agent has no valid login: run `{login_command()}` or check ANTHROPIC_API_KEY, or use --model-script. "
        "`askgate doctor` shows which login it finds."
    )


def logged_in_environment() -> dict[str, str]:
    """The user's environment and login, without the traces of an agent that started us."""
    kept = {name: value for name, value in os.environ.items() if not re.fullmatch(_OUTER_AGENT, name)}
    return kept | _QUIET


def clean_environment(home: Path) -> dict[str, str]:
    """An environment with a throw-away HOME and nothing of the user's that could hold a secret."""
    home.mkdir(parents=True, exist_ok=True)
    return {name: os.environ[name] for name in _HARMLESS if name in os.environ} | {"HOME": str(home)}


def offline_environment(home: Path, model_url: str) -> dict[str, str]:
    return clean_environment(home) | _QUIET | {"ANTHROPIC_BASE_URL": model_url, "ANTHROPIC_API_KEY": "dummy"}
