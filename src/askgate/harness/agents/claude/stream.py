"""Claude Code's stream protocol without I/O: its lines in, events and lines to send out."""

import re
from collections.abc import Callable, Iterator

import msgspec

from askgate.gates.describe import describe_call
from askgate.gates.prose import waiting_question
from askgate.gates.tool_results import claude_answers
from askgate.gates.types import DialogGate, ElicitGate, Gate, Json, PermissionGate, QuestionGate
from askgate.gates.wire import gate_to_json, questions_from_json
from askgate.harness import events
from askgate.harness.agents.claude import contents, control, messages
from askgate.harness.events import Event
from askgate.support.json_text import parse_json
from askgate.support.text import one_line

Output = Event | Json  # A plain dictionary is a message for the agent.
_FORKED_COMMAND = "forked-command-"  # With the skill's name, this stands where a starting call's id would.
_BLOCKING_OUTPUT = re.compile(r'"(?:permissionDecision|decision)"\s*:\s*"(?:deny|block)"')


class ProtocolError(ValueError):
    pass


class ClaudeStream:
    def __init__(self, must_ask: Callable[[str, Json], bool] | None = None) -> None:
        self.question_inputs: dict[str, Json] = {}  # By gate id: the reply echoes them.
        self.prompt: str | None = None
        self.waits_for_background = False  # Idle but for background commands, whose end will wake the agent.
        self._must_ask = must_ask
        self._open_calls: dict[str, str] = {}
        self._subagents: dict[str, str] = {}  # Running ones: task id to call id.
        self._background: list[str] = []
        self._forked_calls: dict[str, str] = {}  # By call id, in words.
        self._command_failed = False
        self._session_started = False
        self._ended_turn: events.TurnEnded | None = None

    def read(self, line: str) -> list[Output]:
        """Raises `ProtocolError` for a line that may have been a request: to skip it could hang the run."""
        if not line.lstrip().startswith("{"):
            return [events.Notice(f"the agent printed: {one_line(line)}")]
        try:
            return list(self._read(parse_json(line)))
        except ValueError as error:
            raise ProtocolError(f"{error}, in {one_line(line[:200])}") from None

    def idle(self) -> events.Idle:
        """Hand the turn to the user, whatever still runs."""
        self._ended_turn, self.waits_for_background = None, False
        return events.Idle(self._background)

    def _read(self, data: Json) -> Iterator[Output]:
        match data.get("type"):
            case "assistant":
                yield from self._assistant(msgspec.convert(data, messages.Said))
            case "user":
                yield from self._tool_results(msgspec.convert(data, messages.Said))
            case "system":
                yield from self._system(data)
            case "result":
                self._ended_turn = self._end_turn(msgspec.convert(data, messages.Result))
                yield self._ended_turn
            case "control_request":
                request = msgspec.convert(data, messages.ControlRequest)
                yield from self._request(request.request_id, request.request)
            case "control_cancel_request":
                yield events.GateWithdrawn(str(data.get("request_id")))
            case "control_response":
                match data.get("response"):
                    case {"subtype": "error", "error": reason}:
                        yield events.AgentGone(f"Claude Code refused to start: {reason}", "Run `askgate doctor`.")

    def _end_turn(self, result: messages.Result) -> events.TurnEnded:
        """The agent reports success also for a `/skill` that it could not load, or whose calls it refused unasked."""
        turn = contents.turn_ended(result)
        turn.success &= not self._command_failed
        denials = (self._forked_calls.get(denial.tool_use_id) for denial in result.permission_denials)
        if turn.success and (denied := next(filter(None, denials), None)):
            turn.success = False
            turn.text = (
                "Claude Code raises no gates for a forked skill that the prompt starts with `/`. Ask for the skill "
                f"in words, or give it `allowed-tools`. Denied without asking: {denied}"
            )
        self._command_failed, self._forked_calls = False, {}
        return turn

    def _assistant(self, said: messages.Said) -> Iterator[Event]:
        self._command_failed |= (said.local_command_outcome or {}).get("kind") == "failed"
        if said.error == "authentication_failed":
            yield events.Notice("the agent has no valid login; `askgate doctor` says how to mend that", is_warning=True)
        for block in contents.blocks(said):
            if block.type == "text" and block.text:
                yield events.AgentSaid(block.text, said.parent_tool_use_id)
            elif block.type == "tool_use":
                self._open_calls[block.id] = block.name
                tool_input = block.input if isinstance(block.input, dict) else {}
                if (said.parent_tool_use_id or "").startswith(_FORKED_COMMAND):
                    self._forked_calls[block.id] = describe_call(block.name, tool_input)
                asked = contents.question_texts(tool_input) if block.name == control.QUESTION_TOOL else None
                yield events.ToolCalled(block.id, block.name, tool_input, said.parent_tool_use_id, asked)

    def _tool_results(self, said: messages.Said) -> Iterator[Event]:
        for block in contents.blocks(said):
            if block.type == "tool_result":
                is_question = self._open_calls.pop(block.tool_use_id, None) == control.QUESTION_TOOL
                text = contents.text_of(block.content)
                yield events.ToolReturned(
                    block.tool_use_id,
                    text,
                    bool(block.is_error),
                    answers=claude_answers(said.tool_use_result) if is_question else None,
                    malformed=bool(block.is_error) and text.startswith("<tool_use_error>InputValidationError"),
                )

    def _system(self, data: Json) -> Iterator[Event]:
        match data.get("subtype"):
            case "init" if not self._session_started:  # It comes again with every turn.
                self._session_started = True
                yield contents.session_started(init := msgspec.convert(data, messages.Init))
                yield from contents.unknown_command(self.prompt or "", init.slash_commands)
            case "session_state_changed":
                self.waits_for_background = False
                if data.get("state") == "idle" and self._ended_turn and not self._subagents:
                    yield self._after_turn(self._ended_turn)
            case "background_tasks_changed":
                tasks = msgspec.convert(data, messages.BackgroundTasks).tasks
                self._background = [task.description for task in tasks if not task.ambient]
            case "task_started":
                task = msgspec.convert(data, messages.Task)
                forked = task.description.startswith("/") and _FORKED_COMMAND + task.description[1:]
                if task.subagent_type and (call_id := task.tool_use_id or forked or None):
                    self._subagents[task.task_id] = call_id
                    yield events.SubagentStarted(call_id, task.subagent_type, task.description)
            case "task_notification":
                task = msgspec.convert(data, messages.Task)
                if call_id := self._subagents.pop(task.task_id, None):
                    yield events.SubagentFinished(call_id, task.status, task.summary)
            case "hook_response":
                hook = msgspec.convert(data, messages.HookResponse)
                blocked = hook.exit_code == 2 or bool(_BLOCKING_OUTPUT.search(hook.stdout))
                yield events.HookRan(hook.hook_name, blocked, hook.outcome == "error" and not blocked, hook.output)
            case "compact_boundary":
                yield events.Compacted()
            case "informational" if data.get("content"):
                yield events.Notice(str(data["content"]))
            case "api_retry":
                yield events.Notice(f"the model call failed ({data.get('error')}); the agent tries again")

    def _after_turn(self, turn: events.TurnEnded) -> Event:
        if not self._background or not turn.success or waiting_question(turn.text):
            return self.idle()
        self.waits_for_background = True
        return events.Notice(f"waiting for what runs in the background: {'; '.join(self._background)}")

    def _request(self, request_id: str, body: messages.RequestBody) -> Iterator[Output]:
        gate: Gate
        call_id = body.tool_use_id
        match body.subtype:
            case "can_use_tool" if body.tool_name == control.QUESTION_TOOL:
                gate = QuestionGate(request_id, questions_from_json(contents.questions_in(body.input)))
                self.question_inputs[request_id] = body.input | {"questions": contents.questions_in(body.input)}
            case "can_use_tool":
                gate = PermissionGate(request_id, body.tool_name, body.input)
            case "elicitation":
                schema = body.requested_schema or {}
                gate = ElicitGate(request_id, body.mcp_server_name, str(body.message), schema, body.url)
                call_id = self._only_open_call_to(body.mcp_server_name)
            case "request_user_dialog" if body.dialog_kind in control.DIALOG_KINDS:
                gate = DialogGate(request_id, body.dialog_kind, body.payload)
            case "request_user_dialog":
                # The protocol has a client leave alone the kinds that it did not declare.
                yield events.Notice(f"the agent raised a dialog of an unknown kind, {body.dialog_kind}")
                return
            case "hook_callback":
                yield control.hook_response(request_id, ask=self._should_ask(body.input))
                return
            case _:
                yield control.refusal(request_id, f"askgate does not handle {body.subtype}")
                return
        yield events.GateOpened(gate_to_json(gate), call_id)

    def _should_ask(self, hook_input: Json) -> bool:
        match hook_input:
            case {"tool_name": str(tool), "tool_input": dict(tool_input)} if self._must_ask:
                return tool != control.QUESTION_TOOL and self._must_ask(tool, tool_input)
        return False

    def _only_open_call_to(self, server: str) -> str | None:
        """A form does not say which call raised it."""
        prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"
        calls = [call_id for call_id, name in self._open_calls.items() if name.startswith(prefix)]
        return calls[0] if len(calls) == 1 else None
