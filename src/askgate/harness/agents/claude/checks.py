"""What `askgate doctor` finds out about Claude Code."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from askgate.errors import RunError, UsageError
from askgate.harness.agents.claude.sandbox import why_keys_are_visible
from askgate.harness.sandbox.confinement import how_to_mend, why_no_sandbox
from askgate.llm.claude_binary import find_claude, logged_in_environment, login_command
from askgate.llm.claude_login import Login, make_config, users_login
from askgate.support.json_text import json_line, parse_json
from askgate.support.text import one_line


class Diagnosis(NamedTuple):
    name: str
    ok: bool
    detail: str
    mend: str | None = None  # What to do about it.


def diagnose_agent() -> Diagnosis:
    try:
        return Diagnosis(
            "agent",
            True,
            f"{one_line(_ask_claude(Login(logged_in_environment(), {}), '--version'))} at {find_claude()}",
        )
    except RunError as error:
        return Diagnosis("agent", False, error.message, error.hint)


def diagnose_login() -> Diagnosis:
    try:
        login = users_login()
        flags = ("--setting-sources=", f"--settings={json_line(login.settings)}")
        status = parse_json(_ask_claude(login, *flags, "auth", "status", "--json"))
    except UsageError as error:
        return Diagnosis("login", False, error.message, error.hint)
    except (RunError, ValueError):
        return Diagnosis("login", False, "the agent could not be asked", "Mend the agent first.")
    if isinstance(status, dict) and status.get("loggedIn"):
        host = urlsplit(login.endpoint).hostname
        provider = host if status.get("apiProvider") == "firstParty" else status.get("apiProvider")
        return Diagnosis("login", True, f"by {status.get('authMethod')}, at {provider} (not tried against the model)")
    mend = f"Run `{login_command()}`, or set ANTHROPIC_API_KEY. --model-script and `replay` need no login."
    return Diagnosis("login", False, "not logged in", mend)


def diagnose_sandbox(agent: Diagnosis) -> Diagnosis:
    if problem := why_no_sandbox():
        return Diagnosis("sandbox", False, problem, f"Each shell command needs permission. {how_to_mend(problem)}")
    if agent.ok and (problem := why_keys_are_visible(agent.detail)):
        return Diagnosis("sandbox", False, problem, "Upgrade Claude Code.")
    return Diagnosis("sandbox", True, "available")


def _ask_claude(login: Login, *arguments: str) -> str:
    command, hint = [find_claude(), *arguments], "Install Claude Code again, or set ASKGATE_CLAUDE_BIN."
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as config:
            env = login.environment(make_config(Path(config)))
            done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=30, check=False)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise RunError(f"{command[0]} does not run: {error}", hint) from None
    if not done.stdout.strip():
        raise RunError(f"{command[0]} exited with code {done.returncode}: {one_line(done.stderr)}", hint)
    return done.stdout
