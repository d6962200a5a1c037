"""Whether a question and its answer stand by themselves, and so can be recalled in a later conversation."""

import re
from functools import cache

from askgate.prose.sentences import Sentence, phrases, sentences, words_in
from askgate.prose.words import Words

# Words that any question can have, whatever it is about.
_NO_SUBJECT = """option approach way direction path choice alternative preference thought think feel opinion idea
proceed next first step start work help look good right correct sound sense fine best better else anything something
other any all done ready try fix issue problem change plan item thing and but where when who why yes no ok let know
instead rather tackle address focus implement go move happen keep"""
_POINTS_BACK = phrases("these, those, them, above, this, it, that")
_THE_WHOLE = phrases("this project, this repo*, this app, this service, this codebase, this package")
_SPELT_OUT = 3  # So many meaningful words make up for a subject that is only pointed at.
_ONLY_NOW = phrases("today, this time, this once, just once, this one, for now")
_ABOUT_PROGRESS = phrases(
    "next step*, next area, what's next, proceed, continue, ready, we done, look good, look right, look ok*, sound good"
)
_ENDS_ON_TIME = phrases("now, next, first, again, yet")

_DESTROYING = "force, delete, remove, drop, discard, overwrite, wipe, kill, reset"
_OPERATIONS = phrases(
    f"{_DESTROYING}, push, commit, merge, rebase, revert, amend, stash, deploy, publish, release, install, run, retry,"
    "apply, skip, bypass, approve, allow, cancel, abort, stop, proceed, continue, go ahead, go on, do it"
)
_WOULD_DESTROY = tuple(f" {who}{verb}" for who in ("i", "to") for verb in phrases(_DESTROYING))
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
    if asking.has(_WOULD_DESTROY):
        return True
    is_yes_or_no, is_an_order = reply.starts_with(_YES_OR_NO), reply.starts_with(_OPERATIONS)
    if (asking.has(_OPEN_QUESTION) and not is_yes_or_no and not is_an_order) or asking.matches(_ASKS_FOR_A_RULE):
        return False
    if is_an_order or asking.starts_with(_OPERATIONS) or asking.has(_ASKS_LEAVE + _NAMES_AN_OPERATION):
        return True
    repeats_its_verb = reply.words.split()[:1] == asking.words.split()[:1]  # "Restart the server?" "Restart it."
    return (is_yes_or_no or repeats_its_verb) and not asking.starts_with(_ASKS_FOR_A_FACT)


def is_lasting(question: str, answer: str) -> bool:
    """Whether the pair says what was decided, and holds beyond its moment."""
    asking = _asking(question)
    if asking is None or asking.has(_ABOUT_PROGRESS) or asking.words.endswith(_ENDS_ON_TIME):
        return False
    if any(sentence.has(_ONLY_NOW) for sentence in (asking, *sentences(answer)[:1])):
        return False
    return not is_consent(question, answer) and (names_its_subject(question) or len(_subject_of(answer)) >= _SPELT_OUT)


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
