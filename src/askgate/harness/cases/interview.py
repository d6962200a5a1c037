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
        if kinds <= {"question", "choice"} and not is_repeated:
            answers += _item_by_item(exchange, items)
            covered.add(exchange)
        elif kinds == {"approval"} and prose.is_plain_yes(exchange.reply) and not is_repeated:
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
            rf"\b({'|'.join(map(_start_of, words))})" if words else escaped(answer.question),
        )
    return Interview(User(knows=knows), covered)


def _item_by_item(exchange: Exchange, items: list[prose.Item]) -> list[Exchange]:
    """Each question with its part of a numbered reply. Any other reply stays whole, with all that it answers."""
    _, *pieces = re.split(r"(?im)(?:^|(?<=\s))q?(\d{1,2})[.):]\s", exchange.reply)
    by_number = dict(zip(pieces[::2], pieces[1::2], strict=True))
    numbers = [item.number.lstrip("Q") or str(position) for position, item in enumerate(items, 1)]
    if items[1:] and by_number and len(set(numbers)) == len(numbers) and by_number.keys() <= set(numbers):
        answered = (
            (item, by_number.get(number, "").strip(" ,;\n")) for item, number in zip(items, numbers, strict=True)
        )
        return [Exchange(item.text, reply) for item, reply in answered if reply]
    option = re.search(rf"(?im)^\W*{re.escape(exchange.reply.strip(' .)'))}[.):]\W+(.+)", exchange.question)
    reply = option[1].replace("**", "") if option and not items[1:] else exchange.reply  # "B" alone would mean nothing.
    return [Exchange(" ".join(item.text for item in items), reply)]


def _own_words(question: str, others: list[str], prompt: str) -> list[str]:
    """The meaningful words that no other question has, and if that leaves any, that the prompt has not either."""

    def without(texts: list[str]) -> list[str]:
        taken = frozenset().union(*(prose.keywords(word) for text in texts for word in text.split()))
        words = dict.fromkeys(re.findall(r"[^\W\d_]{3,}", question.lower()))
        return [word for word in words if prose.keywords(word) - taken]

    return without([*others, prompt]) or without(others)


def _start_of(word: str) -> str:
    """What the word's other forms begin with."""
    return next((stem for stem in prose.keywords(word) if word.startswith(stem) and stem[3:]), word)
