"""Choosing the pin that answers a question, and the labels that it picks."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from askgate.gates.labels import InvalidReply, NotOffered, match_label
from askgate.gates.types import Option, Question
from askgate.harness.rules import Pin, Rule
from askgate.prose import Likeness, compare_questions, counterpart, is_exact, keeps_its_meaning, names_other_entries
from askgate.support.text import one_line

_MARGIN = 0.1  # By which the closest pin must lead another one that answers differently.
_WORKSPACE = re.compile(r"(?<![^\s`'\"(])(?:/@run|/\S*/\d{8}-\d{6}-\d{3}-[^/\s]+)/work\b")


class PinMatch(NamedTuple):
    position: int  # Among the rules.
    likeness: Likeness


class Candidate(NamedTuple):
    """A pin that might answer a question which the rules could not match to it."""

    position: int  # Among the rules.
    pin: Pin
    wanted: list[str]  # The labels that it picks. Empty if it answers in words.


class PinReading(NamedTuple):
    """The pin that a question rewords, and the offered label for each one that it wants."""

    candidate: Candidate
    labels: list[str]


ReadPins = Callable[[Question, Sequence[Candidate]], PinReading | None]


def portable(question: Question) -> Question:
    """The question without the path of the workspace, which differs in each run."""

    def cleaned(text: str) -> str:
        return _WORKSPACE.sub("<workspace>", text) if "/work" in text else text

    options = tuple(
        option._replace(label=cleaned(option.label), description=cleaned(option.description))
        for option in question.options
    )
    return question._replace(text=cleaned(question.text), options=options)


class Pins:
    """One run's pins."""

    def __init__(self, rules: Sequence[Rule], *, exact_only: bool) -> None:
        self._rules, self._exact_only = rules, exact_only
        self._pinned = {index: portable(rule.pin.asked) for index, rule in enumerate(rules) if rule.pin}
        self.used: set[int] = set()  # These answer no reworded question any more.

    def matching(self, question: Question, beside: Sequence[Question] = ()) -> list[PinMatch]:
        """The pins that match, closest first. `beside` are the gate's other questions, which one may be closer to."""
        asked = portable(question) if self._pinned else question
        found = [self._match(index, asked) for index, pinned in self._pinned.items() if is_exact(pinned, asked)]
        if not found and not self._exact_only:
            alike = (self._match(index, asked) for index in self._pinned.keys() - self.used)
            found = [
                match for match in alike if not match.likeness.difference and not self._is_closer_to(match, beside)
            ]
        return sorted(found, key=lambda match: (-match.likeness.score, match.position))

    def closest(self, matches: Sequence[PinMatch]) -> PinMatch | None:
        """The closest match; None if there is none, or if another that is almost as close answers differently."""
        if not matches:
            return None
        best = matches[0]
        if best.likeness.is_exact:
            return best
        rivals = (match for match in matches if best.likeness.score - match.likeness.score < _MARGIN)
        return best if len({_reply_of(self._rules[rival.position]) for rival in rivals}) == 1 else None

    def label(self, match: PinMatch, choice: str, question: Question) -> str:
        """The offered label for the pinned choice. Raises `NotOffered`."""
        asked = portable(question)
        found = counterpart(wanted := self._wanted(match.position, choice, asked), asked)
        if found is None:
            raise NotOffered(f"{one_line(wanted)!r} is not offered, nor a label that says no more and no less")
        pin, offered = self._rules[match.position].pin, asked.options[asked.labels.index(found)]
        described = (option for option in (pin.options if pin else ()) if not isinstance(option, str))
        for option in (Option(option.label, option.description) for option in described if option.label == wanted):
            if not keeps_its_meaning(option, offered, self._pinned[match.position].text):
                raise NotOffered(f"{one_line(wanted)!r} now stands for {one_line(offered.description)!r}")
        return question.labels[asked.labels.index(found)]

    def candidates(self, question: Question, positions: Iterable[int]) -> list[Candidate]:
        """Those of these pins whose kind of answer the question can take."""
        found = []
        for index in [] if self._exact_only else positions:
            rule = self._rules[index]
            choices = [choice for choice in rule.choices if isinstance(choice, str)]
            if rule.pin is None or choices != rule.choices or (choices[1:] and not question.multi_select):
                continue
            if self._points_elsewhere(index, portable(question)):
                continue
            if bool(question.options) == bool(rule.pin.options or (choices and question.options)):
                wanted = [self._wanted(index, choice, question) for choice in choices if question.options]
                found.append(Candidate(index, rule.pin, wanted))
        return found

    def explain_miss(self, question: Question) -> str | None:
        """Which pin is nearest, and why it gave no answer."""
        asked = portable(question)
        nearest = max(
            (self._match(index, asked) for index in self._pinned), key=lambda match: match.likeness.score, default=None
        )
        if nearest is None:
            return None
        reason = nearest.likeness.difference
        if reason is None and self._exact_only:
            reason = "it is reworded, and --exact-pins is set"
        elif reason is None and nearest.position in self.used:
            reason = "that pin has already answered in this run"
        elif reason is None:
            reason = "its label is not clearly offered, or another pin or question is as close"
        return f"The nearest pin is {one_line(self._pinned[nearest.position].text, 300)!r}, but {reason}."

    def _wanted(self, index: int, choice: str, asked: Question) -> str:
        """The label that a choice means. A number or a prefix means what it did among the pinned options."""
        pinned = self._pinned[index].labels
        try:
            return match_label(choice, pinned or asked.labels, shorthand=bool(pinned) or choice == "first")
        except InvalidReply:
            return choice

    def _match(self, index: int, asked: Question) -> PinMatch:
        likeness = compare_questions(self._pinned[index], asked)
        if not likeness.difference and self._points_elsewhere(index, asked):
            likeness = likeness._replace(difference="its answer names an entry of a list, which has changed")
        return PinMatch(index, likeness)

    def _points_elsewhere(self, index: int, asked: Question) -> bool:
        return names_other_entries(self._rules[index].answer or "", self._pinned[index].text, asked.text)

    def _is_closer_to(self, match: PinMatch, others: Sequence[Question]) -> bool:
        rivals = (self._match(match.position, portable(other)).likeness for other in others)
        return any(not rival.difference and rival.score >= match.likeness.score for rival in rivals)


def _reply_of(rule: Rule) -> str:
    return repr((rule.choose, rule.answer, rule.end))
