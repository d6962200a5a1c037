"""Qwen Code."""

import json
from pathlib import Path

from askgate.harness.agents.acp.presets.preset import DUMMY_KEY, Environment, Preset, write_config


def _offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        # These start conversations of their own, which would be served the script's turns.
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
        "ui": {"enableFollowupSuggestions": False},
    }
    write_config(home / ".qwen/settings.json", json.dumps(settings))
    return {"OPENAI_API_KEY": DUMMY_KEY, "OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_MODEL": model}


PRESET = Preset(
    name="qwen",
    command=("qwen", "--acp"),
    install_hint="With Node 22 or later, run: npm install --global @qwen-code/qwen-code",
    login_hint="Run `qwen` and enter /auth.",
    own_folders=(".qwen",),
    offline=_offline,
    mode="default",  # It starts in `auto`, where a model grants permissions.
    skill_prompt="/{skill}",
    sensor="heard",
    harmless_requests=("craft/drainMidTurnQueue",),  # It asks whether the user has typed more.
)
