"""How a turn's last message ends: it waits for a reply, it offers more, or it asks nothing.

Each sentence near the end is read by itself, then against what stands before and after it. The phrases are English,
so a question in another language always waits. Hooks import this.
"""

from __future__ import annotations

from askgate.gates.sentences import Sentence, masked, phrases, sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal["waits", "offers", "none"]

_TAIL_CHARS = 4000
_MOST_REMARKS = 600  # Characters, without lists. After more, a question is no longer what the message ends on.

# What a sentence does.
_REPLY_VERBS = phrases(
    "choose, pick, select, confirm, specify, provide, clarify, tell me, reply, respond, answer, share, upload, paste,"
    "approve, advise, decide, describe, send me, give me, point me, let me know"
)
_REQUEST = phrases(
    "let me know which, let me know what, let me know whether, let me know your, let me know when, let me know once,"
    "let me know how, let me know where, let me know and, tell me which, tell me what, tell me whether, tell me your,"
    "tell me when, tell me how, tell me where, tell me about, reply with, to confirm type,"
    "i need to know, i need you to, i need your, i'll need your, need from you, need your input, needs your,"
    "waiting for you*, waiting on you*, wait for you*, awaiting your, await your, standing by, it's your call,"
    "your go ahead, your approval, your confirmation, when you are ready, when you're ready, ready when you are"
)
_PROMISE = phrases("and i'll, and i will, then i'll, then i can, and we'll, so i can, so that i can, so we can")
_COMMAND = phrases("please, type, say, just say, run, try, enter, send, give me, once you, once you've, after you")
_SAYS_A_WORD = phrases("type, say, just say, enter, write")
_INVITATION = phrases(
    "if you want, if you'd like, if you like, if you would like, if you prefer, if you'd prefer, if you'd rather,"
    "if you need, if you wish, if that helps, if helpful, if useful, let me know, say the word, happy to, tell me if,"
    "feel free to ask, just ask, i can also, you'll need to, you need to, your input, take your time, please,"
    "your call, pick one, choose one, after confirming, once confirmed"
)
_CONDITION = phrases("if, feel free, anytime, any time, say the word, what else, what you think")

# What kind of question it is.
_DIRECTED = phrases("you, your, you'd, you're, should i, shall i, can i, may i, should we, shall we, do we, me to")
_OPENS_RHETORIC = phrases("why, so why, but why, what changed, what happened, what does, the")
_SIGN_OFF = phrases(
    "anything else, something else, what else, any questions, any other questions, any more questions,"
    "any further questions, does that help, does this help, need anything, have questions, any specific"
)
_OFFER = phrases(
    "would you like, want me to, do you want any, do you need, need any, need help, is there anything, want a,"
    "should i also, shall i also, should i add any*, shall i add any*, want to, let me know what, let me know whether"
)
_EXTRA = phrases("also, too, as well, while i'm at it, follow up, later, leave that to you, leave it to you")
_WRAP_UP = phrases("commit, push, open a pr, open a pull request")  # Only finished work is offered these.
_AFTERTHOUGHT = phrases("adjust*, tweak*, revise, refine, expand, change*, anything")
_GO_AHEAD = phrases(
    "proceed*, continue, go ahead, keep going, move on, start, begin, before i, before we, look right, look good"
)
_CHOICE = phrases("which, what, where, how, or")
_ALTERNATIVE = phrases("alternatively, or")
_ENGLISH = phrases("the, is, it, did, does, do, to, of, this, that, what, why, how, which, are, was, and")

# What stands around it.
_FINISHED = phrases(
    "done, finished, complete, completed, created, wrote, written, saved, updated, added, fixed, generated, all set,"
    "is ready, are ready, pushed, committed, merged, implemented, removed, passes, pass, passing, passed, full report"
)
_UNFINISHED = phrases(
    "haven't, hasn't, couldn't, have not, has not, could not, not yet, unclear, not sure, unsure, still needed"
)
_KEEPS_IT_OPEN = phrases(
    "let me know, tell me, give me, once, i'll, i will, i need, i'd, if, reply, wait*, thanks, please, otherwise,"
    "this will, this helps, this affects, this determines, recommend*, feel free, for example, e g, is fine,"
    "are fine, is enough, either, or, default*"
)
_OWN_ANSWER = phrases("yes, no, because, not, it was, it turns out, turns out")
_FOR_OTHERS = phrases("questions to raise, questions to ask, questions to put")
_FOR_THE_READER = phrases("you*, need*, before, but, open, few, confirm*, clarif*, decid*")


class Ending:
    """`question` runs from what is asked to the message's end, so that it holds the choices. Empty for `none`."""

    __slots__ = ("kind", "question")

    def __init__(self, kind: Kind, question: str = "") -> None:
        self.kind = kind
        self.question = question


