"""Turning a session's updates into events. No I/O."""

import re
from collections.abc import Sequence

from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.acp.presets import Preset
from askgate.harness.agents.acp.questions import delivered_answers, questions_in
from askgate.harness.agents.acp.tool_calls import ASK, AcpCall
from askgate.harness.agents.protocol import Emit, Launch
from askgate.support.text import one_line

_REFUSED_INPUT = re.compile(r"invalid|validation|\bmust\b|required", re.IGNORECASE)
_SUBAGENT_ENDINGS = {"completed": "completed", "interrupted": "failed"}


class UpdateReader:
    """The state of a session's calls and messages. It emits an event as each is complete."""

    def __init__(self, launch: Launch, preset: Preset, servers: Sequence[str], emit: Emit) -> None:
        self.calls: dict[str, AcpCall] = {}  # Those that have yet to return.
        self.commands: set[str] = set()
        self.denied: list[AcpCall] = []  # Since the model was last heard from.
        self.usage: events.Usage | None = None
        # Only Codex reports these three.
        self.is_working = False
        self.turns_started = 0
        self.is_broken = False  # Its next message is an error.
        self._launch = launch
        self._preset = preset
        self._servers = servers
        self._emit = emit
        self._returned: set[str] = set()
        self._chunks: list[str] = []
        self._message_id: str | None = None
        self._last_said = ""
        self._model_has_ended = False
        self._unprompted = False
        self._cost_usd: float | None = None

    def read(self, update: Json) -> None:
        match update["sessionUpdate"]:
            case "agent_message_chunk" if not update["content"].get("text") and "usage" in (update.get("_meta") or ()):
                self.flush()  # Qwen Code closes each reply of the model so.
                self._model_has_ended = True
            case "agent_message_chunk":
                self._hear(update["content"].get("text", ""), update.get("messageId"))
            case "tool_call":
                self._returned.discard(update["toolCallId"])  # Some models use an id again.
                self._follow(self.call(update))
            case "tool_call_update" if update["toolCallId"] not in self._returned:
                self._follow(self.call(update))
            case "available_commands_update":
                self.commands = {command["name"] for command in update["availableCommands"]}
            case "session_info_update" if status := (update.get("_meta") or {}).get("codex", {}).get("threadStatus"):
                was_working, self.is_working = self.is_working, status["type"] == "active"
                self.turns_started += self.is_working and not was_working
                self.is_broken |= status["type"] == "systemError"
            case "usage_update" if (cost := update.get("cost")) and cost["currency"] == "USD":
                self._cost_usd = cost["amount"] or None  # Zero stands for a model whose price is not known.

    def call(self, fields: Json) -> AcpCall:
        """The call with this `toolCallId`, created or updated from `fields`."""
        call_id = fields["toolCallId"]
        if call_id not in self.calls:
            self.flush()
            self._last_said, self._model_has_ended = "", False
            self.denied.clear()
            self.calls[call_id] = AcpCall(call_id, self._launch.workspace, self._servers)
        self.calls[call_id].update(fields)
        return self.calls[call_id]

    def async_call(self, call_id: str, first_question: str) -> AcpCall:
        """A call for an asynchronous question, of which Codex reports only a message that repeats it."""
        if "".join(self._chunks).startswith(first_question):
            self._chunks = []
        call = self.call({"toolCallId": call_id})
        call.is_async = True
        return call

    @property
    def unread(self) -> list[AcpCall]:
        """The asynchronous questions whose answers the model has yet to read."""
        return [call for call in self.calls.values() if call.is_async]

    def complete(self, call_id: str, output: str) -> None:
        """Give a call the result that the agent has not reported."""
        self.read(
            {"sessionUpdate": "tool_call_update", "toolCallId": call_id, "status": "completed", "rawOutput": output}
        )

    def requested_call(self, fields: Json) -> AcpCall:
        """The call that a permission is asked for. An unknown one belongs to the running sub-agent, if any."""
        parent = None if fields["toolCallId"] in self.calls else self.subagent
        call = self.call(fields)
        call.parent = call.parent or parent
        return call

    @property
    def subagent(self) -> str | None:
        """The call that started the newest sub-agent, while one runs."""
        running = (call for call in reversed(self.calls.values()) if call.status != "pending")
        return next((call.id for call in running if call.name == "Agent"), None)

    def announce(self, call: AcpCall) -> None:
        if call.announced:
            return
        call.announced = True
        self.flush()
        asked = None
        if call.name == ASK:
            asked = [question.text for question in questions_in(call.input) or call.questions or ()]
        unprompted = self._unprompted and call.parent is None
        self._emit(events.ToolCalled(call.id, call.name, call.input, call.parent, asked, unprompted, call.is_async))
        if call.name == "Agent":
            agent_type, description = (str(call.input.get(key, "")) for key in ("subagent_type", "description"))
            self._emit(events.SubagentStarted(call.id, agent_type, description))

    def flush(self) -> None:
        text, self._chunks = "".join(self._chunks).strip(), []
        if text:
            self._last_said = text
            self._emit(events.AgentSaid(text))

    def stopped_by_denial(self, response: Json) -> list[AcpCall]:
        """The denied calls at which the agent dropped its turn, before the model could hear of them."""
        denied, self.denied = self.denied, []
        if response.get("stopReason") not in ("end_turn", "cancelled"):
            return []
        for call in denied:
            if not call.finished and response["stopReason"] == "cancelled":
                call.update({"status": "failed", "rawOutput": "The turn was cancelled."})
                self._follow(call)
        return denied

    @property
    def is_silent(self) -> bool:
        """Whether the model has said nothing since its last tool call."""
        return not (self._last_said or "".join(self._chunks).strip())

    def end_turn(self, stop_reason: str | None) -> None:
        if self._model_has_ended and self._chunks:  # A hook's message. It would hide a question that came before.
            self._emit(events.Notice("".join(self._chunks)))
            self._chunks = []
        self.flush()
        if self.is_broken:
            self._end(self._last_said or "the agent reported an error")
        elif stop_reason != "end_turn":
            self._end(f"it stopped early ({stop_reason})")
        else:
            self._end(None)

    def leave_question_standing(self, words: str) -> None:
        """Ends a turn on these words, though the model goes on with no reply to them."""
        self.flush()
        self._emit(events.TurnEnded(True, words, unprompted=self._unprompted))
        self._unprompted = True

    def fail_turn(self, reason: str) -> None:
        self._end(reason)

    def _end(self, failure: str | None) -> None:
        self.flush()
        for call in list(self.calls.values()):
            if call.name == ASK and call.questions is None:  # It reached nobody, and the model went on.
                call.update({"status": "failed"})
                self._follow(call)
            elif call.name == ASK and failure is None:  # The model ended its turn without the answer.
                self.complete(call.id, "")
            self.announce(call)
        text, self._last_said = failure or self._last_said, ""
        self.is_broken = self._model_has_ended = False
        self.denied.clear()
        unprompted, self._unprompted = self._unprompted, False
        self._emit(events.TurnEnded(failure is None, text, None, self.usage, self._cost_usd, unprompted))
        subagents = (call for call in self.calls.values() if call.name == "Agent")
        self._emit(events.Idle([f"the sub-agent {call.input.get('description', '')}" for call in subagents]))

    def _hear(self, text: str, message_id: str | None) -> None:
        if not text or text.startswith(self._preset.noise):
            return
        if message_id != self._message_id:
            self.flush()
        self._message_id = message_id
        self.denied.clear()
        self._chunks.append(text)

    def _follow(self, call: AcpCall) -> None:
        # A pending call's input may be incomplete, and a question's may come only with its gate.
        if call.finished or (call.status != "pending" and call.name != ASK):
            self.announce(call)
        if call.finished:
            self._returned.add(self.calls.pop(call.id).id)
            self._report_result(call)

    def _report_result(self, call: AcpCall) -> None:
        failed = call.status == "failed"
        if call.name == ASK:
            refused = call.questions is None and (
                not questions_in(call.input) or bool(_REFUSED_INPUT.search(call.output))
            )
            answers = None if failed else delivered_answers(call)
            self._emit(events.ToolReturned(call.id, call.output, failed, answers, failed and refused))
            return
        self._emit(events.ToolReturned(call.id, call.output, failed))
        if call.name == "Agent":
            self._emit(events.SubagentFinished(call.id, call.status, call.output))
        must_ask = self._launch.must_ask
        if must_ask and not call.gated and must_ask(call.name, call.input):
            self._emit(
                events.AgentGone(
                    f"{self._preset.name} used {call.name} without asking, so a rule that matches the call "
                    f"could not be applied: {one_line(str(call.input))}",
                    "It does not ask about calls that it takes for harmless. Narrow the rule, or use --agent claude.",
                )
            )

    def add_usage(self, usage: Json | None) -> None:
        if not usage or not self._preset.counts_tokens:
            return
        before = self.usage or events.Usage()
        self.usage = events.Usage(
            before.input_tokens + usage["inputTokens"],
            before.output_tokens + usage["outputTokens"],
            before.cache_read_input_tokens + (usage.get("cachedReadTokens") or 0),
            before.cache_creation_input_tokens + (usage.get("cachedWriteTokens") or 0),
        )


class CodexSubagents:
    """A merger of the two calls as which Codex reports a sub-agent's start and its end."""

    def __init__(self) -> None:
        self._replaced: set[str] = set()  # The ids of Codex's own calls.

    def translate(self, update: Json) -> Json | None:
        """The update as other agents would send it, or None if it has nothing more to tell."""
        if update.get("toolCallId") in self._replaced:
            return None
        match update.get("rawInput"):
            case {"activityKind": "started", "agentThreadId": thread, "agentPath": path}:
                fields = {"name": "Agent", "status": "in_progress", "rawInput": {"description": path}}
            case {"activityKind": kind, "agentThreadId": thread} if kind in _SUBAGENT_ENDINGS:
                fields = {"name": "Agent", "status": _SUBAGENT_ENDINGS[kind]}
            case _:
                return update
        self._replaced.add(update["toolCallId"])
        return {"sessionUpdate": "tool_call_update", "toolCallId": thread} | fields
