"""Finding assumptions, and questions asked in passing, in what an agent says. The phrases are English.

The patterns are kept as text, so `re` compiles only those that a message needs. They read lower case.
"""

from __future__ import annotations

import re

from askgate.gates.sentences import Sentence, masked, sentences

_LONGEST_SENTENCE = 600  # Bounds what a pattern can cost.
_I = r"\b(?:i|we)(?:'ve|'ll|'m|'re| have| will| am| are)?(?: going to| had to)?(?: also| just| simply| therefore)? "

_ENDING_CHARS = 2000
_WAITING_CUES = (
    *("?", "\uff1f", "\u061f", "か。", "please", " me ", "you", "confirm", "reply", "choose", "pick", "approv"),
    *("to proceed", "to continue", "should i", "shall ", "need to know"),
)

_ASSUMPTION_CUES = (
    "ssum",
    "resum",
    "guessed",
    "to mean",
    "nterpret",
    "specify",
    "specified",
    "t say",
    "t tell me",
    "ilent",
)
_ASSUMES = (
    rf"{_I}(?:(?:as|pre)sum(?:e|ed|ing)|guessed)\b|\blet(?: me|'s) (?:just )?assume"
    r"|^(?:note: )?assumed\b|\b(?:my|working) assumption\b|^(?:\w+ )?assumptions?(?: made| i made)?: *(?!none)\w"
    r"|^(?:my|these|the) (?:figures?|estimates?|numbers|totals?|calculations?|forecast) assumes?\b"
    r"|^assuming [^,]*(?:$|, (?:so )?i(?:'ve|'ll| have| will)? (?:\w+ed|went|wrote|set|kept|left|made|go|use)\b)"
    rf"|{_I}.{{0,80}}\b(?:(?:on|under|with|made) the assumption|, assuming)\b|^\w+ing (?:on|under|with) the assumption"
    rf"|{_I}(?:(?:took|taken|taking|read|understood) .{{1,60}} to mean|interpret(?:ed|ing) .{{1,60}} (?:as|to mean)) "
)
_NOT_TOLD = r"(?:n't|not) (?:specify|specified|say|tell me)\b|\b(?:no|none) .{0,40}specified|\bunspecified|\bsilent on"
_CHOSE = (
    r"\bi(?:'ve|'ll|'m| have| will| am)? (?:\w+ed|\w+ing|go|went|gone|use|chosen?|pick|default|set|kept|made|left)\b"
)
_CORRECTED = (
    r"\b(?:wrong(?:ly)?|incorrect(?:ly)?|mistaken(?:ly)?|initially|originally|at first|earlier|turn(?:s|ed) out)\b"
    r"|\b(?:actually|confirmed|verified|was right|was correct|holds)\b|\b(?:if|when|whether|before) (?:i|we) assume"
    r"|\bassumed\b.*\bbut\b(?!.*\b(?:you|let me know|tell me|easy|can|n't|not)\b)"
    r"|\bassum\w+ .*\b(?:(?:tests?|build|ci|checks?) (?:pass|succeed|is green|are green)|fail\w* because|goes well)"
)
_INVITES_CORRECTION = r"\bif (?:that|this|it|i)(?:'s| is|'m| am) (?:wrong|incorrect|mistaken)|\b(?:not|n't) \w+ed\b"
_ASSUMPTIONS_HEADING = r"(?:\w+ ){0,2}assumptions?(?: (?:that )?(?:i )?made)?|(?:what )?i assumed(?: the following)?"

_LOOKS = (
    r"\b(?:let me|let's|i'll|i will|i need to|i should|i'm going to|going to|time to|i'd better)"
    r" (?:first |now |just |quickly |go |also |take a |have a )*"
    r"(?:(?:double-|re-?)?(?:check|read|run)|look|see|verify|confirm|search|grep|find|inspect|investigate|test|try"
    r"|trace|ping|query|dig|examine|explore|think|measure|open|review|compare|debug|ask|figure|work out)\b"
    r"|^(?:checking|looking|searching|reading|verifying|running|testing|investigating)\b"
)
_DECIDES = (
    rf"{_I}(?:go|going|went|gone|stick|sticking) (?:with|for|ahead)\b"
    rf"|{_I}(?:assum|default|pick|cho|opt|guess|proceed|treat)"
    r"|^(?:going|sticking|proceeding|continuing|defaulting|assuming|moving on|carrying on)\b"
    r"|\b(?:for now|in the meantime|meanwhile|for the time being|unless you|until (?:you|i hear)|either way)\b"
)
_GOES_ON = r"\b(?:i'll|i will|i'm \w+ing|i've|i used|i kept|i left)\b|^(?!\w*thing)\w+ing\b"
_HAS_DECIDED = rf"{_I}(?:(?:went|gone) (?:with|for|ahead)|chosen?|picked|opted|defaulted)\b"
_TO_THE_USER = r"\b(?:(?:do|would|did|are|will|can|could|have) you|you (?:want|prefer|like)|want me to|your)\b"
_A_CHOICE = r"\b(?:should|shall|(?:can|may) i|ok(?:ay)? (?:to|if)|do we want|is it (?:ok|fine|acceptable))\b"
_A_PUZZLE = (
    r"^(?:(?:so|but|and|now|wait|hmm)\W+)*(?:why|how come|what(?:'s| is) (?:going on|wrong)"
    r"|what (?:went|if)|do you see)\b"
)
_INTRODUCES_QUESTIONS = r"\b(?:you|decide|clarify|confirm|unclear|before i|(?:few|open|two|three|quick) questions)\b"
_ANSWERS_ITSELF = r"^(?:yes|no|nope|not really|because)\b(?! (?:answer|reply|response|preference|word))"


