"""Choosing an agent by name or by command."""

from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.agents.protocol import Agent, Launch
from askgate.harness.plugins import MCP_CONFIG_FORM, servers_in
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.llm.claude_binary import find_claude


def check_agent(spec: RunSpec) -> None:
    """Refuse what the agent cannot take, whether or not it is installed."""
    if _is_claude(spec):
        if spec.mcp_config is not None and servers_in(Path(spec.mcp_config)) is None:
            raise UsageError(f"{spec.mcp_config} is not JSON with an `mcpServers` object", MCP_CONFIG_FORM)
        if spec.has_project and not spec.project_guides and (spec.project_settings or spec.clarify):
            message = "`project_guides: false` does not go with `project_settings` or `clarify`, which load the guides"
            raise UsageError(message, "Keep one of them.")
        return
    from askgate.harness.agents import acp

    if spec.agent not in (known := [CLAUDE, *acp.PRESETS]):
        raise UsageError(f"unknown agent {spec.agent!r}", f"Use one of {', '.join(known)}, or --agent-cmd for another.")
    acp.check_spec(spec)


def check_installed(spec: RunSpec) -> None:
    if _is_claude(spec):
        find_claude()
        return
    from askgate.harness.agents import acp

    acp.check_installed(spec)


def create_agent(launch: Launch) -> Agent:
    if _is_claude(launch.spec):
        from askgate.harness.agents.claude.agent import ClaudeAgent

        return ClaudeAgent(launch)

    from askgate.harness.agents import acp

    return acp.create_agent(launch)


def _is_claude(spec: RunSpec) -> bool:
    return spec.agent == CLAUDE and spec.agent_cmd is None
