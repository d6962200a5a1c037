"""Codex: `<home>/sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`. A sub-agent has such a file of its own."""

from __future__ import annotations

import os
import re

from askgate.gates.tool_results import CODEX_NO_OPTION, CODEX_NOTE, answer_text, as_codex_quotes, async_answers
from askgate.support.json_lookup import at, list_at, text_at
from askgate.transcripts.entries import (
    Action,
    AgentText,
    InvalidCall,
    QuestionCall,
    QuestionResult,
    SkillStart,
    TranscriptQuestion,
    UserMessage,
)
from askgate.transcripts.reader import (
    JsonLines,
    UnknownRecord,
    between,
    looks_typed,
    questions_of_call,
    stamped,
    texts_in,
    transcripts_under,
)
from askgate.transcripts.tools import tool_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from askgate.transcripts.entries import TranscriptEntry
    from askgate.transcripts.reader import Record

BOOKKEEPING = ("event_msg", "turn_context", "compacted", "retained_context", "world_state", "token_usage_record")
_SCRIPTED_COMMAND = r'''\bcmd"?: *"((?:[^"\\]|\\.)*)"'''


class CodexTranscript(JsonLines):
    host = "codex"

    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._question_ids: dict[str, list[str]] = {}
        self._async_calls: dict[str, list[TranscriptQuestion]] = {}
        self._awaited: list[str] = []  # The asynchronous questions since the last action.
        self._spawn_calls: set[str] = set()
        self._subagent_ids: list[str] = []

    def subagent_paths(self) -> list[str]:
        if not self._subagent_ids:
            return []
        sessions = os.path.normpath(os.path.join(self.path, "../../../.."))
        if os.path.basename(sessions) != "sessions":
            sessions = os.path.dirname(self.path)
        endings = tuple(f"-{thread}.jsonl" for thread in self._subagent_ids)
        return [path for path in transcripts_under(sessions) if path.endswith(endings)]

    def decode(self, record: Record) -> list[TranscriptEntry]:
        kind, payload = record["type"], record["payload"]
        if kind == "response_item":
            return stamped(self._item(payload), payload.get("id"), record.get("timestamp"), self.is_subagent)
        if kind == "session_meta":
            if not self.conversation_id:  # A fork repeats its origin's line after its own.
                self._start(payload)
        elif kind not in BOOKKEEPING:
            raise UnknownRecord
        return []

    def _start(self, meta: Record) -> None:
        parent = text_at(meta, "parent_thread_id")
        self.is_subagent = meta.get("thread_source") == "subagent" or bool(at(meta, "source", "subagent"))
        self.conversation_id = text_at(meta, "id")
        if self.is_subagent:
            self.conversation_id = text_at(meta, "session_id") or parent or self.conversation_id
        self.folder = text_at(meta, "cwd")

    def _item(self, item: Record) -> list[TranscriptEntry]:
        match item["type"]:
            case "message" if item["role"] == "assistant":
                return [AgentText("\n".join(texts_in(item["content"])))]
            case "message" if item["role"] == "user":
                return self._user_message(item)
            case "function_call" if item["name"] == "request_user_input_async":
                self._async_calls[item["call_id"]] = list(map(_async_question, list_at(item, "arguments", "questions")))
            case "function_call" | "custom_tool_call" | "local_shell_call":
                call = self._call(text_at(item, "name"), text_at(item, "call_id"), item)
                self._awaited = [] if isinstance(call, Action) else self._awaited
                return [call]
            case "function_call_output" | "custom_tool_call_output":
                return self._output(item["call_id"], "\n".join(texts_in(item["output"])))
        return []

    def _user_message(self, item: Record) -> list[TranscriptEntry]:
        text = "\n".join(texts_in(item["content"]))
        if text.startswith("<skill>"):
            return [SkillStart(between(text, "<name>", "</name>"))]
        if text.startswith("<subagent_notification>"):  # It can come in the middle of a turn.
            return []
        if answers := async_answers(text) if "_question_reply>" in text else None:
            self._awaited = [question for question in self._awaited if question not in answers]
            results = [QuestionResult(question, [answer_text(answer)]) for question, answer in answers.items()]
            return [*results, UserMessage(text, typed=False)]
        kinds = list_at(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
        typed = "user.text" in kinds if kinds else looks_typed(text)
        if not typed or self.is_subagent:
            return [UserMessage(text, typed=False)]
        awaited, self._awaited = self._awaited, []  # The terminal takes their answer as a plain message.
        results = [QuestionResult(question, [text]) for question in awaited]
        return [*results, UserMessage(text, typed=True, is_reply=bool(awaited))]

    def _call(self, name: str, call_id: str, item: Record) -> TranscriptEntry:
        arguments, script = item.get("arguments"), text_at(item, "input") if name == "exec" else ""
        if name == "request_user_input":
            self._question_ids[call_id] = [text_at(question, "id") for question in list_at(arguments, "questions")]
            return QuestionCall(call_id, questions_of_call(arguments))
        if name == "spawn_agent" or "spawn_agent" in script:
            self._spawn_calls.add(call_id)
        if script and "apply_patch" not in script:  # Current models call their tools from JavaScript.
            return tool_call(name, "; ".join(re.findall(_SCRIPTED_COMMAND, script)).replace('\\"', '"'))
        return tool_call(name, at(arguments, "cmd"))

    def _output(self, call_id: str, output: str) -> list[TranscriptEntry]:
        if call_id in self._spawn_calls:
            self._subagent_ids += re.findall(r'"agent_id": *"([\w-]+)"', output)
        if (questions := self._async_calls.pop(call_id, None)) and at(output, "accepted"):
            # Each stands for a call of its own, since its answer comes later and names only the question.
            self._awaited += [as_codex_quotes(question.text) for question in questions]
            return [QuestionCall(as_codex_quotes(question.text), [question]) for question in questions]
        if call_id not in self._question_ids:
            return []
        ids = self._question_ids.pop(call_id)
        if output.startswith("aborted"):
            return [QuestionResult(call_id, otherwise="dismissed")]
        if output.startswith(("failed to parse", "request_user_input requires")):
            return [InvalidCall(call_id)]
        return [QuestionResult(call_id, [_answer(list_at(output, "answers", id_, "answers")) for id_ in ids])]


def _async_question(asked: object) -> TranscriptQuestion:
    return TranscriptQuestion(text_at(asked, "title"), labels=[str(label) for label in list_at(asked, "options")])


def _answer(parts: list[object]) -> str:
    texts = [part.removeprefix(CODEX_NOTE) for part in parts if isinstance(part, str)]
    return answer_text(texts[1:] if texts[1:] and texts[0] == CODEX_NO_OPTION else texts)
