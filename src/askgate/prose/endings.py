"""How a turn's last message ends: it waits for a reply, it offers more, or it asks nothing.

Each sentence near the end is read by itself, then against what stands before and after it. The phrases are English,
so a question in another language waits. Hooks import this.
"""

from __future__ import annotations

from itertools import pairwise

from askgate.prose.offers import GO_AHEAD, is_finished, is_optional, opens_a_choice
from askgate.prose.requests import is_request, reports_back
from askgate.prose.sentences import Sentence, masked, phrases, sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    EndingKind = Literal["waits", "offers", "none"]

_TAIL_CHARS = 4000
_MOST_REMARKS = 600  # Characters, not counting lists. A question with more text after it is not the ending.

# What a sentence does.
_INVITATION = phrases(
    "if you want, if you'd like, if you like, if you would like, if you prefer, if you'd prefer, if you'd rather,"
    "if you need, if you wish, if that helps, if helpful, if useful, let me know, say the word, happy to, tell me if,"
    "feel free to ask, just ask, i can also, you'll need to, you need to, your input, take your time, please,"
    "your call, up to you, pick one, choose one, after confirming, once confirmed"
)
_CONDITION = phrases(
    "if, feel free, anytime, any time, say the word, what else, what you think, how it goes, when you need, can help"
)
_PLEASE_IN_OTHER_LANGUAGES = (
    *phrases("bitte, por favor, veuillez, per favore, пожалуйста"),
    " 请",
    "ください",
    "주세요",
)
_OPENS_A_QUESTION = phrases("can you, could you, would you like, do you want, should i, shall i")
_ANNOUNCES_A_QUESTION = phrases("my question, first question, next question, last question, question for you")

# What kind of question it is.
_DIRECTED = phrases("you, your, you'd, you're, should i, shall i, can i, may i, should we, shall we, do we, me to")
_OPENS_RHETORIC = phrases("why, so why, but why, so what was, what changed, what happened, how does it work")
_ENGLISH = phrases("the, it, did, does, this, that, what*, why, how, which, are, and, should")

# What comes before and after it.
_KEEPS_IT_OPEN = phrases(
    "let me know, tell me, give me, once, i'll, i will, i need, i'd, if, reply, wait*, thanks, please, otherwise,"
    "this will, this helps, this affects, this determines, recommend*, feel free, for example, e g, is fine,"
    "are fine, is enough, either, or, default*"
)
_OWN_ANSWER = phrases("yes, no, because, not, it was, it is, it did, it does, it turns out, turns out")
_FOR_OTHERS = phrases("questions to raise, questions to ask, questions to put")
_FOR_THE_READER = phrases("you*, need*, before, but, open, few, confirm*, clarif*, decid*")


class Ending:
    """`question` runs from what is asked to the message's end, so that it holds the choices. Empty for `none`."""

    __slots__ = ("kind", "question")

    def __init__(self, kind: EndingKind, question: str = "") -> None:
        self.kind = kind
        self.question = question


def ending_of(message: str) -> Ending:
    message = message.strip()
    said = _own_words(message)
    first_lines: dict[EndingKind, int] = {}
    for index in _closing_part(said):
        first_lines.setdefault(_classify(said[index], said[:index], said[index + 1 :]), said[index].line)
    for one, following in pairwise(said):  # Options can be of any length.
        if one.is_question and one.has(_DIRECTED) and following.starts_with(phrases("option")):
            first_lines.setdefault("waits", one.line)
    if first_lines.keys() <= {"none"}:  # A question to the user counts at least as an offer, however early.
        earlier = (one for one in said if one.is_question and one.has(_DIRECTED) and not one.is_heading)
        if first := next(earlier, None):
            first_lines["offers"] = first.line
    kinds: tuple[EndingKind, ...] = ("waits", "offers")
    for kind in kinds:
        if kind in first_lines:
            return Ending(kind, "\n".join(message[-_TAIL_CHARS:].split("\n")[first_lines[kind] :]).strip())
    return Ending("none")


def waiting_question(message: str) -> str | None:
    """The question that `message` waits on, if it does."""
    ending = ending_of(message)
    return ending.question if ending.kind == "waits" else None


