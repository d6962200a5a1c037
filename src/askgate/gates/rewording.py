"""Recognising a question that was asked before, and its options, when a model has worded them anew.

A wrong answer is far worse than none, so every doubt counts as a difference.
"""

import re
from typing import NamedTuple

from askgate.gates.labels import bare, fold
from askgate.gates.similarity import QuestionText, Words, says_the_same
from askgate.gates.types import Question

_MARGIN = 0.15  # By which the closest label must lead the next.
_LEAST_LABEL_OVERLAP = 0.5
_LEAST_SHARED_OPTIONS = 0.5
_NUMBERING = re.compile(r"^(?:option )?\(?(?:[a-f]|\d)[).:]\s+")
_ASIDE = re.compile(r"[(,:\u2013\u2014]| - ")
_KINDS_OF_THING = Words("file document format mode option approach database version style").content
_YES_OR_NO = ("yes", "no")
# Labels that any question can have, and that therefore say nothing of which one it is.
_ANY_QUESTIONS_LABEL = Words(
    "yes approve confirm proceed cancel skip stop abort wait later other decide keep delete allow deny reject accept "
    "looks good change done leave enable disable on off"
).content
_QUESTION_WORDS = frozenset(("what", "what's", "which", "who", "where", "when", "how"))
_CONJUNCTIONS = frozenset(("and", "but", "then", "or", "plus", "if", "unless", "after", "before", "later"))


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
    one, other = QuestionText(pinned.text), QuestionText(asked.text)
    score = (one.whole.overlap(other.whole) * 2 + headers[0].overlap(headers[1]) + shared) / 4
    like_header = _same_header(pinned, asked) or (
        headers[0].overlap(headers[1]) >= 0.5 and not headers[0].contradicts(headers[1])
    )
    if shared < _LEAST_SHARED_OPTIONS:
        return Likeness(score, "it offers other options")
    if not (_has_telling_options(pinned) and _has_telling_options(asked)):
        return Likeness(score, _difference_by_text(one, other, like_header=like_header))
    return Likeness(score, _difference_with_options(pinned, asked, one, other, like_header=like_header))


def counterpart(label: str, pinned: Question, asked: Question, *, reworded: bool = True) -> str | None:
    """The offered label that `label` of the pinned question has become, if that is beyond doubt."""
    for plain in (str, fold, bare, _plain):
        if found := [one for one in asked.labels if plain(one) == plain(label)]:
            return found[0] if len(found) == 1 else None
    best = _closest(label, asked.labels) if reworded else None
    return best if best and _closest(best, list(dict.fromkeys([*pinned.labels, label]))) == label else None


def _same_header(pinned: Question, asked: Question) -> bool:
    return fold(pinned.header) == fold(asked.header) or not (pinned.header and asked.header)


def _difference_by_text(one: QuestionText, other: QuestionText, *, like_header: bool) -> str | None:
    """Where the options are such as Yes and No, or there are none, only the text tells what an answer means."""
    if says_the_same(one.whole, other.whole):
        return None if like_header or len(one.whole.content) > 2 else "its header differs"
    stand_alone = len(one.asking.content) > 1 and not (one.needs_its_context or other.needs_its_context)
    is_open = not _QUESTION_WORDS.isdisjoint(one.asking.all[:1])
    if like_header and stand_alone and is_open and says_the_same(one.asking, other.asking):
        return _difference_in_context(one.context, other.context) or _replaced(one.context, other.context)
    return one.whole.contradicts(other.whole) or _other_words(one.whole, other.whole)


def _difference_with_options(
    pinned: Question, asked: Question, one: QuestionText, other: QuestionText, *, like_header: bool
) -> str | None:
    if difference := one.asking.contradicts(other.asking) or _difference_in_context(one.context, other.context):
        return difference
    offers_a_choice = not _QUESTION_WORDS.isdisjoint(one.asking.all) or "or" in one.asking.all
    if (one.needs_its_context or not offers_a_choice) and (difference := _replaced(one.context, other.context)):
        return difference
    options = Words(" ".join(label for label in pinned.labels if counterpart(label, pinned, asked))).content
    dropped = one.asking.content - other.whole.content - Words(asked.header).content - options
    added = other.asking.content - one.whole.content - Words(pinned.header).content - options
    # Words of the options may move in and out of the question, but none may take another's place.
    if (dropped and added) or (not like_header and (dropped or added or len(one.asking.content) < 2)):
        return _other_words(one.asking, other.asking) if dropped or added else "its header differs"
    return None


def _difference_in_context(one: Words, other: Words) -> str | None:
    if bool(one.negations) != bool(other.negations):
        return "a negation differs"
    return "a number differs" if one.numbers and other.numbers and one.numbers != other.numbers else None


def _replaced(one: Words, other: Words) -> str | None:
    return _other_words(one, other) if one.content - other.content and other.content - one.content else None


def _other_words(one: Words, other: Words) -> str:
    lacks, adds = (" ".join(a.only_in(b)[:6]) for a, b in ((one, other), (other, one)))
    parts = [f"it lacks {lacks!r}"] * bool(lacks) + [f"it adds {adds!r}"] * bool(adds)
    return " and ".join(parts) or "its words differ"


def _has_telling_options(question: Question) -> bool:
    labels = [Words(_plain(label)) for label in question.labels]
    return any(label.content - _ANY_QUESTIONS_LABEL and label.all[0] not in _YES_OR_NO for label in labels)


def _shared_options(pinned: Question, asked: Question) -> float:
    """The share of the shorter list that is in the other. A pin without options says nothing of them."""
    if not pinned.options or not asked.options:
        return float(not pinned.options)
    found = sum(counterpart(label, pinned, asked) is not None for label in pinned.labels)
    return found / min(len(pinned.options), len(asked.options))


def _plain(label: str) -> str:
    return _NUMBERING.sub("", bare(label))


def _closest(label: str, labels: list[str]) -> str | None:
    ranked = sorted(((_label_likeness(label, other), other) for other in labels), reverse=True)
    (best, closest), runner_up = ranked[0] if ranked else (0, None), ranked[1][0] if ranked[1:] else 0
    return closest if best >= _LEAST_LABEL_OVERLAP and best - runner_up >= _MARGIN else None


def _label_likeness(first: str, second: str) -> float:
    """0 unless one is the other with words added, and those neither turn it round nor ask for a second thing."""
    one, other = Words(_plain(first)), Words(_plain(second))
    if one.all[:1] == other.all[:1] == ["no"] and one.negations == other.negations and one.numbers == other.numbers:
        return one.overlap(other) if one.content and other.content else _LEAST_LABEL_OVERLAP  # Both refuse.
    joins_more = _CONJUNCTIONS.intersection(one.all) != _CONJUNCTIONS.intersection(other.all)
    if one.contradicts(other) or joins_more or _replaced(one, other):
        return 0
    if one.all[:1] == other.all[:1] == ["yes"]:
        return max(one.overlap(other), _LEAST_LABEL_OVERLAP)
    return one.overlap(other) if _only_elaborates(*sorted((_plain(first), _plain(second)), key=len)) else 0


def _only_elaborates(short: str, long: str) -> bool:
    """`PDF document` is `PDF`, but `Force push` is not `Push`, nor `React Native` `React`."""
    name, longer = Words(short), Words(long)
    if name.content == longer.content:
        return True
    if name.first != longer.first:
        return False
    return len(name.content) > 1 or Words(_ASIDE.split(long)[0]).content - _KINDS_OF_THING <= name.content
