"""How a turn's last message ends: it waits for a reply, it offers more, or it asks nothing.

Each sentence near the end is read by itself, then against what stands before and after it. The phrases are English,
so in another language a question or a "please" waits. Only a plain English ending is read for sure.
"""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from askgate.prose.sentences import Sentence, masked, phrases, sentences, words_in

EndingKind = Literal["waits", "offers", "none"]

_TAIL_CHARS = 4000
_MOST_REMARKS = 600  # Characters, not counting lists. A question with more text after it is not the ending.

# What a sentence does.
_INVITATION = phrases(
    "if you want, if you'd like, if you like, if you would like, if you prefer, if you need, let me know,"
    "say the word, happy to, feel free to ask, i can also, you'll need to, please, after confirming"
)
_CONDITION = phrases("if, anytime, say the word, what you think, how it goes, when you need")
_PLEASE_IN_OTHER_LANGUAGES = (
    *phrases("bitte, por favor, veuillez, per favore, пожалуйста"),
    " 请",
    "ください",
    "주세요",
)
_IF_IN_OTHER_LANGUAGES = (*phrases("falls, si, se, если"), "如", "あれば", "ましたら", "있으")
_OPENS_A_QUESTION = phrases("can you, could you, would you like, do you want, should i, shall i")
_ANNOUNCES_A_QUESTION = phrases("my question, first question, next question")

# What kind of question it is.
_DIRECTED = phrases("you, your, should i, shall i, should we")
_OPENS_RHETORIC = phrases("why, so why")

# What comes before and after it.
_OWN_ANSWER = phrases("yes, no, it turns out")
_FOR_OTHERS = phrases("questions to ask")
_FOR_THE_READER = phrases("you*, but, open")

# Whether a question only offers more.
_SIGN_OFF = phrases(
    "anything else, something else, what else, any questions, any other questions, does that help, does this help"
)
_OFFER = phrases(
    "would you like, want me to, do you want any, need any, is there anything, want a, should i also, shall i also,"
    "should i add any*, let me know what, let me know whether"
)
_EXTRA = phrases("also, too, as well, follow up, leave that to you, explain, more detail*, any specific")
_WRAP_UP = phrases("commit, push, open a pr")  # Only finished work is offered these.
_AFTERTHOUGHT = phrases("adjust*, expand, change*")
_GO_AHEAD = phrases(
    "proceed*, continue, go ahead, keep going, move on, start, begin, look right, apply, implement it, execute,"
    "you approve"
)
_CHOICE = phrases("which, what, where, how")
_ALTERNATIVE = phrases("alternatively")
_FINISHED = phrases(
    "done, finished, complete, completed, created, wrote, written, saved, updated, added, fixed, generated, all set,"
    "is ready, pushed, committed, merged, implemented, removed, passes, pass, passing, passed, renamed, deployed"
)
_UNFINISHED = phrases("haven't, couldn't, could not, not yet, unclear, not sure")

# Requests for a reply that have no question mark.
_REPLY_VERBS = phrases(
    "choose, pick, confirm, specify, provide, clarify, tell me, reply, respond, approve, advise, describe, send me,"
    "give me, let me know"
)
_VERBS_OR_NOUNS = phrases("select, answer, share, upload, paste")  # As in "Upload complete".
_OBJECTS = phrases("a, the, your, one, it")
_OPENERS = phrases("please, just, now, go ahead and, to get started")
_REQUEST = phrases(
    "let me know which, let me know what, let me know whether, let me know your, let me know when, let me know how,"
    "let me know and, tell me which, tell me what, i need to know, i need you to, i need your, need from you,"
    "need your input, needs your, standing by, it's your call, your go ahead, your approval, your confirmation,"
    "when you're ready, ready when you are, until you confirm, until you approve, if you approve,"
    "if this looks good, if that looks good"
)
_NOT_A_REQUEST = phrases("per your, thanks for your, thank you for your")
_WAITS_FOR_YOU = phrases("waiting for you*, wait for you*, awaiting your")
_WAITS = phrases("waiting, awaiting, i'm waiting, i'll wait")
_CONSENT = phrases("approval, confirmation")
_NEEDS = phrases("i need, i'll need, i still need, i just need")
_AMOUNTS = phrases("a, an, the, more, some, one, two")
_BLOCKED = phrases("i can't continue, i cannot continue, i can't proceed, i cannot proceed")
_PROMISE = phrases("i'll, and i will, and i can, so i can")
_COMMAND = phrases("please, run, once you, once you've")
_SAYS_A_WORD = phrases("type, say")
_PURPOSE = phrases("to confirm, to proceed, to continue, yes")
_WISH_FOR_MORE = phrases("want, like, need")
_EXPLAINS_USAGE = phrases("in, to see")

