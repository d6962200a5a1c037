"""From the flags of `askgate answer` to a raw reply."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from askgate.gates.labels import InvalidReply, fold
from askgate.gates.replies import parse_reply
from askgate.gates.types import DialogGate, ElicitGate, Gate, Json, PermissionGate, Question, QuestionGate
from askgate.support.text import nearest, one_line


class AnswerFlags(NamedTuple):
    choose: Sequence[str] = ()
    answer: Sequence[str] = ()
    text: Sequence[str] = ()
    end: bool = False
    allow: bool = False
    grant: str | None = None
    deny: str | None = None  # Empty for the flag without its optional value, as is `accept`.
    accept: str | None = None
    decline: bool = False
    cancel: bool = False


def reply_from_flags(gate: Gate, flags: AnswerFlags) -> Json:
    if "--next" in flags.choose:  # As from `--choose $UNSET --next`. It would pass as free text.
        raise InvalidReply("--choose has no value before --next", how_to_use(gate))
    given = {name for name, value in flags._asdict().items() if value or value == ""}
    body: Json | None = None
    match gate:
        case QuestionGate():
            if given == {"end"}:
                body = {"end": True}
            elif given and given <= {"choose", "answer", "text"}:
                body = {"answers": _answers(gate.questions, flags)}
        case PermissionGate():
            if given - {"grant"} == {"allow"}:
                body = {"behavior": "allow", "grant": flags.grant}
            elif given == {"deny"}:
                body = {"behavior": "deny", "message": flags.deny or None}
        case DialogGate():
            if given == {"accept"}:
                body = {"behavior": "ok", "choice": _json(flags.accept)}
            elif given == {"choose"} and len(flags.choose) == 1:
                body = {"behavior": "ok", "choice": flags.choose[0]}
            elif given in ({"cancel"}, {"decline"}):
                body = {"behavior": "cancelled"}
        case ElicitGate():
            if given in ({"accept"}, {"decline"}, {"cancel"}):
                body = {"action": next(iter(given)), "content": _json(flags.accept)}
    if body is None:
        typed = " with ".join(f"--{name}" for name in sorted(given))
        raise InvalidReply(f"{typed} does not answer this gate" if typed else "no answer given", how_to_use(gate))
    return {"id": gate.id} | body


def how_to_use(gate: Gate) -> str:
    match gate:
        case QuestionGate(prose=True):
            return 'Use --choose "WORDS" or --end.'
        case QuestionGate():
            flags = '--choose LABEL, --answer "QUESTION=LABEL" or --text "QUESTION=WORDS"'
            return f"Use {flags}{', for all of its questions in one command' if gate.questions[1:] else ''}."
        case PermissionGate():
            return "Use --allow [--grant domain] or --deny [MESSAGE]."
        case DialogGate():
            return "Use --accept [JSON], --choose CHOICE or --cancel."
        case ElicitGate():
            return "Use --accept [JSON], with an object that matches the gate's `schema`, --decline or --cancel."


def _json(text: str | None) -> object:
    return parse_reply(text.encode("utf-8", "replace")) if text else None


def _answers(questions: Sequence[Question], flags: AnswerFlags) -> Json:
    values: dict[Question, list[Any]] = {questions[0]: list(flags.choose)} if flags.choose else {}
    for pair in flags.answer:
        question, label = _split(pair, questions)
        values.setdefault(question, []).append(label)
    for pair in flags.text:
        question, words = _split(pair, questions)
        values.setdefault(question, []).append({"text": words})
    return {question.text: given[0] if len(given) == 1 else given for question, given in values.items()}


def _split(pair: str, questions: Sequence[Question]) -> tuple[Question, str]:
    """Cut `QUESTION=VALUE` where the left side names a question, so that both sides may hold `=`."""
    for question in sorted(questions, key=lambda question: -len(question.text)):
        if pair.startswith(question.text + "="):
            return question, pair[len(question.text) + 1 :]
    cuts = [(fold(pair[:at]), pair[at + 1 :]) for at, char in enumerate(pair) if char == "="][::-1]
    for name, value in cuts:
        whole = [q for q in questions if name in (fold(q.text), fold(q.header))]
        found = whole or [q for q in questions if name in fold(q.text)]
        if name and len(found) == 1:
            return found[0], value
    guess = nearest(pair.partition("=")[0], [question.text for question in questions])
    raise InvalidReply(
        f"{one_line(pair)!r} does not name exactly one of this gate's questions before an `=`",
        f'Write it as "{guess}=...".',
    )
