"""What Claude Code does beside the conversation: sub-agents, workflows, background commands and timers."""

from collections.abc import Iterator
from typing import Any

from askgate.harness import events
from askgate.harness.agents.claude import messages
from askgate.harness.events import Event

FORKED_COMMAND = "forked-command-"  # With the skill's name, this stands where a starting call's id would.
_WAKEUP = "wakeup"  # There is one at most, and it has no id.


class Tasks:
    def __init__(self) -> None:
        self.any_started = False
        self.subagents: dict[str, str] = {}  # Running ones: task id to call id.
        self.background: list[str] = []  # In words.
        self._workflow_agents: dict[str, bool] = {}  # By the id that the log gives them: whether each has ended.
        self._timers: dict[str, str] = {}  # Id to prompt.

    @property
    def scheduled(self) -> list[str]:
        return list(self._timers.values())

    def listed(self, tasks: list[messages.BackgroundTask]) -> None:
        self.background = [task.description for task in tasks if not task.ambient]

    def started(self, task: messages.BackgroundTask) -> Iterator[Event]:
        self.any_started = True
        forked = task.description.startswith("/") and FORKED_COMMAND + task.description[1:]
        if task.subagent_type and (call_id := task.tool_use_id or forked or None):
            self.subagents[task.task_id] = call_id
            yield events.SubagentStarted(call_id, task.subagent_type, task.description)

    def progressed(self, task: messages.BackgroundTask) -> Iterator[Event]:
        """This is all that is told of a workflow's sub-agents. Their calls are not."""
        for step in task.workflow_progress:
            if step.type != "workflow_agent":
                continue
            name = f"{task.tool_use_id or task.task_id}-{step.index}"
            if name not in self._workflow_agents:
                self._workflow_agents[name] = False
                yield events.SubagentStarted(name, step.agent_type or "workflow", step.label, opaque=True)
            if step.state in ("done", "error") and not self._workflow_agents[name]:
                self._workflow_agents[name] = True
                yield events.SubagentFinished(name, "completed" if step.state == "done" else "failed", step.result)

    def ended(self, task: messages.BackgroundTask) -> Iterator[Event]:
        if call_id := self.subagents.pop(task.task_id, None):
            yield events.SubagentFinished(call_id, task.status, task.summary)

    def call_succeeded(self, call: events.ToolCalled, result: Any) -> None:
        prompt = str(call.input.get("prompt") or call.input.get("reason") or "")
        match call.name, result:
            case "ScheduleWakeup", _ if call.input.get("stop"):
                self._timers.pop(_WAKEUP, None)
            case "ScheduleWakeup", _:
                self._timers[_WAKEUP] = prompt
            case "CronCreate", {"id": str(job)}:
                self._timers[job] = prompt
            case "CronDelete", _:
                self._timers.pop(str(call.input.get("id")), None)
