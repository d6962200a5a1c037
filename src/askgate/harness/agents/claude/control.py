"""The messages that askgate sends to Claude Code."""

from urllib.parse import urlsplit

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

QUESTION_TOOL = "AskUserQuestion"
INITIALIZE_REQUEST = "askgate-initialize"
PING_REQUEST = "askgate-ping"
PERMISSION_HOOK = "askgate-permission-request"
USAGE_REQUEST = "askgate-usage"
SETTINGS_REQUEST = "askgate-settings"
OWN_ASK = "askgate decides this call."  # It tells our hook's requests from those of other hooks.
DIALOG_KINDS = ("refusal_fallback_prompt",)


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
            if answer.grant == "domain":
                body["updatedPermissions"] = _domain_grant(str(tool_input.get("url")))
        case PermissionAnswer():
            body = {"behavior": "deny", "message": answer.message or "The user denied this call."}
        case DialogAnswer():
            body = {"behavior": "completed", "result": answer.choice} if answer.ok else {"behavior": "cancelled"}
        case ElicitAnswer():
            body = {"action": answer.action} | ({} if answer.content is None else {"content": answer.content})
        case _:
            raise TypeError(f"{answer!r} is not for the agent")
    return _response(gate.id, body)


def _domain_grant(url: str) -> list[Json]:
    """For this session only: the agent's own suggestion would write the rule into a settings file."""
    try:
        rule = {"toolName": WEB_FETCH, "ruleContent": f"domain:{urlsplit(url).hostname}"}
    except ValueError:
        return []
    return [{"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "session"}]


def _response(request_id: str, body: Json) -> Json:
    response = {"subtype": "success", "request_id": request_id, "response": body}
    return {"type": "control_response", "response": response}
