"""What the run loop needs from whoever answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from askgate.errors import UnansweredError
from askgate.gates.types import Answer, Gate, PermissionAnswer, Source
from askgate.gates.wire import DecisionRequest, decision_request
from askgate.harness.events import AnsweredItem
from askgate.llm.spending import Account
from askgate.prose import EndingKind


class Withdrawal(Exception):
    """The news that the agent no longer wants this gate answered."""


class NobodyToAsk(Exception):
    """A prose question that this decider will not answer: the run has stalled. Its text may say why no rule did."""


class Unattended(UnansweredError):
    """A gate that no rule covers, in a run that has nobody else to ask."""


class Pause(Protocol):
    def __call__(self, seconds: float, /, readers: Sequence[int] = (), writers: Sequence[int] = ()) -> set[int]:
        """Wait at most `seconds` for a descriptor, and return those that are ready. It may return early.

        A decider waits in no other way: this raises when the gate is withdrawn or the run must end.
        """


class History(NamedTuple):
    """What a simulated user remembers."""

    messages: tuple[str, ...] = ()  # The user's own, from the prompt on.
    facts: tuple[str, ...] = ()  # The names of those that have been drawn out.
    unanswered: tuple[str, ...] = ()  # What the agent has said since the user's last reply.


class Ask(NamedTuple):
    gate: Gate
    run_id: str
    context: str  # What the agent said last.
    pause: Pause
    conversation: object = ""  # As text, all that a user would have seen.
    history: History = History()
    hints: Mapping[str, str] = {}  # By question: the label that a rule wanted, and that is not offered.
    account: Account = Account()  # A run gives its own.
    ending_is_sure: bool = True  # Otherwise a prose gate's `ending` is the rules' guess, which a model may overrule.

    @property
    def request(self) -> DecisionRequest:
        return decision_request(self.gate, self.run_id, self.context)


class Decision(NamedTuple):
    answer: Answer
    by: Source
    rules: Sequence[int] = ()
    by_rule: Sequence[str] = ()
    unasked: bool = False
    acknowledge: Callable[[], None] | None = None  # Called once the answer is on the record.
    reworded: Mapping[str, str] = {}  # By question: the pinned wording, where a pin answered by similarity.
    facts: Mapping[str, list[str]] = {}  # By question that reached the simulated user: the facts that it drew out.
    items: list[AnsweredItem] | None = None
    improvised: bool = False
    by_model: bool = False
    warnings: Sequence[str] = ()
    matched: Mapping[str, list[str]] = {}  # By question that the reader matched to a pin: the pin's own labels.
    ending: EndingKind | None = None  # Of the turn, where the decider's own model has read that too.


DENIAL = Decision(
    PermissionAnswer(allow=False, message="Denied: no rule allows this call, and nobody is there to ask."),
    "policy",
    unasked=True,
)


class GateDecider(Protocol):
    def decide(self, ask: Ask) -> Decision:
        """A validated answer. Raises `UnansweredError` or `NobodyToAsk` rather than invent one."""
