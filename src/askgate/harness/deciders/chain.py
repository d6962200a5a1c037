"""Rules first, then the permission policy, then exactly one fallback decider."""

from functools import partial
from typing import NamedTuple

from askgate.gates.types import PermissionAnswer, PermissionGate, QuestionAnswer, QuestionGate
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider, NobodyToAsk, Unattended
from askgate.harness.deciders.reader import Reader
from askgate.harness.deciders.rulebook import Rulebook

_OUTSIDE = Decision(
    PermissionAnswer(allow=False, message="Denied: this path lies outside the run."), "policy", unasked=True
)


class Chain(NamedTuple):
    rulebook: Rulebook
    policy: PermissionPolicy | None
    fallback: GateDecider
    reader: Reader | None = None

    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        if isinstance(gate, QuestionGate):
            return self._decide_questions(ask, gate)
        if isinstance(gate, PermissionGate) and self.policy:
            return self._decide_permission(ask, gate, self.policy)
        return self.rulebook.decide(gate) or self.fallback.decide(ask)

    def _decide_permission(self, ask: Ask, gate: PermissionGate, policy: PermissionPolicy) -> Decision:
        """The decision on a call.

        Only a rule on its input, or whoever answers live, opens a hidden path to a file tool.
        """
        ruled = self.rulebook.decide(gate)
        answer = ruled.answer if ruled and isinstance(ruled.answer, PermissionAnswer) else None
        bar = policy.bar_to(gate.tool, answer.updated_input if answer and answer.updated_input else gate.input)
        if ruled and answer:
            is_named = bar == "hidden" and all(self.rulebook.rules[index].when_input for index in ruled.rules)
            if not bar or not answer.allow or is_named:
                return ruled
        if not bar and policy.allows(gate):
            return Decision(PermissionAnswer(allow=True), "policy")
        decision = _OUTSIDE if bar in ("withheld", "protected") else self.fallback.decide(ask)
        return decision._replace(rules=ruled.rules) if ruled else decision

    def _decide_questions(self, ask: Ask, gate: QuestionGate) -> Decision:
        """The rules' answers, joined with the fallback decider's to the rest. If that is a model, it gets hints."""
        hints: dict[str, str] | None = {} if getattr(self.fallback, "takes_hints", False) else None
        ruled = self.rulebook.decide(gate, hints, partial(self.reader.pin, pause=ask.pause) if self.reader else None)
        covered = ruled.answer.picks if ruled and isinstance(ruled.answer, QuestionAnswer) else {}
        rest = gate._replace(questions=tuple(question for question in gate.questions if question.text not in covered))
        if ruled and not (covered and rest.questions):
            return ruled
        try:
            decision = self.fallback.decide(ask._replace(gate=rest, hints=hints or {}))
        except Unattended as error:
            error.hint = f"{self.rulebook.explain_miss(rest)} {error.hint}".lstrip()
            raise
        except NobodyToAsk:
            raise NobodyToAsk(self.rulebook.explain_miss(rest)) from None
        if ruled is None:
            return decision
        assert isinstance(decision.answer, QuestionAnswer)  # Only prose, a single question, can be ended.
        picks = covered | decision.answer.picks
        answer = QuestionAnswer({question.text: picks[question.text] for question in gate.questions})
        return decision._replace(
            answer=answer,
            rules=ruled.rules,
            by_rule=list(covered),
            reworded=ruled.reworded,
            matched=ruled.matched,
            warnings=ruled.warnings,
        )
