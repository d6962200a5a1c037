"""Claude Code: `<config>/projects/<folder>/<session>.jsonl`, with sub-agents in `<session>/subagents/`."""

import os
import re

from askgate.gates.question_tool import Question, claude_answers
from askgate.support.json_lookup import at, text_at
from askgate.transcripts.entries import (
    AgentText,
    QuestionCall,
    QuestionRefusal,
    QuestionResult,
    SkillStart,
    ToolCall,
    ToolDenial,
    ToolRejection,
    ToolResult,
    TranscriptEntry,
    UserMessage,
)
from askgate.transcripts.reader import (
    JsonLines,
    Record,
    UnknownRecord,
    between,
    looks_typed,
    questions_of_call,
    stamped,
    texts_in,
    transcripts_under,
)

BOOKKEEPING = frozenset(
    (
        *("system", "progress", "summary", "file-history-snapshot", "queue-operation", "last-prompt", "pr-link"),
        *("custom-title", "ai-title", "agent-name", "mode", "permission-mode", "cost-state", "atis-latch"),
        *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "call-started", "tools-used"),
        "file-history-delta",
    )
)
# Claude Code's own side calls are stored like sub-agents, and retell the conversation.
_SIDE_CALLS = ("acompact", "aprompt_suggestion", "aside_question")
_REJECTIONS = ("The user doesn't want", "User rejected", "User declined", "[Request interrupted", "The user wants to")
_RAN_AND_FAILED = ("Exit code", "Error: Exit code", "Command timed out", "Command failed")
_REMEMBERED_LINES = 400_000


class ClaudeTranscript(JsonLines):
    host = "claude"

    def __init__(self, path: str, offset: int = 0) -> None:
        super().__init__(path, offset)
        self._open_calls: dict[str, QuestionCall] = {}
        self._seen: set[int] = set()
        self._prompts_at: dict[int, int] = {}  # By a line's id: how many typed messages lead up to it.

    def subagent_paths(self) -> list[str]:
        return transcripts_under(os.path.join(self.path.rpartition(".jsonl")[0] or self.path, "subagents"))

    def decode(self, record: Record) -> list[TranscriptEntry]:
        kind = record["type"]
        if kind == "assistant":
            entries = self._agent_entries(record)
        elif kind == "user":
            entries = self._user_entries(record)
        elif kind == "attachment":
            entries = _queued_message(record["attachment"])
        elif kind in BOOKKEEPING:
            entries = []
        else:
            raise UnknownRecord
        if "parentUuid" in record and not record.get("isSidechain"):
            self._follow_branch(record, entries)
        if not entries or (record.get("agentId") or "").startswith(_SIDE_CALLS) or self._is_repeated(record):
            return []
        # The last id counts: a continued conversation starts with lines of the one before.
        self.conversation_id = text_at(record, "sessionId") or self.conversation_id
        self.folder = self.folder or text_at(record, "cwd")
        return stamped(entries, record.get("uuid"), record.get("timestamp"), bool(record.get("isSidechain")))

    def _follow_branch(self, record: Record, entries: list[TranscriptEntry]) -> None:
        """Note where the line stands in the tree. After a rewind, the next message hangs from an earlier line."""
        key, parent, standing = hash(record.get("uuid")), record["parentUuid"], len(self._prompt_lines)
        if key in self._prompts_at or len(self._prompts_at) >= _REMEMBERED_LINES:
            return
        is_prompt = bool(entries) and isinstance(entries[0], UserMessage) and entries[0].typed
        prompts = self._prompts_at.get(hash(parent), standing)
        if is_prompt and record["type"] == "user":
            starts_over = parent is None and text_at(record, "sessionId") == self.conversation_id
            if hash(parent) not in self._prompts_at:
                self.unseen_parents.append(str(parent))
            self._rewind_to(0 if starts_over else prompts)
        self._prompts_at[key] = len(self._prompt_lines) + 1 if is_prompt else prompts

    def _is_repeated(self, record: Record) -> bool:
        """Whether the line came before. Resuming and compacting can write earlier lines again."""
        if not record.get("uuid"):
            return False
        if (key := hash(record["uuid"])) in self._seen:
            return True
        if len(self._seen) < _REMEMBERED_LINES:
            self._seen.add(key)
        return False

    def _agent_entries(self, record: Record) -> list[TranscriptEntry]:
        message = record["message"]
        if message.get("model") == "<synthetic>":  # Claude Code's own words, such as an API error.
            return []
        if isinstance(message["content"], str):
            return [AgentText(message["content"])]
        entries: list[TranscriptEntry] = []
        for block in message["content"]:
            if block["type"] == "text":
                entries.append(AgentText(text_at(block, "text")))
            elif block["type"] == "thinking" and block.get("thinking") and _is_narration(block):
                entries.append(AgentText(text_at(block, "thinking")))
            elif block["type"] == "tool_use":
                entries += self._call(block)
        return entries

    def _call(self, block: Record) -> list[TranscriptEntry]:
        call_id, name, arguments = text_at(block, "id"), text_at(block, "name"), block["input"]
        if name.rpartition("__")[2] == "AskUserQuestion":  # An app around it may bring its own, as an MCP tool.
            self._open_calls[call_id] = QuestionCall(call_id, name, arguments, questions_of_call(arguments))
            return [self._open_calls[call_id]]
        call = ToolCall(call_id, name, arguments, text_at(arguments, "command") if name == "Bash" else "")
        return [call, SkillStart(text_at(arguments, "skill"))] if name == "Skill" else [call]

    def _user_entries(self, record: Record) -> list[TranscriptEntry]:
        content = record["message"]["content"]
        if isinstance(content, list) and (results := [block for block in content if block["type"] == "tool_result"]):
            return [entry for block in results for entry in self._result_entries(block, record)]
        if record.get("isMeta") or record.get("isCompactSummary"):
            return []
        return _message(content, text_at(record, "origin", "kind") in ("human", "") and not record.get("isSidechain"))

    def _result_entries(self, block: Record, record: Record) -> list[TranscriptEntry]:
        call = self._open_calls.pop(block["tool_use_id"], None)
        result_text = "\n".join(texts_in(block.get("content")))
        instructions = result_text.partition("To tell you how to proceed, the user said:")[2].strip()
        if call is None:
            call_id, is_error = text_at(block, "tool_use_id"), bool(block.get("is_error"))
            if is_error and result_text.startswith(_REJECTIONS):
                return [ToolRejection(call_id, result_text, instructions)]
            if is_error and not result_text.startswith(_RAN_AND_FAILED):
                return [ToolDenial(call_id, result_text)]
            return [ToolResult(call_id, result_text, is_error=is_error)]
        result = _result(block, result_text, call, record)
        # An agent that follows the instructions in a rejection is not guessing.
        return [result, UserMessage(instructions, typed=False)] if instructions else [result]


