"""Following each gate from its request, through its answer, to the tool result that the agent got."""

from collections.abc import Iterator

from msgspec import Struct

from askgate.gates.replies import validate
from askgate.gates.types import Answer, EndConversation, Gate, PermissionAnswer, QuestionAnswer
from askgate.harness import events
from askgate.harness.events import Event
from askgate.support.text import one_line


class Settled(Struct):
    gate: Gate
    answer: Answer
    record: events.GateAnswered
    call_id: str | None
    delivered: bool = False
    received: dict[str, str] | None = None


class DeliveryCheck:
    def __init__(self) -> None:
        self.settled: list[Settled] = []
        self.refused: list[str] = []  # Questions from malformed calls, until the model asks them properly.
        self._opened: dict[str, events.GateOpened] = {}
        self._running_calls: set[str] = set()
        self._awaiting_result: dict[str, list[Settled]] = {}  # By call id.
        self._awaiting_turn: list[Settled] = []
        self._unanswered_calls: dict[str, list[str]] = {}  # Question calls, until askgate answers them.
        self._withdrawn_calls: set[str | None] = set()

    def take(self, event: Event) -> None:
        match event:
            case events.ToolCalled():
                self._running_calls.add(event.id)
                self.refused = [question for question in self.refused if question not in (event.questions or ())]
                if event.questions is not None and event.id not in self._awaiting_result:
                    self._unanswered_calls[event.id] = event.questions
            case events.GateOpened():
                self._opened[event.request["id"]] = event
            case events.GateWithdrawn() if event.id in self._opened:
                self._withdrawn_calls.add(self._opened.pop(event.id).call_id)
            case events.GateAnswered():
                self._answered(event)
            case events.ToolReturned():
                self._returned(event)
            case events.TurnEnded():
                self._turn_ended(event)

    def undelivered(self) -> Iterator[Settled]:
        return (settled for settled in self.settled if not settled.delivered)

    def settled_by_host(self) -> Iterator[str]:
        """The questions whose calls came back although askgate gave no answer."""
        for call_id, questions in self._unanswered_calls.items():
            if call_id not in self._running_calls and call_id not in self._withdrawn_calls:
                yield " / ".join(one_line(question, 300) for question in questions) or "(unreadable)"

    def _answered(self, event: events.GateAnswered) -> None:
        opened = self._opened.pop(event.reply["id"])
        gate = opened.gate
        settled = Settled(gate, validate(gate, event.reply), event, opened.call_id)
        self.settled.append(settled)
        if isinstance(settled.answer, EndConversation):
            settled.delivered = True  # There is nothing to deliver.
        elif opened.call_id is None:
            self._awaiting_turn.append(settled)
        else:
            self._awaiting_result.setdefault(opened.call_id, []).append(settled)
            if isinstance(settled.answer, QuestionAnswer):
                self._unanswered_calls.pop(opened.call_id, None)

    def _returned(self, result: events.ToolReturned) -> None:
        self._running_calls.discard(result.id)
        if result.malformed:
            self.refused += self._unanswered_calls.pop(result.id, [])
        elif not result.is_error:  # The model went on as if the withdrawn question had been dealt with.
            self._withdrawn_calls.discard(result.id)
        for settled in self._awaiting_result.pop(result.id, []):
            settled.received = result.answers
            match settled.answer:
                case QuestionAnswer() as answer:
                    settled.delivered = answer.joined().items() <= (result.answers or {}).items()
                case PermissionAnswer(allow=False):
                    settled.delivered = result.is_error
                case _:
                    settled.delivered = True

    def _turn_ended(self, turn: events.TurnEnded) -> None:
        """Counts as delivered the answers that no tool result can show, since the agent went on to the turn's end."""
        read_no_reply = turn.unprompted or (not turn.success and turn.model_turns == 0)
        for settled in self._awaiting_turn:
            settled.delivered = not (read_no_reply and isinstance(settled.answer, QuestionAnswer))
        self._awaiting_turn = [settled for settled in self._awaiting_turn if not settled.delivered]
        for call_id in self._awaiting_result.keys() - self._running_calls:  # Such as a sandbox's network request.
            for settled in self._awaiting_result[call_id]:
                settled.delivered = not isinstance(settled.answer, QuestionAnswer)
