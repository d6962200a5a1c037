"""Gates and answers in a line of words."""

from askgate.gates.types import (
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
    QuestionAnswer,
    QuestionGate,
)
from askgate.support.json_text import json_line
from askgate.support.text import one_line

_MAIN_FIELDS = ("command", "file_path", "url", "skill", "pattern", "description", "host")


def describe_call(tool: str, tool_input: Json) -> str:
    main = next((tool_input[name] for name in _MAIN_FIELDS if name in tool_input), None)
    return one_line(f"{tool} {main if isinstance(main, str) else json_line(tool_input)}", 160)


def describe_gate(gate: Gate) -> str:
    match gate:
        case QuestionGate():
            return " / ".join(one_line(question.text, 300) for question in gate.questions)
        case PermissionGate():
            return describe_call(gate.tool, gate.input)
        case DialogGate():
            return one_line(f"dialog {gate.dialog_kind}")
        case ElicitGate():
            return one_line(f"form of {gate.server}: {gate.prompt}")


def describe_source(by: str) -> str:
    """Who answered. What is stored as `scripted` is shown as a rule: a scripted model is something else."""
    return "rule" if by == "scripted" else by


def describe_answer(answer: Answer) -> str:
    match answer:
        case QuestionAnswer():
            return " / ".join(one_line(" + ".join(pick.text for pick in picks)) for picks in answer.picks.values())
        case EndConversation():
            return "ended the run"
        case PermissionAnswer():
            allowed = "allowed for the domain" if answer.grant == "domain" else "allowed"
            return allowed if answer.allow else "denied"
        case DialogAnswer():
            return "ok" if answer.ok else "cancelled"
        case ElicitAnswer():
            return one_line(f"{answer.action} {json_line(answer.content) if answer.content else ''}")


def as_message(gate: QuestionGate) -> str:
    """The questions with their options, as an agent might write them."""
    lines = []
    for question in gate.questions:
        lines += ["", question.text]
        lines += [f"- {option.label}: {option.description}".removesuffix(": ") for option in question.options]
    return "\n".join(lines[1:])
