"""The fallback deciders for a run that nobody attends: `fail` and `first`."""

import shlex

from askgate.gates.describe import describe_gate
from askgate.gates.replies import validate
from askgate.gates.types import DialogGate, ElicitGate, Gate, PermissionAnswer, PermissionGate, QuestionGate
from askgate.harness.deciders.protocol import Ask, Decision, NobodyToAsk, Unattended
from askgate.support.json_text import json_line
from askgate.support.text import tell

DENIAL = Decision(
    PermissionAnswer(allow=False, message="Denied: no rule allows this call, and nobody is there to ask."),
    "policy",
    unasked=True,
)


class Fail:
    def decide(self, ask: Ask) -> Decision:
        if isinstance(ask.gate, PermissionGate):
            return DENIAL
        if isinstance(ask.gate, QuestionGate) and ask.gate.prose:
            raise NobodyToAsk
        raise Unattended(f"no rule answers: {describe_gate(ask.gate)}", _how_to_answer(ask.gate))


class First:
    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        match gate:
            case QuestionGate() if all(question.options for question in gate.questions):
                tell(f"warning: taking option 1, which nobody chose, for: {describe_gate(gate)}")
                answers = {question.text: 1 for question in gate.questions}
                return Decision(validate(gate, {"id": gate.id, "answers": answers}), "first")
            case DialogGate():
                return Decision(validate(gate, {"id": gate.id, "behavior": "cancelled"}), "first", unasked=True)
            case ElicitGate():
                return Decision(validate(gate, {"id": gate.id, "action": "decline"}), "first", unasked=True)
        return Fail().decide(ask)


def _how_to_answer(gate: Gate) -> str:
    live = "or answer live with --decider-dir DIR."
    if isinstance(gate, QuestionGate):
        question = gate.questions[0]
        flag = shlex.quote(question.text.replace("=", "\\=") + "=CHOICE")
        offered = f"The options are {', '.join(map(repr, question.labels))}. " if question.options else ""
        return f"{offered}Add --answer {flag} (a `when_question` rule in a scenario), {live}"
    if isinstance(gate, ElicitGate):
        return f"Add the rule {{when_elicit: {json_line(gate.server)}, action: accept, content: {{...}}}}, {live}"
    return f"Add a rule with `when_dialog` and `behavior`, {live}"
