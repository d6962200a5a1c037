"""Rules first, then the permission policy, then exactly one fallback decider."""

from typing import NamedTuple

from askgate.gates.types import PermissionAnswer, PermissionGate, QuestionAnswer, QuestionGate
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider
from askgate.harness.deciders.rulebook import Rulebook


class Chain(NamedTuple):
    rulebook: Rulebook
    policy: PermissionPolicy | None
    fallback: GateDecider

    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        if ruled := self.rulebook.decide(gate):
            return self._complete(ask, ruled)
        if isinstance(gate, PermissionGate) and self.policy and self.policy.allows(gate):
            return Decision(PermissionAnswer(allow=True), "policy")
        return self.fallback.decide(ask)

    def _complete(self, ask: Ask, ruled: Decision) -> Decision:
        """Send the questions that no rule covered to the fallback."""
        if not (isinstance(ask.gate, QuestionGate) and isinstance(ruled.answer, QuestionAnswer)):
            return ruled
        rest = tuple(question for question in ask.gate.questions if question.text not in ruled.answer.picks)
        if not rest:
            return ruled
        decision = self.fallback.decide(ask._replace(gate=ask.gate._replace(questions=rest)))
        assert isinstance(decision.answer, QuestionAnswer)  # Only prose, a single question, can be ended.
        picks = ruled.answer.picks | decision.answer.picks
        answer = QuestionAnswer({question.text: picks[question.text] for question in ask.gate.questions})
        return decision._replace(answer=answer, rules=ruled.rules, by_rule=list(ruled.answer.picks))
