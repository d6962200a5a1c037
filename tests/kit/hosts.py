"""The real hosts that scripts/install-hosts.sh installs, set up to run offline."""

import os
from pathlib import Path

import yaml

from askgate.harness.agents.acp.presets import DUMMY_KEY, PRESETS, SCRIPTED_MODEL, write_config
from askgate.llm.claude_binary import clean_environment
from tests.kit import ROOT

HOSTS_BIN = ROOT / ".hosts" / "bin"
HOSTS = (*PRESETS, "hermes")
# The tools that an agent offers depend on its model's name. These are what each takes when none is chosen.
DEFAULT_MODELS = {
    "opencode": "big-pickle",
    "codex": "gpt-6.3-astra",
    "gemini": "auto",
    "qwen": "qwen3.7-max",
    "kimi": "kimi-for-coding",
}


def hosts_path(name):
    """A PATH on which the pinned `name` is found."""
    assert (HOSTS_BIN / name).exists(), f"{name} is not installed: run scripts/install-hosts.sh."
    return f"{HOSTS_BIN}{os.pathsep}{os.environ['PATH']}"


def host_environment(name, home, project, model_url, model=SCRIPTED_MODEL):
    """Write the host's config into the throw-away `home`, and return the whole environment to run it in."""
    offline = _offline_hermes if name == "hermes" else PRESETS[name].offline
    home = Path(home)
    return clean_environment(home) | offline(home, Path(project), model_url, model) | {"PATH": hosts_path(name)}


def _offline_hermes(home, project, model_url, name):
    model = {"provider": "custom", "default": name, "context_length": 1_000_000}
    config = {
        "model": model | {"base_url": f"{model_url}/v1", "api_key": DUMMY_KEY},
        "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    }
    write_config(home / ".hermes/config.yaml", yaml.safe_dump(config))
    return {}
