"""The meaningful words of a text, and whether two texts ask the same thing in other words.

A rewording adds or drops words, or changes those that carry no meaning. A text in which one meaningful word has
taken another's place, as `staging` for `production`, is about something else, however much the two share.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cached_property, lru_cache

from askgate.prose.sentences import sentences, words_in

_FILLERS = frozenset(
    """a an the this that these those it its it's i i'm i'll i'd me my we we'll us our you your you're you'd you'll
    is are be been being was were am do does did have has had will would should shall can could may might must
    what what's which how to of for in on at by as with about from into or so then there here please let let's
    like want wish prefer preferred need use used using go choose pick select get make set take handle
    now currently just also really right kind sort type one ones ahead okay ok sure""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset(
    """no not never none nothing without cannot neither nor except
    nicht kein keine ohne pas sans não sem sin senza niet nie не без""".split()  # noqa: SIM905
)
_QUANTITIES = frozenset(("all", "every", "everything", "only", "both", "some", "always", "more", "less", "again"))
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "first", "second", "third")
_DIRECTIONS = frozenset(("from", "to", "into", "onto", "with", "over", "than", "before", "after", "by"))
_PRONOUNS = frozenset(("it", "them", "this", "that", "these", "those", "so", "one"))
_JOINING_WORDS = frozenset(("and", "but", "any", "all", "why", "who"))
_SYNONYMS = {
    "called": "name",
    "call": "name",
    "named": "name",
    "remove": "delete",
    "erase": "delete",
    "removed": "delete",
    "continue": "proceed",
    "begin": "start",
    "choice": "option",
    "written": "write",
    "kept": "keep",
    "store": "save",
    "stored": "save",
}
_NUMBER = r"(?:(?<![\w-])-)?\d+(?:[.,]\d+)*"
_SIGN = r"[$€£¥%≤≥]|[<>](?==? ?\d)"
_PATH_MARK = r"^[.~]*/|/$|\w\.[a-z]"
_SPELT_OUT = str.maketrans({"+": " plus ", "#": " sharp ", "&": " and "})
# Not `Q3`, which can be a quarter.
_POSITION = (
    r"(?im)^[#*_ (\[]*question #?\d+(?: ?(?:of|/) ?~?\d+)?[*_ )\]]*(?:[-:.\u2013\u2014][*_ ]*|$|(?=(?-i:[A-Z])))"
)
_TAG = r"<[\w-]+:[\w:-]+>"  # Some skills put an id into each question.


class Words:
    """A text's words. `content` has the stems of the meaningful ones, without fillers and negations."""

    def __init__(self, text: str) -> None:
        text = unicodedata.normalize("NFC", text).translate(_SPELT_OUT)
        self._text = text
        self._tokens = tokens = [token.strip("`'\"*()").rstrip("`'\"*().,:;?!") for token in text.split()]
        self.all = words_in(text) or tokens  # An emoji can be all that there is.
        self.content = frozenset(_stem(word) for word in self.all if word not in _FILLERS and not _is_negation(word))
        self.content |= {token.lower() for token in tokens if token in ("US", "IT")}  # In capitals, not pronouns.
        if self.all[-1:] == ["on"]:  # As in "Turn it on", where it is not a preposition.
            self.content |= {"on"}

    # Most comparisons end at `content`, so the rest is worked out on demand.

    @cached_property
    def numbers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*re.findall(_NUMBER, self._text), *filter(_is_number_word, self.all))))

    @cached_property
    def signs(self) -> frozenset[str]:
        return frozenset(re.findall(_SIGN, self._text))

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(token for token in self._tokens if re.search(_PATH_MARK, token))

    @cached_property
    def quantities(self) -> frozenset[str]:
        return _QUANTITIES.intersection(self.all)

    @cached_property
    def negations(self) -> int:
        return sum(map(_is_negation, self.all))

    @property
    def first(self) -> str:
        """The first meaningful word."""
        return next((stem for stem in map(_stem, self.all) if stem in self.content), "")

    def contradicts(self, other: Words) -> str | None:
        """A difference that no rewording makes, if there is one."""
        if self.negations != other.negations:
            return "a negation differs"
        if self.numbers != other.numbers:
            return "a number differs"
        if self.signs != other.signs:
            return "a sign or a currency differs"
        if self.paths - other.paths and other.paths - self.paths:
            return "a file's name differs"
        if self.quantities != other.quantities:
            return f"only one says {min(self.quantities ^ other.quantities)!r}"
        shared, own, others = self.content & other.content, self._objects(), other._objects()
        if any(own[word] != others[word] and {own[word], others[word]} <= shared for word in own.keys() & others):
            return "the direction differs"
        has_two_parts = len(shared) > 3 and "and" in self.all and "and" in other.all  # "Keep this and delete that."
        if has_two_parts and self._in_order(shared) != other._in_order(shared):
            return "the order differs"
        return None

    def overlap(self, other: Words) -> float:
        """The Dice coefficient of their meaningful words, from 0 to 1."""
        total = len(self.content) + len(other.content)
        return 2 * len(self.content & other.content) / total if total else float(self.all == other.all)

    def only_in(self, other: Words) -> list[str]:
        """Its meaningful words that `other` lacks, as they were written."""
        own = self.content - other.content
        return list(dict.fromkeys(word for word in self.all if _stem(word) in own))

    def _in_order(self, stems: frozenset[str]) -> list[str]:
        return [stem for stem in dict.fromkeys(map(_stem, self.all)) if stem in stems]

    def _objects(self) -> dict[str, str]:
        """The meaningful word after each `from`, `into` and the like."""
        objects, direction = {}, None
        for word in self.all:
            if word in _DIRECTIONS:
                direction = word
            elif direction and word not in _FILLERS:
                objects[direction], direction = _stem(word), None
        return objects


