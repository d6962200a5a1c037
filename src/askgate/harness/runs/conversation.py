"""A conversation as text, for a person or for a model."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal

from askgate.gates.describe import describe_answer, describe_gate, describe_source
from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.gates.types import ElicitGate, QuestionGate
from askgate.gates.wire import CONTEXT_CHARS
from askgate.harness import events
from askgate.harness.events import Event
from askgate.harness.runs.timeline import CallRow, Entry, GateRow, MessageRow, build_timeline
from askgate.support.json_text import compact_json
from askgate.support.text import count, one_line

Detail = Literal[
    "dialogue",  # What the user saw: the messages, and the questions and forms with their answers.
    "work",  # That, with every call and its result.
    "overview",  # Everything, cut short for a terminal, and who answered each gate.
]

_MARGIN = 7
_SPEAKERS = {"subagent": "sub", "problem": "✗"}
_OUTPUT_LINES = 4
_FAILED_OUTPUT_LINES = 20
_LINE_CHARS = 200
_REMEMBERED_CHARS = 60_000
_REMEMBERED_MESSAGE_CHARS = 4_000


def conversation_text(log: Iterable[Event], detail: Detail, most_chars: int = sys.maxsize) -> str:
    """The conversation with a label for each entry. Only labels start at the margin, so no text can pose as one.

    Above `most_chars`, the longest calls and results lose their middles, as far as that helps.
    """
    entries, call_chars = [entry for entry in build_timeline(log) if _is_in(detail, entry)], most_chars
    while True:
        text = "\n".join(line for entry in entries for line in _lines(entry, detail, call_chars))
        if len(text) <= most_chars or call_chars <= _LINE_CHARS:
            return text
        call_chars = call_chars * 3 // 4


def labelled(label: str, texts: Iterable[str]) -> Iterator[str]:
    """The lines of one entry."""
    for number, line in enumerate("\n".join(texts).splitlines()):
        yield f"{'' if number else label:<{_MARGIN}}{line}".rstrip()


class RecentDialogue:
    """The dialogue of a run that is under way. Past its limit it forgets the oldest entries, but never the prompt."""

    def __init__(self) -> None:
        self._prompt: list[Event] = []
        self._entries: deque[tuple[list[Event], int]] = deque()  # Each with its length.
        self._chars = 0
        self._open: dict[str, events.GateOpened] = {}

    def take(self, event: Event) -> None:
        match event:
            case events.UserSaid() if not self._prompt:
                self._prompt = [event]
            case events.UserSaid() | events.AgentSaid(parent=None):
                text = event.text[-_REMEMBERED_MESSAGE_CHARS:]
                self._add([type(event)(text)], len(text))
            case events.GateOpened() if event.request["kind"] in ("question", "elicit"):
                self._open[event.request["id"]] = event
            case events.GateAnswered() if opened := self._open.pop(event.reply["id"], None):
                if not opened.request.get("prose"):
                    self._add([opened, event], len(compact_json([opened.request, event.reply])))

    def __str__(self) -> str:
        return conversation_text([*self._prompt, *(event for entry, _ in self._entries for event in entry)], "dialogue")

    def _add(self, entry: list[Event], chars: int) -> None:
        self._entries.append((entry, chars))
        self._chars += chars
        while self._chars > _REMEMBERED_CHARS:
            self._chars -= self._entries.popleft()[1]


def _is_in(detail: Detail, entry: Entry) -> bool:
    match entry:
        case MessageRow(kind="user" | "agent"):
            return True
        case MessageRow(kind="note") | GateRow(gate=QuestionGate(prose=True)):  # Its question is in the messages too.
            return detail == "overview"
        case GateRow(gate=QuestionGate() | ElicitGate()):
            return True
    return detail != "dialogue"


def _lines(entry: Entry, detail: Detail, call_chars: int) -> Iterator[str]:
    match entry:
        case MessageRow():
            return labelled(_SPEAKERS.get(entry.kind, entry.kind), [entry.text.strip()])
        case GateRow():
            return labelled("gate", _gate_overview(entry) if detail == "overview" else _whole_gate(entry))
        case CallRow():
            label = "sub" if entry.called.parent else "call"
            return labelled(label, _call_overview(entry) if detail == "overview" else _whole_call(entry, call_chars))


def _whole_gate(row: GateRow) -> Iterator[str]:
    if not isinstance(row.gate, QuestionGate):
        yield from (describe_gate(row.gate), f"→ {_answer(row)}")
        return
    for question in row.gate.questions:
        yield question.text
        yield from (f"- {option.label}: {option.description}".removesuffix(": ") for option in question.options)
        yield f"→ {' + '.join(pick.text for pick in row.picks(question)) or _answer(row)}"


def _gate_overview(row: GateRow) -> Iterator[str]:
    if isinstance(row.gate, QuestionGate):
        for question in row.gate.questions:
            offered = f"  [{' | '.join(one_line(label, 60) for label in question.labels)}]" if question.labels else ""
            yield one_line(question.text, 500) + offered
    else:
        yield f"{row.gate_kind}: {describe_gate(row.gate)}"
    if row.settled is None:
        yield f"→ {_answer(row)}"
        return
    record = row.settled.record
    source = describe_source(record.by) + " and rules" * bool(record.by_rule)
    remarks = ", with nobody to ask" * record.unasked + ", not delivered" * (not row.settled.delivered)
    yield f"→ {_answer(row)} (by {source}{remarks})"


def _answer(row: GateRow) -> str:
    if row.settled:
        return describe_answer(row.settled.answer)
    return "withdrawn by the agent" if row.withdrawn else "not answered"


def _whole_call(call: CallRow, chars: int) -> Iterator[str]:
    """The call and its result, each with at most `chars` characters at either end."""
    yield _both_ends_of(f"{call.called.name} {compact_json(call.called.input)}", chars)
    if call.returned is None:
        yield "  (no result)"
    elif call.returned.is_error:
        yield from (f"✗ {line}" for line in _both_ends_of(call.returned.text, chars).splitlines() or ["failed"])
    else:
        yield from (f"│ {line}" for line in _both_ends_of(call.returned.text, chars).splitlines())


def _call_overview(call: CallRow) -> Iterator[str]:
    """The call and the beginning of its output; but of a failure mostly the end, where programs say what went wrong."""
    yield f"{call.called.name} {call.summary.strip()}"
    if call.returned is None:
        yield "  (no result)"
        return
    lines = call.returned.text.strip().splitlines()
    if not call.returned.is_error:
        if call.called.name in SUBAGENT_TOOLS and lines[:1] and lines[0].startswith("Async agent launched"):
            return  # The host's instructions to the model.
        yield from (f"│ {line[:_LINE_CHARS]}{'…' if line[_LINE_CHARS:] else ''}" for line in lines[:_OUTPUT_LINES])
        if more := len(lines[_OUTPUT_LINES:]):
            yield f"│ … {count(more, 'more line')}"
        return
    if (skipped := len(lines) - _FAILED_OUTPUT_LINES - 1) > 1:
        lines = [lines[0], f"… {count(skipped, 'line')} left out", *lines[-_FAILED_OUTPUT_LINES:]]
    yield from (f"✗ {_both_ends_of(line, _LINE_CHARS)}" for line in lines or ["failed"])


def _both_ends_of(text: str, chars: int) -> str:
    left_out = len(text) - 2 * chars
    return f"{text[:chars]} [{count(left_out, 'character')} left out] {text[-chars:]}" if left_out > 0 else text


class RecentMessages:
    """What the main agent has said last, which a decider is shown with each gate."""

    def __init__(self) -> None:
        self._messages: deque[tuple[int, str]] = deque(maxlen=CONTEXT_CHARS)  # With positions, as in `Retracted`.
        self._count = 0

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self._messages).lstrip()[-CONTEXT_CHARS:]

    def take(self, event: events.AgentSaid | events.Retracted) -> None:
        if isinstance(event, events.Retracted):
            for message in [message for message in self._messages if message[0] in event.positions]:
                self._messages.remove(message)
            return
        if event.parent is None:
            self._messages.append((self._count, event.text[-CONTEXT_CHARS:]))
        self._count += 1