def ending_of(message: str) -> Ending:
    message = message.strip()
    said = sentences(masked(message)[-_TAIL_CHARS:])
    first_lines: dict[Kind, int] = {}
    for index in _closing_part(said):
        first_lines.setdefault(_read(said[index], said[:index], said[index + 1 :]), said[index].line)
    if first_lines.keys() <= {"none"}:  # No question to the user may pass unremarked, however far up it stands.
        earlier = (one for one in said if one.is_question and one.has(_DIRECTED) and not one.is_heading)
        if one := next(earlier, None):
            first_lines["offers"] = one.line
    kinds: tuple[Kind, ...] = ("waits", "offers")
    for kind in kinds:
        if kind in first_lines:
            return Ending(kind, "\n".join(message[-_TAIL_CHARS:].split("\n")[first_lines[kind] :]).strip())
    return Ending("none")


def waiting_question(message: str) -> str | None:
    """The question that `message` waits on, if it does."""
    ending = ending_of(message)
    return ending.question if ending.kind == "waits" else None


def _closing_part(said: list[Sentence]) -> range:
    """The last sentences, with any lists among them."""
    start, remarks = len(said), 0
    while start > 0 and remarks <= _MOST_REMARKS:
        start -= 1
        remarks += 0 if said[start].is_listed or said[start].is_question else len(said[start].text)
    return range(start, len(said))


def _read(sentence: Sentence, before: list[Sentence], after: list[Sentence]) -> Kind:
    if sentence.is_question or _opens_a_choice(sentence, after):
        return _read_question(sentence, before, after)
    if _is_request(sentence):
        is_optional = sentence.has(_CONDITION) or _is_optional(sentence, before, after)
        return "offers" if is_optional and not sentence.has(_GO_AHEAD) else "waits"
    if sentence.has(_INVITATION) and not sentence.is_listed:
        return "waits" if sentence.has(phrases("before i, before we")) else "offers"
    return "none"


def _opens_a_choice(sentence: Sentence, after: list[Sentence]) -> bool:
    """As "Do you want me to:" does, above a list."""
    leads_in = sentence.text.rstrip("* ").endswith(":") and bool(after) and after[0].is_listed
    return leads_in and sentence.has(phrases("would you, do you, want me to, should i, shall i, should we"))


def _is_request(sentence: Sentence) -> bool:
    if sentence.has(_REQUEST) or any(f" please{verb}" in sentence.words for verb in _REPLY_VERBS):
        return True
    if sentence.starts_with(_SAYS_A_WORD) and sentence.has(phrases("to confirm, to proceed, to continue, to approve")):
        return True
    is_imperative = sentence.starts_with(_REPLY_VERBS) and not sentence.is_listed and not sentence.is_heading
    waits_for_an_act = sentence.starts_with(_COMMAND) and (sentence.has(_PROMISE) or " i'll " in sentence.words)
    return is_imperative or waits_for_an_act


def _read_question(question: Sentence, before: list[Sentence], after: list[Sentence]) -> Kind:
    remarks = [one for one in after if not one.is_question and (one.line == question.line or not one.is_listed)]
    if question.is_listed and (lead_in := _lead_in(before)):
        if _opens_a_choice(lead_in, [question]):
            return "none"  # It is one of that question's options.
        if not lead_in.has(_FOR_THE_READER) and (_is_finished([lead_in]) or lead_in.has(_FOR_OTHERS)):
            return "none"  # The questions are the work, such as a quiz.
    if remarks and not _stays_open(question, remarks):
        is_rhetorical = question.is_heading or question.is_listed or question.starts_with(_OPENS_RHETORIC)
        return "none" if is_rhetorical or remarks[0].starts_with(_OWN_ANSWER) else "offers"
    return "offers" if _is_optional(question, before, after) else "waits"


def _lead_in(before: list[Sentence]) -> Sentence | None:
    return next((one for one in reversed(before) if not one.is_listed), None)


def _stays_open(question: Sentence, remarks: list[Sentence]) -> bool:
    """Whether what follows a question leaves it to the user. The agent may have answered it itself."""
    first = remarks[0]
    sums_up = question.is_listed and first.line == question.line and not first.text.endswith((".", ")", "。"))
    if sums_up or question.is_heading:
        return False
    if question.has(_DIRECTED) or not question.has(_ENGLISH + _OPENS_RHETORIC):
        return True
    if question.starts_with(_OPENS_RHETORIC) or first.starts_with(_OWN_ANSWER):
        return False
    is_choice = question.has(phrases("which, or, should"))
    return is_choice or first.has(_KEEPS_IT_OPEN) or first.text.startswith("(")


def _is_optional(asked: Sentence, before: list[Sentence], after: list[Sentence]) -> bool:
    if asked.has(_GO_AHEAD) or (asked.starts_with(_CHOICE) and not asked.has(_SIGN_OFF)):
        return False
    if asked.has(_SIGN_OFF):
        return not asked.has(phrases("or something else"))
    if not asked.has(_OFFER):
        return False
    if asked.has(_EXTRA):
        return True
    if _opens_a_choice(asked, after):
        return _is_finished(before[-2:]) and not any(one.is_listed for one in before[-2:])
    if " or " in asked.words.replace(" and or ", " ") or any(one.starts_with(_ALTERNATIVE) for one in after):
        return asked.has(_AFTERTHOUGHT) and _is_finished(before)
    return asked.has(_WRAP_UP) or _is_finished(before)


def _is_finished(said: list[Sentence]) -> bool:
    return any(one.has(_FINISHED) for one in said) and not any(one.has(_UNFINISHED) for one in said)
