"""Whether a question and its answer stand by themselves, and so can be recalled in a later conversation."""

import re
from functools import cache

from askgate.prose.sentences import Sentence, phrases, sentences, words_in
from askgate.prose.words import Words

# Words that any question can have, whatever it is about.
_NO_SUBJECT = """option approach way direction path choice alternative preference thought think feel opinion idea
proceed next first step start work help look good right correct sound sense fine best better else anything something
other any all done ready try fix issue problem change plan item thing and but where when who why yes no ok let know
instead rather tackle address focus implement go move happen keep based tradeoff"""
_POINTS_BACK = phrases("these, those, them, above, this, it, that")
_THE_WHOLE = phrases("this project, this repo*, this app, this service, this codebase, this package")
_SPELT_OUT = 3  # So many meaningful words make up for a subject that is only pointed at.
_ONLY_NOW = phrases("today, this time, this once, just once, only once, this one, for now, this run, this session")
_ABOUT_PROGRESS = phrases(
    "next step*, next area, what's next, proceed, continue, ready, we done, look good, look right, look ok*, sound good"
)
_ENDS_ON_TIME = phrases("now, next, first, again, yet")
_ABOUT_THE_TALK = phrases("discuss*, more questions, other questions, anything else, you like to do, you want to do")
_ASKS_FOR_A_REPORT = phrases("can you, could you, did you, have you, were you, are you, do you see, did it, did that")
_NO_CHOICE = phrases(
    "you decide, you choose, you pick, up to you, your call, not sure, don't know, no idea, no preference,"
    "we can discuss, let's discuss, ask me later, decide later, move on, next area, next question, next topic, it now"
)
_ASKS_BACK = phrases("what is, what's, what are, what do, what would, why, how do, how would, can you, could you")
_ONLY_POINTS = r"(?:both|all|either|neither|everything|(?:all|both|none) of (?:them|these|the above)|option \w)\W*$"
_THE_WORK_AT_HAND = phrases("in the commit, this commit, this pr, in the pr, this todo, this task")
_MOST_WORDS = 40  # More are a line of thought, which a recalled line would cut short.

_DESTROYING = "force, delete, remove, drop, discard, overwrite, wipe, kill, reset, erase, destroy, purge, truncate"
_OPERATIONS = phrases(
    f"{_DESTROYING}, push, commit, merge, rebase, revert, amend, stash, deploy, publish, release, install, run, retry,"
    "apply, skip, bypass, approve, allow, cancel, abort, stop, proceed, continue, go ahead, go on, do it"
)
_WOULD_ACT = (
    *(f" {who}{verb}" for who in ("i", "to") for verb in phrases(_DESTROYING)),
    *(f" i{verb}" for verb in phrases("run, push, merge, deploy, publish, release, apply, send, restart, revert")),
)
_SEEKS_APPROVAL = phrases(
    "you sure, you certain, you approve, you confirm, please confirm, you authori*, sign off, anyway, destructive,"
    "irreversibl*, be undone"
)
_APPROVES = phrases(
    "approve, approved, confirmed, i'm sure, i am sure, i approve, i confirm, lgtm, go ahead, ship it, granted"
)
_NAMES_AN_OPERATION = (
    *(f" to{verb}" for verb in _OPERATIONS),
    *(f" be{verb.rstrip('ey ')}" for verb in _OPERATIONS),  # As in "be deleted" and "be applied".
)
_YES_OR_NO = phrases("yes, y, yeah, yep, no, ok, okay, sure, ja, nein, oui, non, si, sí, sim, да, нет, 是*, はい")
_OPEN_QUESTION = phrases("which, what*, where, when, who, how, or")
_ASKS_LEAVE = phrases("i, me, we, ok, okay, shall, want, like")
_ASKS_FOR_A_RULE = (
    r"^(?:(?:should|shall|do) (?:i|we) |do you want (?:me )?to )?(?:use|support|target|treat|include|need)\b"
    r"|\b(?:which|what) (?!should|shall|do|would|will|action|option|approach|to|is|of)\w|\bwhat should happen"
)
_ASKS_FOR_A_FACT = phrases("is, are, does, do, should, must, will, has, have, can")

_OPTION_LINE = r"(?im)^ {0,3}(?:[-*•+] +)?[#* ]*(?:option )?(?:\(?(\d\d?|[a-z])[.):]\**|(?<=[-*•+] )) *(\S.*)"
_PICKING_WORDS = r"(?i)\b(?:let'?s|go|with|use|do|take|pick|option|number|the|one|please|thanks|ok|okay|i|prefer)\b"
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def names_its_subject(question: str) -> bool:
    """Whether it says what it is about, as "Which option do you prefer?" and "Where should these go?" do not."""
    said = sentences(question)
    asking = next((sentence for sentence in said if sentence.is_question), None)
    if asking is None:
        return bool(said) and bool(_subject_of(said[0].text))
    subject = _subject_of(" ".join(sentence.text for sentence in said[: said.index(asking) + 1]))
    return len(subject) >= (_SPELT_OUT if asking.has(_POINTS_BACK) and not asking.has(_THE_WHOLE) else 1)


