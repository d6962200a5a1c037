"""What each agent reports and allows. A stored run names its agent, so this goes by name."""

from typing import NamedTuple

from askgate.harness.spec import CLAUDE

# Only Claude Code has these. Few skills use them, and they are a fifth of a short run's input.
BULKY_TOOLS = ("ReportFindings", "ScheduleWakeup", "Workflow")


class Traits(NamedTuple):
    reports_compaction: bool = False
    reports_hooks: bool = False
    reports_subagent_calls: bool = False
    reports_whole_inputs: bool = False
    has_sandbox: bool = False
    model_can_be_recorded: bool = False


_CLAUDE_CODE = Traits(
    reports_compaction=True,
    reports_hooks=True,
    reports_subagent_calls=True,
    reports_whole_inputs=True,
    has_sandbox=True,
    model_can_be_recorded=True,
)


def traits_of(agent: str) -> Traits:
    """The traits of the agent with this name or command."""
    return _CLAUDE_CODE if agent == CLAUDE else Traits()
