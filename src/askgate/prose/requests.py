"""Sentences that ask for a reply without a question mark. Hooks import this."""

from __future__ import annotations

from askgate.prose.sentences import Sentence, phrases

_REPLY_VERBS = phrases(
    "choose, pick, confirm, specify, provide, clarify, tell me, reply, respond, approve, advise, decide, describe,"
    "send me, give me, point me, let me know"
)
_VERBS_OR_NOUNS = phrases("select, answer, share, upload, paste")  # As in "Upload complete".
_OBJECTS = phrases("a, an, the, your, one, it, them, this, these, any, each, all, which, what, from, with, or, x*")
_OPENERS = phrases("please, kindly, just, now, go ahead and, to get started, to start, to begin")
_REQUEST = phrases(
    "let me know which, let me know what, let me know whether, let me know your, let me know when, let me know once,"
    "let me know how, let me know where, let me know and, tell me which, tell me what, tell me whether, tell me your,"
    "tell me when, tell me how, tell me where, tell me about, then tell me, reply with, to confirm type,"
    "i need to know, i need you to, i need your, i'll need your, need from you, need your input, needs your,"
    "standing by, it's your call, your go ahead, your approval, your confirmation, when you are ready,"
    "when you're ready, ready when you are, ready for your, until you confirm, until you approve, until i hear,"
    "if you approve, if you confirm, if this looks good, if that looks good, approval required before"
)
_NOT_A_REQUEST = phrases("per your, thanks for your, thank you for your, will reply")
_WAITS_FOR_YOU = phrases("waiting for you*, waiting on you*, wait for you*, awaiting your, await your")
_WAITS = phrases("waiting, awaiting, i'm waiting, i'm awaiting, i am waiting, i'll wait, i will wait")
_CONSENT = phrases("approval, confirmation, instructions, go ahead")
_NEEDS = phrases("i need, i'll need, i still need, i just need")
_AMOUNTS = phrases("a, an, the, more, some, one, two, three")
_BLOCKED = phrases("i can't continue, i cannot continue, i can't proceed, i cannot proceed")
_PROMISE = phrases("i'll, and i will, and i can, then i can, and we'll, so i can, so that i can, so we can")
_COMMAND = phrases(
    "please, type, say, just say, run, try, enter, send, drop the, give me, once you, once you've, after you"
)
_SAYS_A_WORD = phrases("type, say, enter, write")
_PURPOSE = phrases("to confirm, to proceed, to continue, to approve, to start, yes, approved")
_EXPLAINS_USAGE = phrases("in, into, at, to see, to view, to list, to open")


def is_request(sentence: Sentence) -> bool:
    if sentence.has(_REQUEST) and not sentence.has(_NOT_A_REQUEST):
        return True
    return _says_that_it_waits(sentence) or _tells_to_reply(sentence) or _tells_to_act_first(sentence)


def reports_back(sentence: Sentence) -> bool:
    """As "Please restart it, and let me know if it works" does."""
    return sentence.starts_with(phrases("please")) and sentence.has(phrases("and let me know, and tell me"))


def _says_that_it_waits(sentence: Sentence) -> bool:
    if sentence.has(_WAITS_FOR_YOU + _BLOCKED) or (sentence.starts_with(_WAITS) and sentence.has(_CONSENT)):
        return True
    needed = [" " + sentence.words.partition(need)[2] for need in _NEEDS if need in sentence.words]
    return any(what.startswith(_AMOUNTS) or sentence.text.endswith("need:") for what in needed)


def _tells_to_reply(sentence: Sentence) -> bool:
    if any(f" please{verb}" in sentence.words for verb in _REPLY_VERBS + _VERBS_OR_NOUNS):
        return True
    words = sentence.words
    for opener in _OPENERS:
        words = words[len(opener) - 1 :] if words.startswith(opener) else words
    if words.startswith(_SAYS_A_WORD):
        shows_the_word = words.startswith(phrases("type xx*, say xx*")) and not sentence.is_listed  # It is masked.
        return sentence.has(_PURPOSE) or (shows_the_word and not sentence.has(_EXPLAINS_USAGE))
    is_a_caption = sentence.text.lstrip("*").startswith("Answer:")
    if sentence.is_listed or sentence.is_heading or is_a_caption:
        return False
    after_the_verb = words[words.find(" ", 1) :]
    return words.startswith(_REPLY_VERBS) or (words.startswith(_VERBS_OR_NOUNS) and after_the_verb.startswith(_OBJECTS))


def _tells_to_act_first(sentence: Sentence) -> bool:
    """As "Sign in, and I'll check the token" does."""
    return reports_back(sentence) or (sentence.starts_with(_COMMAND) and sentence.has(_PROMISE))