def _own_words(message: str) -> list[Sentence]:
    """The sentences near the end. A quotation counts only if it stands alone or is announced as the question."""
    said = [one for one in sentences(masked(message)[-_TAIL_CHARS:]) if one.words.strip() or one.is_question]
    unquoted = [one for one in said if one.words.strip("x ")]
    if unquoted and not unquoted[-1].has(_ANNOUNCES_A_QUESTION):
        return said
    without_quotes = message.translate(str.maketrans('>"“”', "    "))
    return sentences(masked(without_quotes)[-_TAIL_CHARS:])


def _closing_part(said: list[Sentence]) -> range:
    """The last sentences, with any lists among them."""
    start, remarks = len(said), 0
    while start > 0 and remarks <= _MOST_REMARKS:
        start -= 1
        remarks += 0 if said[start].is_listed or said[start].is_question else len(said[start].text)
    return range(start, len(said))


def _classify(sentence: Sentence, before: list[Sentence], after: list[Sentence]) -> EndingKind:
    lacks_its_mark = sentence.starts_with(_OPENS_A_QUESTION) and not (sentence.is_listed or sentence.is_heading)
    if sentence.is_question or lacks_its_mark or opens_a_choice(sentence, after):
        return _classify_question(sentence, before, after)
    if is_request(sentence) or _is_a_prompt(sentence, after):
        is_conditional = sentence.has(_CONDITION) and not reports_back(sentence)
        can_be_ignored = is_conditional or is_optional(sentence, before, after)
        return "offers" if can_be_ignored and not sentence.has(GO_AHEAD) else "waits"
    if sentence.has(_INVITATION) and not sentence.is_listed:
        return "waits" if sentence.has(phrases("before i, before we")) else "offers"
    if sentence.has(_PLEASE_IN_OTHER_LANGUAGES) and all(one.is_listed for one in after):
        return "offers"
    return "none"


def _is_a_prompt(sentence: Sentence, after: list[Sentence]) -> bool:
    """As a program's: "Continue (y/n)", "Your choice:"."""
    is_a_field = sentence.text.rstrip("* ").endswith(":") and sentence.starts_with(phrases("your, enter"))
    return not after and (is_a_field or sentence.text.lower().endswith(("(y/n)", "[y/n]", "(yes/no)")))


def _classify_question(question: Sentence, before: list[Sentence], after: list[Sentence]) -> EndingKind:
    remarks = [one for one in after if not one.is_question and (one.line == question.line or not one.is_listed)]
    if question.is_listed and " | " in question.text and len(question.text.rpartition("|")[2].split()) < 3:
        return "none"  # It heads a table's column, as "Match?" does.
    if question.is_listed and (lead_in := _lead_in(before)):
        if opens_a_choice(lead_in, [question]):
            return "none"  # It is an option of the question above the list.
        if not lead_in.has(_FOR_THE_READER) and (is_finished([lead_in]) or lead_in.has(_FOR_OTHERS)):
            return "none"  # The questions are what the agent produced, such as a quiz.
    if question.words in phrases("what changed, what happened") and after:
        return "none"  # It serves as a heading.
    if remarks and not _stays_open(question, remarks):
        is_rhetorical = question.is_heading or question.is_listed or _sounds_rhetorical(question)
        return "none" if is_rhetorical or remarks[0].starts_with(_OWN_ANSWER) else "offers"
    return "offers" if is_optional(question, before, after) else "waits"


def _lead_in(before: list[Sentence]) -> Sentence | None:
    return next((one for one in reversed(before) if not one.is_listed), None)


def _stays_open(question: Sentence, remarks: list[Sentence]) -> bool:
    """Whether what follows a question leaves it to the user. The agent may have answered it itself."""
    first = remarks[0]
    sums_up = question.is_listed and first.line == question.line and not first.text.endswith((".", ")", "。"))
    if sums_up or (first.starts_with(_OWN_ANSWER) and not question.has(_DIRECTED)):
        return False
    is_english = question.has(_ENGLISH)
    is_the_end = len(remarks) <= 2 and not is_finished(remarks)
    if question.is_heading:
        return is_the_end and (question.has(phrases("question, do you, would you")) or not is_english)
    if question.has(_DIRECTED):
        return True
    if _sounds_rhetorical(question):
        return False
    is_choice = question.has(phrases("which, or, should"))
    return is_the_end or is_choice or not is_english or first.has(_KEEPS_IT_OPEN) or first.text.startswith("(")


def _sounds_rhetorical(question: Sentence) -> bool:
    is_a_fragment = question.starts_with(phrases("the")) and len(question.words.split()) <= 4  # "The result?"
    return is_a_fragment or question.starts_with(_OPENS_RHETORIC)
