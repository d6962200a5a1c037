"""Applying rules to gates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy

from askgate.errors import UnansweredError
from askgate.gates.labels import InvalidReply, NotOffered, prefix_warning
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
    Question,
    QuestionAnswer,
    QuestionGate,
)
from askgate.harness.deciders.pinned import PinMatch, Pins
from askgate.harness.deciders.protocol import Decision
from askgate.harness.rules import LabelPattern, Rule
from askgate.support.text import one_line

_MOST_SHOWN = 5


class Rulebook:
    """One run's rules. It counts what each has matched, for `nth`."""

    def __init__(self, rules: Sequence[Rule], *, exact_pins: bool = False) -> None:
        self.rules = rules
        self._pins = Pins(rules, exact_only=exact_pins)
        self._matched: Counter[int] = Counter()

    @property
    def has_denials(self) -> bool:
        return any(rule.decide == "deny" for rule in self.rules)

    def may_deny(self, tool: str, tool_input: Json) -> bool:
        return any(rule.decide == "deny" and _matches_call(rule, tool, tool_input) for rule in self.rules)

    def would_answer(self, gate: QuestionGate) -> bool:
        """Whether a rule matches its first question. This does not count towards any `nth`."""
        trial = copy(self)
        trial._matched = self._matched.copy()
        return trial._rule_for(gate.questions[0], ()) is not None

    def decide(self, gate: Gate, hints: dict[str, str] | None = None) -> Decision | None:
        """The rules' decision, if any. For a question gate, it may cover only some of the questions.

        With `hints`, a label that is not offered is no error: it is put there, by question, for a model to go by.
        """
        if isinstance(gate, QuestionGate):
            return self._decide_questions(gate, hints)
        due = self._count_and_keep_due(n for n, rule in enumerate(self.rules) if _matches_gate(rule, gate))
        if not due:
            return None
        with _naming_rule_in_errors(first := self.rules[due[0]]):
            answer = validate(gate, {"id": gate.id} | _reply(first, gate), shorthand=True)
        return Decision(answer, "scripted", due[:1])

    def explain_miss(self, gate: QuestionGate) -> str:
        """Why no rule answered its first question."""
        patterns = [f"`{one_line(rule.when_question, 80)}`" for rule in self.rules if rule.when_question]
        more = " and more" if len(patterns) > _MOST_SHOWN else ""
        tried = f"No rule matched, of {', '.join(patterns[:_MOST_SHOWN])}{more}."
        return self._pins.explain_miss(gate.questions[0]) or (tried if patterns else "")

    def _decide_questions(self, gate: QuestionGate, hints: dict[str, str] | None) -> Decision | None:
        picks: dict[str, tuple[Pick, ...]] = {}
        reworded: dict[str, str] = {}
        used, warnings = [], []
        for question in gate.questions:
            found = self._rule_for(question, [other for other in gate.questions if other is not question])
            if found is None:
                continue
            index, pin = found
            with _naming_rule_in_errors(rule := self.rules[index]):
                try:
                    answer, pinned_wording = self._answer(rule, pin, gate._replace(questions=(question,)))
                except NotOffered:
                    if hints is not None:
                        hints[question.text] = ", ".join(
                            getattr(choice, "matches", str(choice)) for choice in rule.choices
                        )
                    elif pin is None or pin.likeness.is_exact:
                        raise
                    continue
            self._pins.used.add(index)
            used.append(index)
            reworded |= {question.text: pinned_wording} if pinned_wording else {}
            if not isinstance(answer, QuestionAnswer):
                return Decision(answer, "scripted", used, reworded=reworded)
            picks |= answer.picks
            chosen = [] if pin else zip(rule.choices, answer.picks[question.text], strict=False)
            warnings += [prefix_warning(choice, pick.text) for choice, pick in chosen]
        if not picks:
            return None
        return Decision(
            QuestionAnswer(picks), "scripted", used, reworded=reworded, warnings=list(filter(None, warnings))
        )

    def _rule_for(self, question: Question, beside: Sequence[Question]) -> tuple[int, PinMatch | None] | None:
        """The first rule that matches. Of the pins, only the closest takes part."""
        close = {match.position: match for match in self._pins.matching(question, beside)}
        pin = self._pins.closest([close[index] for index in self._count_and_keep_due(close)])
        plain = self._count_and_keep_due(n for n, rule in enumerate(self.rules) if _matches_question(rule, question))
        if pin and not (plain and plain[0] < pin.position):
            return pin.position, pin
        return (plain[0], None) if plain else None

    def _count_and_keep_due(self, matching: Iterable[int]) -> list[int]:
        """Counts a match for these rules, and keeps those whose `nth` it is."""
        self._matched.update(found := list(matching))
        return [index for index in found if self.rules[index].nth in (None, self._matched[index])]

    def _answer(self, rule: Rule, pin: PinMatch | None, gate: QuestionGate) -> tuple[Answer, str | None]:
        """The rule's answer, and the pinned wording if the answer rests on similarity."""
        (question,) = gate.questions
        wording = rule.pin.question if rule.pin and pin and not pin.likeness.is_exact else None
        labels = []
        for choice in rule.choices:
            if isinstance(choice, LabelPattern):
                labels.append(_only_label(choice.matches, question))
            elif rule.pin and pin and (question.options or rule.pin.options):
                label, is_reworded = self._pins.label(pin, choice, question)
                wording = rule.pin.question if is_reworded else wording
                labels.append(label)
            else:
                labels.append(choice)
        chosen = labels[0] if len(labels) == 1 else labels
        value = chosen if labels else {"text": rule.answer}
        reply = {"end": True} if rule.end else {"answers": {question.text: value}}
        return validate(gate, {"id": gate.id} | reply, shorthand=True), wording


@contextmanager
def _naming_rule_in_errors(rule: Rule) -> Iterator[None]:
    try:
        yield
    except InvalidReply as error:
        hint = error.hint or "Correct the rule, or narrow its pattern."
        raise UnansweredError(f"the rule {{{rule}}} matches, but {error.message}", hint) from None


def _only_label(pattern: str, question: Question) -> str:
    found = [label for label in question.labels if matches(pattern, label)]
    if len(found) != 1:
        kind = InvalidReply if found else NotOffered
        raise kind(f"`{pattern}` matches {len(found)} of the labels {', '.join(map(repr, question.labels))}")
    return found[0]


def _matches_question(rule: Rule, question: Question) -> bool:
    conditions = (
        (rule.when_question, [question.text]),
        (rule.when_header, [question.header] if question.header else []),
        (rule.when_option, question.labels),
    )
    given = [(pattern, texts) for pattern, texts in conditions if pattern is not None]
    return bool(given) and all(any(matches(pattern, text) for text in texts) for pattern, texts in given)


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


def _reply(rule: Rule, gate: PermissionGate | DialogGate | ElicitGate) -> Json:
    match gate:
        case PermissionGate():
            grant = rule.grant if gate.tool == WEB_FETCH else None
            extras = {"grant": grant, "message": rule.message, "updatedInput": rule.updated_input}
            return {"behavior": rule.decide} | extras
        case DialogGate():
            return {"behavior": rule.behavior, "choice": rule.choice}
        case ElicitGate():
            return {"action": rule.action, "content": rule.content}