class _Sentence:
    def __init__(self, prose: Sentence, original: str, line: str) -> None:
        self.text = original[:_LONGEST_SENTENCE].replace("**", "").strip("# ")
        self.words = prose.text[:_LONGEST_SENTENCE].lower().replace("’", "'").replace("*", "").strip("#_() ")
        self.line = prose.line
        self.is_question = prose.is_question
        self.is_listed = prose.is_listed
        self.is_label = line.startswith(("#", "|"))  # A heading, or a row of a table.

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None


def _read(text: str) -> list[_Sentence]:
    """Patterns see each sentence without its code and quotations. Its `text` has them."""
    prose = masked(text)
    lines = prose.split("\n")
    found, end = [], 0
    for sentence in sentences(prose):
        start = prose.index(sentence.text, end)
        end = start + len(sentence.text)
        found.append(_Sentence(sentence, text[start:end], lines[sentence.line]))
    return found


def assumptions_in(text: str) -> list[str]:
    """The sentences in which the agent says that it took something for granted, and lets that stand."""
    if not any(cue in text for cue in _ASSUMPTION_CUES):
        return []
    found = []
    is_listing = False
    said = _read(text)
    for index, sentence in enumerate(said):
        is_listing = is_listing and sentence.is_listed
        if is_listing:
            if sentence.line != said[index - 1].line and not sentence.words.startswith(("none", "n/a")):
                found.append(sentence.text)
        elif not any(cue in sentence.words for cue in _ASSUMPTION_CUES):
            continue
        elif re.fullmatch(_ASSUMPTIONS_HEADING, sentence.words.rstrip(": ")):
            is_listing = True
        elif _assumes(sentence) and not any(map(_takes_back, said[index : index + 2])):
            found.append(sentence.text)
    return found


def _assumes(sentence: _Sentence) -> bool:
    if sentence.is_question:
        return False
    return sentence.has(_ASSUMES) or (sentence.has(_NOT_TOLD) and sentence.has(_CHOSE))


def _takes_back(sentence: _Sentence) -> bool:
    """Whether the agent corrects the assumption, or sets out to check it."""
    checks = sentence.has(r"\b(?:let me|i'll|i need to|i should) (?:\w+[ -])?(?:verify|confirm|check (?:that|it|th))")
    return checks or (sentence.has(_CORRECTED) and not sentence.has(_INVITES_CORRECTION))


class PassingQuestion:
    def __init__(self, text: str, *, is_decided: bool) -> None:
        self.text = text
        self.is_decided = is_decided  # Whether the agent says that it has chosen for the user.


def passing_questions(text: str) -> list[PassingQuestion]:
    """The questions in `text` that are the user's to answer. Not those that the agent answers by looking."""
    if "?" not in text:
        return []
    found = []
    said = _read(text)
    is_content = not any(one.has(_INTRODUCES_QUESTIONS) for one in said if not one.is_listed)
    remarks: list[_Sentence] = []  # What follows the sentence, without other questions.
    for sentence in reversed(said):
        if not sentence.is_question:
            remarks = [sentence, *remarks[:1]]
        elif not sentence.is_label and _is_for_the_user(sentence, remarks, is_content):
            found.append(PassingQuestion(sentence.text, is_decided=any(remark.has(_DECIDES) for remark in remarks)))
    return found[::-1]


def _is_for_the_user(question: _Sentence, remarks: list[_Sentence], is_content: bool) -> bool:
    """`is_content` says that a list in the message is what the agent is writing, as for a quiz."""
    if question.has(_A_PUZZLE):
        return False
    if not remarks:
        return not (question.is_listed and is_content) and (question.has(_TO_THE_USER) or question.has(_A_CHOICE))
    first = remarks[0]
    if first.has(_ANSWERS_ITSELF) or (first.has(_LOOKS) and not first.has(_DECIDES)):
        return False
    if question.has(_TO_THE_USER) and not question.is_listed:
        return True
    if question.has(_TO_THE_USER) or question.has(_A_CHOICE):
        return first.has(_GOES_ON) or any(remark.has(_DECIDES) for remark in remarks)
    return first.has(_DECIDES) or (" or " in question.words and first.has(_GOES_ON))


def question_waited_on(message: str) -> str | None:
    """Most messages show at a glance that they ask nothing, and reading them closely would be most of the cost."""
    ending = message[-_ENDING_CHARS:].lower()
    if not any(cue in ending for cue in _WAITING_CUES):
        return None
    from askgate.gates.prose import waiting_question

    question = waiting_question(message)
    if question and (asked := passing_questions(question)) and asked[-1].is_decided:
        return None if any(sentence.has(_HAS_DECIDED) for sentence in _read(question.rpartition("?")[2])) else question
    return question


def goes_on_alone(text: str) -> bool:
    """Whether the agent says that it has chosen for the user."""
    return any(sentence.has(_DECIDES) and not sentence.has(r"\b(?:wait|stop|hold|pause)") for sentence in _read(text))


def share_a_topic(one: str, other: str) -> bool:
    """Loose on purpose: a match only ever withholds a finding."""
    return bool(_stems(one) & _stems(other))


def _stems(text: str) -> set[str]:
    common = {"shoul", "would", "which", "what", "want", "that", "this", "with", "have", "like", "your", "there"}
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())} - common
