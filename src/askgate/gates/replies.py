"""The one validator: from a raw reply to an Answer. Every channel goes through `validate`."""

from collections.abc import Sequence
from typing import Any

from askgate.errors import UsageError
from askgate.gates.labels import InvalidReply, match_label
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
    PermissionAnswer,
    PermissionGate,
    Pick,
    Question,
    QuestionAnswer,
    QuestionGate,
)
from askgate.gates.wire import reply_template
from askgate.support.files import MIB, decode_text
from askgate.support.json_text import parse_json
from askgate.support.text import nearest, one_line

MAX_REPLY_BYTES = MIB
_ECHOED_KEYS = ("type", "kind", "runId", "seq")  # Drivers copy these over from the request.


def parse_reply(data: bytes) -> object:
    if len(data) > MAX_REPLY_BYTES:
        raise InvalidReply("the reply is larger than the limit of 1 MiB", "Shorten it.")
    try:
        return parse_json(decode_text(data, "the reply"), unique_keys=True)
    except ValueError as error:
        raise InvalidReply(f"the reply is not valid JSON: {error}") from None
    except UsageError as error:
        raise InvalidReply(error.message) from None


def validate(gate: Gate, reply: object, *, shorthand: bool = False) -> Answer:
    """The answer that `reply` gives, or else `InvalidReply`. For `shorthand`, see `match_label`."""
    try:
        if not isinstance(reply, dict):
            raise InvalidReply("the reply is not a JSON object")
        if reply.get("id") != gate.id:
            given = f"has the id {_shown(reply['id'])}" if "id" in reply else "has no `id`"
            raise InvalidReply(f"the reply {given}; this gate's is {gate.id!r}")
        match gate:
            case QuestionGate():
                return _question_answer(gate, reply, shorthand)
            case PermissionGate():
                return _permission_answer(gate, reply)
            case DialogGate():
                _refuse_other_keys(reply, "behavior", "choice")
                return DialogAnswer(_one_of(reply, "behavior", "ok", "cancelled") == "ok", reply.get("choice"))
            case ElicitGate():
                return _elicit_answer(gate, reply)
    except InvalidReply as error:
        if not shorthand:  # Neither a rule nor a flag is written as JSON.
            error.hint = error.hint or f"Reply with {reply_template(gate)}"
        raise


def _question_answer(gate: QuestionGate, reply: Json, shorthand: bool) -> Answer:
    if "end" in reply:
        if not gate.prose or reply["end"] is not True:
            raise InvalidReply('only a prose question can be ended, with `"end": true`')
        _refuse_other_keys(reply, "end")
        return EndConversation()
    _refuse_other_keys(reply, "answers")
    answers = reply.get("answers")
    if not isinstance(answers, dict):
        raise InvalidReply("`answers` must be an object, keyed by each question's exact text")
    texts = [question.text for question in gate.questions]
    for key in answers:
        if key not in texts:
            raise InvalidReply(f"{_shown(key)} was not asked; the nearest is {nearest(str(key), texts)!r}")
    if missing := [text for text in texts if text not in answers]:
        raise InvalidReply(f"no answer for {' or '.join(map(repr, missing))}")
    return QuestionAnswer({q.text: _picks(q, answers[q.text], shorthand) for q in gate.questions})


def _picks(question: Question, value: object, shorthand: bool) -> tuple[Pick, ...]:
    try:
        if isinstance(value, list) and not question.multi_select:
            raise InvalidReply("it takes one choice, not several")
        values: Sequence[object] = value if isinstance(value, list) else [value]
        if not values:
            raise InvalidReply("nothing is selected")
        return tuple(dict.fromkeys(_pick(question, item, shorthand) for item in values))
    except InvalidReply as error:
        raise type(error)(f"{one_line(question.text)!r}: {error.message}", error.hint) from None


def _pick(question: Question, value: object, shorthand: bool) -> Pick:
    if isinstance(value, dict) and list(value) == ["text"]:
        return _own_words(value["text"])
    if not question.options:
        return _own_words(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InvalidReply(f'{_shown(value)} is not a label, a 1-based index or {{"text": "..."}}')
    return Pick(match_label(value, question.labels, shorthand=shorthand))


def _own_words(text: object) -> Pick:
    if not isinstance(text, str) or not text.strip():
        raise InvalidReply(f"the answer must be some text, not {_shown(text)}")
    return Pick(text, own_words=True)


def _permission_answer(gate: PermissionGate, reply: Json) -> PermissionAnswer:
    _refuse_other_keys(reply, "behavior", "message", "updatedInput", "grant")
    allow = _one_of(reply, "behavior", "allow", "deny") == "allow"
    grant = None if reply.get("grant") is None else _one_of(reply, "grant", "once", "domain")
    if grant == "domain" and not (allow and gate.tool == WEB_FETCH):
        raise InvalidReply("`grant: domain` goes only with allowing a web fetch")
    message, updated_input = _optional(reply, "message", str), _optional(reply, "updatedInput", dict)
    return PermissionAnswer(allow, message, updated_input, grant)


def _elicit_answer(gate: ElicitGate, reply: Json) -> ElicitAnswer:
    _refuse_other_keys(reply, "action", "content")
    action = _one_of(reply, "action", "accept", "decline", "cancel")
    content = _optional(reply, "content", dict)
    if action != "accept":
        return ElicitAnswer(action)
    _check_content(gate.schema, content or {})
    return ElicitAnswer(action, content or (None if gate.url else {}))


def _refuse_other_keys(reply: Json, *known: str) -> None:
    for key in reply:
        if key not in ("id", *known, *_ECHOED_KEYS):
            raise InvalidReply(f"unknown field {_shown(key)}; the nearest is {nearest(str(key), known)!r}")


def _one_of(reply: Json, key: str, *choices: str) -> Any:
    if reply.get(key) not in choices:
        found = _shown(reply[key]) if key in reply else "missing"
        raise InvalidReply(f"`{key}` must be {' or '.join(choices)}, but is {found}")
    return reply[key]


def _optional(reply: Json, key: str, kind: type) -> Any:
    value = reply.get(key)
    if value is not None and not isinstance(value, kind):
        raise InvalidReply(f"`{key}` must be {'text' if kind is str else 'an object'}, not {_shown(value)}")
    return value


def _shown(value: object) -> str:
    return one_line(repr(value), 80)


def _check_content(schema: Json, content: Json) -> None:
    """Check a form's content against the schema that came with it."""
    from jsonschema import Draft202012Validator, FormatChecker
    from referencing import Registry

    fields = schema.get("properties")
    if isinstance(fields, dict) and not schema.get("additionalProperties"):
        for name in content:
            if name not in fields:
                raise InvalidReply(f"the form has no field {name!r}; the nearest is {nearest(name, fields)!r}")
    # An empty registry keeps a `$ref` in the server's schema from being fetched.
    validator = Draft202012Validator(schema, registry=Registry(), format_checker=FormatChecker())
    try:
        error = next(validator.iter_errors(content), None)
    except Exception as fault:  # The schema comes from a server, and a broken one can raise anything.
        reason = one_line(str(fault))
        raise InvalidReply(f"the form's own schema is broken: {reason}", "Decline or cancel it.") from None
    if error is not None:
        place = "".join(f".{part}" for part in error.absolute_path)
        raise InvalidReply(f"content{place}: {one_line(error.message, 200)}")
