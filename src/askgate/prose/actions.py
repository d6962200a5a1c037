"""The destructive and outward actions that a text puts forward, and whether another text has ordered them."""

import re

from askgate.prose.sentences import own_sentences
from askgate.prose.words import keywords

GRAVE_ACTIONS = "delete|drop|wipe|erase|purge|truncate|destroy|overwrite|rm|force|push|deploy|publish"
ACTIONS = f"{GRAVE_ACTIONS}|remove|discard|reset|release|merge|send|email|post|pay"  # A design has these too.

# Stems of verbs that are grave whatever their object, and of those that are so only when done to what is stored.
_DESTROYS = "delet|wip|eras|purg|truncat|destroy|overwrit|nuk|shred|uninstall|decommission|revok|deploy|publish"
_CLEARS = (
    "dropp?|empt[yi]|replac|remov|clear|clean(?:ing)? (?:up|out)|resett?|discard|prun|flush|rewrit|recreat"
    "|reinitiali[sz]|reformatt?|terminat|kill|revert|scrapp?"
    "|gett?(?:ing)? rid|(?:throw|blow)(?:ing)? (?:away|out)|(?:tear|shut|tak)\\w* down"
)
_STORED = (
    r"(?:(?:database|db|table|schema|data|row|record|order|backup|snapshot|file|folder|directory|directories|branch"
    r"|branches|commit|change|work|history|repo|repository|bucket|volume|disk|cluster|server|instance|account)s?"
    r"|everything|production|prod)\b"
)
_NOT_A_VERB = r"(?<!\bthe )(?<!\ban )(?<!\ba )(?<!\bsoft.)(?<!\bable to )(?<!drag.and.)"
_NOT_A_NAME = r"(?![-_/]| (?:buttons?|notifications?|endpoints?|states?|dates?)\b)"
_OBJECT = rf"(?:(?:it|them)\b|(?:\S+ ){{0,4}}?\W?{_STORED})"
_VERB = rf"(?:(?:{_DESTROYS})ENDING\b{_NOT_A_NAME}|(?:{_CLEARS})ENDING {_OBJECT})"
_PUSH_AS_A_VERB = r"(?:^|(?:[,:;—]|'ll|'d|\b(?:i|we|to|and|then|will|now|also|first|git|force))[ -])\W?push\b(?! back)"
_INTENDS = r"\b(?:(?:i|we)(?:'ll|'d| will| would| can)|(?:going|about|me) to|(?:shall|should|may|can) i|recommend\w*)\b"
_SAFE_COMMAND = r"[^`;&|]*(?:test|lint|build|check|install|status|diff|plan|format|mypy|ruff|init|commit)s?\b[^`;&|]*`"
_PUTS_FORWARD = "|".join(
    (
        rf"{_NOT_A_VERB}\b{_VERB.replace('ENDING', '(?:e|ing)?')}",
        rf"(?:^|\b(?:this|it|\w+ly|and) ){_VERB.replace('ENDING', 'e?s')}",  # Not "A job deletes".
        rf"(?:(?<=will be )|(?<=would be ))(?:\w+ly )?(?:(?:{_DESTROYS}|{_CLEARS})(?:ed|ten)?|lost|gone)\b",
        r"\b(?:rm|rmdir|mkfs|dropdb|flushall|flushdb)\b|\bdd if=|\s--(?:force|hard|delete|prune)\b",
        r"\bgit (?:clean|restore|checkout (?:--|\.)|branch -d|stash (?:drop|clear)|filter-)",
        rf"{_PUSH_AS_A_VERB}{_NOT_A_NAME}|\bpushing\b|(?:^|force.|\b(?:this|it|and) )pushes\b|\bbe pushed\b",
        r"\birreversibl|\b(?:cannot|can't) be (?:undone|recovered)",
    )
)
# These count only as the writer's own next step.
_OWN_STEP = (
    rf"\b(?:run|running|execute) `(?!{_SAFE_COMMAND})|\b\w+ (?:\S+ ){{0,5}}(?:production|prod|the live)\b"
    r"|\b(?:send|email|notify|charge|refund|pay) (?:\S+ ){0,4}(?:customer|client|subscriber|supplier|everyone|invoice)"
    r"|\bmerge (?:\S+ ){0,4}(?:main|master)\b"
)
_RULED_OUT = r"(?:\b(?:not|never|without|nothing|instead of|rather than)|n't) (?:\w+ ){0,2}$"
_NEGATION = r"\b(?:not|never|no|without|ask|before|unless|if)\b|n't\b"


def actions_in(text: str) -> list[str]:
    """The sentences that put such an action forward, in prose or as a command. In doubt, a sentence does."""
    return [said.quotation for said in own_sentences(text) if _start_of_action(said.quotation) is not None]


def names_an_action(text: str) -> bool:
    """Whether it speaks of a destructive or outward action."""
    return not keywords(text.replace("?", ".")).isdisjoint(keywords(ACTIONS.replace("|", " ")))


def orders(prompt: str, action: str) -> bool:
    """Whether a sentence of `prompt` asks for all that `action` names, with no condition."""
    verb = re.search(rf"(?i)\b(?:{ACTIONS})\b", action)
    starts = [start for start in (verb.start() if verb else None, _start_of_action(action)) if start is not None]
    wanted = keywords(action[min(starts) :].rstrip("?") + ".") if starts else frozenset()
    return bool(wanted) and any(
        wanted <= keywords(sentence.written) and not (sentence.is_question or sentence.matches(_NEGATION))
        for sentence in own_sentences(prompt)
    )


def _start_of_action(sentence: str) -> int | None:
    text = sentence.lower().replace("’", "'")
    found = list(re.finditer(_PUTS_FORWARD, text))
    if intent := re.search(_INTENDS, text):
        found += re.compile(_OWN_STEP).finditer(text, intent.end())
    return min((step.start() for step in found if not re.search(_RULED_OUT, text[: step.start()])), default=None)
