"""Warnings for what an agent sends and askgate does not know, where that could hide a gate or a call. No I/O."""

import json
import re

from askgate.support.text import one_line

_KNOWN_UPDATES = (
    *("agent_message_chunk", "tool_call", "tool_call_update"),
    *("agent_thought_chunk", "user_message_chunk", "plan", "plan_update", "plan_removed", "notice"),
    *("available_commands_update", "config_option_update", "current_mode_update", "session_info_update"),
    *("usage_update", "cursor_update", "prompt_suggestions_update", "compaction_update", "compaction_summary_chunk"),
)
# Agents send many notifications of their own about status, so only a suspicious name or field counts.
_SUSPICIOUS_NAME = re.compile(r"(?i)(?<![a-z])ask|question|permission|approv|confirm|input|tool|task|subagent|exec")
_SUSPICIOUS_FIELD = re.compile(r'(?i)"(?:tool_?call\w*|tool_?name|questions?|command)":')


def unknown_request(method: str) -> str:
    return f"sent the request {one_line(method)!r}, which askgate does not know and refused; it may have been a gate"


def unknown_notification(method: str, params: object) -> str | None:
    match method, params:
        case "session/update", {"update": {"sessionUpdate": kind}} if kind not in _KNOWN_UPDATES:
            what = f"update {one_line(str(kind))!r}"
        case "session/update", _:
            return None
        case _ if _SUSPICIOUS_NAME.search(method) or _SUSPICIOUS_FIELD.search(json.dumps(params)):
            what = f"notification {one_line(method)!r}"
        case _:
            return None
    return f"sent the {what}, which askgate does not know; it may hide a gate or a call"
