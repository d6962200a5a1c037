"""Which ends of a turn become gates."""

from askgate.gates.types import QuestionGate
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.spec import RunSpec
from askgate.prose import Ending, ending_of

_TAIL_CHARS = 4000


class TurnEnds:
    """A turn that waits is always a gate. Any other is one only if someone wants it."""

    def __init__(self, spec: RunSpec, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._all_are_wanted = spec.hears_every_turn

    def read(self, message: str) -> Ending:
        """Where nothing is asked, the message's end stands for the question."""
        ending = ending_of(message)
        return ending if ending.question else Ending("none", message.strip()[-_TAIL_CHARS:] or "(no message)")

    def is_wanted(self, gate: QuestionGate, *, follow_up_is_due: bool) -> bool:
        if gate.ending == "offers" and self._rulebook.would_answer(gate):
            return True
        return self._all_are_wanted and not follow_up_is_due
