"""The logs of Codex and Kimi, which have what those agents do not report over the protocol."""

import glob
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from askgate.gates.question_tool import async_answers
from askgate.gates.types import Json
from askgate.harness.events import Usage

SILENT_TURN = "it ended its turn without a message, which is how it may report a failed call to the model"
_MODEL_CALLS = ("function_call", "custom_tool_call")


class CodexProgress(NamedTuple):
    """How far a session of Codex has come."""

    replies_read: list[dict[str, str]]  # Replies to asynchronous questions, after which the model has spoken.
    turns_started: int
    stop_reason: str | None  # Of the last turn, in the protocol's words. None while it runs.
    usage: Usage | None
    last_words: list[str]  # Each message of the model's that a reply followed, with no call between them.


def codex_result(environment: Mapping[str, str], session: str, call: str) -> str | None:
    """The result of a call, as Codex logged it."""
    for item in _codex_items(environment, session, call):
        if item.get("type") == "function_call_output" and item.get("call_id") == call:
            return str(item["output"])
    return None


def codex_progress(environment: Mapping[str, str], session: str) -> CodexProgress:
    replies: list[dict[str, str]] = []
    last_words: list[str] = []
    words = ""
    read, turns, stop_reason, usage = 0, 0, None, None
    for item in _codex_items(environment, session, ""):
        match item:
            case {"type": "message", "role": "user", "content": [{"text": text}]} if answers := async_answers(text):
                replies.append(answers)
                last_words, words = last_words + [words] * bool(words), ""
            case {"type": kind} if kind in _MODEL_CALLS or item.get("role") == "assistant":
                read = len(replies)
                words = "".join(part.get("text", "") for part in item.get("content") or ())
            case {"type": "task_started"}:
                turns, stop_reason = turns + 1, None
            case {"type": "task_complete"}:
                stop_reason = "end_turn"
            case {"type": "turn_aborted"}:
                stop_reason = "cancelled"
            case {"type": "token_count", "info": {"total_token_usage": total}}:
                cached = total["cached_input_tokens"]
                usage = Usage(total["input_tokens"] - cached, total["output_tokens"], cached)
    return CodexProgress(replies[:read], turns, stop_reason, usage, last_words)


def _codex_items(environment: Mapping[str, str], session: str, containing: str) -> list[Json]:
    home = Path(environment.get("CODEX_HOME") or Path(environment.get("HOME", "")) / ".codex")
    logs = home.glob(f"sessions/*/*/*/rollout-*{glob.escape(session)}.jsonl")
    return [line.get("payload", {}) for log in logs for line in _read_log(log, containing)]


def kimi_failure(environment: Mapping[str, str], session: str) -> str | None:
    """Why Kimi's last turn failed. It reports such a turn as one that ended well."""
    home = Path(environment.get("KIMI_CODE_HOME") or Path(environment.get("HOME", "")) / ".kimi-code")
    for log in home.glob(f"sessions/*/{glob.escape(session)}/agents/main/wire.jsonl"):
        for ending in _read_log(log, '"type":"turn.ended"')[-1:]:
            if error := ending.get("error"):
                return str(error.get("message"))
    return SILENT_TURN


def _read_log(path: Path, containing: str) -> list[Json]:
    """The JSON lines that hold some text. A last line that is still being written is left out."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1] if containing.encode() in line]
