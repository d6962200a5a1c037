"""Recognising a question in each shape that agents send one, and answering in that shape. No I/O."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from askgate.gates.question_tool import answer_text, answers_in_text
from askgate.gates.types import Json, Option, Question, QuestionAnswer
from askgate.gates.wire import questions_from_json
from askgate.harness.agents.acp.tool_calls import ASK, AcpCall

CANCELLED = {"outcome": {"outcome": "cancelled"}}
_ACTIONS = ("execute", "edit", "delete", "move", "read", "fetch")


class QuestionRequest(NamedTuple):
    questions: tuple[Question, ...]
    reply: Callable[[QuestionAnswer], Json]
    keys: tuple[str, ...] = ()  # The agent's own name for each question.
    takes_own_words: bool = True


def questions_in(tool_input: Json) -> tuple[Question, ...]:
    """What a question tool was asked; nothing if its input is not valid."""
    with suppress(ValueError, TypeError, AttributeError, KeyError):
        return questions_from_json(
            [
                item | {"multiSelect": any(item.get(k) for k in ("multiSelect", "multi_select", "multiple"))}
                for item in tool_input["questions"]
            ]
        )
    return ()


def selected(option: Json) -> Json:
    return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}


def asked_in_permission(call: AcpCall, options: list[Json]) -> QuestionRequest | None:
    """A question that the agent sends as a permission request. To approve it would be to pick an answer."""
    approvals = [option for option in options if option["kind"] == "allow_once"]
    known = questions_in(call.input)
    if call.meta.get("qwenInteractionKind") == "user_question" and known:

        def submit(answer: QuestionAnswer) -> Json:
            joined = answer.joined()
            return selected(approvals[0]) | {"answers": {str(n): joined[q.text] for n, q in enumerate(known)}}

        return QuestionRequest(known, submit)

    offers_choice = len(approvals) > 1 and call.kind not in _ACTIONS and not call.mcp_tool
    if not (call.name == ASK or call.id.startswith("interaction_") or offers_choice):
        return None
    by_label = {option["name"]: option for option in approvals or options}
    choices = tuple(Option(label) for label in by_label)
    question = Question(known[0].text, known[0].header, choices) if known else Question(call.title, "", choices)

    def choose(answer: QuestionAnswer) -> Json:
        option = by_label.get(answer.joined()[question.text])
        return selected(option) if option else CANCELLED

    return QuestionRequest((question,), choose, takes_own_words=False)


def asked_in_form(call: AcpCall | None, request: Json) -> QuestionRequest | None:
    """The questions behind an elicitation that the agent's own question tool sent."""
    properties = (request.get("requestedSchema") or {}).get("properties") or {}
    fields = {key: field for key, field in properties.items() if _codex(field).get("role") != "user_note"}
    from_codex = any(map(_codex, fields.values()))
    if from_codex:
        questions = tuple(
            Question(field["title"], field.get("description", ""), _codex_options(field)) for field in fields.values()
        )
    else:
        questions = questions_in(call.input) if call and call.name == ASK else ()
    if not questions or len({question.text for question in questions}) != len(fields):
        return None

    def fill(answer: QuestionAnswer) -> Json:
        content: Json = {}
        for (key, field), question in zip(fields.items(), questions, strict=True):
            picks = [pick.text for pick in answer.picks[question.text]]
            content[key] = picks if field.get("type") == "array" else ", ".join(picks)
        return {"action": "accept", "content": content}

    return QuestionRequest(questions, fill, tuple(fields), takes_own_words=from_codex)


def delivered_answers(call: AcpCall) -> dict[str, str]:
    """What the call's result says was answered. What askgate sent is no evidence, and is not looked at."""
    questions = call.questions or questions_in(call.input)
    reported = _reported(call)
    if reported is None and len(questions) == 1:  # Plain words, which count if they name just one option.
        named = [x for x in questions[0].labels if re.search(rf"(?<!\w){re.escape(x)}(?!\w)", call.output)]
        longest = max(named, key=len, default="")
        return {questions[0].text: longest} if named and all(x in longest for x in named) else {}
    texts = {key: question.text for key, question in zip(call.answer_keys, questions, strict=False)}
    return {texts.get(key, key): answer_text(value) for key, value in (reported or {}).items()}


def _reported(call: AcpCall) -> Json | None:
    if isinstance(call.raw_output, dict) and isinstance(listed := call.raw_output.get("answers"), list):
        return {item["question"]: item["answer"] for item in listed}
    return answers_in_text(call.output)


def _codex(field: Json) -> Json:
    return (field.get("_meta") or {}).get("codex") or {}


def _codex_options(field: Json) -> tuple[Option, ...]:
    options = tuple(Option(each["const"], each.get("description", "")) for each in field.get("oneOf", ()))
    adapter_added = options and options[-1].description.endswith("in the note field.")
    return options[:-1] if adapter_added else options
