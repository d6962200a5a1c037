"""Refusing a run before anything starts or is spent."""

import os
import re
from pathlib import Path

from askgate.errors import RunError, UsageError
from askgate.gates.patterns import names_tool
from askgate.harness.agents.claude.sandbox import model_key_names
from askgate.harness.agents.factory import check_agent, check_installed
from askgate.harness.inputs import Project
from askgate.harness.plugins import Plugin, check_plugin, declared
from askgate.harness.sandbox.confinement import why_agents_are_unconfined, why_no_sandbox
from askgate.harness.sandbox.variables import belongs_to_the_agent
from askgate.harness.spec import CLAUDE, UNGATED_MODES, RunSpec

_SHELL = r"Bash|PowerShell|Monitor"


def check_spec(spec: RunSpec, *, allow_ungated: bool = False) -> None:
    if not spec.prompt.strip():
        raise UsageError("the prompt is empty", "Say what the agent should do.")
    if spec.permission_mode in UNGATED_MODES and not allow_ungated:
        raise UsageError(
            f"the permission mode {spec.permission_mode} skips gates, so nobody would be asked",
            "Use the mode `default`, or add --allow-ungated to the command line.",
        )
    for what, texts in (("follow-up", spec.follow_ups), ("set-up command", spec.setup)):
        if any(not text.strip() or "\0" in text for text in texts):
            raise UsageError(f"a {what} is empty, or is not text", "Write it out, or remove it.")
    _check_variables(spec)
    if spec.project:
        _check_project(spec.project)
    for plugin in spec.plugins:
        check_plugin(plugin)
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
    check_agent(spec)
    _check_confinement(spec)
    if spec.model_script:
        from askgate.harness.endpoints.script import load_script

        load_script(spec.model_script)


def _check_confinement(spec: RunSpec) -> None:
    """Refuse to let code run unconfined, unless the user has said so."""
    if spec.allow_unsandboxed:
        return
    problem = why_no_sandbox()
    hint = "See `askgate doctor`, or add --allow-unsandboxed for what you trust."
    if spec.setup and problem:
        raise UsageError(f"a set-up could change your files, since there is no sandbox: {problem}", hint)
    if spec.agent != CLAUDE and (reason := why_agents_are_unconfined()) and _is_installed(spec):
        raise UsageError(f"{spec.agent} reads files without asking, and your own cannot be hidden: {reason}", hint)
    if spec.agent_name != CLAUDE:
        problem, hint = "only Claude Code has one", "Remove the rule, or add --allow-unsandboxed for what you trust."
    allowed = [rule.when_tool for rule in spec.rules if rule.when_tool and rule.decide == "allow"]
    if problem and (spec.permission_mode == "bypassPermissions" or any(names_tool(tool, "Bash") for tool in allowed)):
        raise UsageError(f"the run allows shell commands, and there is no sandbox for them: {problem}", hint)
    if problem and spec.agent_name == CLAUDE and (file := _skill_with_a_shell(spec)):
        raise UsageError(f"{file} allows itself shell commands, and there is no sandbox for them: {problem}", hint)


def _skill_with_a_shell(spec: RunSpec) -> Path | None:
    """A skill or command whose `allowed-tools` would let it run commands with no gate."""
    project = [f"{spec.project.source}/.claude"] if spec.project and spec.project_guides else []
    files = (file for root in (*spec.plugins, *project) for file in Plugin(root).definitions)
    return next((file for file in files if re.search(_SHELL, str(declared(file, "allowed-tools")))), None)


def _is_installed(spec: RunSpec) -> bool:
    try:
        check_installed(spec)
    except RunError:
        return False
    return True


def _check_project(project: Project) -> None:
    if not os.path.isdir(project.source):
        problem = "is a file" if os.path.exists(project.source) else "does not exist"
        raise UsageError(f"the project {project.source} {problem}", "Name a folder on this machine.")
    if project.ref:
        from askgate.harness.runs.project import commit_of

        commit_of(project)


def _check_variables(spec: RunSpec) -> None:
    for name in (*spec.env, *spec.pass_env):
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            shown = name.partition("=")[0] + "=…" * ("=" in name)  # What follows may be a secret.
            raise UsageError(f"{shown!r} is not the name of a variable", "Use letters, digits and `_`.")
        if belongs_to_the_agent(name) or name in model_key_names():
            raise UsageError(
                f"a run cannot set or pass on {name}, which holds the agent's own login or settings",
                "Set it in your shell for the agent. If your code needs the value, give it another name.",
            )
        if name in spec.env and name in spec.pass_env:
            raise UsageError(f"{name} is in both `env` and `pass_env`", "Keep one of them.")
        if "\0" in spec.env.get(name, ""):
            raise UsageError(f"the value of {name} has a null character", "Remove it.")
    if missing := [name for name in spec.pass_env if name not in os.environ]:
        raise UsageError(f"`pass_env` names what is not set: {', '.join(missing)}", f"Run: export {missing[0]}=...")


def _check_inputs(what: str, paths: list[str]) -> None:
    names = [os.path.basename(path) for path in paths]
    for path, name in zip(paths, names, strict=True):
        if not os.path.exists(path):
            raise UsageError(f"the {what} {path} does not exist", "Check the path.")
        if names.count(name) > 1:
            raise UsageError(f"two {what}s are named {name}", "Rename one: both would land on the same path.")
