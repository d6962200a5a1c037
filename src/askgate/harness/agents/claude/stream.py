"""Claude Code's stream protocol without I/O: its lines in, events and lines to send out."""

import re
from collections.abc import Callable, Iterator

import msgspec

from askgate.gates.describe import describe_call
from askgate.gates.tool_results import claude_answers
from askgate.gates.types import DialogGate, ElicitGate, Gate, Json, PermissionGate, QuestionGate
from askgate.gates.wire import gate_to_json, questions_from_json
from askgate.harness import events
from askgate.harness.agents.claude import contents, control, messages
from askgate.harness.agents.claude.meter import Meter
from askgate.harness.agents.claude.tasks import FORKED_COMMAND, Tasks
from askgate.harness.agents.claude.turns import Turns
from askgate.harness.events import Event
from askgate.support.json_text import parse_json
from askgate.support.text import one_line

Output = Event | Json  # A plain dictionary is a message for the agent.
CallTest = Callable[[str, Json], bool]  # Given a tool's name and input.
_HIDDEN = "This path is, or holds, what the run hides. Keep to the workspace and the skill's folder."
_BLOCKING_OUTPUT = re.compile(r'"(?:permissionDecision|decision)"\s*:\s*"(?:deny|block)"')


class ProtocolError(ValueError):
    pass


class ClaudeStream:
    def __init__(self, must_ask: CallTest | None = None, must_refuse: CallTest | None = None) -> None:
        self.question_inputs: dict[str, Json] = {}  # By gate id: the reply echoes them.
        self.prompt: str | None = None
        self.meter = Meter()
        self._tasks = Tasks()
        self.turns = Turns(self._tasks)
        self._must_ask, self._must_refuse = must_ask, must_refuse
        self._open_calls: dict[str, events.ToolCalled] = {}
        self._forked_calls: dict[str, str] = {}  # By call id, in words.
        self._command_failed = False
        self._session_started = False

    def read(self, line: str) -> list[Output]:
        """Raises `ProtocolError` for a line that may have been a request: to skip it could hang the run."""
        if not line.lstrip().startswith("{"):
            return [events.Notice(f"the agent printed: {one_line(line)}")]
        try:
            return list(self._read(parse_json(line)))
        except ValueError as error:
            raise ProtocolError(f"{error}, in {one_line(line[:200])}") from None

    def _read(self, data: Json) -> Iterator[Output]:
        match data.get("type"):
            case "assistant":
                yield from self._assistant(msgspec.convert(data, messages.Said))
            case "user":
                yield from self._user(msgspec.convert(data, messages.Said))
                yield from self.meter.requests_due()
            case "system":
                yield from self._system(data)
            case "result":
                yield from self.turns.end(self._end_turn(msgspec.convert(data, messages.Result)))
            case "command_lifecycle" if data.get("state") == "started":
                self.turns.model_has_read([str(data.get("command_uuid"))])
            case "control_request":
                request = msgspec.convert(data, messages.ControlRequest)
                yield from self.meter.requests_due()
                yield from self._request(request.request_id, request.request)
            case "control_cancel_request":
                yield events.GateWithdrawn(str(data.get("request_id")))
            case "control_response":
                match data.get("response"):
                    case {"request_id": control.USAGE_REQUEST, **reply}:
                        self.meter.take(reply.get("response"))
                    case {"subtype": "error", "error": reason}:
                        yield events.AgentGone(f"Claude Code refused to start: {reason}", "Run `askgate doctor`.")

    def _end_turn(self, result: messages.Result) -> events.TurnEnded:
        """The agent reports success also for a `/skill` that it could not load, or whose calls it refused unasked."""
        self.turns.model_has_read(result.user_message_uuids)
        self.meter.turn_ended()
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
        if said.message.usage:
            self.meter.model_replied()
        self.turns.model_has_read(said.user_message_uuids)
        for block in contents.blocks(said):
            if said.parent_tool_use_id is None:
                self.turns.last_words = block.text
            if block.type == "text" and block.text:
                yield events.AgentSaid(block.text, said.parent_tool_use_id)
            elif block.type == "tool_use":
                yield self._call(block, said.parent_tool_use_id)

    def _call(self, block: messages.Block, parent: str | None) -> events.ToolCalled:
        tool_input = block.input if isinstance(block.input, dict) else {}
        if (parent or "").startswith(FORKED_COMMAND):
            self._forked_calls[block.id] = describe_call(block.name, tool_input)
        asked = contents.question_texts(tool_input) if block.name == control.QUESTION_TOOL else None
        unprompted = parent is None and self.turns.unprompted
        self._open_calls[block.id] = events.ToolCalled(block.id, block.name, tool_input, parent, asked, unprompted)
        return self._open_calls[block.id]

    def _user(self, said: messages.Said) -> Iterator[Event]:
        if said.parent_tool_use_id is None and said.hook_feedback:
            yield from self.turns.sent_back_to_work()
        for block in contents.blocks(said):
            if block.type == "tool_result":
                call = self._open_calls.pop(block.tool_use_id, None)
                if call and not block.is_error:
                    self._tasks.call_succeeded(call, said.tool_use_result)
                is_question = call is not None and call.name == control.QUESTION_TOOL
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
            case "init":  # It comes again with every turn.
                init, prompt, self.prompt = msgspec.convert(data, messages.Init), self.prompt, None
                if not self._session_started:
                    self._session_started = True
                    yield contents.session_started(init)
                yield from contents.unknown_command(prompt or "", init.slash_commands)
            case "session_state_changed":
                yield from self.turns.state_changed(data.get("state"))
            case "background_tasks_changed":
                self._tasks.listed(msgspec.convert(data, messages.BackgroundTasks).tasks)
            case "task_started":
                yield from self._tasks.started(msgspec.convert(data, messages.Task))
            case "task_progress":
                yield from self._tasks.progressed(msgspec.convert(data, messages.Task))
            case "task_notification":
                yield from self._tasks.ended(msgspec.convert(data, messages.Task))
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
                yield self._before_call(request_id, body.input)
                return
            case _:
                yield control.refusal(request_id, f"askgate does not handle {body.subtype}")
                return
        yield events.GateOpened(gate_to_json(gate), call_id)

    def _before_call(self, request_id: str, hook_input: Json) -> Json:
        match hook_input:
            case {"tool_name": str(tool), "tool_input": dict(tool_input)} if tool != control.QUESTION_TOOL:
                if self._must_refuse and self._must_refuse(tool, tool_input):
                    return control.hook_denial(request_id, _HIDDEN)
                return control.hook_response(request_id, ask=bool(self._must_ask and self._must_ask(tool, tool_input)))
        return control.hook_response(request_id, ask=False)

    def _only_open_call_to(self, server: str) -> str | None:
        """A form does not say which call raised it."""
        prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"
        calls = [call_id for call_id, call in self._open_calls.items() if call.name.startswith(prefix)]
        return calls[0] if len(calls) == 1 else None