class QuestionText:
    """A question's sentences that ask, and those that only give context."""

    def __init__(self, text: str) -> None:
        said = sentences(without_its_number(re.sub(_TAG, "", text) if "<" in text else text))
        asking = [sentence.text for sentence in said if sentence.is_question]
        context = [sentence.text for sentence in said if asking and not sentence.is_question]
        self.whole = Words(" ".join(sentence.text for sentence in said))
        self.asking = Words(" ".join(asking)) if context else self.whole
        self.context = Words(" ".join(context)) if context else _NO_WORDS

    @property
    def needs_its_context(self) -> bool:
        """Whether it means nothing alone, as "Delete them?" does."""
        return len(self.asking.content) < 3 and not _PRONOUNS.isdisjoint(self.asking.all)


_question_text = lru_cache(maxsize=128)(QuestionText)  # One question is often compared with many.


def same_question(first: str, second: str) -> bool:
    """Whether the texts ask the same: both must have the same meaningful words. One may add context."""
    if first.split() == second.split():
        return True
    this, other = _question_text(first), _question_text(second)
    if says_the_same(this.whole, other.whole):
        return True
    stand_alone = len(this.asking.content) > 1 and not (this.needs_its_context or other.needs_its_context)
    return stand_alone and not (this.context.all and other.context.all) and says_the_same(this.asking, other.asking)


def without_its_number(question: str) -> str:
    """The question without a heading such as "Question 3 of 5", which only tells its place in an interview."""
    return re.sub(_POSITION, "", question) if "uestion" in question.lower() else question


def keywords(question: str) -> frozenset[str]:
    """The stems by which to look a question up: those of the sentences that ask."""
    return _question_text(question).asking.content


def share_a_topic(first: str, second: str) -> bool:
    """Whether a meaningful word of each begins alike. It is loose on purpose: a match can only remove a finding."""
    topics, others = ({stem[:5] for stem in Words(text).content if stem[2:]} for text in (first, second))
    return bool(topics & others - _JOINING_WORDS)


def says_the_same(this: Words, other: Words) -> bool:
    return this.overlap(other) == 1 and not this.contradicts(other)


def _is_number_word(word: str) -> bool:
    """A number in words, or a letter as in `plan B`."""
    return word in _NUMBER_WORDS or (len(word) == 1 and word in "bcdf")


def _is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """The word's stem, which joins `enable` with `enabled`, and `Postgres` with `PostgreSQL`."""
    word = _SYNONYMS.get(word, word).removesuffix("'s")
    if not (word.isascii() and word.isalpha()):
        return word
    if word.endswith("ies"):
        word = word[:-3] + "y"
    for ending in ("ql", "s", "ing", "ed", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= (6 if ending == "ql" else 3):
            word = word.removesuffix(ending)
    return word[:-1] if word[-1] == word[-2:-1] else word


_NO_WORDS = Words("")
