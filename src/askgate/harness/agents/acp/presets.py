"""The agents that askgate knows how to start: what it needs to know of each."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from askgate.gates.question_tool import SUPPLIED_QUESTION_TOOL
from askgate.harness.agents.acp import logs
from askgate.harness.agents.protocol import Launch

Environment = dict[str, str]

SCRIPTED_MODEL = "scripted"
DUMMY_KEY = "dummy"
QUESTION_SERVER = "askgate"
# The run times each gate, and a gate may queue behind others, so the agent's own clock must never run out.
TOOL_TIMEOUT_S = 7 * 24 * 3600


class Preset(NamedTuple):
    """How one agent is started, configured and understood."""

    name: str
    command: tuple[str, ...]
    install_hint: str
    login_hint: str
    # Given a throw-away HOME, the project, and a model's URL and name: writes a config that needs no login or network.
    offline: Callable[[Path, Path, str, str], Environment]
    # Given the command of the question tool's server: makes the agent ask before it acts, and wait for gates.
    harness: Callable[[Launch, list[str]], Environment] = lambda launch, server: {}
    # Who tells the agent of askgate's question tool. None where its own questions reach the client.
    question_tool: Literal["session", "harness"] | None = None
    own_folders: tuple[str, ...] = ()  # Where it keeps its login and settings, from the home folder.
    takes_login: bool = True  # False where `authenticate` would open a browser or rewrite the user's own login.
    mode: str | None = None  # The session mode in which it asks for permission.
    skill_prompt: str = "Use the {skill} skill."  # What stands for `/plugin:skill` in a prompt.
    # Whether it runs the sensor's hooks in a run's workspace, and whether their warning then reaches a client.
    sensor: Literal["skipped", "unheard", "heard"] = "skipped"
    counts_tokens: bool = False  # For the whole of each turn. Others count only its last model call, or none.
    # Given its environment and a session whose turn ended without a message: what went wrong, if anything.
    explain_silence: Callable[[Environment, str], str | None] = lambda environment, session: None
    harmless_requests: tuple[str, ...] = ()  # Requests that it sends unasked, which get no warning.
    noise: tuple[str, ...] = ()  # Prefixes of the agent's own messages that are dropped.
    # Given its environment, a session and a call that it reports no result for: the result, from its log.
    logged_result: Callable[[Environment, str, str], str | None] = lambda environment, session, call: None


def write_config(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


# Neither its own questions nor its sub-agents' permission requests reach a client, so both would hang the turn.
_OPENCODE_HANGING = ("question", "task")


def _opencode_offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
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


def _opencode_harness(launch: Launch, server: list[str]) -> Environment:
    harmless = ["todowrite", "invalid", f"{QUESTION_SERVER}_{SUPPLIED_QUESTION_TOOL}"]
    if launch.must_ask is None:
        harmless += ["read", "glob", "grep", "skill"]
    config = {
        "permission": {"*": "ask"} | dict.fromkeys(_OPENCODE_HANGING, "deny") | dict.fromkeys(harmless, "allow"),
        "experimental": {"mcp_timeout": TOOL_TIMEOUT_S * 1000, "continue_loop_on_deny": True},
    }
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}


_OPENCODE = Preset(
    name="opencode",
    command=("opencode", "acp"),
    install_hint="Run: npm install --global opencode-ai",
    login_hint="Run: opencode auth login",
    own_folders=tuple(f"{base}/opencode" for base in (".config", ".cache", ".local/share", ".local/state")),
    offline=_opencode_offline,
    harness=_opencode_harness,
    question_tool="session",
    skill_prompt="/{skill}",
    sensor="unheard",
    harmless_requests=("fs/write_text_file",),  # After an allowed edit, to update an editor's buffer.
)


_CODEX_CONFIG = """\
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


def _codex_offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    quoted = json.dumps(str(project), ensure_ascii=False)
    config = _CODEX_CONFIG.format(model=json.dumps(model), url=model_url, project=quoted)
    write_config(home / ".codex/config.toml", config)
    return {"ASKGATE_DUMMY_KEY": DUMMY_KEY}


