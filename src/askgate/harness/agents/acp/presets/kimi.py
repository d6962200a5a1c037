"""Kimi Code."""

import glob
import json
from pathlib import Path

from askgate.harness.agents.acp.logs import read_log
from askgate.harness.agents.acp.presets.preset import (
    DUMMY_KEY,
    SILENT_TURN,
    Environment,
    Preset,
    write_config,
)

_OFFLINE = """\
default_model = {model}
telemetry = false

[providers.askgate]
type = "openai"
base_url = "{url}/v1"
api_key = "{key}"

[models.{model}]
provider = "askgate"
model = {model}
max_context_size = 1000000
"""


def _offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    config = _OFFLINE.format(model=json.dumps(model), url=model_url, key=DUMMY_KEY)
    write_config(home / ".kimi-code/config.toml", config)
    return {"KIMI_CODE_NO_AUTO_UPDATE": "1"}


def _explain_silence(environment: Environment, session: str) -> str | None:
    """Kimi reports a turn that failed as one that ended well. Only its log has the error."""
    home = Path(environment.get("KIMI_CODE_HOME") or Path(environment.get("HOME", "")) / ".kimi-code")
    for log in home.glob(f"sessions/*/{glob.escape(session)}/agents/main/wire.jsonl"):
        for ending in read_log(log, '"type":"turn.ended"')[-1:]:
            if error := ending.get("error"):
                return str(error.get("message"))
    return SILENT_TURN


PRESET = Preset(
    name="kimi",
    command=("kimi", "acp"),
    install_hint="With Node 22 or later, run: npm install --global @moonshot-ai/kimi-code",
    login_hint="Run: kimi login",
    own_folders=(".kimi-code",),
    offline=_offline,
    mode="default",
    skill_prompt="/skill:{skill}",
    explain_silence=_explain_silence,
)
