"""Codex's log of a session, which has what its adapter does not report."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from askgate.gates.tool_results import async_answers
from askgate.gates.types import Json
from askgate.harness.agents.acp.logs import read_log
from askgate.harness.events import Usage

_MODEL_CALLS = ("function_call", "custom_tool_call")


class CodexProgress(NamedTuple):
    replies_read: list[dict[str, str]]  # Replies to asynchronous questions, after which the model has spoken.
    turns_started: int
    stop_reason: str | None  # Of the last turn, in the protocol's words. None while it runs.
    usage: Usage | None
    last_words: list[str]  # Each message of the model's that a reply followed, with no call between them.


def logged_result(environment: Mapping[str, str], session: str, call: str) -> str | None:
    for item in _items(environment, session, call):
        if item.get("type") == "function_call_output" and item.get("call_id") == call:
            return str(item["output"])
    return None


def progress(environment: Mapping[str, str], session: str) -> CodexProgress:
    replies: list[dict[str, str]] = []
    last_words: list[str] = []
    words = ""
    read, turns, stop_reason, usage = 0, 0, None, None
    for item in _items(environment, session, ""):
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


def _items(environment: Mapping[str, str], session: str, containing: str) -> list[Json]:
    home = Path(environment.get("CODEX_HOME") or Path(environment.get("HOME", "")) / ".codex")
    logs = home.glob(f"sessions/*/*/*/rollout-*{glob.escape(session)}.jsonl")
    return [line.get("payload", {}) for log in logs for line in read_log(log, containing)]
