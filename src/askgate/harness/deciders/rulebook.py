"""Applying rules to gates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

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
from askgate.harness.deciders.pinned import PinMatch, PinReading, Pins, ReadPins
from askgate.harness.deciders.protocol import Decision
from askgate.harness.rules import LabelPattern, Rule
from askgate.support.text import one_line

_MOST_SHOWN = 5


class _Ruling(NamedTuple):
    """A rule's answer to one question."""

    position: int
    answer: Answer
    pinned_as: str | None = None  # The pin's wording, if the question has another.
    matched: list[str] | None = None  # If the reader matched the pin: the pin's own labels.
    warnings: Sequence[str | None] = ()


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

    def would_answer(self, gate: QuestionGate, read: ReadPins | None = None) -> bool:
        """Whether a rule matches its first question. This does not count towards any `nth`."""
        trial, question = copy(self), gate.questions[0]
        trial._matched = self._matched.copy()
        return bool(trial._rule_for(question, ()) or trial._read_pins(question, None, read))

    def decide(self, gate: Gate, hints: dict[str, str] | None = None, read: ReadPins | None = None) -> Decision | None:
        """The rules' decision, if any. For a question gate, it may cover only some of the questions.

        With `hints`, a label that is not offered is no error: it is put there, by question, for a model to go by.
        `read` gets each question that the rules leave and a pin might answer.
        """
        if isinstance(gate, QuestionGate):
            return self._decide_questions(gate, hints, read)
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

    def _decide_questions(
        self, gate: QuestionGate, hints: dict[str, str] | None, read: ReadPins | None
    ) -> Decision | None:
        rulings: dict[str, _Ruling] = {}
        misses: dict[str, tuple[int, PinMatch | None, NotOffered]] = {}  # The rule matches, but not its label.
        for question in gate.questions:
            if found := self._rule_for(question, [other for other in gate.questions if other is not question]):
                with _naming_rule_in_errors(self.rules[found[0]]):
                    try:
                        rulings[question.text] = self._apply(*found, gate._replace(questions=(question,)))
                        self._pins.used.add(found[0])
                    except NotOffered as error:
                        misses[question.text] = (*found, error)
        for question in (question for question in gate.questions if question.text not in rulings):
            index, pin, refusal = misses.get(question.text, (None, None, None))
            if reading := self._read_pins(question, index, read):
                rulings[question.text] = self._apply_reading(reading, gate._replace(questions=(question,)))
                self._pins.used.add(reading.candidate.position)
            elif index is not None and hints is not None:
                choices = self.rules[index].choices
                hints[question.text] = ", ".join(getattr(choice, "matches", str(choice)) for choice in choices)
            elif index is not None and refusal and (pin is None or pin.likeness.is_exact):
                with _naming_rule_in_errors(self.rules[index]):
                    raise refusal
        return _joined(
            {question.text: rulings[question.text] for question in gate.questions if question.text in rulings}
        )

    def _read_pins(self, question: Question, matching: int | None, read: ReadPins | None) -> PinReading | None:
        """The pin that the reader finds. `matching` is a rule that matches, although its label is not offered."""
        if read is None:
            return None
        unused = (n for n, rule in enumerate(self.rules) if n not in self._pins.used and self._is_next(rule))
        candidates = self._pins.candidates(question, unused if matching is None else [matching])
        return read(question, candidates) if candidates else None

    def _is_next(self, rule: Rule) -> bool:
        """Whether its `nth` has come, to judge by the pins for the same question that have answered."""
        if rule.nth is None:
            return True
        return rule.nth == 1 + sum(self.rules[used].condition == rule.condition for used in self._pins.used)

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

    def _apply(self, index: int, pin: PinMatch | None, gate: QuestionGate) -> _Ruling:
        rule, (question,) = self.rules[index], gate.questions
        labels = []
        for choice in rule.choices:
            if isinstance(choice, LabelPattern):
                labels.append(_only_label(choice.matches, question))
            elif rule.pin and pin and (question.options or rule.pin.options):
                labels.append(self._pins.label(pin, choice, question))
            else:
                labels.append(choice)
        answer = _answer(rule, labels, gate)
        if rule.pin and pin:
            return _Ruling(index, answer, None if pin.likeness.is_exact else rule.pin.question)
        picks = answer.picks[question.text] if isinstance(answer, QuestionAnswer) else ()
        chosen = zip(rule.choices, picks, strict=False)
        return _Ruling(index, answer, warnings=[prefix_warning(choice, pick.text) for choice, pick in chosen])

    def _apply_reading(self, reading: PinReading, gate: QuestionGate) -> _Ruling:
        index, pin, wanted = reading.candidate
        with _naming_rule_in_errors(rule := self.rules[index]):
            return _Ruling(
                index, _answer(rule, reading.labels or list(map(str, rule.choices)), gate), pin.question, wanted
            )


def _answer(rule: Rule, labels: list[str], gate: QuestionGate) -> Answer:
    chosen = labels[0] if len(labels) == 1 else labels
    value = chosen if labels else {"text": rule.answer}
    reply = {"end": True} if rule.end else {"answers": {gate.questions[0].text: value}}
    return validate(gate, {"id": gate.id} | reply, shorthand=True)


def _joined(rulings: dict[str, _Ruling]) -> Decision | None:
    """The decision that these answers, by question, add up to."""
    if not rulings:
        return None
    answers = [ruling.answer for ruling in rulings.values()]
    picks: dict[str, tuple[Pick, ...]] = {}
    for answer in answers:
        picks |= answer.picks if isinstance(answer, QuestionAnswer) else {}
    return Decision(
        next((answer for answer in answers if not isinstance(answer, QuestionAnswer)), QuestionAnswer(picks)),
        "scripted",
        [ruling.position for ruling in rulings.values()],
        reworded={text: ruling.pinned_as for text, ruling in rulings.items() if ruling.pinned_as},
        matched={text: ruling.matched for text, ruling in rulings.items() if ruling.matched is not None},
        warnings=[warning for ruling in rulings.values() for warning in ruling.warnings if warning],
    )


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
