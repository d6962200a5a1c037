"""Codex reports a sub-agent's start and its end as two calls. This merges them into one. No I/O."""

from askgate.gates.types import Json

_ENDINGS = {"completed": "completed", "interrupted": "failed"}


class CodexSubagents:
    def __init__(self) -> None:
        self._replaced: set[str] = set()  # The ids of Codex's own calls.

    def translate(self, update: Json) -> Json | None:
        """None for an update that has nothing more to tell."""
        if update.get("toolCallId") in self._replaced:
            return None
        match update.get("rawInput"):
            case {"activityKind": "started", "agentThreadId": thread, "agentPath": path}:
                fields = {"name": "Agent", "status": "in_progress", "rawInput": {"description": path}}
            case {"activityKind": kind, "agentThreadId": thread} if kind in _ENDINGS:
                fields = {"name": "Agent", "status": _ENDINGS[kind]}
            case _:
                return update
        self._replaced.add(update["toolCallId"])
        return {"sessionUpdate": "tool_call_update", "toolCallId": thread} | fields
