"""Gemini CLI."""

import json
from pathlib import Path

from askgate.harness.agents.acp.presets.preset import (
    DUMMY_KEY,
    QUESTION_SERVER,
    TOOL_TIMEOUT_S,
    Environment,
    Preset,
    write_config,
)
from askgate.harness.agents.protocol import Launch


def _offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": model, "disableLoopDetection": True},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    write_config(home / ".gemini/settings.json", json.dumps(settings))
    write_config(home / ".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"}))
    return {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": model_url}


def _harness(launch: Launch, server: list[str]) -> Environment:
    # A server that comes with the session cannot be given a timeout, and gets ten minutes.
    question_server = {"command": server[0], "args": server[1:], "timeout": TOOL_TIMEOUT_S * 1000}
    path = launch.workspace / ".gemini/settings.json"
    settings = json.loads(path.read_bytes()) if path.exists() else {}  # It may hold the sensor's hooks.
    settings.setdefault("mcpServers", {})[QUESTION_SERVER] = question_server
    write_config(path, json.dumps(settings))
    return {
        "GEMINI_CLI_TRUST_WORKSPACE": "true",  # Each run has a new folder, which nobody has trusted yet.
        "NO_BROWSER": "true",
    }


PRESET = Preset(
    name="gemini",
    command=("gemini", "--acp"),
    install_hint="Run: npm install --global @google/gemini-cli",
    login_hint="Run `gemini` and log in, or set GEMINI_API_KEY.",
    own_folders=(".gemini", ".config/gcloud"),
    offline=_offline,
    harness=_harness,
    question_tool="harness",
    mode="default",
    sensor="unheard",
    counts_tokens=True,
    takes_login=False,
)
