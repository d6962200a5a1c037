"""Codex, through its adapter `codex-acp`."""

import json
import os
import shutil
from pathlib import Path

from askgate.harness.agents.acp import codex_log
from askgate.harness.agents.acp.presets.preset import (
    DUMMY_KEY,
    QUESTION_SERVER,
    TOOL_TIMEOUT_S,
    Environment,
    Preset,
    write_config,
)
from askgate.harness.agents.protocol import Launch

_OFFLINE = """\
model = {model}
model_provider = "askgate"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
default_mode_request_user_input = true

[model_providers.askgate]
name = "askgate"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "ASKGATE_DUMMY_KEY"
request_max_retries = 0
stream_max_retries = 0

[projects.{project}]
trust_level = "trusted"
"""


def _offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    quoted = json.dumps(str(project), ensure_ascii=False)
    config = _OFFLINE.format(model=json.dumps(model), url=model_url, project=quoted)
    write_config(home / ".codex/config.toml", config)
    return {"ASKGATE_DUMMY_KEY": DUMMY_KEY}


def _harness(launch: Launch, server: list[str]) -> Environment:
    question_server = {"command": server[0], "args": server[1:], "tool_timeout_sec": TOOL_TIMEOUT_S}
    config = {
        "features": {"default_mode_request_user_input": True},
        "mcp_servers": {QUESTION_SERVER: question_server},  # Its own question tool has no multi-select.
    }
    environment = {"CODEX_CONFIG": json.dumps(config), "NO_BROWSER": "1"}
    if codex := os.environ.get("CODEX_PATH") or shutil.which("codex"):  # The adapter bundles an older one.
        environment["CODEX_PATH"] = codex
    return environment


PRESET = Preset(
    name="codex",
    command=("codex-acp",),
    install_hint="Run: npm install --global @openai/codex @agentclientprotocol/codex-acp",
    login_hint="Run: codex login",
    own_folders=(".codex",),
    offline=_offline,
    harness=_harness,
    question_tool="harness",
    mode="read-only",  # In any other mode it changes files without asking.
    skill_prompt="${skill}",
    counts_tokens=True,
    noise=("Warning: Model metadata for `",),
    logged_result=codex_log.logged_result,
    takes_login=False,
)
