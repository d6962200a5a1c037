"""How each turn ends, by the rules and then by the reader, and which ends become gates."""

from functools import partial

from askgate.gates.patterns import matches
from askgate.gates.types import Gate, QuestionGate
from askgate.harness import events
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import Fail, First
from askgate.harness.spec import RunSpec
from askgate.llm.model import Sleep
from askgate.prose import Ending, ending_of, is_english
from askgate.support.text import one_line

_TAIL_CHARS = 4000


class TurnEnds:
    """A turn that waits is always a gate. Any other is one only if someone wants it."""

    def __init__(self, spec: RunSpec, chain: Chain) -> None:
        self._rulebook, self._reader = chain.rulebook, chain.reader
        self._all_are_wanted = spec.hears_every_turn
        self._whens = [fact.when for fact in spec.user.facts.values()] if spec.user else []
        self._is_attended = not isinstance(chain.fallback, Fail | First)
        self._unsure: dict[str, str] = {}  # The whole message, by the question that the rules took from it.

    def read(self, message: str) -> Ending:
        """The rules' reading. Where nothing is asked, the message's end stands for the question."""
        ending = ending_of(message)
        ending = ending._replace(question=ending.question or message.strip()[-_TAIL_CHARS:] or "(no message)")
        if ending.is_sure:
            self._unsure.pop(ending.question, None)
        else:
            self._unsure[ending.question] = message
        return ending

    def is_sure(self, gate: Gate) -> bool:
        return not (isinstance(gate, QuestionGate) and gate.prose and gate.questions[0].text in self._unsure)

    def reread(
        self, gate: QuestionGate, pause: Sleep, *, may_reply: bool, follow_up_is_due: bool
    ) -> list[events.Event]:
        """The reader's reading, if the run would end or stall on a guess; or a warning that nobody could read it."""
        question, waits = gate.questions[0].text, gate.ending == "waits"
        if self.is_sure(gate) or (follow_up_is_due and not waits) or (may_reply and self._gets_a_reply(gate)):
            return []
        message = self._unsure.pop(question)
        if self._reader and (kind := self._reader.ending(message, pause)):
            return [events.EndingRead(kind, question)]
        is_a_short_label = message.isascii() and len(message.split()) < 4  # Too short to tell its language by.
        if gate.ending == "none" and not (is_english(message) or is_a_short_label):
            last_words = one_line(message.strip().rpartition("\n")[2], 300)
            return [
                events.warning(f"the rules read only English, so the agent may be waiting for a reply: {last_words}")
            ]
        return []

    def is_wanted(self, gate: QuestionGate, pause: Sleep | None = None, *, follow_up_is_due: bool) -> bool:
        """Whether someone would reply to a turn that does not wait. With `pause`, the reader may look for a pin."""
        may_ask_for_a_fact = gate.ending == "offers" and any(
            matches(when, gate.questions[0].text) for when in self._whens
        )
        if (self._all_are_wanted or may_ask_for_a_fact) and not follow_up_is_due:
            return True
        read = partial(self._reader.pin, pause=pause) if self._reader and pause else None
        return gate.ending == "offers" and self._rulebook.would_answer(gate, read)

    def _gets_a_reply(self, gate: QuestionGate) -> bool:
        if self._is_attended and (gate.ending == "waits" or self._all_are_wanted):
            return True
        return gate.ending != "none" and self._rulebook.would_answer(gate)
