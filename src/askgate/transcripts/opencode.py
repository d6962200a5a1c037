"""OpenCode: messages as its client API gives them, `{"info": {...}, "parts": [...]}`."""

import time
from collections.abc import Iterable, Iterator

from askgate.gates.question_tool import answer_text
from askgate.support.json_lookup import at, list_at, text_at
from askgate.transcripts.entries import (
    AgentText,
    QuestionCall,
    QuestionRefusal,
    QuestionResult,
    SkillStart,
    ToolCall,
    ToolDenial,
    ToolResult,
    TranscriptEntry,
    UserMessage,
)
from askgate.transcripts.reader import MALFORMED, Transcript, between, questions_of_call, stamped


class OpenCodeTranscript(Transcript):
    host = "opencode"

    def __init__(self, messages: Iterable[object]) -> None:
        self._messages = messages

    def entries(self) -> Iterator[TranscriptEntry]:
        for number, message in enumerate(self._messages, 1):
            try:
                for entry in self._decode(at(message, "info"), list_at(message, "parts")):
                    entry.line = number
                    yield entry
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
    call_id, tool, state = text_at(part, "callID"), text_at(part, "tool"), at(part, "state")
    arguments, output = at(state, "input") or {}, text_at(state, "output") or text_at(state, "error")
    if tool == "question":
        yield QuestionCall(call_id, tool, arguments, questions_of_call(arguments))
        yield _question_result(call_id, output, state)
        return
    yield ToolCall(call_id, tool, arguments, text_at(arguments, "command") if tool in ("bash", "shell") else "")
    if (status := at(state, "status")) == "error":
        yield ToolDenial(call_id, output)
    elif status == "completed":  # A command is completed however it ended.
        yield ToolResult(call_id, output, is_error=bool(at(state, "metadata", "exit")))
    if tool == "skill":
        yield SkillStart(text_at(arguments, "name"))
    elif tool == "task":
        report = AgentText(between(output, "<task_result>", "</task_result>"))
        report.from_subagent = True
        yield report


def _question_result(call_id: str, output: str, state: object) -> ToolResult:
    error = text_at(state, "error")
    if "dismissed" in error:
        return QuestionResult(call_id, output, otherwise="dismissed")
    if "invalid arguments" in error:
        return QuestionRefusal(call_id, output)
    return QuestionResult(call_id, output, [answer_text(answer) for answer in list_at(state, "metadata", "answers")])


def _iso_time(milliseconds: object) -> str:
    if not isinstance(milliseconds, int) or not 0 < milliseconds < 1e14:
        return ""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(milliseconds // 1000)) + f".{milliseconds % 1000:03}Z"
