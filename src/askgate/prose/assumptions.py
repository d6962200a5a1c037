"""Finding the sentences in which an agent says that it took something for granted, or chose for the user."""

import re

from askgate.prose.sentences import SPEAKER, Sentence, own_sentences, phrases

# For speed, a text without any of these is skipped. Some lack their first letter, to match a capital too.
_CUES = (
    *("ssum", "resum", "guess", "to mean", "nterpret", "take it that"),
    *("specify", "specified", "t say", "t tell me", "t mention", "silent on"),
    *("went with", "gone with", "defaulted", "I chose", "chosen", "I picked", "opted", "I decided", "ment call"),
)
# Each is a pattern by itself, so that a hook compiles no more of them than it tries.
_ASSUMES = (
    rf"{SPEAKER}(?:(?:as|pre)sum(?:e|ed|ing)|guessed|guessing(?= you mean)|take it that)\b",
    rf"{SPEAKER}(?:made|am making) (?:the|an|one) assumption\b",
    r"\blet me (?:just )?assume|\bwe(?:'ll| will|'ve| have) assume|^(?:note: )?assumed\b",
    r"\bmy (?:\w+ )?assumption (?:here )?is\b",
    r"^(?:(?:key|main|one|my|working) )?assumptions?(?: made| i made)?: *(?!none)\w",
    r"^(?:my|these|the) (?:figures?|estimates?|numbers|totals?|calculations?|forecast) assumes?\b",
    r"^assuming [^,]*(?:$|, (?:so )?i(?:'ve|'ll| have| will)? (?:\w+ed|went|wrote|set|kept|left|made|go|use)\b)",
    r"(?:\bi\b.{0,80}|^\w+ing )(?:(?:on|under|with) the assumption|, assuming)\b",
    r"\bi(?:'ve|'m| have| am)? (?:(?:took|taken|taking|read) .{1,60} to mean|interpret\w+ .{1,60} (?:as|to mean))",
)
_DISCLOSES = (
    rf"{SPEAKER}(?:(?:went|gone) with|defaulted|chosen?|picked(?! up)|opted|decided)\b"
    r"|\b(?:i made|i've made|one|my) (?:a |one |\w+ )?judge?ment call\b|^(?:a )?judge?ment call ?[:—-]"
)
_WAS_TOLD = (
    r"\b(?:as|like|since|because|what|option) you\b(?! did)|\byou(?:'d|'ve| had| have)? (?:picked|chose|selected|asked)"
    r"|\b(?:your (?:\w+ )?|as )(?:sugg|pref|req|agree|choice|pick|answer)"
)
_NOT_TOLD = (
    r"\b(?:you|request|brief|spec|ticket|issue|task|docs) (?:did|do|does)(?:n't| not) (?:specify|say|tell me|mention)"
    r"|(?:n't|\bnot|\bno .{0,40}) specified|\bunspecified|\bsilent on"
)
_CHOSE = r"\bso " + SPEAKER + r"|, " + SPEAKER + r"(?:\w+ed|\w+ing|go|went|use|chose|pick|default|set|kept|made|left)\b"
_ASKS_INSTEAD = phrases("ask*, check*, look*, wait*, stop*, need*, can't, cannot, won't")
_NO_CHOICE = "|".join(
    (
        r"\b(?:if|when|whether|before|than) i assume|\bassumed? (?:you'll|you'd|you know|too much|nothing)",
        r"\bassum\w+ .*\b(?:(?:tests?|build|ci|checks?) (?:pass|succeed|is green|are green)|because .*fail|goes well)",
        r"\bassum\w+ .*\b(?:fail\w*|broken|error) (?:because|is caused)|\b(?:initially|originally|at first|earlier)\b",
        r"\bassumed\b.*\bbut\b(?!.*\b(?:you|let me know|tell me|easy|can|could|haven't|didn't)\b)",
    )
)
_CHECKS = (
    r"\b(?:let me|i'll|i need to|i should) (?:\w+[ -])?(?:verify|confirm|check (?:that|it|this|to))"
    r"|^let(?: me|'s) (?:take a |have a )?(?:look|check|see|find out)\W*$"
)
_SETTLED = phrases(
    "wrong, wrongly, incorrect, incorrectly, mistaken, mistakenly, my mistake, turns out, turned out, in fact,"
    "is actually, confirms, confirmed, verified, was right, was correct, sorry, apologies"
)
_STILL_OPEN = r"\bif\b|(?:not|n't) (?:yet |been )?(?:confirmed|verified)"
_HEADING = r"(?:\w+ ){0,2}assumptions?(?: (?:that )?(?:i )?made)?|(?:what )?i assumed(?: the following)?"
_HEADING += r"|(?:\w+ ){0,2}judge?ment calls?(?: (?:that )?i made)?"


def assumptions_in(text: str) -> list[str]:
    """The sentences that state an assumption, without those that the agent corrects or sets out to check."""
    if not _has_a_cue(text):
        return []
    found = []
    is_listing = False
    said = own_sentences(text)
    for index, sentence in enumerate(said):
        is_listing = is_listing and sentence.is_listed
        if is_listing:
            if sentence.line != said[index - 1].line and not sentence.plain.startswith(("none", "n/a")):
                found.append(sentence.quotation)
        elif not _has_a_cue(sentence.text):
            continue
        elif re.fullmatch(_HEADING, sentence.plain.rstrip(": ")):
            is_listing = True
        elif _assumes(sentence) and not any(map(_retracts, said[index : index + 2])):
            found.append(sentence.quotation)
    return found


def _has_a_cue(text: str) -> bool:
    return any(cue in text for cue in _CUES)


def _assumes(sentence: Sentence) -> bool:
    if sentence.is_question:
        return False
    if any(map(sentence.matches, _ASSUMES)):
        return not sentence.matches(_NO_CHOICE)
    if sentence.matches(_DISCLOSES):
        return not (sentence.matches(_WAS_TOLD) or sentence.matches(_NO_CHOICE))
    return sentence.matches(_NOT_TOLD) and sentence.matches(_CHOSE) and not sentence.has(_ASKS_INSTEAD)


def _retracts(sentence: Sentence) -> bool:
    return sentence.matches(_CHECKS) or (sentence.has(_SETTLED) and not sentence.matches(_STILL_OPEN))
