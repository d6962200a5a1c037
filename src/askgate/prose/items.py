"""The separate things that a message asks of its reader, and which of them only want a yes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from askgate.prose.actions import ACTIONS, GRAVE_ACTIONS, names_an_action
from askgate.prose.sentences import Sentence, own_sentences, words_in
from askgate.prose.words import keywords

ItemKind = Literal[
    "question",
    "choice",  # One new choice, put up for a yes: "I'll use blue, OK?"
    "broad",  # "Tell me everything."
    "approval",  # Of a plan, a design or finished work.
    "consent",  # To a destructive or outward action.
]

_WH = r"(?:what|which|who|whom|whose|where|when|why|how|whether)\b"
_VERB = r"(?:is|are|was|were|do|does|did|should|shall|can|could|would|will|may|must|have|has)\b"
_OPENS = rf"(?:(?:(?:in|for|to|by|at|on|from|with) )?{_WH}|{_VERB})"
_NUMBER = r"(?i)\W{0,8}?(?:(q|question )(\d{1,2})\b|(\d{1,2})[.)]\**\s)"
_HEADER_WORDS = 6
_MOST_ALTERNATIVES = 6
_WORDS_OF_AN_EXAMPLE = 5

# What asks, and what only belongs to the question before it.
_REQUEST = (
    r"(?:^|, |: )(?:(?:please|also|now|first|then|finally|just|and) )*"
    r"(?:tell me|let me know|give me|send me|i (?:also |still )?need(?: to know|(?! to )(?=[^.]*:)))"
    r"|\bplease (?:also )?(?:provide|share|specify|describe|confirm|clarify|explain|choose|pick|name|list|answer)\b"
    rf"|^(?:describe|specify)\b|^(?:can|could|would) you\b|^{_WH}.*:$"
)
_ASKS_FOR_A_LIST = r"\b(?:tell me|give me|know|provide|share|answer|clarify) (?:the following|these)(?: \w+)?\W*$"
_SIGNS_OFF = r"^(?:\w+ )?let me know(?:,? and\b| when (?:you(?:'re| are) )?(?:ready|done)\b|\W*$)"
_ABOUT_THE_REPLY = r"\b(?:these|this|those|above|any|as much|details|information|answers?|thoughts|options?|if|once)\b"
_OFFERS_OPTIONS = r"\b(?:which|choose|pick|prefer|options?|one of|would you like|do you want)\b"
_EXAMPLE = r"(?:or|e\.g|i\.e|for example|for instance|such as|something like|like|maybe|perhaps|in other words)\b"
_RESTATES = r"(?:specifically|in particular|that is|if (?:so|yes|not|no))\b"
_DIRECTED = r"\b(?:you|your|should|shall|must|we)\b"
_POINTS_BACK = r"(?:which(?: one)?|what)(?: (?:do|would) you (?:prefer|like|want|think|say)(?: instead)?)?\?"
_ADVICE = r"\b(?:recommend|suggest|i'd\b|i would\b)"
_OWN_STATEMENT = r"(?:i|i'll|i'd|i'm|i've|we'll|my|assuming|since|given|because|going with)\b"
_ABOUT_ANSWERING = (  # The words of a question that has no subject.
    "agree disagree different differently otherwise instead call think thinking thoughts feel view opinion preference "
    "answer decision choice option say match fit suit work sound seem look mind expect expectations case situation "
    "why matter important ask asking sense good fine correct wrong true accept recommendation suggestion reasonable "
    "something else another other any and but rather override missing off align better best see "
    "matches fits suits works sounds seems looks makes matters thought take had far"
)
_ASIDE = r"(?i)\s*\((?:[^()]*\b(?:recommend|suggest|default|assum)|i\b)[^()]*\)"

# What only wants a yes.
_FINE = r"(?:right|good|ok|okay|fine|correct|reasonable|alright|all right|acceptable)"
_WORK = (
    r"(?:plan|design|spec|specification|approach|summary|draft|outline|proposal|section|architecture|structure"
    r"|understanding|changes|result|document|scope|implementation|files)s?"
)
_IT = rf"(?:(?:all (?:of )?)?(?:this|that|it|these|everything|all|the above)|(?:\w+ ){{1,3}}{_WORK})"
_CONFIRMS = (
    rf"(?:^|[,;:—-] ?)(?:(?:does|do|is|are|would) {_IT} (?:all )?)?"
    rf"(?:(?:(?:look|sound|seem)s? )?{_FINE}|makes? sense|works? for you|agreed?)"
    r"(?: (?:to|with|for|by) you)?(?: so far)?(?:\?|,? (?:or|before|and)\b)"
)
_APPROVES = (
    rf"\b(?:do you approve|your (?:approval|go-ahead|sign-off)|(?:approve|review|happy with|sign off on) {_IT}\b)"
    rf"|^approved?\?|\bif {_IT}(?:'s| is| looks| sounds) {_FINE}|\b(?:say|reply|type)(?: with)? \W?(?:approved?|go)\b"
    r"|\b(?:(?:shall|should|can|may) (?:i|we)|(?:ready|ok|okay|good)(?: for me)? to|(?:want|like) me to|^) ?"
    r"(?:proceed|go ahead|continue|carry on|start|begin|move on|get started|"
    rf"(?:implement|build|write|create) {_IT})"
    rf"(?: now| up)?(?:\?|,| and\b| (?:with|to|on) (?:{_IT}|implement))"
    rf"|\b(?:match(?:es)?|captures?|reflects?|^is (?:this|that)) what you\b|\bshared understanding\?"
    r"|^(?:proceed|go ahead|continue) with\b|\b(?:you'd|you would|you want to|you like to) (?:like to )?"
    r"(?:change|adjust)(?: before\b|\?)|\bany (?:changes|objections)(?: before\b|\?)"
)
_BROAD = (
    r"\b(?:tell me|share|describe|give me|list) (?:everything|anything|all\b|more(?:\W*$| about (?:it|this|what you)))"
    r"|\b(?:anything|what) else\b|\b(?:anything|everything|what) (?:that )?(?:i should|should i|i need to) know\b"
    r"|\b(?:any(?: other| more| further| special)?|what are (?:your|the)|(?:all|me) (?:your|the)) "
    r"(?:requirements|constraints|preferences|details|needs)(?:,? (?:or|and) \w+)?"
    r"(?: (?:that )?i should \w+(?: \w+)*)?\W*$"
)
_ACTION = rf"(?:{ACTIONS})\b"
_ASKS_CONSENT = (
    rf"\b(?:(?:shall|can|may) i|(?:{_FINE}|safe|ready)(?: for me)? (?:to|if i)|(?:want|like) me to)"
    rf" (?:[^?]*\b(?:and|then|run) \W?)?(?:(?:now|also|just|git|permanently) )*{_ACTION}|^{_ACTION}.*\?"
    rf"|\bshould i (?:force.)?{_ACTION} (?:the|this|it|them|these|to|now)\b"
)
_ANNOUNCES = (
    r"\b(?:i'll|i will|i'm (?:going|about) to|i (?:need|plan|want) to|(?:this|that) will)"
    r" (?:[^.]*\b(?:and|then|run) \W?)?(?:(?:now|then|also|first|git|permanently) )*(?:{0})\b"
    r"|^(?:then )?(?:{0})(?:.push)? (?:the|all|your|every|to|it|them)\b"
)
_PLAIN_YES = (
    rf"(?:(?:yes|yep|sure|ok|okay|approved?|lgtm|proceed|continue|go ahead|please|thanks|recommended"
    rf"|(?:(?:that|it|this) )?(?:looks|sounds) {_FINE}|that's {_FINE}) ?)+"
)


class Item(NamedTuple):
    """One thing to answer."""

    kind: ItemKind
    text: str  # For consent, the words that name the action.
    number: str = ""  # The writer's own, such as `2` or `Q2`.
    header: str = ""


def items_in(message: str, ending: str = "") -> list[Item]:
    """What `message` asks, in order. Examples, options, restatements and recommendations add nothing.

    `ending` is the part that is known to ask something. Before it, a question may be the writer's own.
    """
    lines, said = message.split("\n"), own_sentences(message)
    ending_line = message[: max(message.rfind(ending), 0)].count("\n") if ending else 0
    labels = list(_numbers_and_headers(lines))
    items: list[Item] = []
    told: list[Sentence] = []  # The statements since the last item.
    for sentence, asks, is_part in _asking(said, lines):
        is_for_the_reader = is_part or sentence.line >= ending_line or labels[sentence.line][0]
        if not asks or not (is_for_the_reader or sentence.matches(_DIRECTED)):
            told.append(sentence)
            continue
        is_repeat = items and items[-1].kind == "question" and _asks_it_again(sentence, told)
        for item in () if is_repeat else _items_of(sentence, told):
            if not (items and items[-1].kind == item.kind == "approval"):
                items.append(item._replace(number=labels[sentence.line][0], header=labels[sentence.line][1]))
        told = []
    items = _without_tags(items) or [  # An entry such as "Q1: Retention" asks without a question mark.
        Item("question", lines[line].replace("**", "").strip("# "), *labels[line])
        for line in dict.fromkeys(sentence.line for sentence in said if sentence.line >= ending_line)
        if (found := re.match(_NUMBER, lines[line])) and found[1]
    ]
    if items or not said:
        return items or [Item("question", message)]
    request = next((sentence for sentence in reversed(said) if sentence.matches(_REQUEST)), said[-1])
    return list(_items_of(request, said[: said.index(request)]))


@lru_cache(maxsize=1024)  # A tree of answers asks about the same few labels on every path.
def is_plain_yes(reply: str) -> bool:
    """Whether a reply or a label agrees, and says no more."""
    return re.fullmatch(_PLAIN_YES, " ".join(words_in(reply))) is not None


def _without_tags(items: list[Item]) -> list[Item]:
    """Without the questions that have no subject and only go with another, as "What's your call?" does."""
    tags = [item for item in items if item.kind == "question" and not _has_a_subject(item.text)]
    numbers = {item.number for item in items if item not in tags}
    return [item for item in items if not (item in tags and numbers and item.number in {"", *numbers})]


def _has_a_subject(question: str) -> bool:
    return any(keywords(word) and word not in _ABOUT_ANSWERING.split() for word in words_in(question))


def _numbers_and_headers(lines: list[str]) -> Iterator[tuple[str, str]]:
    """For each line, the number and the title of the entry that it stands in."""
    number, header, is_section, indent = "", "", False, 0
    for index, line in enumerate(lines):
        found = re.match(_NUMBER, line)
        is_nested = number and (_indent(line) > indent or (is_section and line[:1].isdigit()))
        if found and not is_nested:
            number = found[3] or f"{'Q' if len(found[1]) == 1 else ''}{found[2]}"
            is_section, indent = bool(found[1]) or line.startswith("#"), _indent(line)
            title = re.split(r"(?<=\w)\**[:.]", line[found.end() :].lstrip("*:.-— "))[0].strip("* ")
            header = title if len(title.split()) <= _HEADER_WORDS and "?" not in title else ""
        elif line.strip() and not (is_section or _indent(line) or lines[index - 1].strip()):
            number, header = "", ""
        yield number, header


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _asking(said: list[Sentence], lines: list[str]) -> Iterator[tuple[Sentence, bool, bool]]:
    """Each sentence, whether it asks something of its own, and whether it stands in the list of a request."""
    by_line = [list(group) for _, group in groupby(said, lambda sentence: sentence.line)]
    depths = [_indent(lines[line[0].line]) + line[0].is_listed for line in by_line]
    roles: list[tuple[int, str]] = []  # Of the open lists, each with the depth of the line that leads into it.
    for index, line in enumerate(by_line):
        roles = [(depth, role) for depth, role in roles if depth < depths[index]]
        role = roles[-1][1] if roles else ""
        following = by_line[index + 1] if by_line[index + 1 :] and depths[index + 1] > depths[index] else []
        opened = _role_of_list(line, following) if following else ""
        asked: Sentence | None = None
        for sentence in line:
            if role == "examples" or (role == "options" and not sentence.matches(rf"(?:^|: ){_OPENS}.*\?")):
                asks = False
            elif role == "parts" and not any(part.is_question for part in line):
                asks = sentence is line[0] and not following
            else:
                asks = _asks(sentence) and opened != "parts" and not _belongs_to(asked, sentence)
            asked = sentence if asks else asked
            yield sentence, asks, role == "parts"
        roles += [(depths[index], "examples" if role == "examples" else opened)] if following else []


def _role_of_list(lead_in: list[Sentence], first: list[Sentence]) -> str:
    """What the list under a line holds: the `parts` of its request, `options`, `examples`, or anything."""
    last = lead_in[-1]
    if not any(sentence.is_question or sentence.matches(_REQUEST) for sentence in lead_in):
        return ""
    if len(lead_in) > 1 and last.matches(rf"^{_EXAMPLE}.*:$"):
        return "examples"
    if not (last.plain.endswith(":") or last.matches(_ASKS_FOR_A_LIST)):
        return "options"
    return "options" if last.matches(_OFFERS_OPTIONS) and not first[0].matches(rf"^{_OPENS}.*\?") else "parts"


def _asks(sentence: Sentence) -> bool:
    if sentence.matches(rf"^{_EXAMPLE}"):
        return False
    if sentence.is_question or _wants_approval(sentence):
        return not sentence.text.startswith("|") and bool(sentence.words.strip())
    if sentence.is_heading or sentence.matches(_SIGNS_OFF) or not sentence.matches(_REQUEST):
        return False
    return sentence.matches(_BROAD) or sentence.matches(rf"\b{_WH}") or not sentence.matches(_ABOUT_THE_REPLY)


def _belongs_to(asked: Sentence | None, sentence: Sentence) -> bool:
    """Whether it only spells out the question before it, as "Postgres or SQLite?" and "Just you?" do."""
    if asked is None or _wants_approval(sentence) or sentence.matches(_CONFIRMS):
        return False
    if sentence.matches(rf"^{_RESTATES}") or not sentence.is_question:
        return True
    if sentence.matches(rf"\b{_WH}"):
        return False
    is_an_example = len(sentence.words.split()) <= _WORDS_OF_AN_EXAMPLE and not sentence.matches(
        rf"^(?:{_VERB}|any|and)"
    )
    return asked.matches(rf"\b{_WH}") and (" or " in sentence.plain or is_an_example)


def _asks_it_again(sentence: Sentence, between: list[Sentence]) -> bool:
    """Whether it only returns to the last question, after its options or a recommendation: "Sound good?"."""
    if re.fullmatch(_POINTS_BACK, sentence.plain):
        return all(said.is_listed for said in between) or any(said.matches(_ADVICE) for said in between)
    is_bare = re.match(rf"{_CONFIRMS}|do you agree\?", sentence.plain) and not sentence.matches(rf"\b{_WORK}\b")
    return bool(is_bare) and any(said.matches(_ADVICE) for said in between)


def _as_written(sentence: Sentence) -> str:
    """In lower case, with its quotations and code."""
    return sentence.quotation.lower().replace("’", "'")


def _wants_approval(sentence: Sentence) -> bool:
    is_addressed = sentence.is_question or sentence.matches(r"\b(?:please|let me know|say|reply|type|i need)\b")
    return is_addressed and re.search(_APPROVES, _as_written(sentence)) is not None and not sentence.matches(rf"^{_WH}")


def _items_of(sentence: Sentence, told: list[Sentence]) -> Iterator[Item]:
    text = re.sub(_ASIDE, "", sentence.quotation)
    is_open = sentence.matches(rf"^{_WH}| or (?!not\b|would you|do you|is there|are there|should i (?:change|adjust))")
    if re.search(_ASKS_CONSENT, _as_written(sentence)) and not is_open:
        yield Item("consent", text)
    elif _wants_approval(sentence) or (sentence.matches(_CONFIRMS) and not is_open):
        yield _put_up_for_a_yes(sentence, told)
    elif sentence.matches(r"^which (?:approach|design|plan)\b") and any(
        "recommend" in earlier.plain for earlier in told
    ):
        yield Item("approval", text)
    elif sentence.matches(_BROAD):
        yield Item("broad", text)
    elif told and re.fullmatch(_POINTS_BACK, sentence.plain):
        lead_in = next((earlier for earlier in reversed(told) if not earlier.is_listed), told[-1])
        yield Item("question", text if lead_in.matches(_ADVICE) else f"{lead_in.quotation} {text}")
    else:
        if sentence.matches(rf"^{_OWN_STATEMENT}") and not sentence.matches(_REQUEST):
            text = re.sub(rf"(?i)^.*?[,;:—] ?(?:so |but |and )?(?={_OPENS})", "", text)
        yield from (Item("question", part) for part in _parts(text))


def _put_up_for_a_yes(sentence: Sentence, told: list[Sentence]) -> Item:
    for statement in (*told, sentence):
        actions = ACTIONS if statement.line == sentence.line else GRAVE_ACTIONS
        if re.search(_ANNOUNCES.format(actions), _as_written(statement)):
            return Item("consent", statement.quotation)
    if _wants_approval(sentence) and names_an_action(sentence.quotation) and not sentence.matches(rf"\b{_WORK}\b"):
        return Item("consent", sentence.quotation)
    if _wants_approval(sentence) or sentence.matches(rf"\b{_WORK}\b"):
        return Item("approval", sentence.quotation)
    if not re.match(_CONFIRMS, sentence.plain):  # The choice stands in the same sentence.
        return Item("choice", sentence.quotation)
    beside = [statement for statement in told if statement.line == sentence.line]
    is_one_choice = beside and beside[-1].matches(rf"^{_OWN_STATEMENT}") and not beside[-1].matches(rf"\b{_WORK}\b")
    if is_one_choice and sum(statement.matches(rf"^{_OWN_STATEMENT}") for statement in told) == 1:
        return Item("choice", f"{beside[-1].quotation} {sentence.quotation}")
    return Item("approval", sentence.quotation)


def _parts(question: str) -> list[str]:
    """The questions in one sentence: two in "How long, and where?", and three in "What size, colour and font?"."""
    stem = re.split(rf"(?i) \(|[,:—] ?{_EXAMPLE}(?<!or)| such as ", question)[0]
    rest = question[len(stem) :]
    joint = rf"(?i)(?:,? and|;) (?={_WH}|(?:in|for|to|by) {_WH})|(?:, and|;) (?={_VERB})"
    if re.search(joint, stem) or len(re.findall(rf"(?i), {_WH}", stem)) > 1:
        parts = re.split(
            rf"{joint}|, (?={_WH})" if re.search(rf"(?i)^\W*(?:{_OPENS}|tell|please)", stem) else joint, stem
        )
    elif listed := re.search(r"(?i)\b(?:what|which|tell me)\b[^,]*(?:, [^,]{1,30})+,? and [^,]{1,40}$", stem):
        parts = re.split(r",? and |, ", listed[0])
    else:
        parts = [stem]
    return [_without_long_list(part) for part in (*parts[:-1], parts[-1] + rest)]


def _without_long_list(question: str) -> str:
    """The question up to a long list of alternatives, which would otherwise ask about any subject at no cost."""
    pieces = re.split(r",? or |, |/", question)
    return pieces[0] if pieces[_MOST_ALTERNATIVES:] else question
