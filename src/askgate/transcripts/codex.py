"""Codex: `<home>/sessions/YYYY/MM/DD/rollout-<time>-<thread>.jsonl`. A sub-agent has such a file of its own."""

import json
import os
import re

from askgate.gates.question_tool import (
    CODEX_NO_OPTION,
    CODEX_NOTE,
    Option,
    Question,
    answer_text,
    as_codex_quotes,
    async_answers,
)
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
    MALFORMED,
    SUFFIXES,
    JsonLines,
    Record,
    UnknownRecord,
    between,
    looks_typed,
    questions_of_call,
    stamped,
    texts_in,
    transcripts_under,
    typed_words,
)

BOOKKEEPING = ("event_msg", "turn_context", "compacted", "retained_context", "world_state", "token_usage_record")
_ASYNC_TOOL = "request_user_input_async"
_HEADER = r"(?:(?:Chunk ID|Wall time|Process|Original token|Exit code|Total output|Script) ?.*\n)+Output:\n*"
_FAILURE = r"(?:exited with code|Exit code:) -?[1-9]|Script failed"
_NOT_RUN = r"(?i).{0,300}(?:rejected by user|patch rejected|rejected\(|verification failed)"
_SCRIPTED_COMMAND = r'''\bcmd"?: *"((?:[^"\\]|\\.)*)"'''


class CodexTranscript(JsonLines):
    host = "codex"

    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._question_ids: dict[str, list[str]] = {}
        self._async_calls: dict[str, list[object]] = {}
        self._awaited: list[str] = []  # The asynchronous questions since the last action.
        self._command_failed = False  # Since the last call.
        self._spawn_calls: set[str] = set()
        self._subagent_ids: list[str] = []

    def subagent_paths(self) -> list[str]:
        if not self._subagent_ids:
            return []
        sessions = os.path.normpath(os.path.join(self.path, "../../../.."))
        if os.path.basename(sessions) != "sessions":
            sessions = os.path.dirname(self.path)
        endings = tuple(f"-{thread}{suffix}" for thread in self._subagent_ids for suffix in SUFFIXES)
        return [path for path in transcripts_under(sessions) if path.endswith(endings)]

    def decode(self, record: Record) -> list[TranscriptEntry]:
        kind, payload = record["type"], record["payload"]
        if kind == "response_item":
            return stamped(self._item(payload), payload.get("id"), record.get("timestamp"), self.is_subagent)
        if kind == "session_meta":
            if not self.conversation_id:  # A fork repeats its origin's line after its own.
                self._start(payload)
        elif kind == "event_msg":
            self._command_failed |= at(payload, "item", "status") == "failed"
            if payload.get("type") == "thread_rolled_back":
                self._rewind_to(max(0, len(self._prompt_lines) - payload["num_turns"]))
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
            case "function_call" if item["name"] == _ASYNC_TOOL:
                self._async_calls[item["call_id"]] = list_at(item, "arguments", "questions")
            case "function_call" | "custom_tool_call" | "local_shell_call":
                call = self._call(text_at(item, "name"), text_at(item, "call_id"), item)
                self._awaited = [] if call.is_action else self._awaited
                self._command_failed = False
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
            results = [QuestionResult(question, text, [answer_text(answer)]) for question, answer in answers.items()]
            return [*results, UserMessage(text, typed=False)]
        kinds = list_at(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
        typed = "user.text" in kinds if kinds else looks_typed(text)
        if not typed or self.is_subagent:
            return [UserMessage(text, typed=False)]
        text = typed_words(text)
        awaited, self._awaited = self._awaited, []  # The terminal takes their answer as a plain message.
        results = [QuestionResult(question, text, [text]) for question in awaited]
        return [*results, UserMessage(text, typed=True, is_reply=bool(awaited))]

    def _call(self, name: str, call_id: str, item: Record) -> ToolCall:
        arguments, script = _arguments(item), text_at(item, "input") if name == "exec" else ""
        if name == "request_user_input":
            self._question_ids[call_id] = [text_at(question, "id") for question in list_at(arguments, "questions")]
            return QuestionCall(call_id, name, arguments, questions_of_call(arguments))
        if name == "spawn_agent" or "spawn_agent" in script:
            self._spawn_calls.add(call_id)
        if script and "apply_patch" not in script:  # Current models call their tools from JavaScript.
            return ToolCall(
                call_id, name, arguments, "; ".join(re.findall(_SCRIPTED_COMMAND, script)).replace('\\"', '"')
            )
        return ToolCall(call_id, name or item["type"], arguments, text_at(arguments, "cmd"))

    def _tool_result(self, call_id: str, output: str) -> ToolResult:
        """The result, without its header. That shows a failure; for a script, the events since its start do."""
        header = found[0] if (found := re.match(_HEADER, output)) else ""
        if not header and re.match(_NOT_RUN, output):
            return ToolDenial(call_id, output)
        has_failed = re.search(_FAILURE, header) or (header.startswith("Script") and self._command_failed)
        return ToolResult(
            call_id, output.removeprefix(header), is_error=bool(has_failed or output.startswith("aborted"))
        )

    def _output(self, call_id: str, output: str) -> list[TranscriptEntry]:
        if call_id in self._spawn_calls:
            self._subagent_ids += re.findall(r'"agent_id": *"([\w-]+)"', output)
        if (questions := self._async_calls.pop(call_id, None)) and at(output, "accepted"):
            # Each stands for a call of its own, since its answer comes later and names only the question.
            calls = list(map(_async_call, questions))
            self._awaited += [call.call_id for call in calls]
            return [*calls]
        if call_id not in self._question_ids:
            return [self._tool_result(call_id, output)]
        ids = self._question_ids.pop(call_id)
        if output.startswith("aborted"):
            return [QuestionResult(call_id, output, otherwise="dismissed")]
        if output.startswith(("failed to parse", "request_user_input requires")):
            return [QuestionRefusal(call_id, output)]
        return [QuestionResult(call_id, output, [_answer(list_at(output, "answers", id_, "answers")) for id_ in ids])]


def _arguments(item: Record) -> object:
    """A call's input: JSON in a text, or for a custom tool free text."""
    try:
        return json.loads(item["arguments"])
    except MALFORMED:
        return item.get("arguments") or item.get("input") or item.get("action")


def _async_call(asked: object) -> QuestionCall:
    options = tuple(Option(str(label)) for label in list_at(asked, "options"))
    question = Question(text_at(asked, "title"), options=options)
    return QuestionCall(as_codex_quotes(question.text), _ASYNC_TOOL, {"questions": [asked]}, [question])


def _answer(parts: list[object]) -> str:
    texts = [part.removeprefix(CODEX_NOTE) for part in parts if isinstance(part, str)]
    return answer_text(texts[1:] if texts[1:] and texts[0] == CODEX_NO_OPTION else texts)
