"""Questions such as "Go on?" and "Commit now?". Their answers apply only once, so they are not recalled later."""

from askgate.prose.sentences import Sentence, phrases, sentences
from askgate.prose.words import Words

_PROGRESS = phrases(
    "look good, looks good, look right, look ok*, sound good, sounds good, sound right, make sense, is that ok*, "
    "is this ok*, that right, this correct, that correct, are you sure, anything else, any other feedback, "
    "next step, what next, what's next, do next, move on, move to next, move to the next, are we done, "
    "you like to do, want me to do, you want to do, work on, help you, did that, did it"
)
_GO_AHEAD = phrases(
    "go on, go ahead, carry on, continue, proceed, keep going, get started, try again, approve, ready to"
)
_ROUTINE = phrases("commit, push, merge, run, rerun, retry, apply, start, begin, ready, pr, pull request, deploy, fix")
_FOR_NOW = phrases("this, these, it, them, that, the tests, the changes, the fix, the plan, again, next")
_CHOOSING = phrases("which, where, how, what, who, when, or, always, never, every, each, by default")


def is_one_off(question: str) -> bool:
    said = sentences(question)
    return not said or _is_about_this_step(next((one for one in said if one.is_question), said[-1]))


def _is_about_this_step(sentence: Sentence) -> bool:
    if sentence.has(_PROGRESS):
        return True
    if sentence.has(_CHOOSING):
        return False
    if sentence.has(_GO_AHEAD) or sentence.words.endswith(" now "):
        return True
    return sentence.has(_ROUTINE) and (sentence.has(_FOR_NOW) or len(Words(sentence.text).content) <= 2)
