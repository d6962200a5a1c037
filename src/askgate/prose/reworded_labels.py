"""Finding an option again after a model has reworded it. Every doubt counts as a difference."""

import re
from functools import lru_cache

from askgate.gates.labels import bare, fold
from askgate.gates.types import Question
from askgate.prose.words import Words

_MARGIN = 0.15  # The closest label must score this much more than the next.
_LEAST_LABEL_OVERLAP = 0.5
_NUMBERING = re.compile(r"^(?:option )?\(?(?:[a-f]|\d)[).:]\s+")
_ASIDE = re.compile(r"[(:\u2013\u2014]| - ")
_KINDS_OF_THING = Words("file document format mode option approach database version style").content
_POSSESSIVES = frozenset(("my", "your", "our", "their"))
_CONJUNCTIONS = frozenset(("and", "but", "then", "or", "plus", "if", "unless", "after", "before", "later"))
# A rewording may add words, but none of these: each turns a question or a label into another one.
_DESTROYS = Words("delete drop discard destroy overwrite replace revert reset force forcefully permanently").content
_LEAVES_OUT = Words("exclude skip disable avoid ignore omit off out dry least worst").content
_NAMES_ANOTHER = Words("fallback backup secondary alternative another other instead").content
CHANGES_THE_MEANING = _DESTROYS | _LEAVES_OUT | _NAMES_ANOTHER


def counterpart(label: str, pinned: Question, asked: Question, *, reworded: bool = True) -> str | None:
    """The offered label that `label` of the pinned question has become, if that is beyond doubt."""
    for plain in (str, fold, bare, plain_label):
        if found := [one for one in asked.labels if plain(one) == plain(label)]:
            return found[0] if len(found) == 1 else None
    best = _closest(label, asked.labels) if reworded else None
    is_mutual = best and _closest(best, list(dict.fromkeys([*pinned.labels, label]))) == label
    return best if is_mutual else None


def is_opposite_way(one: Words, other: Words) -> bool:
    """One has `from` where the other has `to` or `into`."""
    only_in_one, only_in_other = set(one.all) - set(other.all), set(other.all) - set(one.all)
    if "from" not in only_in_one | only_in_other:
        return False
    without_from = other if "from" in only_in_one else one
    return not {"to", "into"}.isdisjoint(without_from.all[:1] + without_from.all[-1:])


@lru_cache(maxsize=20_000)
def plain_label(label: str) -> str:
    return _NUMBERING.sub("", bare(label))


@lru_cache(maxsize=20_000)
def label_words(label: str) -> Words:
    return Words(plain_label(label))


def _closest(label: str, labels: list[str]) -> str | None:
    ranked = sorted(((_label_likeness(label, other), other) for other in labels), reverse=True)
    if not ranked:
        return None
    best, closest = ranked[0]
    runner_up = ranked[1][0] if len(ranked) > 1 else 0
    return closest if best >= _LEAST_LABEL_OVERLAP and best - runner_up >= _MARGIN else None


@lru_cache(maxsize=20_000)
def _label_likeness(first: str, second: str) -> float:
    """0 unless one is the other with words added, and those neither change its meaning nor add a second thing."""
    one, other = label_words(first), label_words(second)
    changed = one.content ^ other.content
    is_replaced = one.content - other.content - one.quantities and other.content - one.content - other.quantities
    possessives = _POSSESSIVES.intersection(one.all), _POSSESSIVES.intersection(other.all)
    if is_replaced or is_opposite_way(one, other) or (all(possessives) and possessives[0] != possessives[1]):
        return 0
    both_refuse = one.all[:1] == other.all[:1] == ["no"] and changed.isdisjoint(_DESTROYS)
    if both_refuse and one.negations == other.negations and one.numbers == other.numbers:
        return one.overlap(other) if one.content and other.content else _LEAST_LABEL_OVERLAP
    joins_more = _CONJUNCTIONS.intersection(one.all) != _CONJUNCTIONS.intersection(other.all)
    if one.contradicts(other) or joins_more:
        return 0
    if one.all[:1] == other.all[:1] == ["yes"]:
        return max(one.overlap(other), _LEAST_LABEL_OVERLAP)
    short, long = sorted((plain_label(first), plain_label(second)), key=len)
    return one.overlap(other) if changed.isdisjoint(CHANGES_THE_MEANING) and _only_elaborates(short, long) else 0


def _only_elaborates(short: str, long: str) -> bool:
    """`PDF document` is `PDF`, but `Force push` is not `Push`, nor `React Native` `React`."""
    name, longer = Words(short), Words(long)
    if name.content == longer.content:
        return True
    if name.first != longer.first or long.startswith(f"{short},"):  # A comma may begin a list.
        return False
    return len(name.content) > 1 or Words(_ASIDE.split(long)[0]).content - _KINDS_OF_THING <= name.content