# Whether the rules can be sure.
_ENGLISH_PROSE = frozenset(
    """the and of to is are it that this with for you your i i've i'll what which who how should have has not
    done ok all now here at from""".split()  # noqa: SIM905
)
_MAY_ASK = phrases(
    "you*, me, need*, wait*, await*, confirm*, approv*, reply, choose, pick, decide, option*, once, until, before,"
    "proceed*, continu*, ready to, say, blocked, can't, cannot, question*, recommend*, suggest*, propos*, i'd, next,"
    "open, yet, still, pending, missing, undecided, unresolved, unknown, unclear, tbd, depends, either, whether"
)
_BEFORE_WORK = phrases("before i")
_BEFORE_LEAVING = phrases("wrap, finish, close, end, sign off, i go")
_ENTRY = r" (?:q|question )\d\d? "  # The words that open an entry of an interview.
_QUESTION_OR_OPTION = r"(?m)\?(?!\w)|^\W{0,6}[Bb][.)]\W"  # Also in a table, a quotation or code.
_ADVICE = phrases("recommend*, suggest*")
_OPEN_ENDED = phrases("next, else, help")
_ASKS_FOR_DETAIL = phrases("which, what, where, who, how")


class Ending(NamedTuple):
    """How a message ends."""

    kind: EndingKind
    question: str = ""  # From what is asked to the message's end, so that it holds the choices. Empty for `none`.
    is_sure: bool = True  # Otherwise it is the rules' best guess.


def ending_of(message: str) -> Ending:
    message = message.strip()
    said = _own_words(message)
    first_lines: dict[EndingKind, int] = {}
    for index in _closing_part(said):
        first_lines.setdefault(_classify(said[index], said[:index], said[index + 1 :]), said[index].line)
    for sentence, following in pairwise(said):  # Options can be of any length.
        if sentence.is_question and sentence.has(_DIRECTED) and following.starts_with(phrases("option")):
            first_lines.setdefault("waits", sentence.line)
    if first_lines.keys() <= {"none"}:  # A question to the user counts at least as an offer, however early.
        earlier = (
            sentence
            for sentence in said
            if sentence.is_question and sentence.has(_DIRECTED) and not sentence.is_heading
        )
        if first := next(earlier, None):
            first_lines["offers"] = first.line
    kinds: tuple[EndingKind, ...] = ("waits", "offers")
    for kind in kinds:
        if kind in first_lines:
            question = "\n".join(message[-_TAIL_CHARS:].split("\n")[first_lines[kind] :]).strip()
            before = [sentence for sentence in said if sentence.line < first_lines[kind]]
            is_plain = _plainly_waits if kind == "waits" else _plainly_offers
            return Ending(kind, question, _is_english(said) and is_plain(said[len(before) :], said))
    if entry := _open_entry(said):
        return Ending("waits", "\n".join(message[-_TAIL_CHARS:].split("\n")[entry.line :]).strip(), is_sure=False)
    hides_a_question = re.search(_QUESTION_OR_OPTION, message[-_MOST_REMARKS:])
    return Ending("none", is_sure=_is_english(said) and not hides_a_question and _plainly_asks_nothing(said))


def is_english(message: str) -> bool:
    """Whether the end of `message` is in the language of the rules."""
    return _is_english(_own_words(message.strip()))


def waiting_question(message: str) -> str | None:
    """The question that `message` waits on, if it does."""
    ending = ending_of(message)
    return ending.question if ending.kind == "waits" else None


def _is_english(said: list[Sentence]) -> bool:
    """A list, a label or a single word can be English without any of its commonest words."""
    words = [word for sentence in said[-6:] for word in sentence.words.split() if word.strip("x0123456789")]
    if any(letter > "\u024f" and letter.isalpha() for sentence in said[-2:] for letter in sentence.words):
        return False
    if len(words) < 2 or _is_finished(said[-2:]):
        return True
    return sum(word in _ENGLISH_PROSE for word in words) * 12 >= len(words)


def _plainly_waits(closing: list[Sentence], said: list[Sentence]) -> bool:
    """Whether something is asked that cannot be an offer of more work."""
    asked = [sentence for sentence in closing if sentence.is_question or _is_request(sentence)]
    is_finished = _is_finished(said)
    return any(_needs_an_answer(sentence, is_finished=is_finished) for sentence in asked)


