"""Finding the questions in an agent's prose: one that it waits on, and those that it asks in passing."""

from __future__ import annotations

import re

from askgate.prose.statements import SPEAKER, Statement, statements

_ENDING_CHARS = 2000
_WAITING_CUES = (
    *("?", "\uff1f", "\u061f", "か。", "please", " me ", "you", "confirm", "reply", "choose", "pick", "approv"),
    *("to proceed", "to continue", "should i", "shall ", "need to know"),
)

# What kind of question it is.
_TO_THE_USER = r"\b(?:(?:do|would|did|are|will|can|could|have) you|you (?:want|prefer|like)|want me to|your prefer)"
_A_CHOICE = r"\b(?:should|shall|must|(?:can|may) i|ok(?:ay)? (?:to|if)|do we want|is it (?:ok|fine)|be better)\b"
_ALTERNATIVES = r"^(?!(?:is|are|was|were|does|did|has|have)\b).* or "  # "Is it this or that?" asks for a fact.
_NOT_ASKED = (
    r"^(?:(?:so|but|and|now|wait|hmm)\W+)*(?:why|how come|what(?:'s| is) (?:going on|wrong|left|next)|what went"
    r"|what if|do you see)\b|\b(?:reads?|says?|asks?|shows?|prompt|message|label|text|story|title)(?: is)?:"
)
_INTRODUCES_QUESTIONS = r"\b(?:you|decide|clarify|confirm|unclear|before i|(?:few|open|two|three|quick) questions)\b"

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
_FOR_NOW = r"\b(?:for now|in the meantime|meanwhile|for the time being|unless you|until (?:you|i hear)|either way)\b"
_GOES_ON = r"\b(?:i'll|i will|i'm \w+ing|i've|i used|i kept|i left)\b|^(?!\w*thing)\w+ing\b"
_HAS_CHOSEN = rf"{SPEAKER}(?:(?:went|gone) (?:with|for|ahead)|chosen?|picked|opted|defaulted)\b"
_WAITS = r"\b(?:wait|stop|hold|pause)"
_CITES_A_SOURCE = r"^(?:the|our|your) [^,]{1,40} (?:says|states|requires|specifies|shows)\b(?! (?:nothing|no)\b)"

# What the user says next.
_CARRY_ON = r"(?:(?:ok|okay|just|please)\W+)*(?:continue|go on|carry on|keep going|resume)(?:\W+please)?\W*"
_ASKS_TO_CARRY_ON = r"\b(?:continue|go on|go ahead|carry on|keep going|resume|proceed)\b"

_COMMON_STEMS = {"shoul", "would", "which", "what", "want", "that", "this", "with", "have", "like", "your", "there"}


class PassingQuestion:
    def __init__(self, text: str, *, is_decided: bool) -> None:
        self.text = text
        self.is_decided = is_decided  # Whether the agent says that it has chosen for the user.


def question_waited_on(message: str) -> str | None:
    """The question that a turn's last message waits on, unless the agent has already acted on its own answer."""
    ending = message[-_ENDING_CHARS:].lower()
    if not any(cue in ending for cue in _WAITING_CUES):  # Reading every message closely would be most of the cost.
        return None
    from askgate.prose.endings import waiting_question

    question = waiting_question(message)
    _, mark, remarks = (question or "").rpartition("?")
    return None if mark and any(one.has(_HAS_CHOSEN) for one in statements(remarks)[:1]) else question


def passing_questions(text: str) -> list[PassingQuestion]:
    """The questions in `text` that are the user's to answer. Not those that the agent answers by looking."""
    if "?" not in text:
        return []
    found = []
    said = statements(text)
    # Without an introduction, a list of questions is what the agent is writing, such as a quiz.
    asks_in_lists = any(one.is_listed for one in said) and any(
        one.has(_INTRODUCES_QUESTIONS) for one in said if not one.is_listed
    )
    remarks: list[Statement] = []  # The next two sentences that are not questions.
    for sentence in reversed(said):
        if not sentence.is_question:
            remarks = [sentence, *remarks[:1]]
        elif (
            not sentence.is_label and (asks_in_lists or not sentence.is_listed) and _is_for_the_user(sentence, remarks)
        ):
            found.append(PassingQuestion(sentence.text, is_decided=any(map(_decides, remarks))))
    return found[::-1]


def goes_on_alone(text: str) -> bool:
    """Whether the agent says that it chooses for the user."""
    return any(map(_decides, statements(text)))


def leaves_unanswered(question: str, message: str) -> bool:
    """Whether the user only says "continue", to a question that asks something else."""
    return bool(re.fullmatch(_CARRY_ON, message.strip().lower())) and not re.search(_ASKS_TO_CARRY_ON, question.lower())


def share_a_topic(one: str, other: str) -> bool:
    """Loose on purpose: a match can only remove a finding, never make one."""
    return bool(_stems(one) & _stems(other))


def _is_for_the_user(question: Statement, remarks: list[Statement]) -> bool:
    first = remarks[0] if remarks else None
    if first and (first.has(_ANSWERS_ITSELF) or (first.has(_LOOKS) and not first.has(_CHOOSES))):
        return False
    if question.has(_NOT_ASKED) or (first and first.has(_CITES_A_SOURCE) and not question.has(_TO_THE_USER)):
        return False
    if question.has(_TO_THE_USER):
        return True
    if question.has(_A_CHOICE):
        return not first or first.has(_GOES_ON) or any(map(_decides, remarks))
    return first is not None and (_decides(first) or (question.has(_ALTERNATIVES) and first.has(_GOES_ON)))


def _decides(sentence: Statement) -> bool:
    return (sentence.has(_CHOOSES) or sentence.has(_FOR_NOW)) and not sentence.has(_WAITS)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())} - _COMMON_STEMS
