"""The variables that a run gives to its set-up, its agent and its checks alike."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from askgate.harness.spec import RunSpec

# They choose the model's endpoint, its login or the agent's own settings.
_AGENTS_PREFIXES = ("ANTHROPIC_", "CLAUDE_")
_AGENTS_NAMES = ("HOME", "CLAUDECODE", "CODEX_CONFIG", "CODEX_HOME", "OPENCODE_CONFIG_CONTENT")
# Git sets these for its hooks. A run that such a hook starts would otherwise work on the user's repository.
_REPOSITORY_NAMES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


def belongs_to_the_agent(name: str) -> bool:
    return name.startswith(_AGENTS_PREFIXES) or name in _AGENTS_NAMES


def passed_variables(spec: RunSpec) -> dict[str, str]:
    return {name: os.environ[name] for name in spec.pass_env if name in os.environ}


def git_folder(private_dir: Path) -> Path:
    """Its `config` stands in for the user's, whose signing, hooks and aliases would tie a run to one machine."""
    return private_dir / "git"


def run_variables(spec: RunSpec, workspace: Path, private_dir: Path) -> dict[str, str]:
    # A run's folder may lie inside a repository, which git must not find.
    place = {"PWD": str(workspace), "GIT_CEILING_DIRECTORIES": str(workspace.parent)}
    own = spec.env | passed_variables(spec)
    if "PATH" in spec.env:  # No scenario could otherwise add to it and still run on another machine.
        own["PATH"] = re.sub(r"\$PATH\b|\$\{PATH\}", lambda _: os.environ.get("PATH", os.defpath), own["PATH"])
    return {"GIT_CONFIG_GLOBAL": str(git_folder(private_dir) / "config")} | own | place


def outside_any_repository(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _REPOSITORY_NAMES}
