"""In a rerun, a turn's end is read as it was in the recording, whatever today's heuristic makes of it."""

from collections.abc import Callable, Sequence

from askgate.gates.types import QuestionGate
from askgate.harness import events
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.spec import RunSpec
from askgate.prose import Ending


class RecordedTurnEnds(TurnEnds):
    def __init__(self, spec: RunSpec, recorded: Sequence[events.Event], restore: Callable[[str], str]) -> None:
        """`restore` puts this machine's paths into a recorded text."""
        super().__init__(spec, Rulebook(()))
        self._turns = [restore(event.text).strip() for event in recorded if isinstance(event, events.TurnEnded)]
        self._gates: list[Ending] = []
        for event in recorded:
            if isinstance(event, events.GateOpened) and isinstance(gate := event.gate, QuestionGate) and gate.prose:
                self._gates.append(Ending(gate.ending, restore(gate.questions[0].text)))
            elif isinstance(event, events.Stalled):
                self._gates.append(Ending("waits", restore(event.question)))

    def read(self, message: str) -> Ending:
        if recorded := next((one for one in self._gates if message.strip().endswith(one.question)), None):
            return recorded
        ending = super().read(message)
        was_no_gate = ending.kind == "waits" and message.strip() in self._turns
        return Ending("offers", ending.question) if was_no_gate else ending

    def is_wanted(self, gate: QuestionGate, *, follow_up_is_due: bool) -> bool:
        recorded = next((one for one in self._gates if one.question == gate.questions[0].text), None)
        if recorded:
            self._gates.remove(recorded)
        return recorded is not None
