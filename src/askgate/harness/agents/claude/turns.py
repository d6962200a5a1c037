"""Whose turn it is, and the background tasks that keep a turn open.

Claude Code also starts turns by itself: for a hook, a timer or the end of background work.
"""

import uuid
from collections.abc import Iterator
from typing import Any

from askgate.harness import events
from askgate.harness.agents.claude import contents, messages
from askgate.harness.agents.protocol import ProseReader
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
        """The starts and ends of a workflow's sub-agents. Their calls are not told."""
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


class Turns:
    def __init__(self, tasks: Tasks, reader: ProseReader) -> None:
        self.unprompted = False
        self.at_rest = False  # By the agent's own report.
        self.waits_for_background = False  # At rest but for background commands, whose end will wake the agent.
        self._message_id = ""
        self._last_words = ""  # Of that message, unless a call followed them.
        self._tasks, self._reader = tasks, reader
        self._unread: str | None = None  # The id of a user message that the model has yet to get.
        self._reports_reading = False  # Whether this version says when the model has read a message.
        self._ended: events.TurnEnded | None = None  # Until the turn is handed to the user.

    def user_speaks(self) -> str:
        """Notes that a user message is on its way, and returns an id for it."""
        self.at_rest, self._unread = False, str(uuid.uuid4())
        if not self._reports_reading:  # An older agent. Its next turn is most likely the reply.
            self.unprompted = False
        return self._unread

    def model_has_read(self, message_ids: list[str]) -> None:
        if self._unread in message_ids:
            self._unread, self._reports_reading, self.unprompted = None, True, False

    def end(self, turn: events.TurnEnded) -> Iterator[Event]:
        self._ended = turn
        yield self._closed(turn)
        # With work in the background the agent may never come to rest, so the question must not wait for that.
        if self._tasks.any_started and turn.success and self._reader.ending_of(turn.text).kind == "waits":
            yield self.hand_over()

    def model_speaks(self, message: messages.Message) -> Iterator[Event]:
        """A line of the main agent's.

        A message without a call ends the turn, unless a Stop hook or the like sends the model back to work.
        To a user, a question in that message has been asked all the same.
        """
        if message.id != self._message_id and self._reader.ending_of(self._last_words).question:
            yield self._closed(events.TurnEnded(success=True, text=self._last_words, model_turns=0))
        self._message_id = message.id
        self._last_words = contents.last_text(message)

    def discard_last_message(self) -> None:
        """The last message was cut off or taken back, or a call of it has returned."""
        self._last_words = ""

    def state_changed(self, state: object) -> Iterator[Event]:
        self.at_rest, self.waits_for_background = state == "idle", False
        if not (self.at_rest and self._ended) or self._tasks.subagents:
            return
        if self._tasks.background and self._ended.success:
            self.waits_for_background = True
            yield events.Notice(f"waiting for what runs in the background: {'; '.join(self._tasks.background)}")
        else:
            yield self.hand_over()

    def hand_over(self) -> events.Idle:
        """Give the turn to the user, whatever still runs."""
        self._ended, self.waits_for_background = None, False
        return events.Idle(self._tasks.background, self._tasks.scheduled)

    def _closed(self, turn: events.TurnEnded) -> events.TurnEnded:
        turn.unprompted, self.unprompted, self._last_words = self.unprompted, True, ""
        return turn
