"""Refusing a run before anything starts or is spent."""

import os

from askgate.errors import UsageError
from askgate.harness.agents.factory import check_agent_name
from askgate.harness.spec import UNGATED_MODES, RunSpec


def check_spec(spec: RunSpec, *, allow_ungated: bool = False) -> None:
    if not spec.prompt.strip():
        raise UsageError("the prompt is empty", "Say what the agent should do.")
    if spec.permission_mode in UNGATED_MODES and not allow_ungated:
        raise UsageError(
            f"the permission mode {spec.permission_mode} skips gates, so nobody would be asked",
            "Use the mode `default`, or add --allow-ungated to the command line.",
        )
    check_agent_name(spec.agent)
    for plugin in spec.plugins:
        _check_plugin(plugin)
    _check_inputs("upload", spec.uploads)
    _check_inputs("folder", [folder.source for folder in spec.folders])
    for folder in spec.folders:
        if not os.path.isdir(folder.source):
            raise UsageError(f"{folder.source} is not a folder", "Pass a single file as an upload.")
    named = {
        "file": [file.source for file in spec.files],
        "folder": [*spec.add_dirs, *(mock.source for mock in spec.mocks)],
        "history file": [spec.history_file] if spec.history_file else [],
    }
    for what, paths in named.items():
        for path in paths:
            _check_inputs(what, [path])
    if spec.mcp_config:
        _check_inputs("MCP config", [spec.mcp_config])
    if spec.model_script:
        from askgate.harness.models.script import load_script

        load_script(spec.model_script)


def _check_plugin(path: str) -> None:
    if not os.path.isdir(path):
        problem = "is a file" if os.path.exists(path) else "does not exist"
        raise UsageError(f"the skill folder {path} {problem}", "Name the folder that holds SKILL.md.")
    signs = ("SKILL.md", ".claude-plugin/plugin.json", "skills", "commands", "agents", "hooks")
    if not any(os.path.exists(os.path.join(path, sign)) for sign in signs):
        raise UsageError(
            f"{path} is neither a skill nor a plugin",
            "Name the folder that holds SKILL.md or .claude-plugin/plugin.json.",
        )


def _check_inputs(what: str, paths: list[str]) -> None:
    names = [os.path.basename(path) for path in paths]
    for path, name in zip(paths, names, strict=True):
        if not os.path.exists(path):
            raise UsageError(f"the {what} {path} does not exist", "Check the path.")
        if names.count(name) > 1:
            raise UsageError(f"two {what}s are named {name}", "Rename one: both would land on the same path.")
