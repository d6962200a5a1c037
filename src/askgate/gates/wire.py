"""Gates and answers as the JSON of the request and reply protocol."""

from collections.abc import Mapping
from typing import Any, Literal, Required, TypedDict, cast

from askgate.gates.types import (
    WEB_FETCH,
    Answer,
    DialogAnswer,
    DialogGate,
    ElicitAnswer,
    ElicitGate,
    EndConversation,
    Gate,
    Json,
    Option,
    PermissionAnswer,
    PermissionGate,
    Question,
    QuestionAnswer,
    QuestionGate,
)
from askgate.support.json_text import compact_json

CONTEXT_CHARS = 1000


class GateJson(TypedDict, total=False):
    """A gate as JSON. Each kind has only its own fields."""

    id: Required[str]
    kind: Required[str]
    questions: list[Json]
    prose: bool
    ending: Literal["offers", "none"]  # Where the turn does not wait for a reply.
    tool: str
    input: Json
    reason: str
    dialogKind: str
    payload: Json
    server: str
    prompt: str
    schema: Json
    url: str


class DecisionRequest(GateJson, total=False):
    """What the directory, a helper and a Python decider are shown."""

    type: Literal["decision_request"]
    runId: str
    context: str
    reply_with: str
    rejected: str  # In a directory: why the last reply was refused,
    rejections: int  # and how many were.


class ReplyJson(TypedDict, total=False):
    """A reply that has passed the validator, in its normal form."""

    id: Required[str]
    answers: Json
    end: bool
    behavior: Literal["allow", "deny", "ok", "cancelled"]
    message: str
    updatedInput: Json
    grant: Literal["once", "domain"]
    choice: Any
    action: Literal["accept", "decline", "cancel"]
    content: Json


def gate_to_json(gate: Gate) -> GateJson:
    return cast(GateJson, _gate_fields(gate))


def _gate_fields(gate: Gate) -> Json:
    match gate:
        case QuestionGate():
            questions = [_question_to_json(question) for question in gate.questions]
            ending = None if gate.ending == "waits" else gate.ending
            return _present(id=gate.id, kind="question", questions=questions, prose=gate.prose or None, ending=ending)
        case PermissionGate():
            return _present(id=gate.id, kind="permission", tool=gate.tool, input=gate.input, reason=gate.reason or None)
        case DialogGate():
            return _present(id=gate.id, kind="dialog", dialogKind=gate.dialog_kind, payload=gate.payload)
        case ElicitGate():
            return _present(kind="elicit", **gate._asdict())


def gate_from_json(data: Mapping[str, Any]) -> Gate:
    """The inverse of `gate_to_json`. Raises `ValueError` for anything else."""
    gate_id = _field(data, "id", str)
    match data.get("kind"):
        case "question":
            questions = questions_from_json(data.get("questions"))
            return QuestionGate(gate_id, questions, bool(data.get("prose")), _field(data, "ending", str, "waits"))
        case "permission":
            reason = _field(data, "reason", str, "")
            return PermissionGate(gate_id, _field(data, "tool", str), _field(data, "input", dict), reason)
        case "dialog":
            return DialogGate(gate_id, _field(data, "dialogKind", str), _field(data, "payload", dict))
        case "elicit":
            server, prompt = _field(data, "server", str), _field(data, "prompt", str)
            url = _field(data, "url", str, "") or None
            return ElicitGate(gate_id, server, prompt, _field(data, "schema", dict), url)
    raise ValueError(f"unknown gate kind {data.get('kind')!r}")


def questions_from_json(data: object) -> tuple[Question, ...]:
    if not isinstance(data, list) or not data:
        raise ValueError("`questions` is not a list of questions")
    questions = tuple(
        Question(
            _field(item, "question", str),
            _field(item, "header", str, ""),
            tuple(_option_from_json(option) for option in _field(item, "options", list, [])),
            bool(item.get("multiSelect")),
        )
        for item in data
    )
    if len({question.text for question in questions}) < len(questions):  # Answers are keyed by it.
        raise ValueError("two questions have the same text")
    return questions


def decision_request(gate: Gate, run_id: str, context: str) -> DecisionRequest:
    fields = _gate_fields(gate)
    head = {"type": "decision_request", "id": gate.id, "runId": run_id, "kind": fields["kind"]}
    whole = head | {"context": context[-CONTEXT_CHARS:]} | fields | {"reply_with": reply_template(gate)}
    return cast(DecisionRequest, whole)


def reply_template(gate: Gate) -> str:
    body: Json
    match gate:
        case QuestionGate():
            body = {"answers": {question.text: _placeholder(question) for question in gate.questions}}
        case PermissionGate():
            body = {"behavior": "<allow|deny>"} | ({"grant": "<once|domain>"} if gate.tool == WEB_FETCH else {})
        case DialogGate():
            body = {"behavior": "<ok|cancelled>"}
        case ElicitGate():
            properties = gate.schema.get("properties")
            fields = dict.fromkeys(properties, "<value>") if isinstance(properties, dict) else {}
            body = {"action": "<accept|decline|cancel>", "content": fields}
    return compact_json({"id": gate.id} | body)


def answer_to_json(gate: Gate, answer: Answer) -> ReplyJson:
    """The reply that the validator reads back as this answer."""
    return cast(ReplyJson, _answer_fields(gate, answer))


def _answer_fields(gate: Gate, answer: Answer) -> Json:
    match answer:
        case QuestionAnswer():
            assert isinstance(gate, QuestionGate)
            answers = {}
            for question in gate.questions:
                values = [
                    {"text": pick.text} if pick.own_words and question.options else pick.text
                    for pick in answer.picks[question.text]
                ]
                answers[question.text] = values if question.multi_select else values[0]
            return {"id": gate.id, "answers": answers}
        case EndConversation():
            return {"id": gate.id, "end": True}
        case PermissionAnswer():
            return _present(
                id=gate.id,
                behavior="allow" if answer.allow else "deny",
                message=answer.message,
                updatedInput=answer.updated_input,
                grant=answer.grant,
            )
        case DialogAnswer():
            return _present(id=gate.id, behavior="ok" if answer.ok else "cancelled", choice=answer.choice)
        case ElicitAnswer():
            return _present(id=gate.id, action=answer.action, content=answer.content)


def _question_to_json(question: Question) -> Json:
    return {
        "question": question.text,
        "header": question.header,
        "options": [_option_to_json(option) for option in question.options],
        "multiSelect": question.multi_select,
    }


def _option_to_json(option: Option) -> Json:
    return _present(label=option.label, description=option.description, preview=option.preview or None)


def _option_from_json(data: object) -> Option:
    return Option(_field(data, "label", str), _field(data, "description", str, ""), _field(data, "preview", str, ""))


def _placeholder(question: Question) -> str | list[str]:
    value = "<label or 1-based index>" if question.options else "<your answer>"
    return [value] if question.multi_select else value


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _field(data: object, name: str, kind: type, default: Any = None) -> Any:
    value = data.get(name) if isinstance(data, dict) else None
    value = default if value is None else value
    if not isinstance(value, kind):
        raise ValueError(f"`{name}` is missing or is not a {kind.__name__}")
    return value
