"""The requests that Claude Code sends: most are gates, and askgate answers the rest at once."""

from collections.abc import Callable, Iterator, Mapping

from askgate.gates.patterns import WRITING_TOOLS
from askgate.gates.types import DialogGate, ElicitGate, Gate, Json, PermissionGate, QuestionGate
from askgate.gates.wire import gate_to_json, questions_from_json
from askgate.harness import events
from askgate.harness.agents.claude import contents, control, messages
from askgate.harness.events import Event
from askgate.harness.plugins import tool_prefix

Output = Event | Json  # A plain dictionary is a message for the agent.
CallTest = Callable[[str, Json], bool]  # Given a tool's name and input.
Refusal = Callable[[str, Json], str | None]  # Likewise. It gives the reason, if the call must not be made.


class Requests:
    def __init__(
        self, open_calls: Mapping[str, events.ToolCalled], must_ask: CallTest | None, why_refused: Refusal | None
    ) -> None:
        self.question_inputs: dict[str, Json] = {}  # By gate id: the reply echoes them.
        self.permission_mode = ""
        self._open_calls, self._must_ask, self._why_refused = open_calls, must_ask, why_refused

    def take(self, request_id: str, body: messages.RequestBody) -> Iterator[Output]:
        gate: Gate
        call_id = body.tool_use_id
        match body.subtype:
            case "can_use_tool" if body.tool_name == control.QUESTION_TOOL:
                gate = QuestionGate(request_id, questions_from_json(contents.questions_in(body.input)))
                self.question_inputs[request_id] = body.input | {"questions": contents.questions_in(body.input)}
            case "can_use_tool":
                gate = PermissionGate(request_id, body.tool_name, body.input, self._why_a_person_decides(body))
            case "elicitation":
                schema = body.requested_schema or {}
                gate = ElicitGate(request_id, body.mcp_server_name, str(body.message), schema, body.url)
                call_id = self._only_open_call_to(body.mcp_server_name)
            case "request_user_dialog" if body.dialog_kind in control.DIALOG_KINDS:
                gate = DialogGate(request_id, body.dialog_kind, body.payload)
            case "request_user_dialog":
                # The protocol has a client leave alone the kinds that it did not declare.
                yield contents.unknown_warning(f"a dialog of the kind {body.dialog_kind}")
                return
            case "hook_callback" if body.callback_id == control.PERMISSION_HOOK:
                yield control.hook_response(request_id, ask=False)
                return
            case "hook_callback":
                yield self._before_call(request_id, body.input)
                return
            case _:
                yield contents.unknown_warning(f"a request of the type {body.subtype}")
                yield control.refusal(request_id, f"askgate does not handle {body.subtype}")
                return
        yield events.GateOpened(gate_to_json(gate), call_id)

    def _why_a_person_decides(self, body: messages.RequestBody) -> str:
        """The reason, or nothing for a routine request, which the permission policy may allow."""
        if body.decision_reason_type == "hook" and body.decision_reason != control.OWN_ASK:
            return body.decision_reason or "A hook asks for the user's approval."
        if body.decision_reason_type == "rule" or body.matched_ask_rule:
            return "An `ask` rule in the agent's settings matches this call."
        if self.permission_mode == "plan" and body.tool_name in ("Bash", *WRITING_TOOLS):
            return "The agent is in plan mode, and no plan has been approved."
        return ""

    def _before_call(self, request_id: str, hook_input: Json) -> Json:
        match hook_input:
            case {"tool_name": str(tool), "tool_input": dict(tool_input)} if tool != control.QUESTION_TOOL:
                if self._why_refused and (reason := self._why_refused(tool, tool_input)):
                    return control.hook_denial(request_id, reason)
                return control.hook_response(request_id, ask=bool(self._must_ask and self._must_ask(tool, tool_input)))
        return control.hook_response(request_id, ask=False)

    def _only_open_call_to(self, server: str) -> str | None:
        """A form does not say which call raised it."""
        prefix = tool_prefix(server)
        calls = [call_id for call_id, call in self._open_calls.items() if call.name.startswith(prefix)]
        return calls[0] if len(calls) == 1 else None
