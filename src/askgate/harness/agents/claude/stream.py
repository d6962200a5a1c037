"""Claude Code's stream protocol without I/O: its lines in, events and lines to send out."""

from collections.abc import Callable, Iterator

import msgspec

from askgate.gates.describe import describe_call
from askgate.gates.question_tool import claude_answers
from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.claude import contents, control, messages
from askgate.harness.agents.claude.contents import Speech, whole_output
from askgate.harness.agents.claude.control import Meter
from askgate.harness.agents.claude.loading import LoadCheck
from askgate.harness.agents.claude.requests import CallTest, Output, Refusal, Requests
from askgate.harness.agents.claude.turns import FORKED_COMMAND, Tasks, Turns
from askgate.harness.agents.protocol import ProseReader
from askgate.harness.events import Event
from askgate.llm.claude_binary import no_login
from askgate.support.json_text import parse_json
from askgate.support.text import one_line

_MOST_LOGIN_TRIES = 5  # Enough to renew a token. By itself the agent goes on for three minutes.


class ProtocolError(ValueError):
    pass


class ClaudeStream:
    def __init__(
        self,
        reader: ProseReader,
        must_ask: CallTest | None = None,
        why_refused: Refusal | None = None,
        loading: LoadCheck | None = None,
    ) -> None:
        self._open_calls: dict[str, events.ToolCalled] = {}
        self._tasks, self._speech = Tasks(), Speech()
        self.turns, self.meter = Turns(self._tasks, reader), Meter()
        self.requests = Requests(self._open_calls, must_ask, why_refused)
        self.loading = loading or LoadCheck()
        self.keeps_trace = False
        self.watchers: list[Callable[[Json], None]] = []  # Each sees every line first.
        self._unknown: set[str] = set()
        self._forked_calls: dict[str, str] = {}  # By call id, in words.
        self._command_failed = False
        self._session_started = False
        self._served_model: str | None = None

    def read(self, line: str) -> list[Output]:
        """What follows from one line.

        A broken one that may be a request is a `ProtocolError`, or the run could hang.
        """
        if not line.lstrip().startswith("{"):
            return [events.Notice(f"the agent printed: {one_line(line)}")]
        try:
            return list(self._read(parse_json(line)))
        except ValueError as error:
            raise ProtocolError(f"{error}, in {one_line(line[:200])}") from None

    def _read(self, data: Json) -> Iterator[Output]:
        for watch in self.watchers:
            watch(data)
        yield from self._warn_once(contents.unknown_in_line(data))
        if self.keeps_trace and contents.is_in_trace(data):
            yield events.TraceLine(data)
        match data.get("type"):
            case "assistant":
                yield from self._assistant(msgspec.convert(data, messages.MessageLine))
            case "user":
                yield from self._user(msgspec.convert(data, messages.MessageLine))
                yield from self.meter.requests_due()
            case "system":
                yield from self._system(data)
            case "result":
                yield from self._result(msgspec.convert(data, messages.Result))
            case "command_lifecycle" if data.get("state") == "started":
                self.turns.model_has_read([str(data.get("command_uuid"))])
            case "control_request":
                request = msgspec.convert(data, messages.ControlRequest)
                yield from self.meter.requests_due()
                yield from self.requests.take(request.request_id, request.request)
            case "control_cancel_request":
                yield events.GateWithdrawn(str(data.get("request_id")))
            case "control_response":
                match data.get("response"):
                    case {"request_id": control.USAGE_REQUEST, **reply}:
                        self.meter.take(reply.get("response"))
                    case {"request_id": control.SETTINGS_REQUEST, "response": {"errors": errors}}:
                        yield from self.loading.settings_read(msgspec.convert(errors, list[messages.SettingsError]))
                    case {"request_id": control.SETTINGS_REQUEST | control.PING_REQUEST}:
                        pass  # All is well, or an older agent refuses it.
                    case {"response": {"commands": commands}}:
                        self.loading.commands = msgspec.convert(commands, list[messages.Command])
                    case {"subtype": "error", "error": reason}:
                        yield events.AgentGone(f"Claude Code refused to start: {reason}", "Run `askgate doctor`.")

    def _warn_once(self, what: str | None) -> Iterator[Event]:
        if what and what not in self._unknown:
            self._unknown.add(what)
            yield contents.unknown_warning(what)

    def _result(self, result: messages.Result) -> Iterator[Event]:
        """The agent reports success also for a `/skill` that it could not load, or whose calls it refused unasked."""
        self.turns.model_has_read(result.user_message_uuids)
        turn = contents.turn_ended(result)
        turn.served_model = self._served_model
        self.meter.turn_ended(turn)
        turn.success &= not self._command_failed
        denials = (self._forked_calls.get(denial.tool_use_id) for denial in result.permission_denials)
        if turn.success and (denied := next(filter(None, denials), None)):
            turn.success = False
            turn.text = (
                "Claude Code raises no gates for a forked skill that the prompt starts with `/`. Ask for the skill "
                f"in words, or give it `allowed-tools`. Denied without asking: {denied}"
            )
        if not self._command_failed and (problem := self.loading.why_model_was_not_called(result)):
            turn.success, turn.model_turns = False, 0
            yield events.LoadFailed(problem)
        if result.terminal_reason == "hook_stopped":
            yield events.warning("a hook stopped the agent in the middle of its turn")
        self._command_failed, self._forked_calls = False, {}
        yield from self.turns.end(turn)

    def _assistant(self, said: messages.MessageLine) -> Iterator[Event]:
        self._command_failed |= (said.local_command_outcome or {}).get("kind") == "failed"
        if said.error:
            yield from contents.model_faults(said)
        elif said.parent_tool_use_id is None and said.message.model != "<synthetic>":
            self._served_model = self._served_model or said.message.model
        if said.message.usage:
            self.meter.model_replied()
        if said.supersedes:
            self.turns.discard_last_message()
            yield from self._speech.retract(said.supersedes)
        if said.parent_tool_use_id is None:
            yield from self.turns.model_speaks(said.message)
        self.turns.model_has_read(said.user_message_uuids)
        for index, block in enumerate(contents.blocks(said)):
            yield from self._speech.heard(said, index)
            yield from self._warn_once(contents.unknown_in_block(block))
            if block.type == "tool_use":
                yield self._call(block, said.parent_tool_use_id)

    def _call(self, block: messages.Block, parent: str | None) -> events.ToolCalled:
        tool_input = block.input if isinstance(block.input, dict) else {}
        if (parent or "").startswith(FORKED_COMMAND):
            self._forked_calls[block.id] = describe_call(block.name, tool_input)
        asked = contents.question_texts(tool_input) if block.name == control.QUESTION_TOOL else None
        unprompted = parent is None and self.turns.unprompted
        self._open_calls[block.id] = events.ToolCalled(block.id, block.name, tool_input, parent, asked, unprompted)
        return self._open_calls[block.id]

    def _user(self, said: messages.MessageLine) -> Iterator[Event]:
        was_called = any(block.type == "tool_result" for block in contents.blocks(said))
        if said.parent_tool_use_id is None and (was_called or said.refused_message_id):
            self.turns.discard_last_message()
        if said.refused_message_id:
            yield events.warning("the model refused in the middle of a reply, and was asked again")
        for block in contents.blocks(said):
            if block.type == "tool_result":
                yield from self._tool_result(block, said.tool_use_result)

    def _tool_result(self, block: messages.Block, details: object) -> Iterator[Event]:
        call, is_error = self._open_calls.pop(block.tool_use_id, None), bool(block.is_error)
        text, partial = whole_output(contents.text_of(block.content), details)
        answers = claude_answers(details) if call and call.name == control.QUESTION_TOOL else None
        malformed = is_error and text.startswith("<tool_use_error>InputValidationError")
        yield events.ToolReturned(block.tool_use_id, text, is_error, answers, malformed, partial)
        if call and call.name == "Bash" and is_error:
            yield from contents.sandbox_faults(text)
        if call and not is_error:
            self._tasks.call_succeeded(call, details)
        if call and call.name == "Skill":
            name = str(call.input.get("skill")).removeprefix("/")
            yield from self.loading.skill_refused(name, text) if is_error else self.loading.skill_called(name)

    def _system(self, data: Json) -> Iterator[Event]:
        match data.get("subtype"):
            case "init":  # It comes again with every turn.
                init = msgspec.convert(data, messages.Init)
                self.requests.permission_mode = init.permission_mode
                if not self._session_started:
                    self._session_started = True
                    yield contents.session_started(init, self.loading.project_skills)
                    yield from self.loading.session_started(init)
                yield from self.loading.turn_started(init)
            case "status" if data.get("permissionMode"):
                self.requests.permission_mode = str(data["permissionMode"])
            case "model_refusal_fallback" | "model_refusal_no_fallback":
                yield from self._speech.model_switched(msgspec.convert(data, messages.ModelSwitch))
            case "session_state_changed":
                yield from self.turns.state_changed(data.get("state"))
            case "background_tasks_changed":
                self._tasks.listed(msgspec.convert(data, messages.BackgroundTasks).tasks)
            case "task_started":
                yield from self._tasks.started(msgspec.convert(data, messages.BackgroundTask))
            case "task_progress":
                yield from self._tasks.progressed(msgspec.convert(data, messages.BackgroundTask))
            case "task_notification":
                yield from self._tasks.ended(msgspec.convert(data, messages.BackgroundTask))
            case "hook_response":
                yield from self.loading.hook_ran(msgspec.convert(data, messages.HookResponse))
            case "compact_boundary":
                yield events.Compacted()
            case "informational" if data.get("prompt_submit_outcome") and data.get("prevent_continuation"):
                self.loading.message_blocked()
            case "informational" if data.get("content"):
                yield events.Notice(str(data["content"]))
            case "api_retry" if data.get("error") == contents.BAD_LOGIN and data.get("attempt") == _MOST_LOGIN_TRIES:
                yield events.Notice(no_login(), is_warning=True, is_blocker=True)
                refusal = f"the provider refused the login {_MOST_LOGIN_TRIES} times in a row"
                yield from self.turns.end(events.TurnEnded(success=False, text=refusal))
                yield self.turns.hand_over()
            case "api_retry":
                yield contents.retry_notice(data)
