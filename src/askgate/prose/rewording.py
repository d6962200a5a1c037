"""Recognising a question that was asked before, when a model has worded it anew.

A wrong answer is far worse than none, so every doubt counts as a difference.
"""

from functools import lru_cache
from typing import NamedTuple

from askgate.gates.labels import fold
from askgate.gates.types import Question
from askgate.prose.reworded_labels import CHANGES_THE_MEANING, counterpart, is_opposite_way, label_words
from askgate.prose.sentences import phrases
from askgate.prose.words import QuestionText, Words, says_the_same

_LEAST_SHARED_OPTIONS = 0.5
_YES_OR_NO = ("yes", "no")
# Labels that any question can have, and that therefore do not identify it.
_GENERIC_LABEL_WORDS = Words(
    "yes approve confirm proceed cancel skip stop abort wait later other decide keep delete allow deny reject accept "
    "looks good change done leave enable disable on off"
).content
_STATES_A_FACT = phrases("do you have, did you, have you, are you using, currently, already, use now")
_OPENS_A_FACT = phrases("is, are, was, were, did, has, have")
_STATES_A_WISH = phrases("should, shall, want, like, prefer, can i, may i")
_QUESTION_WORDS = frozenset(("what", "what's", "which", "who", "where", "when", "how"))
_read = lru_cache(maxsize=20_000)(QuestionText)  # Each pin is compared with each question.


class Likeness(NamedTuple):
    score: float  # To rank by. It is above 1 only for the exact question.
    difference: str | None  # Why it is not the same question. None if it is.
    is_exact: bool = False


def is_exact(pinned: Question, asked: Question) -> bool:
    return fold(pinned.text).split() == fold(asked.text).split() and _same_header(pinned, asked)


def compare_questions(pinned: Question, asked: Question) -> Likeness:
    headers = Words(pinned.header), Words(asked.header)
    shared = _shared_options(pinned, asked)
    if is_exact(pinned, asked):
        return Likeness(1 + shared + (pinned.text == asked.text) + (pinned.labels == asked.labels), None, is_exact=True)
    one, other = _read(pinned.text), _read(asked.text)
    score = (one.whole.overlap(other.whole) * 2 + headers[0].overlap(headers[1]) + shared) / 4
    similar_header = _same_header(pinned, asked) or (
        headers[0].overlap(headers[1]) >= 0.5 and not headers[0].contradicts(headers[1])
    )
    if shared < _LEAST_SHARED_OPTIONS:
        return Likeness(score, "it offers other options")
    if difference := _difference_in_kind(one.asking, other.asking):
        return Likeness(score, difference)
    if not (_has_distinctive_options(pinned) and _has_distinctive_options(asked)):
        return Likeness(score, _difference_by_text(one, other, similar_header=similar_header))
    return Likeness(score, _difference_with_options(pinned, asked, one, other, similar_header=similar_header))


def _same_header(pinned: Question, asked: Question) -> bool:
    return fold(pinned.header) == fold(asked.header) or not (pinned.header and asked.header)


def _difference_in_kind(one: Words, other: Words) -> str | None:
    """Differences in the filler words, which the rest of the comparison leaves out."""
    if {_asks_for(one), _asks_for(other)} == {"a fact", "a wish"}:
        return "only one asks how things are, and the other what to do"
    return "the direction differs" if is_opposite_way(one, other) else None


def _asks_for(question: Words) -> str | None:
    text = f" {' '.join(question.all)} "
    if any(phrase in text for phrase in _STATES_A_WISH):
        return "a wish"
    return "a fact" if text.startswith(_OPENS_A_FACT) or any(phrase in text for phrase in _STATES_A_FACT) else None


def _difference_by_text(one: QuestionText, other: QuestionText, *, similar_header: bool) -> str | None:
    """Where the options are such as Yes and No, or there are none, only the text tells what an answer means."""
    small_words = ("how", "your") if len(one.whole.content) < 2 else ()  # "Your name" is not "its name".
    if word := next((word for word in small_words if (word in one.whole.all) != (word in other.whole.all)), None):
        return f"only one says {word!r}"
    if says_the_same(one.whole, other.whole):
        return None if similar_header or len(one.whole.content) > 2 else "its header differs"
    stand_alone = len(one.asking.content) > 1 and not (one.needs_its_context or other.needs_its_context)
    is_open = not _QUESTION_WORDS.isdisjoint(one.asking.all[:1])
    if similar_header and stand_alone and is_open and says_the_same(one.asking, other.asking):
        return _difference_in_context(one.context, other.context) or _replaced(one.context, other.context)
    return one.whole.contradicts(other.whole) or _other_words(one.whole, other.whole)


def _difference_with_options(
    pinned: Question, asked: Question, one: QuestionText, other: QuestionText, *, similar_header: bool
) -> str | None:
    if difference := one.asking.contradicts(other.asking) or _difference_in_context(one.context, other.context):
        return difference
    offers_a_choice = _offers_a_choice(one.asking) or _offers_a_choice(other.asking)
    rests_on_context = one.needs_its_context or not offers_a_choice or _is_one_subject_for_another(one, other)
    if rests_on_context and (difference := _replaced(one.context, other.context)):
        return difference
    options = Words(" ".join(label for label in pinned.labels if counterpart(label, pinned, asked))).content
    dropped = one.asking.content - other.whole.content - Words(asked.header).content - options
    added = other.asking.content - one.whole.content - Words(pinned.header).content - options
    # Words of the options may move in and out of the question. Others may only come or go, and only in a choice:
    # what is added to a question for approval would be approved too.
    changed = dropped | added
    may_change = (
        similar_header and offers_a_choice and not (dropped and added) and changed.isdisjoint(CHANGES_THE_MEANING)
    )
    if changed and not may_change:
        return _other_words(one.asking, other.asking)
    return None if similar_header or len(one.asking.content) > 1 else "its header differs"


def _offers_a_choice(asking: Words) -> bool:
    return not _QUESTION_WORDS.union(("or", "choose", "pick", "select")).isdisjoint(asking.all)


def _is_one_subject_for_another(one: QuestionText, other: QuestionText) -> bool:
    """The contexts are the same but for a word, as "Now the frontend." and "Now the backend." are."""
    return len(one.context.content - other.context.content) == len(other.context.content - one.context.content) == 1


def _difference_in_context(one: Words, other: Words) -> str | None:
    if bool(one.negations) != bool(other.negations):
        return "a negation differs"
    return "a number differs" if one.numbers and other.numbers and one.numbers != other.numbers else None


def _replaced(one: Words, other: Words) -> str | None:
    return _other_words(one, other) if one.content - other.content and other.content - one.content else None


def _other_words(one: Words, other: Words) -> str:
    lacks, adds = (" ".join(a.only_in(b)[:6]) for a, b in ((one, other), (other, one)))
    parts = [f"it {verb} {words!r}" for verb, words in (("lacks", lacks), ("adds", adds)) if words]
    return " and ".join(parts) or "its words differ"


def _has_distinctive_options(question: Question) -> bool:
    labels = map(label_words, question.labels)
    return any(label.content - _GENERIC_LABEL_WORDS and label.all[0] not in _YES_OR_NO for label in labels)


def _shared_options(pinned: Question, asked: Question) -> float:
    """The share of the shorter list that is in the other. A pin without options says nothing of them."""
    if not pinned.options or not asked.options:
        return float(not pinned.options)
    found = sum(counterpart(label, pinned, asked) is not None for label in pinned.labels)
    return found / min(len(pinned.options), len(asked.options))
