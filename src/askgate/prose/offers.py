"""Telling a question that only offers more from one that the work depends on. Hooks import this."""

from __future__ import annotations

from askgate.prose.sentences import Sentence, phrases

_SIGN_OFF = phrases(
    "anything else, something else, what else, any questions, any other questions, any more questions,"
    "any further questions, does that help, does this help, need anything, have questions"
)
_OFFER = phrases(
    "would you like, want me to, do you want any, need any, need more, need help, is there anything, want a,"
    "should i also, shall i also, should i add any*, shall i add any*, want to, let me know what, let me know whether"
)
_EXTRA = phrases(
    "also, too, as well, while i'm at it, follow up, later, leave that to you, leave it to you, explain, elaborate,"
    "more detail*, any specific"
)
_WRAP_UP = phrases("commit, push, open a pr, open a pull request")  # Only finished work is offered these.
_AFTERTHOUGHT = phrases("adjust*, tweak*, revise, refine, expand, change*, anything")
GO_AHEAD = phrases(
    "proceed*, continue, go ahead, keep going, move on, start, begin, before i, before we, look right, look good,"
    "looks good, get started, apply, implement it, implement this, execute, run it, like to use, want to use,"
    "you approve, you confirm, else should"
)
_CHOICE = phrases("which, what, where, how, or")
_ALTERNATIVE = phrases("alternatively, or")
_FINISHED = phrases(
    "done, finished, complete, completed, created, wrote, written, saved, updated, added, fixed, generated, all set,"
    "is ready, are ready, pushed, committed, merged, implemented, removed, passes, pass, passing, passed, full report,"
    "refactored, renamed, deployed"
)
_UNFINISHED = phrases(
    "haven't, hasn't, couldn't, have not, has not, could not, not yet, unclear, not sure, unsure, still needed"
)


def is_optional(asked: Sentence, before: list[Sentence], after: list[Sentence]) -> bool:
    if asked.has(GO_AHEAD) or (asked.starts_with(_CHOICE) and not asked.has(_SIGN_OFF)):
        return False
    if asked.has(_SIGN_OFF):
        return not asked.has(phrases("or something else"))
    if not asked.has(_OFFER):
        return False
    if asked.has(_EXTRA):
        return not asked.has(phrases("or skip"))
    if opens_a_choice(asked, after):
        return is_finished(before[-2:]) and not any(one.is_listed for one in before[-2:])
    if " or " in asked.words.replace(" and or ", " ") or any(one.starts_with(_ALTERNATIVE) for one in after):
        return asked.has(_AFTERTHOUGHT) and is_finished(before)
    return asked.has(_WRAP_UP) or is_finished(before)


def is_finished(said: list[Sentence]) -> bool:
    return any(one.has(_FINISHED) for one in said) and not any(one.has(_UNFINISHED) for one in said)


def opens_a_choice(sentence: Sentence, after: list[Sentence]) -> bool:
    """As "Do you want me to:" does, above a list."""
    leads_in = sentence.text.rstrip("* ").endswith(":") and bool(after) and after[0].is_listed
    return leads_in and sentence.has(phrases("would you, do you, want me to, should i, shall i, should we"))
