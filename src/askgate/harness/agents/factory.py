"""Choosing an agent by name or by command."""

from askgate.errors import UsageError
from askgate.harness.agents.protocol import Agent, Launch
from askgate.harness.spec import CLAUDE


def check_agent_name(name: str) -> None:
    if name != CLAUDE:
        from askgate.harness.agents.acp import PRESETS

        if name not in PRESETS:
            known = ", ".join([CLAUDE, *PRESETS])
            raise UsageError(f"unknown agent {name!r}", f"Use one of {known}, or --agent-cmd for another.")


def create_agent(launch: Launch) -> Agent:
    name, command = launch.spec.agent, launch.spec.agent_cmd
    if name == CLAUDE and command is None:
        from askgate.harness.agents.claude.agent import ClaudeAgent

        return ClaudeAgent(launch)

    from askgate.harness.agents import acp

    return acp.create_agent(launch, preset=None if name == CLAUDE else name, command=command)
