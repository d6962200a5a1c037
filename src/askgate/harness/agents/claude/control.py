"""The messages that askgate sends to Claude Code, and the meter that asks it for the cost."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event

import msgspec

from askgate.gates.types import (
    WEB_FETCH,
    Answer,
    DialogAnswer,
    ElicitAnswer,
    Gate,
    Json,
    PermissionAnswer,
    PermissionGate,
    QuestionAnswer,
)
from askgate.harness import events
from askgate.harness.agents.claude import contents, messages
from askgate.harness.agents.protocol import fetched_host

QUESTION_TOOL = "AskUserQuestion"
INITIALIZE_REQUEST = "askgate-initialize"
PING_REQUEST = "askgate-ping"
PERMISSION_HOOK = "askgate-permission-request"
USAGE_REQUEST = "askgate-usage"
SETTINGS_REQUEST = "askgate-settings"
OWN_ASK = "askgate decides this call."  # It tells our hook's requests from those of other hooks.
DIALOG_KINDS = ("refusal_fallback_prompt",)
_INTERVAL_S = 1.0
_LONGEST_WAIT_S = 2.0


def initialize() -> Json:
    request: Json = {
        "subtype": "initialize",
        "supportedDialogKinds": DIALOG_KINDS,
        "forwardSubagentText": True,
        "hooks": {
            "PreToolUse": [{"hookCallbackIds": ["askgate-must-ask"], "onFailure": "block"}],
            "PermissionRequest": [{"hookCallbackIds": [PERMISSION_HOOK]}],
        },
    }
    return {"type": "control_request", "request_id": INITIALIZE_REQUEST, "request": request}


def ping() -> Json:
    return {"type": "control_request", "request_id": PING_REQUEST, "request": {"subtype": "get_binary_version"}}


def usage_request() -> Json:
    request = {"subtype": "get_usage", "skip_behaviors": True}
    return {"type": "control_request", "request_id": USAGE_REQUEST, "request": request}


def settings_request() -> Json:
    return {"type": "control_request", "request_id": SETTINGS_REQUEST, "request": {"subtype": "get_settings"}}


def user_message(text: str, message_id: str) -> Json:
    return {"type": "user", "uuid": message_id, "message": {"role": "user", "content": text}}


def hook_response(request_id: str, *, ask: bool) -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": OWN_ASK}
    return _response(request_id, {"hookSpecificOutput": output} if ask else {})


def hook_denial(request_id: str, reason: str) -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return _response(request_id, {"hookSpecificOutput": output})


def refusal(request_id: str, reason: str) -> Json:
    return {
        "type": "control_response",
        "response": {"subtype": "error", "request_id": request_id, "error": reason},
    }


def answer_response(gate: Gate, answer: Answer, question_input: Json) -> Json:
    body: Json
    match answer:
        case QuestionAnswer():
            body = {"behavior": "allow", "updatedInput": question_input | {"answers": answer.joined()}}
        case PermissionAnswer(allow=True):
            assert isinstance(gate, PermissionGate)
            tool_input = gate.input if answer.updated_input is None else answer.updated_input
            body = {"behavior": "allow", "updatedInput": tool_input}
            if answer.grant == "domain" and (host := fetched_host(tool_input)):
                body["updatedPermissions"] = [_domain_grant(host)]
        case PermissionAnswer():
            body = {"behavior": "deny", "message": answer.message or "The user denied this call."}
        case DialogAnswer():
            body = {"behavior": "completed", "result": answer.choice} if answer.ok else {"behavior": "cancelled"}
        case ElicitAnswer():
            body = {"action": answer.action} | ({} if answer.content is None else {"content": answer.content})
        case _:
            raise TypeError(f"{answer!r} is not for the agent")
    return _response(gate.id, body)


def _domain_grant(host: str) -> Json:
    """A rule that allows the domain in this session. The agent's own suggestion would go into a settings file."""
    rule = {"toolName": WEB_FETCH, "ruleContent": f"domain:{host}"}
    return {"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "session"}


def _response(request_id: str, body: Json) -> Json:
    response = {"subtype": "success", "request_id": request_id, "response": body}
    return {"type": "control_response", "response": response}


class Meter:
    def __init__(self) -> None:
        self._unreported = False  # The model has replied since the last turn ended.
        self._spent: events.Spent | None = None
        self._next_reading = 0.0
        self._answered = Event()
        self._answered.set()

    def model_replied(self) -> None:
        self._unreported = True

    def turn_ended(self, turn: events.TurnEnded) -> None:
        """Keep the totals, since the run may stop before it takes this event."""
        if turn.usage and turn.cost_usd is not None:
            self._spent = events.Spent(turn.usage, turn.cost_usd)
        self._unreported = False

    def requests_due(self) -> list[Json]:
        """Readings along the way, since an agent that has been killed cannot be asked."""
        if not (self._unreported and self._answered.is_set()) or time.monotonic() < self._next_reading:
            return []
        self._next_reading = time.monotonic() + _INTERVAL_S
        self._answered.clear()
        return [usage_request()]

    def take(self, response: object) -> None:
        with suppress(msgspec.ValidationError):  # An older agent refuses the request.
            report = msgspec.convert(response, messages.UsageReport)
            if self._unreported:
                self._spent = events.Spent(
                    contents.total_usage(report.session.model_usage), report.session.total_cost_usd
                )
            if report.rate_limits_available:
                self._next_reading = float("inf")
        self._answered.set()

    def last_reading(self, send: Callable[[Json], None] | None) -> events.Spent | None:
        """What the run has spent in all. `send` is None once the agent has gone."""
        if send and self._unreported and self._answered.wait(_LONGEST_WAIT_S):
            self._answered.clear()
            send(usage_request())
            self._answered.wait(_LONGEST_WAIT_S)
        return self._spent
