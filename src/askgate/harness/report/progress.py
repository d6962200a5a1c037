"""A line on stderr for each step of a live run."""

from askgate.gates.describe import describe_answer, describe_call, describe_gate, describe_source
from askgate.gates.replies import validate
from askgate.gates.types import Gate, PermissionGate
from askgate.harness import events
from askgate.support.text import one_line, tell


class Progress:
    def __init__(self) -> None:
        self._gates: dict[str, Gate] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                tell(f"run {event.run_id}")
            case events.UserSaid(is_follow_up=True):
                tell(f"  > {one_line(event.text, 200)}")
            case events.AgentSaid():
                tell(f"{_indent(event.parent)}{one_line(event.text, 200)}")
            case events.ToolCalled(questions=None):
                tell(f"{_indent(event.parent)}· {describe_call(event.name, event.input)}")
            case events.ToolReturned(is_error=True):
                tell(f"    ✗ {one_line(event.text)}")
            case events.GateOpened():
                gate = self._gates[event.request["id"]] = event.gate
                if not isinstance(gate, PermissionGate):  # The call's own line stands for it.
                    tell(f"  ? {describe_gate(gate)}")
            case events.GateAnswered():
                gate = self._gates.pop(event.reply["id"])
                if event.by != "policy" or event.unasked:
                    tell(f"    → {describe_answer(validate(gate, event.reply))} ({describe_source(event.by)})")
            case events.GateWithdrawn():
                tell(f"    the agent withdrew: {describe_gate(self._gates.pop(event.id))}")
            case events.Notice(is_warning=False):  # The footer has the others.
                tell(f"  note: {one_line(event.text, 400)}")


def _indent(parent: str | None) -> str:
    return "      " if parent else "  "
