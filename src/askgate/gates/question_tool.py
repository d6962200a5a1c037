"""The hosts' question tools: what a call asks, and the answers in its result.

Hooks import this module. The other kinds of gate, in `types`, would only slow them.
"""

import json
import re
from typing import NamedTuple

# The MCP tool that a run gives an agent whose own questions do not reach a client. Each host adds a prefix.
SUPPLIED_QUESTION_TOOL = "ask_questions"  # Not `ask_user`: Gemini CLI hides every tool of that name.
# Codex reports typed text as a note on a choice, and as this choice if the user picked none.
CODEX_NOTE, CODEX_NO_OPTION = "user_note: ", "None of the above"
_NO_ANSWER = "[No preference]"


class Option(NamedTuple):
    label: str
    description: str = ""
    preview: str = ""  # Such as a sketch or a piece of code.


class Question(NamedTuple):
    text: str
    header: str = ""
    options: tuple[Option, ...] = ()
    multi_select: bool = False

    @property
    def labels(self) -> list[str]:
        return [option.label for option in self.options]


def answer_text(answer: object) -> str:
    """One text for an answer that may be a list of selections, which Codex wraps in `answers`."""
    answer = answer.get("answers") if isinstance(answer, dict) else answer
    parts = answer if isinstance(answer, list) else [answer]
    return ", ".join(part for part in parts if isinstance(part, str) and part.strip())


def claude_answers(result: object) -> dict[str, str]:
    """The answers by question, without those that Claude Code made up or marked as skipped."""
    if not isinstance(result, dict) or not isinstance(result.get("answers"), dict):
        return {}
    if result.get("afkTimeoutMs") is not None:
        return {}
    notes = result["annotations"] if isinstance(result.get("annotations"), dict) else {}
    skipped = {question for question, note in notes.items() if isinstance(note, dict) and note.get("unanswered")}
    given = {question: answer_text(answer) for question, answer in result["answers"].items()}
    return {question: text for question, text in given.items() if question not in skipped and text != _NO_ANSWER}


def answers_in_text(text: str) -> dict[str, str] | None:
    """The answers in a result that holds JSON, by question, id or number. None if there is no such JSON."""
    for start in re.finditer(r'\{\s*"(answers|question|result)"', text):
        try:
            data, _ = json.JSONDecoder().raw_decode(text, start.start())
        except ValueError:
            continue
        match data:
            case {"result": str(wrapped)}:  # Hermes wraps what an MCP tool returns.
                return answers_in_text(wrapped)
            case {"answers": dict(answers)}:
                return {key: answer_text(answer) for key, answer in answers.items()}
            case {"question": str(question), "user_response": answer}:  # Hermes's own tool.
                return {question: answer_text(answer)}
    return None


def async_answers(message: str) -> dict[str, str]:
    """The answers to Codex's `request_user_input_async` in a user message, by question as Codex quotes it."""
    found = re.fullmatch(r"\s*<(send_user_message_question_reply)>(.*)</\1>\s*", message, re.DOTALL)
    try:
        return {reply["question"]: reply["answer"] for reply in json.loads(found[2])} if found else {}
    except (ValueError, KeyError, TypeError):
        return {}


def as_codex_quotes(question: str) -> str:
    return re.sub(r"[\r\n]", " ", question[:512])