def is_consent(question: str, answer: str) -> bool:
    """Whether the answer allows or refuses an action. In doubt, a yes or a no does."""
    asking, reply = _asking(question), next(iter(sentences(answer)), None)
    if asking is None or reply is None:
        return False
    if asking.has(_WOULD_ACT + _SEEKS_APPROVAL) or reply.starts_with(_APPROVES):
        return True
    is_yes_or_no, is_an_order = reply.starts_with(_YES_OR_NO), reply.starts_with(_OPERATIONS)
    if (is_yes_or_no or is_an_order) and reply.has(_ONLY_NOW):
        return True
    if (asking.has(_OPEN_QUESTION) and not is_yes_or_no and not is_an_order) or asking.matches(_ASKS_FOR_A_RULE):
        return False
    if is_an_order or asking.starts_with(_OPERATIONS) or asking.has(_ASKS_LEAVE + _NAMES_AN_OPERATION):
        return True
    repeats_its_verb = reply.words.split()[:1] == asking.words.split()[:1]  # "Restart the server?" "Restart it."
    return (is_yes_or_no or repeats_its_verb) and not asking.starts_with(_ASKS_FOR_A_FACT)


def decides_nothing(question: str, answer: str) -> bool:
    """Whether the answer only allows an action, steers the conversation, reports, asks back or leaves the choice."""
    asking, said = _asking(question), sentences(answer[:2000])
    if asking is None or not said:
        return False
    if asking.has(_ABOUT_THE_TALK) or (asking.starts_with(_ASKS_FOR_A_REPORT) and not asking.has(_OPEN_QUESTION)):
        return True
    if said[0].has(_NO_CHOICE) or said[0].starts_with(_ASKS_BACK) or said[0].is_question or said[-1].is_question:
        return True
    return is_consent(question, answer)


def is_lasting(question: str, answer: str) -> bool:
    """Whether the pair says what was decided, and holds beyond its moment."""
    asking = _asking(question)
    if asking is None or asking.has(_ABOUT_PROGRESS + _THE_WORK_AT_HAND) or asking.words.endswith(_ENDS_ON_TIME):
        return False
    if any(sentence.has(_ONLY_NOW) for sentence in (asking, *sentences(answer)[:1])):
        return False
    if len(answer.split()) > _MOST_WORDS or decides_nothing(question, answer):
        return False
    if " or " not in asking.words and re.match(_ONLY_POINTS, answer.lower()):
        return False
    return names_its_subject(question) or len(_subject_of(answer)) >= _SPELT_OUT


def picked_option(ending: str, reply: str) -> str | None:
    """The text of the one option in `ending` that the reply picks, by its mark or its name, and says no more."""
    picked = words_in(re.sub(_PICKING_WORDS, " ", reply[:200]))
    found = []
    for index, (mark, text) in enumerate(_options_in(ending)):
        name = re.split(r":| [-—\u2013] | \(", text)[0]
        names = ([mark.lower()], list(_ORDINALS[index : index + 1]), words_in(re.sub(_PICKING_WORDS, " ", name)))
        if picked and picked in names:
            found.append(text)
    return found[0] if len(found) == 1 and not reply.rstrip().endswith("?") else None


def points_to_an_option(ending: str, reply: str) -> bool:
    """Whether the reply names an option by its mark or its place, and so means nothing without the list."""
    marks = {mark.lower() for mark, _ in _options_in(ending)} - {""}
    said = words_in(re.sub(_PICKING_WORDS, " ", reply[:200]))
    return not said or said[0] in (*marks, *_ORDINALS, "last", "former", "latter", "both")


def _options_in(ending: str) -> list[tuple[str, str]]:
    """The options of its only question, each with its mark: a list, or else names as in "Postgres or SQLite?"."""
    lines = re.findall(_OPTION_LINE, ending)
    if listed := [(mark, text.replace("**", "").strip()) for mark, text in lines]:
        return [] if any(text.endswith("?") for _, text in listed) else listed
    found = re.search(r"((?:[\w.+#-]+, ){0,8}[\w.+#-]+),? or ([\w.+#-]+)\?", ending.replace("`", "").replace("*", ""))
    return [("", name) for name in (*found[1].split(", "), found[2])] if found else []


@cache
def _stems_of_no_subject() -> frozenset[str]:
    return Words(_NO_SUBJECT).content


def _subject_of(text: str) -> frozenset[str]:
    return frozenset(stem for stem in Words(text).content - _stems_of_no_subject() if not stem.isdigit())


def _asking(question: str) -> Sentence | None:
    said = sentences(question)
    return next((sentence for sentence in said if sentence.is_question), said[-1] if said else None)
