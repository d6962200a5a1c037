"""The questions in an agent's prose: which they are, whom they are for, and whether the agent waits."""

import re
from itertools import pairwise
from typing import NamedTuple

from askgate.prose.endings import waiting_question
from askgate.prose.sentences import SPEAKER, Sentence, own_sentences, phrases, sentences

_ENDING_CHARS = 2000
_WAITING_CUES = (
    *("?", "\uff1f", "\u061f", "か。", "please", " me ", "you", "confirm", "reply", "choose", "pick", "approv"),
    *("to proceed", "to continue", "should i", "shall ", "need to know"),
)

# What kind of question it is.
_TO_THE_USER = phrases(
    "do you*, would you*, did you*, are you*, will you*, can you*, could you*, have you*, you want*, you prefer*,"
    "you like*, want me to, your prefer*"
)
_A_CHOICE = r"\b(?:should|shall|must|(?:can|may) i|ok(?:ay)? (?:to|if)|do we want|is it (?:ok|fine)|be better)\b"
_ALTERNATIVES = r"^(?!(?:is|are|was|were|does|did|has|have)\b).* or "  # "Is it this or that?" asks for a fact.
_NOT_ASKED = (
    r"^(?:(?:so|but|and|now|wait|hmm)\W+)*(?:why|how come|what(?:'s| is) (?:going on|wrong|left|next)|what went"
    r"|what if|do you see)\b|\b(?:reads?|says?|asks?|shows?|prompt|message|label|text|story|title)(?: is)?:"
)
_INTRODUCES_QUESTIONS = phrases(
    "you, you'*, decide, clarify, confirm, unclear, before i, before i'*, few questions, open questions,"
    "two questions, three questions, quick questions"
)

# What the agent says next.
_ANSWERS_ITSELF = r"^(?:yes|no|nope|not really|because)\b(?! (?:answer|reply|response|preference|word))"
_LOOKS = (
    r"\b(?:let me|let's|i'll|i will|i need to|i should|going to|time to|i'd better)"
    r" (?:first |now |just |quickly |go |also |take a |have a )*"
    r"(?:(?:double-|re-?)?(?:check|read|run)|look|see|verify|confirm|search|grep|find|inspect|investigate|test|try"
    r"|trace|ping|query|dig|examine|explore|think|measure|open|review|compare|debug|ask|figure|work out|pull|print)\b"
    r"|^(?:checking|looking|searching|reading|verifying|running|testing|investigating|grepping|opening)\b"
    r"|\b(?:to|and) (?:find|see|check)\b"
)
_CHOOSES = (
    rf"{SPEAKER}(?:(?:go|going|went|gone|stick|sticking) (?:with|for|ahead)\b|assum|default|pick|cho|opt|proceed|treat)"
    r"|^(?:going|sticking|proceeding|continuing|defaulting|assuming|carrying on)\b|\w it is\.$"
)
_FOR_NOW = phrases(
    "for now, in the meantime, meanwhile, for the time being, unless you, unless you'*, until you, until you'*,"
    "until i hear, either way"
)
_GOES_ON = r"\b(?:i'll|i will|i'm \w+ing|i've|i used|i kept|i left)\b|^(?!\w*thing)\w+ing\b"
_HAS_CHOSEN = rf"{SPEAKER}(?:(?:went|gone) (?:with|for|ahead)|chosen?|picked|opted|defaulted)\b"
_WAITS = phrases("wait*, stop*, hold*, pause*")
_HOLDS_BACK = phrases("i'll wait, i'll pause, i'll hold, i'll stop, i will wait, while i wait, while you")
_CITES_A_SOURCE = r"^(?:the|our|your) [^,]{1,40} (?:says|states|requires|specifies|shows)\b(?! (?:nothing|no)\b)"


# Whether a question only lists the options of the one before.
_CONTINUES = r"(?i)\W*(?:or|e\.g|for example|for instance|such as|something like|maybe|perhaps)\b"
_OPEN_QUESTION = r"(?i)\b(?:which|what|where|when|who|how)\b"


class PassingQuestion(NamedTuple):
    text: str
    is_decided: bool  # Whether the agent says that it has chosen for the user.


def question_waited_on(message: str) -> str | None:
    """The question that a turn's last message waits on, unless the agent has already acted on its own answer."""
    ending = message[-_ENDING_CHARS:].lower()
    if not any(cue in ending for cue in _WAITING_CUES):  # Reading every message closely would be most of the cost.
        return None
    question = waiting_question(message)
    _, mark, remarks = (question or "").rpartition("?")
    return None if mark and any(sentence.matches(_HAS_CHOSEN) for sentence in own_sentences(remarks)[:1]) else question


def passing_questions(text: str) -> list[PassingQuestion]:
    """The questions in `text` that are the user's to answer. Not those that the agent answers by looking."""
    if "?" not in text:
        return []
    found = []
    said = own_sentences(text)
    if any(sentence.has(_HOLDS_BACK) for sentence in said):  # What it does next is something else.
        return []
    # Without an introduction, a list of questions is what the agent is writing, such as a quiz.
    asks_in_lists = any(sentence.is_listed for sentence in said) and any(
        sentence.has(_INTRODUCES_QUESTIONS) for sentence in said if not sentence.is_listed
    )
    remarks: list[Sentence] = []  # The next two sentences that are not questions.
    for sentence in reversed(said):
        if not sentence.is_question:
            remarks = [sentence, *remarks[:1]]
        elif (
            not sentence.is_label and (asks_in_lists or not sentence.is_listed) and _is_for_the_user(sentence, remarks)
        ):
            found.append(PassingQuestion(sentence.quotation, is_decided=any(map(_decides, remarks))))
    return found[::-1]


def goes_on_alone(text: str) -> bool:
    """Whether the agent says that it chooses for the user."""
    return any(map(_decides, own_sentences(text)))


def split_questions(ending: str) -> list[str]:
    """Each question by itself, or the whole of a request that has no question mark."""
    asked = [sentence.text.replace("**", "") for sentence in sentences(ending) if sentence.is_question]
    return asked[:10] or [ending]


def answers_needed(asked: list[str]) -> int:
    """How many answers the questions need. "Postgres or SQLite?" after "Which database?" needs none of its own."""
    return len(asked) - sum(_spells_out(before, question) for before, question in pairwise(asked))


def _is_for_the_user(question: Sentence, remarks: list[Sentence]) -> bool:
    first = remarks[0] if remarks else None
    if first and (first.matches(_ANSWERS_ITSELF) or (first.matches(_LOOKS) and not first.matches(_CHOOSES))):
        return False
    if question.matches(_NOT_ASKED) or (first and first.matches(_CITES_A_SOURCE) and not question.has(_TO_THE_USER)):
        return False
    if question.has(_TO_THE_USER):
        return True
    if question.matches(_A_CHOICE):
        if not first:
            return " we " not in question.words  # "Should we?", and then a call, is thinking aloud.
        return first.matches(_GOES_ON) or any(map(_decides, remarks))
    return first is not None and (_decides(first) or (question.matches(_ALTERNATIVES) and first.matches(_GOES_ON)))


def _decides(sentence: Sentence) -> bool:
    return (sentence.matches(_CHOOSES) or sentence.has(_FOR_NOW)) and not sentence.has(_WAITS)


def _spells_out(before: str, question: str) -> bool:
    if re.match(_CONTINUES, question):
        return True
    return " or " in question and bool(re.search(_OPEN_QUESTION, before)) and not re.match(_OPEN_QUESTION, question)