def _needs_an_answer(asked: Sentence, *, is_finished: bool) -> bool:
    if asked.has(_BEFORE_WORK):
        return True
    if asked.has(_OPEN_ENDED):
        return False
    if asked.starts_with(_ASKS_FOR_DETAIL):
        return not (is_finished and asked.has(phrases("would you like, want me to")))
    if asked.has(_OFFER):
        return asked.has(phrases("proceed, continue, go ahead")) and " or " not in asked.words
    return asked.has(_GO_AHEAD) or _asks_for_consent(asked) or not is_finished


def _plainly_offers(closing: list[Sentence], said: list[Sentence]) -> bool:
    """Whether finished work is followed by nothing but a sign-off, or an offer of something extra."""
    last = closing[-1]
    is_optional = last.has(_SIGN_OFF + phrases("also, too, as well, let me know if"))
    return is_optional and not last.has(_GO_AHEAD) and _is_finished(said) and _plainly_asks_nothing(said[:-1])


def _plainly_asks_nothing(said: list[Sentence]) -> bool:
    """Whether it reports finished work or makes one bare statement, and nothing in its end could be for the user."""
    closing = said[_closing_part(said).start :]
    if any(sentence.is_question or sentence.has(_MAY_ASK) or re.search(_ENTRY, sentence.words) for sentence in closing):
        return False
    if any(sentence.text.endswith(":") for sentence in said[-1:]):
        return False
    return len(said) <= 1 or _is_finished(said)


def _open_entry(said: list[Sentence]) -> Sentence | None:
    """The start of closing entries such as "Q1: Retention" that ask by recommending, with no question mark."""
    closing = said[_closing_part(said).start :]
    start = next((index for index, sentence in enumerate(closing) if re.match(_ENTRY, sentence.words)), len(closing))
    recommends = any(sentence.has(_ADVICE) or sentence.text.startswith("➡") for sentence in closing[start:])
    return closing[start] if recommends and not _is_finished(closing[start:]) else None


def _own_words(message: str) -> list[Sentence]:
    """The sentences near the end. A quotation counts only if it stands alone or is announced as the question."""
    said = [
        sentence
        for sentence in sentences(masked(message)[-_TAIL_CHARS:])
        if sentence.words.strip() or sentence.is_question
    ]
    unquoted = [sentence for sentence in said if sentence.words.strip("x ")]
    if unquoted and not unquoted[-1].has(_ANNOUNCES_A_QUESTION):
        return said
    without_quotes = message.translate(str.maketrans('>"“”', "    "))
    return sentences(masked(without_quotes)[-_TAIL_CHARS:])


def _closing_part(said: list[Sentence]) -> range:
    """The last sentences, with any lists among them."""
    start, remarks = len(said), 0
    while start > 0 and remarks <= _MOST_REMARKS:
        start -= 1
        remarks += 0 if said[start].is_listed or said[start].is_question else len(said[start].text)
    return range(start, len(said))


def _classify(sentence: Sentence, before: list[Sentence], after: list[Sentence]) -> EndingKind:
    lacks_its_mark = sentence.starts_with(_OPENS_A_QUESTION) and not (sentence.is_listed or sentence.is_heading)
    if sentence.is_question or lacks_its_mark or _opens_a_choice(sentence, after):
        return _classify_question(sentence, before, after)
    if _is_request(sentence) or _is_a_prompt(sentence, after):
        is_conditional = sentence.has(_CONDITION) and not (_reports_back(sentence) or _asks_for_consent(sentence))
        can_be_ignored = is_conditional or _is_optional(sentence, before, after)
        return "offers" if can_be_ignored and not sentence.has(_GO_AHEAD) else "waits"
    if sentence.has(_INVITATION) and not sentence.is_listed:
        return "waits" if sentence.has(_BEFORE_WORK) else "offers"
    if sentence.has(_PLEASE_IN_OTHER_LANGUAGES) and all(choice.is_listed for choice in after):
        return "offers" if sentence.has(_IF_IN_OTHER_LANGUAGES) else "waits"
    return "none"


def _is_a_prompt(sentence: Sentence, after: list[Sentence]) -> bool:
    """Whether it reads like a program's prompt: "Continue (y/n)", "Your choice:"."""
    is_a_field = sentence.text.rstrip("* ").endswith(":") and sentence.starts_with(phrases("your, enter"))
    return not after and (is_a_field or sentence.text.lower().endswith(("(y/n)", "[y/n]", "(yes/no)")))


