"""What `askgate doctor` finds out about Claude Code."""

import subprocess
from typing import NamedTuple

from askgate.errors import RunError
from askgate.harness.agents.claude.sandbox import why_keys_are_visible
from askgate.harness.sandbox.confinement import why_no_sandbox
from askgate.llm.claude_binary import find_claude, logged_in_environment
from askgate.support.json_text import parse_json
from askgate.support.text import one_line

_LOGIN = (
    "Run `claude auth login`, or set ANTHROPIC_API_KEY: a run does not read `env` or `apiKeyHelper` in your "
    "settings.json. --model-script and `replay` need no login."
)
_SANDBOX = "Install bubblewrap and socat, and allow user namespaces. Until then each shell command needs permission."


class Diagnosis(NamedTuple):
    name: str
    ok: bool
    detail: str
    mend: str | None = None  # What to do about it.


def check_agent() -> Diagnosis:
    try:
        return Diagnosis("agent", True, f"{one_line(_ask_claude('--version'))} at {find_claude()}")
    except RunError as error:
        return Diagnosis("agent", False, error.message, error.hint)


def check_login() -> Diagnosis:
    try:
        status = parse_json(_ask_claude("--setting-sources=", "auth", "status", "--json"))
    except (RunError, ValueError):
        return Diagnosis("login", False, "the agent could not be asked", "Mend the agent first.")
    if isinstance(status, dict) and status.get("loggedIn"):
        return Diagnosis("login", True, f"by {status.get('authMethod')} (not tried against the model)")
    return Diagnosis("login", False, "not logged in", _LOGIN)


def check_sandbox(agent: Diagnosis) -> Diagnosis:
    if problem := why_no_sandbox():
        return Diagnosis("sandbox", False, problem, _SANDBOX)
    if agent.ok and (problem := why_keys_are_visible(agent.detail)):
        return Diagnosis("sandbox", False, problem, "Upgrade Claude Code.")
    return Diagnosis("sandbox", True, "available")


def _ask_claude(*arguments: str) -> str:
    command, hint = [find_claude(), *arguments], "Install Claude Code again, or set ASKGATE_CLAUDE_BIN."
    try:
        done = subprocess.run(
            command, env=logged_in_environment(), input="", capture_output=True, text=True, timeout=30, check=False
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise RunError(f"{command[0]} does not run: {error}", hint) from None
    if not done.stdout.strip():
        raise RunError(f"{command[0]} exited with code {done.returncode}: {one_line(done.stderr)}", hint)
    return done.stdout
