"""OpenCode."""

import json
from pathlib import Path

from askgate.gates.tool_results import SUPPLIED_QUESTION_TOOL
from askgate.harness.agents.acp.presets.preset import (
    DUMMY_KEY,
    QUESTION_SERVER,
    TOOL_TIMEOUT_S,
    Environment,
    Preset,
    write_config,
)
from askgate.harness.agents.protocol import Launch

# Neither its own questions nor its sub-agents' permission requests reach a client, so both would hang the turn.
_HANGING = ("question", "task")


def _offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": DUMMY_KEY},
        "models": {model: {}},
    }
    config = {"model": f"askgate/{model}", "provider": {"askgate": provider}, "share": "disabled"}
    config["enabled_providers"] = ["askgate"]
    write_config(home / ".config/opencode/opencode.json", json.dumps(config))
    return {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",
    }


def _harness(launch: Launch, server: list[str]) -> Environment:
    harmless = ["todowrite", "invalid", f"{QUESTION_SERVER}_{SUPPLIED_QUESTION_TOOL}"]
    if launch.must_ask is None:
        harmless += ["read", "glob", "grep", "skill"]
    config = {
        "permission": {"*": "ask"} | dict.fromkeys(_HANGING, "deny") | dict.fromkeys(harmless, "allow"),
        "experimental": {"mcp_timeout": TOOL_TIMEOUT_S * 1000, "continue_loop_on_deny": True},
    }
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}


PRESET = Preset(
    name="opencode",
    command=("opencode", "acp"),
    install_hint="Run: npm install --global opencode-ai",
    login_hint="Run: opencode auth login",
    own_folders=tuple(f"{base}/opencode" for base in (".config", ".cache", ".local/share", ".local/state")),
    offline=_offline,
    harness=_harness,
    question_tool="session",
    skill_prompt="/{skill}",
    sensor="unheard",
    harmless_requests=("fs/write_text_file",),  # After an allowed edit, to update an editor's buffer.
)
