"""Each real host's terminal interface, with a throw-away home and a scripted model."""

import json
import shlex
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from askgate.llm.claude_binary import offline_environment
from tests.kit import CLAUDE
from tests.kit.hosts import host_environment
from tests.kit.model import scripted_model
from tests.kit.tmux import terminal


class Interface(NamedTuple):
    command: tuple[str, ...]
    ready: str  # On the screen once it takes a prompt.
    asking: str  # On the screen while a question is open.
    tool: str
    consent: tuple[str, str] | None = None  # What it asks at the start, and the key that a user agrees with.
    dismiss: str = "Escape"


INTERFACES = {
    "claude": Interface((CLAUDE, "--permission-mode", "default"), "for shortcuts", "Type something", "AskUserQuestion"),
    "opencode": Interface(("opencode",), "Ask anything", "Type your own answer", "question"),
    "codex": Interface(
        ("codex", "--no-daemon"),
        "OpenAI Codex",
        "None of the above",
        "request_user_input",
        consent=("Trust all and continue", "2"),
    ),
    "gemini": Interface(("gemini",), "Type your message", "Enter a custom value", "ask_user"),
    "qwen": Interface(
        ("qwen", "--approval-mode", "default"), "Type your message", "Type something", "ask_user_question"
    ),
    "kimi": Interface(
        ("kimi",), "No session yet", "[3] Other", "AskUserQuestion", consent=("Trust this folder?", "Enter")
    ),
    "hermes": Interface(("hermes",), "Welcome to Hermes", "Other (type your answer)", "clarify", dismiss="C-c"),
}
WITHOUT_PERMISSION_PROMPTS = {
    "claude": ("--allowedTools=Bash",),
    "codex": ("--dangerously-bypass-approvals-and-sandbox",),
    "opencode": (),
    "gemini": ("--yolo",),
}


def on_hosts(*names):
    marked = [pytest.param(name, marks=[] if name == "claude" else pytest.mark.hosts) for name in names]
    return pytest.mark.parametrize("name", marked)


def claude_environment(home, project, url):
    trusted = {str(project): {"hasTrustDialogAccepted": True}}
    state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": trusted}
    (home / ".claude.json").write_text(json.dumps(state))
    return offline_environment(home, url)


@contextmanager
def host_window(name, project, script, flags=(), prepare=lambda env: None, **options):
    """Yields the window, once it takes a prompt, and the model. `prepare` runs when the host's config is written."""
    home, interface = Path.home(), INTERFACES[name]
    with scripted_model(script, project) as model:
        arguments = (home, project, model.url)
        env = claude_environment(*arguments) if name == "claude" else host_environment(name, *arguments, **options)
        (home / ".profile").write_text(f"export PATH={shlex.quote(env['PATH'])}\n")  # For login shells.
        prepare(env)
        with terminal((*interface.command, *flags), project, env) as window:
            if interface.consent:
                question, key = interface.consent
                window.close_dialog(question, key, "Enter")
            window.until(interface.ready)
            yield window, model
        assert model.failure is None