def _codex_harness(launch: Launch, server: list[str]) -> Environment:
    question_server = {"command": server[0], "args": server[1:], "tool_timeout_sec": TOOL_TIMEOUT_S}
    config = {
        "features": {"default_mode_request_user_input": True},
        "mcp_servers": {QUESTION_SERVER: question_server},  # Its own question tool has no multi-select.
    }
    environment = {"CODEX_CONFIG": json.dumps(config), "NO_BROWSER": "1"}
    if codex := os.environ.get("CODEX_PATH") or shutil.which("codex"):  # The adapter bundles an older one.
        environment["CODEX_PATH"] = codex
    return environment


_CODEX = Preset(
    name="codex",
    command=("codex-acp",),
    install_hint="Run: npm install --global @openai/codex @agentclientprotocol/codex-acp",
    login_hint="Run: codex login",
    own_folders=(".codex",),
    offline=_codex_offline,
    harness=_codex_harness,
    question_tool="harness",
    mode="read-only",  # In any other mode it changes files without asking.
    skill_prompt="${skill}",
    counts_tokens=True,
    noise=("Warning: Model metadata for `",),
    logged_result=logs.codex_result,
    takes_login=False,
)


def _gemini_offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": model, "disableLoopDetection": True},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    write_config(home / ".gemini/settings.json", json.dumps(settings))
    write_config(home / ".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"}))
    return {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": model_url}


def _gemini_harness(launch: Launch, server: list[str]) -> Environment:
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


_GEMINI = Preset(
    name="gemini",
    command=("gemini", "--acp"),
    install_hint="Run: npm install --global @google/gemini-cli",
    login_hint="Run `gemini` and log in, or set GEMINI_API_KEY.",
    own_folders=(".gemini", ".config/gcloud"),
    offline=_gemini_offline,
    harness=_gemini_harness,
    question_tool="harness",
    mode="default",
    sensor="unheard",
    counts_tokens=True,
    takes_login=False,
)


def _qwen_offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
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


_QWEN = Preset(
    name="qwen",
    command=("qwen", "--acp"),
    install_hint="With Node 22 or later, run: npm install --global @qwen-code/qwen-code",
    login_hint="Run `qwen` and enter /auth.",
    own_folders=(".qwen",),
    offline=_qwen_offline,
    mode="default",  # It starts in `auto`, where a model grants permissions.
    skill_prompt="/{skill}",
    sensor="heard",
    harmless_requests=("craft/drainMidTurnQueue",),  # It asks whether the user has typed more.
)


_KIMI_CONFIG = """\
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


def _kimi_offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    config = _KIMI_CONFIG.format(model=json.dumps(model), url=model_url, key=DUMMY_KEY)
    write_config(home / ".kimi-code/config.toml", config)
    return {"KIMI_CODE_NO_AUTO_UPDATE": "1"}


_KIMI = Preset(
    name="kimi",
    command=("kimi", "acp"),
    install_hint="With Node 22 or later, run: npm install --global @moonshot-ai/kimi-code",
    login_hint="Run: kimi login",
    own_folders=(".kimi-code",),
    offline=_kimi_offline,
    mode="default",
    skill_prompt="/skill:{skill}",
    explain_silence=logs.kimi_failure,
)


def _generic_offline(home: Path, project: Path, model_url: str, model: str) -> Environment:
    """The variables that each provider's own client library reads."""
    return {
        "ANTHROPIC_BASE_URL": model_url,
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "OPENAI_BASE_URL": f"{model_url}/v1",
        "OPENAI_MODEL": model,
    } | dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"), DUMMY_KEY)


# An agent that is known only by its command.
GENERIC = Preset(
    name="the agent",
    command=(),
    install_hint="Check --agent-cmd.",
    login_hint="Start it by hand once, and log in.",
    offline=_generic_offline,
    question_tool="session",
    explain_silence=lambda environment, session: logs.SILENT_TURN,
)

PRESETS = {preset.name: preset for preset in (_OPENCODE, _CODEX, _GEMINI, _QWEN, _KIMI)}
