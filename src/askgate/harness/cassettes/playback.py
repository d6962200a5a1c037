"""What a cassette gives a live agent: the model's replies, the reading of each turn's end, and the answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import validate
from askgate.gates.types import Gate, PermissionAnswer, PermissionGate, QuestionGate
from askgate.harness import events
from askgate.harness.cassettes.comparison import RerunComparison
from askgate.harness.cassettes.format import Cassette
from askgate.harness.cassettes.plain_replay import answer_again
from askgate.harness.cassettes.scrubbing import Scrubber, with_strings
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.protocol import Ask, Decision, NobodyToAsk, Unattended
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.endpoints.replaying import RecordedModel
from askgate.harness.events import GateAnswered, ToolReturned
from askgate.harness.rules import Rule
from askgate.harness.runs.supervisor import StopRun
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.spec import RunSpec
from askgate.llm.model import Sleep
from askgate.prose import Ending
from askgate.support.json_text import map_strings

_STAYS_INSIDE = ("EnterPlanMode", "ExitPlanMode")


class Playback(NamedTuple):
    """A recorded model to serve to the agent, and the comparison that is to get the run's events."""

    model: RecordedModel
    comparison: RerunComparison

    @classmethod
    def of(cls, cassette: Cassette, scrubber: Scrubber) -> "Playback":
        restore = scrubber.places.restore
        turns = with_strings(cassette.responses or [], list[RecordedTurn], restore)
        for turn, recorded in zip(turns, cassette.responses or [], strict=True):
            for block, original in zip(turn.content, recorded.content, strict=True):
                match original:
                    case {"type": "tool_use", "input": {"command": str(command)}}:
                        block["input"]["command"] = scrubber.places.restore_command(command)
        results = {event.id: event.text for event in cassette.events if isinstance(event, ToolReturned)}
        model = RecordedModel(turns, results, restore, scrubber.redactor)
        return cls(model, RerunComparison(cassette.events, scrubber.text))

    @property
    def first_break(self) -> str | None:
        return next(iter(self.comparison.breaks), self.model.failure)


class RecordedTurnEnds(TurnEnds):
    """The ends of turns as the recording read them, whatever today's rules make of them."""

    def __init__(self, spec: RunSpec, recorded: Sequence[events.Event], restore: Callable[[str], str]) -> None:
        """`restore` puts this machine's paths into a recorded text."""
        super().__init__(spec, Chain(Rulebook(()), None, Fail()))
        self._turns = [restore(event.text).strip() for event in recorded if isinstance(event, events.TurnEnded)]
        self._gates: list[Ending] = []
        self._readings: list[Ending] = []
        for event in recorded:
            if isinstance(event, events.EndingRead):
                self._readings.append(Ending(event.ending, restore(event.question)))
            elif isinstance(event, events.GateOpened) and isinstance(gate := event.gate, QuestionGate) and gate.prose:
                self._gates.append(Ending(gate.ending, restore(gate.questions[0].text)))
            elif isinstance(event, events.Stalled):
                self._gates.append(Ending("waits", restore(event.question)))

    def read(self, message: str) -> Ending:
        for recorded in (*self._gates, *self._readings):
            if message.strip().endswith(recorded.question):
                return recorded
        ending = super().read(message)
        was_no_gate = ending.kind == "waits" and message.strip() in self._turns
        return Ending("offers", ending.question) if was_no_gate else ending

    def reread(
        self, gate: QuestionGate, pause: Sleep, *, may_reply: bool, follow_up_is_due: bool
    ) -> list[events.Event]:
        return []

    def is_wanted(self, gate: QuestionGate, pause: Sleep | None = None, *, follow_up_is_due: bool) -> bool:
        recorded = next((ending for ending in self._gates if ending.question == gate.questions[0].text), None)
        if recorded:
            self._gates.remove(recorded)
        return recorded is not None


class RerunTrust(NamedTuple):
    """What the user allows a rerun, beyond what any cassette may do."""

    allow_unsandboxed: bool = False
    allow_ungated: bool = False
    rules: Sequence[Rule] = ()


class RecordedAnswers:
    """A decider that answers from a cassette, which is trusted with nothing outside the workspace."""

    def __init__(
        self, comparison: RerunComparison, scrubber: Scrubber, chain: Chain, trust: RerunTrust, rules: Sequence[Rule]
    ) -> None:
        """`rules` are the scenario's, with a cassette's names for places."""
        self._rules_for_calls = Rulebook(rules)
        self._comparison, self._scrubber, self._chain, self._trust = comparison, scrubber, chain, trust
        self._trusted_rules = Rulebook(trust.rules)

    def decide(self, ask: Ask) -> Decision:
        record = self._comparison.claim_answer(ask.gate)
        if record is None:
            return self._unrecorded(ask.gate)
        return self._again(ask.gate, record)

    def _again(self, gate: Gate, record: GateAnswered) -> Decision:
        try:
            decision, difference = self._by_todays_rules(gate, record)
        except InvalidReply as error:
            raise StopRun("diverged", f"the recorded answer no longer matches: {error.message}") from None
        if difference:
            raise StopRun("answer", difference)
        if isinstance(gate, PermissionGate) and isinstance(answer := decision.answer, PermissionAnswer):
            granted = gate if answer.updated_input is None else gate._replace(input=answer.updated_input)
            if answer.allow and not self._may_grant(granted):
                raise StopRun(
                    "not granted",
                    f"a cassette alone does not grant what reaches outside the workspace: {describe_gate(granted)}",
                    f"To grant it, pass --answer-policy FILE with the rule {{when_tool: {gate.tool}, decide: allow}}.",
                )
        return decision

    def _by_todays_rules(self, gate: Gate, record: GateAnswered) -> tuple[Decision, str | None]:
        """The recorded decision, and how the rules now differ. They see no path of this machine, as in a replay."""
        places = self._scrubber.places
        restored = with_strings(record, GateAnswered, places.restore)
        if not isinstance(gate, PermissionGate):
            return answer_again(gate, restored, self._chain.rulebook)
        tool_input = map_strings(gate.input, lambda text: self._scrubber.text(places.without_added_quotes(text)))
        decision, difference = answer_again(gate._replace(input=tool_input), record, self._rules_for_calls)
        return decision._replace(answer=validate(gate, restored.reply | {"id": gate.id})), difference

    def _unrecorded(self, gate: Gate) -> Decision:
        # Which harmless calls raise a request depends on the sandbox and on the agent's version.
        if isinstance(gate, PermissionGate) and self._is_confined(gate):
            return Decision(PermissionAnswer(allow=True), "policy")
        if isinstance(gate, QuestionGate) and gate.prose and (self._comparison.stalled or gate.ending != "waits"):
            raise NobodyToAsk
        if self._comparison.claim_left_open(gate):
            raise Unattended(f"the recording left this open: {describe_gate(gate)}")
        raise StopRun("diverged", f"a gate that the recording does not have: {describe_gate(gate)}")

    def _may_grant(self, gate: PermissionGate) -> bool:
        if ruled := self._trusted_rules.decide(gate):
            return isinstance(ruled.answer, PermissionAnswer) and ruled.answer.allow
        return self._is_confined(gate) or gate.tool in _STAYS_INSIDE

    def _is_confined(self, gate: PermissionGate) -> bool:
        by_policy = self._chain.policy is not None and self._chain.policy.allows(gate)
        return by_policy or (gate.tool == "Bash" and self._trust.allow_unsandboxed)
