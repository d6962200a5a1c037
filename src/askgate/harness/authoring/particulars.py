"""Words that belong to one test case, and so have no place in a skill: with them it would pass by rote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from askgate.gates.labels import fold
from askgate.harness.cases.scenario import Case
from askgate.harness.checks.asking import ASKING
from askgate.harness.user import Fact
from askgate.prose import keywords
from askgate.support.json_text import map_strings

_WORD = re.compile(r"[^\W_]+(?:[._/@:,-][^\W_]+)*")
_IN_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMBER = re.compile(
    rf".*\d.*|{'|'.join(_IN_WORDS)}|\w{{3,5}}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty\b.*|hundred|thousand|million"
)
_SPELT_OTHERWISE = {word: str(number) for number, word in enumerate(_IN_WORDS, 1)}
_SPELT_OTHERWISE |= {digits: word for word, digits in _SPELT_OTHERWISE.items()}
_VALUE = re.compile(r"(?<=\w )(?:the|an?|only|uses?) (?=([^\W_]+))|\b(?:is|are|as|in) ([^\W_]+)(?=[.,;]|$)")
_COPIED_WORDS = 7  # So many in a row are not alike by chance.
_SHORTEST_PROMPT = 5


def particulars(cases: Sequence[Case], *, only_sure: bool = False) -> set[str]:
    """The phrases, as `found_in` takes them. With `only_sure`, not those that an edit might hold by chance."""
    facts = {fact.fact: (name, fact) for case in cases for name, fact in _facts(case).items()}
    asked = [(case, text) for case in cases for text in (case.scenario.spec.prompt, *case.scenario.spec.follow_ups)]
    checked = [text for case in cases for text in _checked_texts(case)]
    phrases = {phrase for text in facts for phrase in (*_runs(text), *_names(text), *_quantities(text))}
    phrases.update(run for _, text in asked if len(_words(text)) >= _SHORTEST_PROMPT for run in _runs(text))
    phrases.update(found_in(map(_phrase, checked), facts))  # What a check looks for in the result is a fact's value.
    if not only_sure:
        own: list[Iterable[str]] = [_names(text) for case, text in asked if not case.scenario.only_trigger]
        own += [(word for word in _words(text) if re.fullmatch(r"[\d.,]{3,}", word)) for text in checked]
        own += [_likely_values(name, fact, [text for _, text in asked]) for name, fact in facts.values()]
        sources = Counter(phrase for found in own for phrase in set(found))
        phrases.update(
            phrase for phrase in sources if sources[phrase] == 1
        )  # What several have is the skill's subject.
    return phrases - {"", *(_phrase(name) for name, _ in facts.values())}


def found_in(phrases: Iterable[str], texts: Iterable[str]) -> set[str]:
    """The phrases that the texts hold as whole words, whatever their case and the marks between them."""
    whole = "\n".join(f" {_phrase(text)} " for text in texts)
    return {phrase for phrase in phrases if f" {phrase} " in whole}


def _facts(case: Case) -> dict[str, Fact]:
    return case.scenario.spec.user.facts if case.scenario.spec.user else {}


def _checked_texts(case: Case) -> list[str]:
    texts: list[str] = []

    def keep(text: str) -> str:
        texts.append(text)
        return text

    for check in case.checks:
        if check.assertion.key not in ("question_asked", *ASKING.kinds):  # These name a topic, and no answer.
            map_strings(list(check.assertion.as_data().values()), keep)
    return texts


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def _phrase(text: str) -> str:
    return " ".join(_words(text))


def _runs(text: str) -> Iterator[str]:
    words = _words(text)
    return (" ".join(words[at : at + _COPIED_WORDS]) for at in range(max(1, len(words) - _COPIED_WORDS + 1)))


def _names(text: str) -> Iterator[str]:
    """Words with a capital inside a sentence, acronyms, addresses and file names, and long numbers."""
    for sentence in re.split(r"[.!?:]\s+|\n", text):
        for position, word in enumerate(_WORD.findall(sentence)):
            has_capital = any(map(str.isupper, word if position else word[1:]))
            if word[1:] and (has_capital or re.search(r"\w\w[._@]\w\w|\d[\d.,]{2}", word)):
                yield fold(word)


def _quantities(text: str) -> Iterator[str]:
    words = _words(text)
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if _NUMBER.fullmatch(word) and following and keywords(following):
            yield from (f"{spelt} {following}" for spelt in (word, _SPELT_OTHERWISE.get(word, word)))


def _likely_values(name: str, fact: Fact, prompts: Sequence[str]) -> set[str]:
    """The words that stand where a value does, as in "is green", unless they name what the fact is about."""
    values = set(map("".join, _VALUE.findall(fold(fact.fact))))
    about = [name.replace("_", " ").replace("-", " "), fact.when or "", *prompts]
    return {word for word in values - found_in(values, about) if keywords(word)}
