"""Finding which of a newer Claude Code's messages could hide a gate or a call."""

from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.claude import messages

_KNOWN_TYPES = (
    *("assistant", "user", "system", "result", "control_request", "control_cancel_request", "control_response"),
    *("command_lifecycle", "stream_event", "tool_progress", "tool_use_summary", "auth_status", "rate_limit_event"),
    *("prompt_suggestion", "conversation_reset", "active_goal", "keep_alive"),
)
# Of the many kinds of `system` line, only these are known to name a call or a request.
_KNOWN_SUBTYPES = (
    *("task_started", "task_progress", "task_updated", "task_notification", "permission_denied", "informational"),
    *("hook_started", "hook_progress", "hook_response", "control_request_progress", "session_state_changed"),
    *("model_refusal_fallback", "model_refusal_no_fallback", "api_retry", "thinking_tokens", "status"),
)
_SUSPICIOUS_FIELDS = {"tool_use_id", "tool_name", "request_id", "question", "questions", "input", "options"}
_KNOWN_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use", "fallback")
_KNOWN_TASKS = ("", "local_bash", "local_agent", "local_workflow", "monitor_mcp", "monitor_ws", "mcp_task")


def warning(what: str) -> events.Notice:
    text = f"the agent sent {what}, which askgate does not know: a gate or a call may be missing from the record"
    return events.warning(text)


def in_line(data: Json) -> str | None:
    kind, subtype = data.get("type"), data.get("subtype")
    if kind not in _KNOWN_TYPES:
        return f"a message of the type {kind}"
    if kind == "system" and subtype not in _KNOWN_SUBTYPES and _SUSPICIOUS_FIELDS & data.keys():
        return f"a system message of the type {subtype}"
    if subtype == "task_started" and data.get("task_type", "") not in _KNOWN_TASKS and not data.get("ambient"):
        return f"a task of the type {data['task_type']}"
    return None


def in_block(block: messages.Block) -> str | None:
    return (
        f"a call to {block.name} of the type {block.type}" if block.type not in _KNOWN_BLOCKS and block.name else None
    )
