"""Applying rules to gates."""

from collections import Counter
from collections.abc import Callable, Sequence

from askgate.errors import UnansweredError
from askgate.gates.labels import InvalidReply
from askgate.gates.patterns import input_text, matches, names_tool
from askgate.gates.replies import validate
from askgate.gates.types import (
    WEB_FETCH,
    Answer,
    DialogGate,
    ElicitGate,
    Gate,
    Json,
    PermissionGate,
    Pick,
    QuestionAnswer,
    QuestionGate,
)
from askgate.harness.deciders.protocol import Decision
from askgate.harness.rules import Rule


class Rulebook:
    """One run's rules. It counts what each has matched, for `nth`."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self._matched: Counter[int] = Counter()

    @property
    def has_denials(self) -> bool:
        return any(rule.decide == "deny" for rule in self.rules)

    def may_deny(self, tool: str, tool_input: Json) -> bool:
        return any(rule.decide == "deny" and _matches_call(rule, tool, tool_input) for rule in self.rules)

    def decide(self, gate: Gate) -> Decision | None:
        """For a question gate, the answer may cover only some of its questions."""
        if isinstance(gate, QuestionGate):
            return self._decide_questions(gate)
        index = self._first(lambda rule: _matches_gate(rule, gate))
        if index is None:
            return None
        return Decision(self._validated(index, gate), "scripted", [index])

    def _decide_questions(self, gate: QuestionGate) -> Decision | None:
        picks: dict[str, tuple[Pick, ...]] = {}
        used = []
        for question in gate.questions:
            index = self._first(lambda rule: matches(rule.when_question, question.text))  # noqa: B023
            if index is not None:
                answer = self._validated(index, gate._replace(questions=(question,)))
                if not isinstance(answer, QuestionAnswer):
                    return Decision(answer, "scripted", [index])
                picks |= answer.picks
                used.append(index)
        return Decision(QuestionAnswer(picks), "scripted", used) if picks else None

    def _first(self, matching: Callable[[Rule], bool]) -> int | None:
        found = [index for index, rule in enumerate(self.rules) if matching(rule)]
        self._matched.update(found)
        return next((index for index in found if self.rules[index].nth in (None, self._matched[index])), None)

    def _validated(self, index: int, gate: Gate) -> Answer:
        rule = self.rules[index]
        try:
            return validate(gate, {"id": gate.id} | _reply(rule, gate), shorthand=True)
        except InvalidReply as error:
            hint = error.hint or "Correct the rule, or narrow its pattern."
            raise UnansweredError(f"the rule {{{rule}}} matches, but {error.message}", hint) from None


def _matches_gate(rule: Rule, gate: PermissionGate | DialogGate | ElicitGate) -> bool:
    match gate:
        case PermissionGate():
            return _matches_call(rule, gate.tool, gate.input)
        case DialogGate():
            return matches(rule.when_dialog, gate.dialog_kind)
        case ElicitGate():
            return matches(rule.when_elicit, gate.prompt) or matches(rule.when_elicit, gate.server)


def _matches_call(rule: Rule, tool: str, tool_input: Json) -> bool:
    if rule.when_tool is None or not names_tool(rule.when_tool, tool):
        return False
    return all(
        field in tool_input and matches(pattern, input_text(tool_input[field]), widely=rule.decide == "deny")
        for field, pattern in (rule.when_input or {}).items()
    )


def _reply(rule: Rule, gate: Gate) -> Json:
    match gate:
        case QuestionGate() if rule.end:
            return {"end": True}
        case QuestionGate():
            value = rule.choose[0] if isinstance(rule.choose, list) and len(rule.choose) == 1 else rule.choose
            return {"answers": {gate.questions[0].text: {"text": rule.answer} if value is None else value}}
        case PermissionGate():
            grant = rule.grant if gate.tool == WEB_FETCH else None
            extras = {"grant": grant, "message": rule.message, "updatedInput": rule.updated_input}
            return {"behavior": rule.decide} | extras
        case DialogGate():
            return {"behavior": rule.behavior, "choice": rule.choice}
        case ElicitGate():
            return {"action": rule.action, "content": rule.content}
