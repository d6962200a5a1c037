"""From a gate to the raw reply that a person gives it. The caller validates the reply."""

from askgate.gates.types import (
    WEB_FETCH,
    DialogGate,
    ElicitGate,
    Gate,
    Json,
    Option,
    PermissionGate,
    Question,
    QuestionGate,
)
from askgate.harness.deciders.picker.forms import ask_form
from askgate.harness.deciders.picker.screen import Screen
from askgate.harness.deciders.picker.widgets import as_text, choose, choose_several, json_or_text, type_text
from askgate.support.text import count, one_line

_OWN_WORDS = Option("Something else…", "Answer in your own words")
_FIELD_LINES = 12  # More of one field could push the others off the screen.


def ask_person(screen: Screen, gate: Gate, context: str) -> Json:
    screen.drop_early_keys()
    screen.say("")
    if isinstance(gate, QuestionGate) and gate.prose:
        context = context.strip().removesuffix(gate.questions[0].text)
    if context.strip():
        screen.quote(context.strip(), "aside")
    match gate:
        case QuestionGate(prose=True):
            body = _ask_prose(screen, gate.questions[0])
        case QuestionGate():
            body = _ask_questions(screen, gate.questions)
        case PermissionGate():
            body = _ask_permission(screen, gate)
        case DialogGate():
            body = _ask_dialog(screen, gate)
        case ElicitGate():
            body = ask_form(screen, gate)
    return {"id": gate.id} | body


def _ask_prose(screen: Screen, question: Question) -> Json:
    screen.quote(question.text, "title")
    while not (text := type_text(screen, "Your reply · Enter sends · an empty line offers to end the run")).strip():
        if choose(screen, [Option("Reply"), Option("End the run", "Leave the question unanswered")]):
            return {"end": True}
    return {"answers": {question.text: text}}


def _ask_questions(screen: Screen, questions: tuple[Question, ...]) -> Json:
    answers: Json = {}
    for number, question in enumerate(questions, 1):
        if number > 1:
            screen.drop_early_keys()
        place = f" ({number} of {len(questions)})" if len(questions) > 1 else ""
        screen.say(f"{one_line(question.header) or 'Question'}{place}", "accent")
        screen.quote(question.text, "title")
        values = _ask_question(screen, question)
        answers[question.text] = values if question.multi_select else values[0]
        if place:
            chosen = (question.labels[value - 1] if isinstance(value, int) else value["text"] for value in values)
            screen.say(f"→ {one_line(' + '.join(chosen))}")
    return {"answers": answers}


def _ask_question(screen: Screen, question: Question) -> list[int | Json]:
    """The person's picks. Options go by index, which no look-alike label can confuse."""
    if not question.options:
        text = type_text(
            screen, "Your answer · Enter sends", problem_with=lambda text: None if text.strip() else "Type an answer."
        )
        return [{"text": text}]
    options, own_words = [*question.options, _OWN_WORDS], len(question.options)
    offered: list[int] = []
    while True:
        chosen = choose_several(screen, options, offered) if question.multi_select else [choose(screen, options)]
        offered = [position for position in chosen if position != own_words]
        values: list[int | Json] = [position + 1 for position in offered]
        if own_words not in chosen:
            return values
        if (text := type_text(screen, "Your own words · Enter sends · an empty line goes back")).strip():
            return [*values, {"text": text}]


def _ask_permission(screen: Screen, gate: PermissionGate) -> Json:
    screen.say(f"Allow {one_line(gate.tool)}?", "accent")
    if gate.reason:
        screen.quote(gate.reason)
    replies: dict[str, Json] = {"Allow once": {"behavior": "allow"}}
    if gate.tool == WEB_FETCH:
        replies["Allow this domain for the rest of the run"] = {"behavior": "allow", "grant": "domain"}
    replies |= {"Deny": {"behavior": "deny"}, "Deny, and say why…": {"behavior": "deny", "message": None}}
    while "message" in (reply := _choose_about(screen, gate.input, replies)):
        if (text := type_text(screen, "Your reason · Enter denies · an empty line goes back")).strip():
            return reply | {"message": text}
    return reply


def _ask_dialog(screen: Screen, gate: DialogGate) -> Json:
    screen.say(f"Dialog: {one_line(gate.dialog_kind)}", "accent")
    replies: dict[str, Json] = {
        "OK": {"behavior": "ok"},
        "Cancel": {"behavior": "cancelled"},
        "OK, with a choice…": {"behavior": "ok", "choice": None},
    }
    while "choice" in (reply := _choose_about(screen, gate.payload, replies)):
        if (text := type_text(screen, "Text or JSON · Enter sends · an empty line goes back")).strip():
            return reply | {"choice": json_or_text(text)}
    return reply


def _choose_about(screen: Screen, fields: Json, replies: dict[str, Json]) -> Json:
    """The reply that the person picks. None is chosen to begin with, and whatever is left out can be read first."""
    options = [Option(label) for label in replies]
    if _show_fields(screen, fields, _FIELD_LINES):
        chosen = choose(screen, [*options, Option("Show all of it")], start=None)
        if chosen < len(options):
            return replies[options[chosen].label]
        _show_fields(screen, fields, None)
    return replies[options[choose(screen, options, start=None)].label]


def _show_fields(screen: Screen, fields: Json, most_lines: int | None) -> bool:
    """Whether anything was left out."""
    is_cut = False
    for name, value in fields.items():
        lines = screen.wrap(f"{name}: {as_text(value)}", 2)
        screen.quote("\n".join(lines[:most_lines]))
        if hidden := len(lines) - len(lines[:most_lines]):
            screen.say(f"  … {count(hidden, 'more line')} not shown", "problem")
            is_cut = True
    return is_cut
