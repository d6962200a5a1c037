"""What a message typed in chat does: it replies to the agent's question, sets it aside, or corrects the agent."""

import re

from askgate.prose.sentences import own_sentences, phrases, sentences
from askgate.prose.words import Words

_SETS_ASIDE = phrases(
    "never mind, nevermind, forget it, forget that, forget about, unrelated, by the way, btw, different question, "
    "different topic, another topic, something else, change of plan*, new task, before that, before we, before you, "
    "hold on, hang on, not now, ask me later, decide later, come back to, get back to, skip that, skip this, "
    "ignore that, don't know, do not know, no idea, not sure, let me think, i'll think, haven't decided"
)
_OPENERS = phrases("actually, ok, okay, oh, hmm, also, and, now, first, next, please, instead, wait, just, hey, so")
_ANSWERS = phrases(
    "yes, yeah, yep, no, nope, sure, use, go with, go for, let's go, let's use, pick, choose, take, keep, leave, "
    "make it, call it, name it, set it, put it, option, the first, the second, the third, the last, the former, "
    "the latter, both, neither, either, none, all, i prefer, i'd, i want, i think, we use, we want, we're, we need, "
    "it should, it's, don't, do not, do it, go ahead, stick, only"
)
_TASKS = phrases(
    "fix, run, write, show, list, explain, update, add, create, refactor, rename, delete, remove, open, check, look, "
    "tell, commit, push, read, find, implement, build, review, summari*, bump, print, translate, help, give, "
    "generate, install, deploy, debug, change, move, clean, format, test, search, revert, undo, let's, make"
)
_ASKS = phrases("what, what's, why, how, where, when, who, which, can you, could you, would you, is there, do you")
_NO_CHOICE = phrases("go on, continue, carry on, keep going, thanks, thank you, hi, hello, stop, later, wait, skip")
_COMMAND = r"[/$][A-Za-z][\w:-]*(?:\s|$)|!\S|# "
_CARRY_ON = r"(?:(?:ok|okay|just|please)\W+)*(?:continue|go on|carry on|keep going|resume)(?:\W+please)?\W*"
_ASKS_TO_CARRY_ON = r"\b(?:continue|go on|go ahead|carry on|keep going|resume|proceed)\b"
_LONGEST_BARE_ANSWER = 6  # In words.
_MOST_NEW_WORDS = 2

_LEAD_IN = r"^(?:(?:no+|nope|wait|hm+|oh|oops|ugh|ok|okay|actually|please|but|and|so|also|hey|sorry|just)\b\W*)*"
_REQUEST = (
    _LEAD_IN + r"(?:(?:can|could|would) (?:you|we) |let'?s |(?:i'd like|i want) (?:you )?to |(?:you|we) should )?"
)
_CORRECTIONS = (
    # It undoes the work,
    _REQUEST + r"(?:please |just )?(?:(?:revert|undo|roll ?back)"
    r"(?!\w| (?:\w+ )?(?:is|was|does|fails|has)(?:n't)?\b| commit \w*\d)"
    r"|(?:put|bring|change|add|move|switch) .{0,40}\bback\b)",
    r"\b(?:revert|undo) (?:that|this|those|these|it|your)\b|\b(?:remove|delete) .{1,40} again\W*(?:,|$)",
    # says again what was meant,
    r"(?<!\bam )(?<!\bwas )\bi (?:meant(?! to (?:ask|add|mention|tell))|said|told you|asked (?:you|for)|mean not)\b"
    r"|\bi'?m talking about|\bnot what i\b",
    r"\bi (?:didn'?t|did not|never) (?:ask|say|want|mean|tell)",
    # or calls it wrong.
    _LEAD_IN + r"(?:(?:that|this|you)(?:'?s| is|'re| are) (?:wrong|incorrect|not (?:right|correct|true))|wrong\b)",
    r"\bwhy (?:did|do|are|would|have) you\b|\bwhere (?:did|do) you get\b",
)
# After a question, these may only be its answer.
_PROHIBITIONS = (
    _LEAD_IN + r"(?:don'?t|do not|stop(?= \w+ing\b| (?:that|it|this)\W*$)|never)"
    r" (?!worry|forget|know|think|see|understand|care|mind|we |you |they )\w",
    _LEAD_IN + r"i (?:don'?t|do not) (?:\w+ )?(?:want|like)\b|\byou (?:shouldn'?t|should not|weren'?t supposed)",
    _LEAD_IN + r"(?:this|that|it) should(?:n'?t| not) (?:be|have)\b",
)
# These need a change to object to.
_OBJECTION = (
    r"^no+\b(?! (?:problem|worries|need|idea|more|luck|change|error))"
    r"(?!.*\b(?:fine|good|ok|still|thanks?|that's (?:all|it)|nothing else|all set)\b)"
)
_REPLACEMENT = r"\b(?:use|call|name|make|do|keep|put) .*\binstead\b|^instead of"


def count_parts(reply: str) -> int:
    """How many questions the reply can answer at most."""
    return len([part for part in re.split(r"[\n;,]|\. |\band\b", reply) if re.search(r"[^\W\d]", part)]) or 1


def changes_the_subject(ending: str, reply: str) -> bool:
    """Whether `reply` leaves the question aside. In doubt, only a short reply counts as an answer.

    `ending` is the question with its choices.
    """
    said = sentences(reply[:2000])
    if re.match(_COMMAND, reply.lstrip()) or not said:
        return True
    first = said[0]
    while opener := next((word for word in _OPENERS if first.words.startswith(word) and first.words != word), None):
        first.words = first.words[len(opener) - 1 :]
    if first.has(_SETS_ASIDE) or (first.starts_with(_ASKS) and (first.is_question or len(said) == 1)):
        return True
    if first.starts_with(_ANSWERS) and first.words not in _NO_CHOICE:
        return False
    length = len(first.words.split())
    if first.is_question and length > 2:
        return True
    asked, is_a_task = Words(ending).content, first.starts_with(_TASKS) and length > 1
    if is_a_task and len(Words(first.text).content - asked) > _MOST_NEW_WORDS:  # One shared word may be chance.
        return not Words(first.words.removeprefix(" let's").split()[0]).content <= asked
    if asked & Words(" ".join(sentence.text for sentence in said[:2])).content:
        return False
    return is_a_task or first.words in _NO_CHOICE or length > _LONGEST_BARE_ANSWER


def sets_aside(reply: str) -> bool:
    """Whether `reply` says that it leaves the question, as "Never mind" does."""
    return any(sentence.starts_with(_SETS_ASIDE) for sentence in sentences(reply[:200])[:1])


def corrects(message: str, *, was_asked: bool, after_a_change: bool) -> bool:
    """Whether the message opens by correcting or undoing what the agent chose. A bug report or a new wish does not."""
    said = [sentence for sentence in own_sentences(message[:2000]) if sentence.words.strip("x ")][:2]
    patterns = [*_CORRECTIONS, *(() if was_asked else _PROHIBITIONS)]
    if said and after_a_change and not was_asked and any(map(said[0].matches, (_OBJECTION, _REPLACEMENT))):
        return True
    return any(sentence.matches(pattern) for sentence in said for pattern in patterns)


def leaves_unanswered(question: str, message: str) -> bool:
    """Whether the user only says "continue", to a question that asks something else."""
    return bool(re.fullmatch(_CARRY_ON, message.strip().lower())) and not re.search(_ASKS_TO_CARRY_ON, question.lower())
