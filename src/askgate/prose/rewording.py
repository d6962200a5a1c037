"""Recognising a question that was asked before, and its options, when a model has worded them anew.

A wrong answer is far worse than none, so every doubt counts as a difference.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from askgate.gates.labels import bare, fold
from askgate.gates.question_tool import Option, Question
from askgate.prose.sentences import phrases
from askgate.prose.words import QuestionText, Words, says_the_same, without_its_number

_LEAST_LABEL_OVERLAP = 0.5
_DECORATION = r"^(?:option )?\(?(?:[a-f]|\d)[).:]\s+|(?:[\[,\u2013\u2014]| -) ?recommended\]?$"
_PUNCTUATION = r"[()\"`\u201c\u201d\u2013\u2014]|(?<=\w)[,.:;!]+(?=\s|$)|\s-\s|(?<=[a-z]{2})-(?=[a-z]{2})"
_CASE_MATTERS = r"(?<!\S)-[A-Za-z]{1,3}\b|(?<=\d[KMGT]|(?<=\d) [KMGT])[Bb]\b"  # A flag; bits and bytes.
_ONLY_A_PLACE = r"(?:(?:option|approach|plan|choice) )?\(?(?:[a-f]|\d)\)?"
_ENTRY = r"(?:^|\s)[*(]*(?:Option )?([A-Fa-f]|\d{1,2})[).:]\**\s+((?:(?!\s\(?[A-Fa-f\d][)]).)+)"
_BEFORE_A_VERB = frozenset(("to", "i", "we", "you", "can", "should", "be"))
# A rewording may add words, but none of these: each turns a question into another one.
_DESTROYS = Words("delete drop discard destroy overwrite replace revert reset force permanently").content
_LEAVES_OUT = Words("exclude skip disable avoid ignore omit off out least worst").content
_NAMES_ANOTHER = Words("fallback backup secondary alternative another other instead").content
_CHANGES_THE_MEANING = _DESTROYS | _LEAVES_OUT | _NAMES_ANOTHER
_YES_OR_NO = ("yes", "no")
# Labels that any question can have, and that therefore do not identify it.
_GENERIC_LABEL_WORDS = Words(
    "yes approve confirm proceed cancel skip stop abort wait later other keep delete allow deny reject accept "
    "looks good change done leave enable disable off on"
).content
_STATES_A_FACT = phrases("do you have, did you, have you, are you using, currently, already, use now")
_OPENS_A_FACT = phrases("is, are, was, were, did, has, have")
_STATES_A_WISH = phrases("should, shall, want, like, prefer, can i, may i")
_QUESTION_WORDS = frozenset(("what", "what's", "which", "who", "where", "when", "how"))
# Words with which a model points to the question that is open, and says what it will do then.
_REMINDING = Words("let know tell answer reply question above choose option pick select prefer preference wait").content
_AFTERWARDS = Words("and once then continue proceed ready start").content
_read = lru_cache(maxsize=20_000)(QuestionText)  # Each pin is compared with each question.


def counterpart(label: str, asked: Question) -> str | None:
    """The one offered label that says no more and no less than `label`."""
    for plain in (str, fold, bare, _plain_label):
        if found := [offered for offered in asked.labels if plain(offered) == plain(label)]:
            is_same = len(found) == 1 and re.findall(_CASE_MATTERS, found[0]) == re.findall(_CASE_MATTERS, label)
            return found[0] if is_same else None
    return None


def keeps_its_meaning(pinned: Option, offered: Option, question: str) -> bool:
    """Whether an option with the pinned label still stands for the same, going by what describes it."""
    before, now = Words(pinned.description), Words(offered.description)
    if re.fullmatch(_ONLY_A_PLACE, bare(pinned.label)):
        return not before.all or says_the_same(before, now)
    return not before.all or (now.content & _DESTROYS) <= before.content | Words(f"{question} {pinned.label}").content


def names_other_entries(answer: str, pinned: str, asked: str) -> bool:
    """Whether an answer such as "2" or "A, but smaller" points into a list whose entries have since changed."""
    before, now = ({key.lower(): text for key, text in re.findall(_ENTRY, question)} for question in (pinned, asked))
    keys = {key.lower() for key in re.findall(r"\b(?:\d{1,2}|[A-Fb-f])\b|^a\b(?! \w)", answer)} & before.keys()
    is_by_order = re.search(r"(?i)\b(?:first|second|third|last|former|latter)\b", answer)
    named = before if is_by_order else keys
    return not all(says_the_same(Words(before[key]), Words(now.get(key, ""))) for key in named)


def are_alike(first: str, second: str) -> bool:
    """Whether two labels share most of their words. That helps to tell a question, but never picks an answer."""
    this, other = _label_words(first), _label_words(second)
    return this.overlap(other) >= _LEAST_LABEL_OVERLAP or this.all[:1] == other.all[:1] in (["yes"], ["no"])


def _is_opposite_way(this: Words, other: Words) -> bool:
    """Whether one has `from` where the other has `to` or `into`."""
    only_in_this, only_in_other = set(this.all) - set(other.all), set(other.all) - set(this.all)
    if "from" not in only_in_this | only_in_other:
        return False
    without_from = other if "from" in only_in_this else this
    return not {"to", "into"}.isdisjoint(without_from.all[:1] + without_from.all[-1:])


@lru_cache(maxsize=20_000)
def _plain_label(label: str) -> str:
    """The label without its number, its recommendation and its punctuation. A sign such as `<` or `+` stays."""
    words = re.sub(_PUNCTUATION, " ", re.sub(_DECORATION, "", bare(label))).split()
    return " ".join(word for word in words if word != "the") or label


@lru_cache(maxsize=20_000)
def _label_words(label: str) -> Words:
    return Words(_plain_label(label))


class Likeness(NamedTuple):
    score: float  # To rank by. It is above 1 only for the exact question.
    difference: str | None  # Why it is not the same question. None if it is.
    is_exact: bool = False


def is_exact(pinned: Question, asked: Question) -> bool:
    has_its_header = fold(pinned.header) == fold(asked.header) or not (pinned.header and asked.header)
    return has_its_header and fold(pinned.text).split() == fold(asked.text).split()


def compare_questions(pinned: Question, asked: Question) -> Likeness:
    headers = Words(pinned.header), Words(asked.header)
    shared = _shared_options(pinned, asked)
    if is_exact(pinned, asked):
        return Likeness(1 + shared + (pinned.text == asked.text) + (pinned.labels == asked.labels), None, is_exact=True)
    this, other = _read(pinned.text), _read(asked.text)
    score = (this.whole.overlap(other.whole) * 2 + headers[0].overlap(headers[1]) + shared) / 4
    similar_header = _same_header(pinned, asked) or (
        headers[0].overlap(headers[1]) >= 0.5 and not headers[0].contradicts(headers[1])
    )
    if shared <= 0.5:
        return Likeness(score, "it offers other options")
    if difference := _difference_in_kind(this.asking, other.asking):
        return Likeness(score, difference)
    if not (_has_distinctive_options(pinned) and _has_distinctive_options(asked)):
        return Likeness(score, _difference_by_text(this, other, similar_header=similar_header))
    return Likeness(score, _difference_with_options(pinned, asked, this, other, similar_header=similar_header))


def compare_with_open(question: str, open_questions: Sequence[Question]) -> Literal["same", "alike", "other"]:
    """Whether a prose question repeats an open one, judged by their meaningful words."""
    said = QuestionText(question).asking
    if not (asking := said.content):  # As in "Which one?" and "Are you sure?"
        return "same" if "which" in said.all else "other"
    known = Words(
        " ".join(text for candidate in open_questions for text in (candidate.text, *candidate.labels))
    ).content
    new = asking - known - _REMINDING
    if not new or (new <= _AFTERWARDS and new != asking):
        return "same"
    holds_one = any(
        words and words <= asking for words in (Words(candidate.text).content for candidate in open_questions)
    )
    return "alike" if holds_one or len(new) < len(asking - new) else "other"


def _same_header(pinned: Question, asked: Question) -> bool:
    this, other = (fold(without_its_number(question.header)) for question in (pinned, asked))
    return this == other or not (this and other)


def _difference_in_kind(this: Words, other: Words) -> str | None:
    """Differences in the filler words, which the rest of the comparison leaves out."""
    if {_asks_for(this), _asks_for(other)} == {"a fact", "a wish"}:
        return "only one asks how things are, and the other what to do"
    return "the direction differs" if _is_opposite_way(this, other) else None


def _asks_for(question: Words) -> str | None:
    text = f" {' '.join(question.all)} "
    if any(phrase in text for phrase in _STATES_A_WISH):
        return "a wish"
    return "a fact" if text.startswith(_OPENS_A_FACT) or any(phrase in text for phrase in _STATES_A_FACT) else None


def _difference_by_text(this: QuestionText, other: QuestionText, *, similar_header: bool) -> str | None:
    """How the texts differ. Without options, or with such as Yes and No, only they tell what an answer means."""
    small_words = ("how", "your") if len(this.whole.content) < 2 else ()  # "Your name" is not "its name".
    if word := next((word for word in small_words if (word in this.whole.all) != (word in other.whole.all)), None):
        return f"only one says {word!r}"
    if says_the_same(this.whole, other.whole):
        return None if similar_header or len(this.whole.content) > 2 else "its header differs"
    stand_alone = len(this.asking.content) > 1 and not (this.needs_its_context or other.needs_its_context)
    is_open = not _QUESTION_WORDS.isdisjoint(this.asking.all[:1])
    if similar_header and stand_alone and is_open and says_the_same(this.asking, other.asking):
        return _difference_in_context(this.context, other.context) or _replaced(this.context, other.context)
    return this.whole.contradicts(other.whole) or _other_words(this.whole, other.whole)


def _difference_with_options(
    pinned: Question, asked: Question, this: QuestionText, other: QuestionText, *, similar_header: bool
) -> str | None:
    if difference := this.asking.contradicts(other.asking) or _difference_in_context(this.context, other.context):
        return difference
    offers_a_choice = _offers_a_choice(this.asking) or _offers_a_choice(other.asking)
    rests_on_context = this.needs_its_context or not offers_a_choice or _is_one_subject_for_another(this, other)
    if rests_on_context and (difference := _replaced(this.context, other.context)):
        return difference
    options = Words(" ".join(_labels_in_both(pinned, asked))).content
    dropped = this.asking.content - other.whole.content - Words(asked.header).content - options
    added = other.asking.content - this.whole.content - Words(pinned.header).content - options
    # Words of the options may move in and out of the question. Others may only come or go, and only in a choice:
    # what is added to a question for approval would be approved too.
    changed = dropped | added
    may_change = (
        similar_header and offers_a_choice and not (dropped and added) and changed.isdisjoint(_CHANGES_THE_MEANING)
    )
    if changed and (not may_change or _has_a_verb_among(added, other.asking)):
        return _other_words(this.asking, other.asking)
    return None if similar_header or len(this.asking.content) > 1 else "its header differs"


def _has_a_verb_among(stems: frozenset[str], asking: Words) -> bool:
    """A verb says what the choice is for, so a new one makes another question: "Which tables to truncate?"."""
    return any(first in _BEFORE_A_VERB and Words(word).content & stems for first, word in pairwise(asking.all))


def _offers_a_choice(asking: Words) -> bool:
    return not _QUESTION_WORDS.union(("or", "choose", "pick", "select")).isdisjoint(asking.all)


def _is_one_subject_for_another(this: QuestionText, other: QuestionText) -> bool:
    """Whether the contexts differ by one word, as "Now the frontend." and "Now the backend." do."""
    return len(this.context.content - other.context.content) == len(other.context.content - this.context.content) == 1


def _difference_in_context(this: Words, other: Words) -> str | None:
    if bool(this.negations) != bool(other.negations):
        return "a negation differs"
    return "a number differs" if this.numbers and other.numbers and this.numbers != other.numbers else None


def _replaced(this: Words, other: Words) -> str | None:
    return _other_words(this, other) if this.content - other.content and other.content - this.content else None


def _other_words(this: Words, other: Words) -> str:
    lacks, adds = (" ".join(a.only_in(b)[:6]) for a, b in ((this, other), (other, this)))
    parts = [f"it {verb} {words!r}" for verb, words in (("lacks", lacks), ("adds", adds)) if words]
    return " and ".join(parts) or "its words differ"


def _has_distinctive_options(question: Question) -> bool:
    labels = map(_label_words, question.labels)
    return any(label.content - _GENERIC_LABEL_WORDS and label.all[0] not in _YES_OR_NO for label in labels)


def _shared_options(pinned: Question, asked: Question) -> float:
    """The share of the shorter list that is in the other. A pin without options says nothing of them."""
    if not pinned.options or not asked.options:
        return float(not pinned.options)
    return min(1, len(_labels_in_both(pinned, asked)) / min(len(pinned.options), len(asked.options)))


def _labels_in_both(pinned: Question, asked: Question) -> list[str]:
    return [label for label in pinned.labels if any(are_alike(label, offered) for offered in asked.labels)]
