"""Any agent that speaks the Agent Client Protocol. The `acp` and `mcp` packages load only when one starts."""

import os
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from askgate.errors import RunError, UsageError
from askgate.harness.agents.acp.mcp_servers import read_servers
from askgate.harness.agents.acp.presets import GENERIC, PRESETS, Preset
from askgate.harness.agents.acp.skills import skills_by_name
from askgate.harness.agents.protocol import Agent, Launch
from askgate.harness.agents.traits import BULKY_TOOLS
from askgate.harness.spec import OPTIONS, RunSpec

__all__ = ["PRESETS", "check_installed", "check_spec", "create_agent"]

# The options of a run that work on these agents. Any other is refused, so a new one cannot be ignored unseen.
_WORKS = {
    *("agent", "agent_cmd", "model", "effort", "model_script", "timeout_ms", "allow_unsandboxed", "follow_ups"),
    *("project", "project_settings", "setup", "env", "pass_env", "uploads", "folders", "files", "add_dirs"),
    *("plugins", "mcp_config", "mocks", "clarify", "judge_model", "judge_url"),
    *("rules", "user", "exact_pins", "ask_permissions", "allow_stall", "max_replies", "turn_ends"),
    "plugin_servers",  # They never start one, and a run warns of that.
    "file_mentions",  # The protocol attaches a file only as a block of its own, and askgate sends none.
    "keep_trace",  # Graders get the run's events in the same shape.
}


def create_agent(launch: Launch) -> Agent:
    _require_extra()
    _refuse_unavailable(launch.spec)  # Again, since a batch adds each run's share of its budget.

    from askgate.harness.agents.acp.agent import AcpAgent

    return AcpAgent(launch, _preset(launch.spec))


def check_spec(spec: RunSpec) -> None:
    _preset(spec)
    _refuse_unavailable(spec)
    read_servers(spec.mcp_config)
    skills_by_name(map(Path, spec.plugins))


def check_installed(spec: RunSpec) -> None:
    _require_extra()
    preset = _preset(spec)
    if not shutil.which(os.path.expanduser(preset.command[0])):
        raise RunError(f"{preset.command[0]} was not found", preset.install_hint)


def _require_extra() -> None:
    if not (find_spec("acp") and find_spec("mcp")):
        raise RunError("agents other than Claude Code need askgate's `acp` extra", "In its clone: pip install '.[acp]'")


def _preset(spec: RunSpec) -> Preset:
    if spec.agent_cmd is not None:
        return GENERIC._replace(command=_split(spec.agent_cmd))
    return PRESETS[spec.agent]


def _split(command: str) -> tuple[str, ...]:
    hint = "Give the command that starts the agent, such as --agent-cmd 'hermes acp'."
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot read the agent's command {command!r}: {error}", hint) from None
    if not words:
        raise UsageError("the agent's command is empty", hint)
    return tuple(words)


def _refuse_unavailable(spec: RunSpec) -> None:
    works = _WORKS if spec.has_project else _WORKS | {"project_guides"}  # Without a project, none is loaded.
    spec = replace(spec, disallowed_tools=[tool for tool in spec.disallowed_tools if tool not in BULKY_TOOLS])
    for option in OPTIONS:
        if option.field not in works and getattr(spec, option.field) != option.default:
            name = " or ".join(f"`{name}`" for name in (option.flag, option.key) if name)
            raise UsageError(f"{name} is not available on this agent", "Leave it out, or use --agent claude.")
