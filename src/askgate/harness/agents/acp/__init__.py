"""Any agent that speaks the Agent Client Protocol. The `acp` and `mcp` packages load only when one starts."""

import shlex
from importlib.util import find_spec

from askgate.errors import RunError, UsageError
from askgate.harness.agents.acp.presets import PRESETS, generic
from askgate.harness.agents.protocol import Agent, Launch

__all__ = ["PRESETS", "create_agent"]


def create_agent(launch: Launch, *, preset: str | None, command: str | None) -> Agent:
    """The agent that `command` starts, or else the preset."""
    if not (find_spec("acp") and find_spec("mcp")):
        raise RunError("agents other than Claude Code need askgate's `acp` extra", "In its clone: pip install '.[acp]'")
    if command is None and preset is not None:
        chosen = PRESETS[preset]
    else:
        chosen = generic.PRESET._replace(command=_split(command or ""))
    _refuse_unavailable(launch)

    from askgate.harness.agents.acp.agent import AcpAgent

    return AcpAgent(launch, chosen)


def _split(command: str) -> tuple[str, ...]:
    hint = "Give the command that starts the agent, such as --agent-cmd 'hermes acp'."
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"cannot read the agent's command {command!r}: {error}", hint) from None
    if not words:
        raise UsageError("the agent's command is empty", hint)
    return tuple(words)


def _refuse_unavailable(launch: Launch) -> None:
    asked = {
        "a cost limit": launch.spec.max_budget_usd is not None,
        "`history_file`": launch.spec.history_file is not None,
        "`append_system_prompt`": launch.spec.append_system_prompt is not None,
        "`disallowed_tools`": bool(launch.spec.disallowed_tools),
        "a limit on turns": launch.spec.max_turns is not None,
        f"the permission mode {launch.spec.permission_mode!r}": launch.spec.permission_mode != "default",
    }
    if missing := next((feature for feature, wanted in asked.items() if wanted), None):
        raise UsageError(f"{missing} is not available on this agent", "Leave it out, or use --agent claude.")
