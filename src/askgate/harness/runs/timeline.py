"""A run's events as the entries of a conversation: each call with its result, each gate with its answer."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from askgate.gates.describe import describe_call
from askgate.gates.types import Gate, Json, PermissionAnswer, Pick, Question, QuestionAnswer
from askgate.harness import events
from askgate.harness.events import Event
from askgate.harness.runs.delivery import DeliveryCheck, Settled

_REPLY_LABELS = {
    "permission": {"allow": "Allow", "deny": "Deny"},
    "dialog": {"ok": "OK", "cancelled": "Cancel"},
    "elicit": {"accept": "Accept", "decline": "Decline", "cancel": "Cancel"},
}


class MessageRow(Struct):
    kind: Literal["user", "agent", "subagent", "note", "problem"]
    text: str


class CallRow(Struct):
    called: events.ToolCalled
    summary: str
    returned: events.ToolReturned | None = None
    permission: "GateRow | None" = None  # One that the policy gave, which needs no entry of its own.
    kind: Literal["call"] = "call"


class GateRow(Struct):
    gate: Gate
    gate_kind: str
    settled: Settled | None = None
    withdrawn: bool = False
    rules: list[str] = []
    kind: Literal["gate"] = "gate"

    @property
    def reply(self) -> Json:
        return dict(self.settled.record.reply) if self.settled else {}

    @property
    def ways(self) -> list[tuple[str, bool]]:
        """For a gate that lists no options of its own: each way to settle it, and whether it was taken."""
        if self.reply.get("end"):
            return [("End the run", True)]
        taken = self.reply.get("behavior") or self.reply.get("action")
        return [(label, value == taken) for value, label in _REPLY_LABELS.get(self.gate_kind, {}).items()]

    def picks(self, question: Question) -> tuple[Pick, ...]:
        answer = self.settled.answer if self.settled else None
        return answer.picks[question.text] if isinstance(answer, QuestionAnswer) else ()


Entry = MessageRow | CallRow | GateRow


def build_timeline(log: Iterable[Event]) -> list[Entry]:
    builder = _Builder()
    for event in log:
        builder.take(event)
    return builder.finish()


class _Builder:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._delivery = DeliveryCheck()
        self._rules: list[str] = []
        self._workspace = ""
        self._calls: dict[str, CallRow] = {}
        self._open: dict[str, GateRow] = {}
        self._gates_of_calls: list[tuple[GateRow, str | None]] = []

    def take(self, event: Event) -> None:
        self._delivery.take(event)
        match event:
            case events.RunStarted():
                self._rules, self._workspace = event.rules, event.workspace
            case events.ToolCalled():
                self._entries.append(call := CallRow(event, self._summary(event.input)))
                self._calls[event.id] = call
            case events.ToolReturned() if event.id in self._calls:
                self._calls[event.id].returned = event
            case events.GateOpened():
                self._entries.append(asked := GateRow(event.gate, event.request["kind"]))
                self._open[asked.gate.id] = asked
                self._gates_of_calls.append((asked, event.call_id))
            case events.GateWithdrawn() if event.id in self._open:
                self._open.pop(event.id).withdrawn = True
            case events.GateAnswered():
                asked = self._open.pop(event.reply["id"])
                asked.settled = self._delivery.settled[-1]
                asked.rules = [rule for position, rule in enumerate(self._rules) if position in event.rules]
            case _ if said := _as_message(event):
                self._entries.append(said)

    def _summary(self, tool_input: Json) -> str:
        inside = f"{self._workspace}/" if self._workspace else ""
        short = {
            name: value.replace(inside, "") if isinstance(value, str) else value for name, value in tool_input.items()
        }
        return describe_call("", short) if short else ""

    def finish(self) -> list[Entry]:
        """A call to the question tool shows only as its gate, and a routine permission only as a tag on its call."""
        merged: set[int] = set()
        for asked, call_id in self._gates_of_calls:
            call = self._calls.get(call_id or "")
            if call and asked.gate_kind == "question" and call.called.questions is not None:
                merged.add(id(call))
            elif call and call.permission is None and _is_routine(asked.settled):
                call.permission = asked
                merged.add(id(asked))
        return [entry for entry in self._entries if id(entry) not in merged]


def _is_routine(settled: Settled | None) -> bool:
    if settled is None or not isinstance(settled.answer, PermissionAnswer):
        return False
    return settled.answer.allow and settled.record.by == "policy" and settled.delivered


def _as_message(event: Event) -> MessageRow | None:
    match event:
        case events.UserSaid():
            return MessageRow("user", event.text)
        case events.AgentSaid():
            return MessageRow("subagent" if event.parent else "agent", event.text)
        case events.SubagentStarted():
            return MessageRow("note", f"Sub-agent {event.agent_type} started: {event.description}")
        case events.SubagentFinished():
            return MessageRow("note" if event.status == "completed" else "problem", f"Sub-agent {event.status}")
        case events.HookRan() if event.blocked or event.failed:
            return MessageRow(
                "problem", f"Hook {event.name} {'blocked' if event.blocked else 'failed'}: {event.output}"
            )
        case events.Compacted():
            return MessageRow("note", "The agent compacted the conversation.")
        case events.Notice():
            return MessageRow("note", event.text)
        case events.TurnEnded(success=False):
            return MessageRow("problem", f"The agent failed: {event.text}")
        case events.EndingRead():
            return MessageRow("note", f"A model read the turn's ending as `{event.ending}`.")
        case events.ReaderFailed():
            return MessageRow("note", f"The reader failed: {event.reason}")
        case events.Stalled(went_on=str(action)):
            return MessageRow("problem", f"Went on ({action}) without an answer to: {event.question}")
        case events.Stalled():
            return MessageRow("problem", f"Stalled, with nobody to answer: {event.question}")
        case events.RunEnded(fault=events.Fault() as fault):
            return MessageRow("problem", f"The run stopped: {fault.message}")
    return None
