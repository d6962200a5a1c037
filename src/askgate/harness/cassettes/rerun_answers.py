"""Answering a rerun's gates from its cassette, which is trusted with nothing outside the workspace."""

from collections.abc import Sequence
from typing import NamedTuple

from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.types import Gate, PermissionAnswer, PermissionGate, QuestionGate
from askgate.harness.cassettes.answers import answer_again
from askgate.harness.cassettes.comparison import Comparison
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.scrubbing import with_strings
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.protocol import Ask, Decision, NobodyToAsk
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.events import GateAnswered
from askgate.harness.rules import Rule
from askgate.harness.runs.supervisor import StopRun

_STAYS_INSIDE = ("EnterPlanMode", "ExitPlanMode")


class Trust(NamedTuple):
    """What the user allows a rerun, beyond what any cassette may do."""

    allow_unsandboxed: bool = False
    allow_ungated: bool = False
    rules: Sequence[Rule] = ()


class RecordedAnswers:
    def __init__(self, comparison: Comparison, places: Places, chain: Chain, trust: Trust) -> None:
        self._comparison, self._places, self._chain, self._trust = comparison, places, chain, trust
        self._trusted_rules = Rulebook(trust.rules)

    def decide(self, ask: Ask) -> Decision:
        record = self._comparison.claim_answer(ask.gate)
        if record is None:
            return self._unrecorded(ask.gate)
        return self._again(ask.gate, with_strings(record, GateAnswered, self._places.restore))

    def _again(self, gate: Gate, record: GateAnswered) -> Decision:
        try:
            decision, difference = answer_again(gate, record, self._chain.rulebook)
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

    def _unrecorded(self, gate: Gate) -> Decision:
        # Which harmless calls raise a request depends on the sandbox and on the agent's version.
        if isinstance(gate, PermissionGate) and self._is_confined(gate):
            return Decision(PermissionAnswer(allow=True), "policy")
        if isinstance(gate, QuestionGate) and gate.prose and self._comparison.stalled:
            raise NobodyToAsk
        raise StopRun("diverged", f"a gate that the recording does not have: {describe_gate(gate)}")

    def _may_grant(self, gate: PermissionGate) -> bool:
        if ruled := self._trusted_rules.decide(gate):
            return isinstance(ruled.answer, PermissionAnswer) and ruled.answer.allow
        return self._is_confined(gate) or gate.tool in _STAYS_INSIDE

    def _is_confined(self, gate: PermissionGate) -> bool:
        by_policy = self._chain.policy is not None and self._chain.policy.allows(gate)
        return by_policy or (gate.tool == "Bash" and self._trust.allow_unsandboxed)
