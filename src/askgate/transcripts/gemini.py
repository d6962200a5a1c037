"""Gemini CLI: `<home>/tmp/<project>/chats/session-*.jsonl`, with sub-agents in `chats/<session>/`."""

import os
import re
from collections.abc import Iterator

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
from askgate.transcripts.reader import (
    JsonLines,
    Record,
    UnknownRecord,
    looks_typed,
    open_transcript,
    questions_of_call,
    stamped,
    texts_in,
    transcripts_under,
)

_REPORT_TOOL = "complete_task"  # Its input is a sub-agent's report, under a name that its definition chooses.
_FAILED_COMMAND = r"(?m)^Exit Code: -?[1-9]"


class GeminiTranscript(JsonLines):
    """A transcript whose records are written again whenever they change. Each part is taken when it first appears.

    Patches are not applied: they remove a dismissed question from the history.
    """

    host = "gemini"

    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._seen: set[int] = set()
        self._prompts_before: dict[str, int] = {}  # By a record's id.

    def subagent_paths(self) -> list[str]:
        with open_transcript(self.path) as file:
            session = os.path.basename(text_at(file.readline(1 << 16).decode(errors="replace"), "sessionId"))
        return transcripts_under(os.path.join(os.path.dirname(self.path), session)) if session.strip(".") else []

    def decode(self, record: Record) -> list[TranscriptEntry]:
        kind = record.get("type")
        if kind in ("user", "gemini"):
            self._prompts_before.setdefault(record["id"], len(self._prompt_lines))
            entries = self._user_entries(record) if kind == "user" else self._agent_entries(record)
            return stamped(list(entries), record["id"], record.get("timestamp"), self.is_subagent)
        if "sessionId" in record:
            self.is_subagent = record.get("kind") == "subagent"
            parent = os.path.basename(os.path.dirname(os.path.abspath(self.path)))
            self.conversation_id = parent if self.is_subagent else text_at(record, "sessionId")
        elif "$rewindTo" in record:
            self._rewind_to(self._prompts_before.get(record["$rewindTo"], len(self._prompt_lines)))
        elif kind not in ("info", "warning", "error") and not record.keys() & {"$set", "$patch"}:
            raise UnknownRecord
        return []

    def _is_new(self, *part: object) -> bool:
        is_new = hash(part) not in self._seen
        self._seen.add(hash(part))
        return is_new

    def _user_entries(self, record: Record) -> Iterator[TranscriptEntry]:
        texts = texts_in(record.get("displayContent") or record["content"])
        text = "\n".join(filter(looks_typed, texts))
        is_result = any(at(part, "functionResponse") for part in list_at(record, "content"))
        if text and not is_result and self._is_new(record["id"]):
            yield UserMessage(text, typed=not self.is_subagent)

    def _agent_entries(self, record: Record) -> Iterator[TranscriptEntry]:
        text = "".join(texts_in(record.get("content")))
        if text and self._is_new(record["id"], text):
            yield AgentText(text)
        for call in record.get("toolCalls") or ():
            if self._is_new(record["id"], call["id"]):
                yield from _call(call)
            has_ended = call["name"] != _REPORT_TOOL and call.get("status") in ("success", "cancelled", "error")
            if has_ended and self._is_new(record["id"], call["id"], "result"):
                yield _result(call)


def _call(call: Record) -> list[TranscriptEntry]:
    call_id, name, arguments = text_at(call, "id"), text_at(call, "name"), call.get("args") or {}
    if name == "ask_user":
        return [QuestionCall(call_id, name, arguments, questions_of_call(arguments))]
    if name == _REPORT_TOOL:
        return [AgentText("\n".join(_strings_in(arguments)))]
    made = ToolCall(call_id, name, arguments, text_at(arguments, "command") if name == "run_shell_command" else "")
    return [made, SkillStart(text_at(arguments, "name"))] if name == "activate_skill" else [made]


def _strings_in(value: object) -> list[str]:
    if isinstance(value, dict):
        return [text for item in value.values() for text in _strings_in(item)]
    return [value] if isinstance(value, str) else []


def _result(call: Record) -> ToolResult:
    call_id, status = text_at(call, "id"), call["status"]
    response = at(next(iter(list_at(call, "result")), None), "functionResponse", "response")
    output = text_at(response, "output") or text_at(response, "error")
    if call["name"] != "ask_user":
        if status in ("error", "cancelled"):
            return ToolDenial(call_id, output)
        has_failed = call["name"] == "run_shell_command" and re.search(_FAILED_COMMAND, output) is not None
        return ToolResult(call_id, output, is_error=status != "success" or has_failed)
    if status == "error":
        return QuestionRefusal(call_id, output)
    if status == "cancelled" or output.startswith("User dismissed"):
        return QuestionResult(call_id, output, otherwise="dismissed")
    numbers = range(len(list_at(call, "args", "questions")))
    return QuestionResult(call_id, output, [answer_text(at(output, "answers", str(number))) for number in numbers])