def _classify_question(question: Sentence, before: list[Sentence], after: list[Sentence]) -> EndingKind:
    remarks = [
        later for later in after if not later.is_question and (later.line == question.line or not later.is_listed)
    ]
    if question.is_listed and " | " in question.text and len(question.text.rpartition("|")[2].split()) < 3:
        return "none"  # It heads a table's column, as "Match?" does.
    if question.is_listed and (lead_in := _lead_in(before)):
        if _opens_a_choice(lead_in, [question]):
            return "none"  # It is an option of the question above the list.
        if not lead_in.has(_FOR_THE_READER) and (_is_finished([lead_in]) or lead_in.has(_FOR_OTHERS)):
            return "none"  # The questions are what the agent produced, such as a quiz.
    if question.words in phrases("what changed, what happened") and after:
        return "none"  # It serves as a heading.
    if remarks and not _stays_open(question, remarks):
        is_rhetorical = question.is_heading or question.is_listed or _sounds_rhetorical(question)
        return "none" if is_rhetorical or remarks[0].starts_with(_OWN_ANSWER) else "offers"
    return "offers" if _is_optional(question, before, after) else "waits"


def _lead_in(before: list[Sentence]) -> Sentence | None:
    return next((sentence for sentence in reversed(before) if not sentence.is_listed), None)


def _stays_open(question: Sentence, remarks: list[Sentence]) -> bool:
    """Whether what follows a question leaves it to the user. The agent may have answered it itself."""
    first = remarks[0]
    sums_up = question.is_listed and first.line == question.line and not first.text.endswith((".", ")", "。"))
    if sums_up or (first.starts_with(_OWN_ANSWER) and not question.has(_DIRECTED)):
        return False
    is_english = _is_english([question])
    is_the_end = len(remarks) <= 2 and not _is_finished(remarks)
    if question.is_heading:
        return is_the_end and (question.has(phrases("question, do you, would you")) or not is_english)
    if question.has(_DIRECTED):
        return True
    if _sounds_rhetorical(question):
        return False
    is_choice = question.has(phrases("which, or, should"))
    return is_the_end or is_choice or not is_english or first.text.startswith("(")


def _sounds_rhetorical(question: Sentence) -> bool:
    is_a_fragment = question.starts_with(phrases("the")) and len(question.words.split()) <= 4  # "The result?"
    return is_a_fragment or question.starts_with(_OPENS_RHETORIC)


def _is_optional(asked: Sentence, before: list[Sentence], after: list[Sentence]) -> bool:
    if asked.has(_GO_AHEAD) or (asked.starts_with(_CHOICE) and not asked.has(_SIGN_OFF)):
        return False
    if asked.has(_SIGN_OFF):
        work_is_to_come = asked.has(_BEFORE_WORK) and not asked.has(_BEFORE_LEAVING)
        return not (work_is_to_come or asked.has(phrases("or something else")))
    if not asked.has(_OFFER):
        return False
    if asked.has(_EXTRA):
        return not asked.has(phrases("or skip"))
    if _opens_a_choice(asked, after):
        return _is_finished(before[-2:]) and not any(sentence.is_listed for sentence in before[-2:])
    if " or " in asked.words.replace(" and or ", " ") or any(later.starts_with(_ALTERNATIVE) for later in after):
        return asked.has(_AFTERTHOUGHT) and _is_finished(before)
    return asked.has(_WRAP_UP) or _is_finished(before)


def _is_finished(said: list[Sentence]) -> bool:
    return any(sentence.has(_FINISHED) for sentence in said) and not any(sentence.has(_UNFINISHED) for sentence in said)


def _opens_a_choice(sentence: Sentence, after: list[Sentence]) -> bool:
    """Whether it introduces a list of options, as "Do you want me to:" does."""
    leads_in = sentence.text.rstrip("* ").endswith(":") and bool(after) and after[0].is_listed
    return leads_in and sentence.has(phrases("would you, do you, want me to, should i, shall i, should we"))


def _is_request(sentence: Sentence) -> bool:
    if sentence.has(_REQUEST) and not sentence.has(_NOT_A_REQUEST):
        return True
    return any(
        test(sentence) for test in (_says_that_it_waits, _tells_to_reply, _tells_to_act_first, _asks_for_consent)
    )


def _asks_for_consent(sentence: Sentence) -> bool:
    """Whether it asks for a word of agreement, as `If that suits you, say "go"` does."""
    condition, _, then = sentence.text.rpartition(",")
    if not (condition and sentence.starts_with(phrases("if, once, when"))) or sentence.has(_WISH_FOR_MORE):
        return False
    told = f" {' '.join(words_in(then))} ".removeprefix(" just").removeprefix(" please")
    return told.startswith(phrases("say, type, reply, answer, confirm, approve"))


def _reports_back(sentence: Sentence) -> bool:
    """Whether it asks for a report, as "Please restart it, and let me know if it works" does."""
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
    """Whether the user must act first, as in "Sign in, and I'll check the token"."""
    return _reports_back(sentence) or (sentence.starts_with(_COMMAND) and sentence.has(_PROMISE))
