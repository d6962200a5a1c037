"""The conversation as a user would have seen it, for a model that answers in their place."""

from collections import deque

from askgate.gates.describe import describe_answer, describe_gate
from askgate.gates.replies import validate
from askgate.gates.types import ElicitGate, Gate, QuestionAnswer, QuestionGate
from askgate.harness import events

_LONGEST_LINE = 4_000
_MOST_CHARS = 60_000


class Memory:
    """Past its limit it forgets the oldest lines, but never the prompt."""

    def __init__(self) -> None:
        self._prompt: str | None = None
        self._lines: deque[str] = deque()
        self._chars = 0
        self._open: dict[str, Gate] = {}

    def take(self, event: events.Event) -> None:
        match event:
            case events.UserSaid() if self._prompt is None:
                self._prompt = f"User: {event.text}"
            case events.UserSaid():
                self._add("User", event.text)
            case events.AgentSaid(parent=None):
                self._add("Agent", event.text)
            case events.GateOpened() if not event.request.get("prose"):  # Prose is in the messages already.
                self._open[event.request["id"]] = event.gate
            case events.GateAnswered() if gate := self._open.pop(event.reply["id"], None):
                self._answered(gate, event)

    def __str__(self) -> str:
        return "\n".join([self._prompt or "", *self._lines])

    def _answered(self, gate: Gate, event: events.GateAnswered) -> None:
        if not isinstance(gate, QuestionGate | ElicitGate):
            return
        answer = validate(gate, event.reply)
        pairs = (
            answer.joined() if isinstance(answer, QuestionAnswer) else {describe_gate(gate): describe_answer(answer)}
        )
        for question, reply in pairs.items():
            self._add("Agent", question)
            self._add("User", reply)

    def _add(self, speaker: str, text: str) -> None:
        line = f"{speaker}: {text[-_LONGEST_LINE:]}".replace(
            "\n", "\n  "
        )  # Indented, so that no line looks like a new speaker.
        self._lines.append(line)
        self._chars += len(line)
        while self._chars > _MOST_CHARS:
            self._chars -= len(self._lines.popleft())
