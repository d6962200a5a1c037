"""Which of Claude Code's calls could reach beyond the run, and so are refused or raise a gate.

It makes some with no request, as when a skill's `allowed-tools` names them. So askgate's hook sees each call first.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from askgate.gates.patterns import READING_TOOLS, WRITING_TOOLS
from askgate.gates.types import WEB_FETCH, Json, PermissionGate
from askgate.harness.agents.protocol import Launch, fetched_host
from askgate.harness.sandbox.view import View, real
from askgate.harness.spec import UNGATED_MODES

NOT_OFFERED = ("ListAgents", "PushNotification", "RemoteTrigger")  # They do nothing but reach the user's account.

_HIDDEN = "This path lies outside the run, or holds what it hides. Keep to the workspace and the skill's folder."
# Any tool that is not named here raises a gate, and so does whatever a later version adds.
_INSIDE_THE_RUN = (
    *("Bash", "PowerShell", "BashOutput", "KillShell", "Monitor", "LSP"),
    *("Agent", "Task", "Workflow", "SendMessage", "SubagentHandback", "Skill", "ToolSearch", "StructuredOutput"),
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree", "ReportFindings"),
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate"),
    *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "Sleep"),  # Its timers end with the process.
    *("ListMcpResourcesTool", "ReadMcpResourceTool", "ReadMcpResourceDirTool", "RefreshMcpTools", "WaitForMcpServers"),
)


class Reach:
    def __init__(self, launch: Launch, view: View, own_folders: Sequence[Path]) -> None:
        """`own_folders` are those where the agent keeps its plans and large outputs."""
        self._launch, self._view = launch, view
        self._is_ungated = launch.spec.permission_mode in UNGATED_MODES
        self._own_folders = list(map(real, own_folders))
        self._agents = {"main", "team-lead"}  # The names and ids of this run's.
        self._granted_hosts: set[str | None] = set()

    def take(self, line: Json) -> None:
        if line.get("subtype") == "task_started":
            self._agents.add(str(line.get("task_id")))

    def why_refused(self, tool: str, tool_input: Json) -> str | None:
        if tool == "SendMessage" and str(tool_input.get("to")) not in self._agents:
            return "This run has no such agent, and no other session can be reached from it."
        if tool in ("Agent", "Task") and re.fullmatch(r"[\w-]+", name := str(tool_input.get("name") or "")):
            self._agents.add(name)
        bar = self._view.bar_to(tool, tool_input, self._launch.workspace)
        return _HIDDEN if bar == "withheld" or (bar and self._is_ungated) else None

    def needs_a_gate(self, tool: str, tool_input: Json) -> bool:
        if self._launch.must_ask and self._launch.must_ask(tool, tool_input):
            return True
        if tool in READING_TOOLS | WRITING_TOOLS:
            is_free = self._is_ungated or self._is_own(tool_input.get("file_path") or tool_input.get("path"))
            return not (is_free or self._launch.policy_allows(PermissionGate("", tool, tool_input)))
        if tool in (WEB_FETCH, "WebSearch") or (tool == "Monitor" and "ws" in tool_input):
            return not (self._is_ungated or (tool == WEB_FETCH and fetched_host(tool_input) in self._granted_hosts))
        if tool in _INSIDE_THE_RUN:
            return tool_input.get("isolation") == "remote"
        return not tool.startswith("mcp__")  # The run's own servers are the only ones.

    def grant_host(self, tool_input: Json) -> None:
        self._granted_hosts |= {fetched_host(tool_input)} - {None}

    def _is_own(self, path: object) -> bool:
        if not isinstance(path, str) or "\0" in path or not os.path.isabs(path):
            return False
        return any(map(real(path).is_relative_to, self._own_folders))
