"""OpenCode: messages as its client API gives them, `{"info": {...}, "parts": [...]}`."""

from __future__ import annotations

import time

from askgate.gates.tool_results import answer_text
from askgate.support.json_lookup import at, list_at, text_at
from askgate.transcripts.entries import (
    AgentText,
    InvalidCall,
    QuestionCall,
    QuestionResult,
    SkillStart,
    UserMessage,
)
from askgate.transcripts.reader import MALFORMED, Transcript, between, questions_of_call, stamped
from askgate.transcripts.tools import tool_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from askgate.transcripts.entries import TranscriptEntry


class OpenCodeTranscript(Transcript):
    host = "opencode"

    def __init__(self, messages: Iterable[object]) -> None:
        self._messages = messages

    def entries(self) -> Iterator[TranscriptEntry]:
        for message in self._messages:
            try:
                yield from self._decode(at(message, "info"), list_at(message, "parts"))
            except MALFORMED:
                self.unknown_lines += 1

    def _decode(self, info: object, parts: list[object]) -> list[TranscriptEntry]:
        role = text_at(info, "role")
        entries: list[TranscriptEntry] = []
        if role == "user":
            text = "\n".join(filter(None, map(_text, parts)))
            entries = [UserMessage(text, typed=not self.is_subagent)] if text else []
        elif role != "assistant":
            self.unknown_lines += 1
        elif at(info, "summary") is not True:  # The summary of a compaction.
            entries = [entry for part in parts for entry in _agent_entries(part)]
        return stamped(entries, at(info, "id"), _iso_time(at(info, "time", "created")), self.is_subagent)


def _text(part: object) -> str:
    return text_at(part, "text") if at(part, "type") == "text" and not at(part, "synthetic") else ""


def _agent_entries(part: object) -> Iterator[TranscriptEntry]:
    if text := _text(part):
        yield AgentText(text)
    if at(part, "type") != "tool":
        return
    tool, state = text_at(part, "tool"), at(part, "state")
    if tool == "question":
        call_id = text_at(part, "callID")
        yield QuestionCall(call_id, questions_of_call(at(state, "input")))
        yield _result(call_id, state)
    elif tool == "skill":
        yield SkillStart(text_at(state, "input", "name"))
    else:
        yield tool_call(tool, at(state, "input", "command"))
    if tool == "task":
        report = AgentText(between(text_at(state, "output"), "<task_result>", "</task_result>"))
        report.from_subagent = True
        yield report


def _result(call_id: str, state: object) -> TranscriptEntry:
    error = text_at(state, "error")
    if "dismissed" in error:
        return QuestionResult(call_id, otherwise="dismissed")
    if "invalid arguments" in error:
        return InvalidCall(call_id)
    return QuestionResult(call_id, [answer_text(answer) for answer in list_at(state, "metadata", "answers")])


def _iso_time(milliseconds: object) -> str:
    if not isinstance(milliseconds, int) or not 0 < milliseconds < 1e14:
        return ""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(milliseconds // 1000)) + f".{milliseconds % 1000:03}Z"