def _is_narration(thinking: Record) -> bool:
    """Whether it is what the model says before a call. That comes as thinking, and only its signature tells."""
    from binascii import a2b_base64

    start = text_at(thinking, "signature")[:1000]
    try:
        return b"B\tnarration" in a2b_base64(start[: len(start) // 4 * 4])
    except ValueError:  # A transcript that was shared may have other text in its place.
        return False


def _queued_message(attachment: Record) -> list[TranscriptEntry]:
    """What a person typed while the agent was at work."""
    if attachment["type"] != "queued_command" or attachment.get("commandMode", "prompt") != "prompt":
        return []
    return _message(attachment["prompt"], text_at(attachment, "origin", "kind") in ("human", ""))


def _message(content: object, may_be_typed: bool) -> list[TranscriptEntry]:
    texts = texts_in(content)
    typed = "\n".join(filter(looks_typed, texts)) if may_be_typed else ""
    if not typed.startswith("<command-message>"):
        return [UserMessage(typed or "\n".join(texts), typed=bool(typed))]
    command = between(typed, "<command-name>", "</command-name>")
    words = between(typed, "<command-args>", "</command-args>")
    return [UserMessage(f"{command} {words}".strip(), typed=True), SkillStart(command.removeprefix("/"))]


def _result(block: Record, result_text: str, call: QuestionCall, record: Record) -> TranscriptEntry:
    call_id, questions, details = call.call_id, call.questions, record.get("toolUseResult")
    if result_text.startswith(("<tool_use_error>", "InputValidationError")):
        return QuestionRefusal(call_id, result_text)
    if at(details, "afkTimeoutMs") is not None or result_text.startswith("No response after"):
        return QuestionResult(call_id, result_text, otherwise="timed_out")
    reason = details.removeprefix("Error: ") if isinstance(details, str) else ""
    if result_text.startswith(_REJECTIONS) or reason.startswith(_REJECTIONS) or record.get("toolDenialByPerson"):
        return QuestionResult(call_id, result_text, otherwise="dismissed")
    if block.get("is_error"):
        return QuestionResult(call_id, result_text)
    if call.name != "AskUserQuestion":
        return QuestionResult(call_id, result_text, _answers_of_an_app(questions, result_text))
    if isinstance(details, dict):
        return QuestionResult(call_id, result_text, [_answer(question, details) for question in questions])
    return QuestionResult(call_id, result_text, [_answer_in_prose(question, result_text) for question in questions])


def _answer(question: Question, details: Record) -> str:
    answers = claude_answers(details)
    picked = answers.get(question.text) or answers.get(question.header, "")
    if picked and picked != "(notes only)":
        return picked
    return text_at(details, "annotations", question.text, "notes") or text_at(details, "response")


def _answer_in_prose(question: Question, result_text: str) -> str:
    """The answer on a line without `toolUseResult`, from `"QUESTION"="ANSWER", "QUESTION"="ANSWER". ...`."""
    rest = result_text.partition(f'"{question.text}"="')[2]
    return rest.partition('", "')[0] if '", "' in rest else rest.rpartition('"')[0]


def _answers_of_an_app(questions: list[Question], result_text: str) -> list[str]:
    """The answers from a tool whose result has no fixed form: Claude Code's, a numbered list, or else all its text."""
    if any(answers := [_answer_in_prose(question, result_text) for question in questions]):
        return answers
    numbered = re.findall(r"(?m)^\d+\. (.+)", result_text)
    return numbered if len(numbered) == len(questions) else [result_text.strip()] * len(questions)
