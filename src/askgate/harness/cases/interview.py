"""From an interview in prose to a simulated user who knows its answers. The next run will ask other questions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from askgate import prose
from askgate.gates.patterns import escaped
from askgate.harness.user import Fact, User

NOTICE = (
    "the interview became a simulated `user`: check each fact's `when`, or remove them so that a model matches "
    "questions to facts"
)
_FEWEST_FACTS = 2
_WORDS_OF_A_FULL_ANSWER = 4
_WORDS_OF_A_NAME = 3
_WORDS_OF_A_LONG_QUESTION = 6
_DEFERS = (  # A reply that takes the agent's advice, and has no value of its own.
    r"(?i)(?:\W*\b(?:yes|yeah|yep|ok|okay|sure|i|agreed?|fine|good|great|right|correct|exactly|sounds|works|that|that's"
    r"|it|is|let's|go|do|use|take|accept|with|as|what|whatever|you|your|the|for|me|please|thanks|recommend\w*"
    r"|suggest\w*)\b)+\W*"
)
_ADVICE = r"(?im)(?:\b(?:recommend|suggest)\w*(?: answer| option)?(?: is\b)?|➡\W*|\bI'd go with)[:* ]+(\w.*)"
_SUBJECT = r"(?i)\b(?:which|what) (\w+(?: \w+)??)(?=\?| (?:is|are|do|does|should|shall|would|will|must|can)\b)"


class Exchange(NamedTuple):
    question: str
    reply: str


class Interview(NamedTuple):
    user: User | None
    covered: set[Exchange]  # Those that need no pin.


def interview_in(exchanges: Sequence[Exchange], prompt: str) -> Interview:
    """The user who gave these replies, if they amount to an interview. Consent and objections still need pins."""
    answers: list[Exchange] = []
    covered = set()
    for exchange in dict.fromkeys(exchanges):
        items = prose.items_in(exchange.question)
        kinds = {item.kind for item in items}
        is_repeated = any(other.question == exchange.question and other != exchange for other in exchanges)
        if is_repeated:
            continue
        if kinds <= {"question", "choice"}:
            own = _item_by_item(exchange, items)
            if all(answer.reply and not _is_consent(answer) for answer in own):
                answers += own
                covered.add(exchange)
        elif kinds == {"approval"} and prose.is_plain_yes(exchange.reply) and not prose.actions_in(exchange.question):
            covered.add(exchange)
    if len(answers) < _FEWEST_FACTS:
        return Interview(None, set())
    knows: dict[str, str | Fact] = {}
    for number, answer in enumerate(answers, 1):
        words = _own_words(answer.question, [other.question for other in answers if other is not answer], prompt)
        name = "-".join(words[:_WORDS_OF_A_NAME])
        is_full = len(answer.reply.split()) >= _WORDS_OF_A_FULL_ANSWER
        knows[name if name and name not in knows else f"answer-{number}"] = Fact(
            answer.reply if is_full else f"{answer.question} {answer.reply}",
            _when(answer.question, words),
        )
    return Interview(User(knows=knows), covered)


def _item_by_item(exchange: Exchange, items: list[prose.Item]) -> list[Exchange]:
    """Each question with its part of a numbered reply. Any other reply stays whole, with all that it answers."""
    _, *pieces = re.split(r"(?im)(?:^|(?<=\s))q?(\d{1,2})[.):]\s", exchange.reply)
    by_number = dict(zip(pieces[::2], pieces[1::2], strict=True))
    numbers = [item.number.lstrip("Q") or str(position) for position, item in enumerate(items, 1)]
    if items[1:] and by_number and len(set(numbers)) == len(numbers) and by_number.keys() <= set(numbers):
        starts = [max(exchange.question.find(item.text), 0) for item in items]
        entries = [exchange.question[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
        replies = [by_number.get(number, "").strip(" ,;\n") for number in numbers]
        return [
            Exchange(item.text, _value(reply, item, entry))
            for item, entry, reply in zip(items, entries, replies, strict=True)
            if reply
        ]
    if items[1:]:
        is_empty = re.fullmatch(_DEFERS, exchange.reply)
        return [Exchange(" ".join(item.text for item in items), "" if is_empty else exchange.reply)]
    return [Exchange(items[0].text, _value(exchange.reply, items[0], exchange.question))]


def _value(reply: str, item: prose.Item, entry: str) -> str:
    """What a reply such as "B" or "Agreed" stands for in the agent's `entry`. Empty if that cannot be told."""
    is_open = re.search(r"(?i)\b(?:what|which|who|where|when|how|or)\b", item.text)
    if re.fullmatch(_DEFERS, reply) and (is_open or not (item.kind == "choice" or re.match(r"(?i)ye", reply))):
        advice = re.search(_ADVICE, entry)
        if not advice:
            return "" if is_open or not prose.is_plain_yes(reply) else reply
        reply = advice[1].replace("**", "").strip()
        mark = re.match(r"(?:[Oo]ption )?([A-Z]|\d)(?:[.,:)]| [-—(]|$)", reply)
        return (_option(mark[1], entry) if mark else "") or reply
    return _option(reply.strip(" .)"), entry) or reply


def _option(mark: str, entry: str) -> str:
    found = re.search(rf"(?im)^\W*{re.escape(mark)}(?:[.):]| \|)\W+(.+)", entry)
    return found[1].replace("**", "").strip("| ") if found else ""


def _is_consent(answer: Exchange) -> bool:
    """Whether it allows an action. As a fact, it would allow any other that is asked in like words."""
    return bool(prose.actions_in(answer.reply) or prose.actions_in(answer.question))


def _when(question: str, own: list[str]) -> str:
    """A pattern for a question with the same subject after "which", or with several of this one's own words.

    One word alone is too little: "How long are they kept?" is not "Is a long name fine?".
    """
    if not own:
        return escaped(question)
    subject = re.search(_SUBJECT, question)
    nouns = subject[1].lower().split() if subject else []
    patterns = [rf"\b(which|what) {' '.join(nouns).removesuffix('s')}s?\b"] if set(nouns) & set(own) else []
    if own[1:]:
        patterns.append(rf"({_any_of(own)}.*){{{2 + (len(own) >= _WORDS_OF_A_LONG_QUESTION)}}}")
    elif not patterns:
        patterns.append("^" + "".join(rf"(?=.*{_any_of([word])})" for word in _own_words(question, [], "")))
    return "|".join(patterns)


def _own_words(question: str, others: list[str], prompt: str) -> list[str]:
    """The meaningful words that no other question has, and if that leaves any, that the prompt has not either."""

    def without(texts: list[str]) -> list[str]:
        taken = frozenset().union(*(prose.keywords(word) for text in texts for word in text.split()))
        words = dict.fromkeys(re.findall(r"[^\W\d_]{3,}", question.lower()))
        return [word for word in words if prose.keywords(word) - taken and prose.keywords(word.removesuffix("s"))]

    return without([*others, prompt]) or without(others)


def _any_of(words: list[str]) -> str:
    """A pattern for any of the words, with any short ending."""
    stems = {word: min(prose.keywords(word), default=word) for word in words}
    forms = (stem if word.startswith(stem) else f"{word}|{stem}" for word, stem in stems.items())
    return rf"\b({'|'.join(forms)})\w{{0,3}}\b"
