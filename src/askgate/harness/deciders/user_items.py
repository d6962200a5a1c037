"""What the simulated user makes of a gate's items, and how it gets there without a model."""

import re
from typing import NamedTuple

from askgate.gates.patterns import matches
from askgate.gates.types import Question, QuestionGate
from askgate.harness.deciders.protocol import Ask, History
from askgate.harness.user import User
from askgate.prose import EndingKind, Item, actions_in, is_plain_yes, items_in, keywords, names_an_action, orders

_SUBJECTS_OF_A_BROAD_QUESTION = 3
_GOES_ALONG = (
    r"(?i)\b(?:yes|ok|okay|sure|fine|good|agree\w*|go|do it|proceed|recommend\w*|suggest\w*|option)\b|^\W*\w\W*$"
)
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


class Response(NamedTuple):
    """What the user has for one item."""

    item: Item
    fact: str | None = None  # The name of the one that answers it, or that goes against it.
    agrees: bool = False  # To an approval or a request for consent.
    labels: tuple[str, ...] = ()
    recalled: str = ""  # Words of the user's earlier messages, or of the persona, that settle it.
    improvised: str = ""
    restated: tuple[str, ...] = ()  # The names of facts, given before, that an approved plan may go against.
    refused: str = ""  # The agent's words for an action that a yes would have covered, and that nothing allows.


class GateReading(NamedTuple):
    responses: dict[str, list[Response]]  # By the text of each question. Empty where nothing waits.
    ending: EndingKind | None = None  # Of the turn, where a model has read that.


def message_of(ask: Ask, gate: QuestionGate) -> str:
    """The whole message that a prose gate ends."""
    ending = gate.questions[0].text
    return next((message for message in ask.history.unanswered[-1:] if ending in message), ending)


def respond_by_patterns(user: User, ask: Ask, gate: QuestionGate) -> GateReading:
    """The responses of a user whose facts all have `when`. An offer gets them only if it asks for a new fact."""
    responses: dict[str, list[Response]] = {}
    history = ask.history
    for question in gate.questions if gate.ending != "none" else ():
        items = items_in(message_of(ask, gate), question.text) if gate.prose else items_in(question.text)
        responses[question.text] = []
        for item in items:
            header = question.header if len(items) == 1 and question.header else item.header
            response = _respond(user, item._replace(header=header), question, history)
            responses[question.text].append(response)
            history = history._replace(facts=(*history.facts, *filter(None, [response.fact])))
    is_ignored = gate.ending == "offers" and set(history.facts) == set(ask.history.facts)
    return GateReading({} if is_ignored else responses)


def guarded(response: Response, user: User, ask: Ask, question: Question) -> Response:
    """The response without its yes, if that would cover an action which neither the prompt nor a fact allows.

    A yes covers all that the agent has said since the last reply, and the options that it picks or leaves to the agent.
    So does leaving a question to the agent's advice.
    """
    kind, has_grounds = response.item.kind, bool(response.fact or response.recalled)
    if kind == "consent":  # A model agrees only where it has named the fact, or quoted the words, that allow it.
        may_say_yes = not user.needs_a_model and (response.agrees or has_grounds)
    else:
        is_settled = has_grounds or (response.labels and question.text in ask.hints)
        may_say_yes = kind == "approval" or (kind != "broad" and not is_settled)
    if not may_say_yes:
        return response
    options = [
        f"{option.label}\n{option.description}"
        for option in question.options
        if (option.label in response.labels if response.labels else not re.match(r"(?i)no\b", option.label))
    ]
    covered = [*ask.history.unanswered, question.text, *options]
    if response.improvised and not re.search(_GOES_ALONG, response.improvised):  # It covers only what it says.
        covered = options if response.labels else [response.improvised]
    actions = [action for text in covered for action in actions_in(text)]
    for action in (*[response.item.text] * (kind == "consent"), *actions):
        facts = [user.facts[name].fact for name in (*facts_matching(user, action), *filter(None, [response.fact]))]
        if not any(orders(words, action) for words in (*ask.history.messages[:1], *facts)):
            return response._replace(refused=action, agrees=False, labels=(), improvised="", restated=())
    return response


def facts_matching(user: User, *texts: str) -> list[str]:
    """The names of the facts whose `when` matches one of the texts."""
    return [name for name, fact in user.facts.items() if any(matches(fact.when, text) for text in texts if text)]


def _respond(user: User, item: Item, question: Question, history: History) -> Response:
    names = facts_matching(user, item.text) or facts_matching(user, item.header)
    if item.kind == "choice" and names[1:]:
        item = item._replace(kind="approval")  # Several choices are a plan.
    if item.kind == "broad" or (item.kind == "question" and len(names) >= _SUBJECTS_OF_A_BROAD_QUESTION):
        return Response(item._replace(kind="broad"))
    yes = tuple(label for label in question.labels if is_plain_yes(label))[:1]
    if item.kind == "consent":
        if fact := next((name for name in names if names_an_action(user.facts[name].fact)), None):
            return Response(item, fact)
        if names and names[0] not in history.facts:  # It bears on the action, but was not asked for.
            return Response(item._replace(kind="approval"), names[0])
        is_ordered = any(orders(message, item.text) for message in history.messages[:1])
        return Response(item, agrees=is_ordered, labels=yes if is_ordered else ())
    if item.kind == "approval":
        in_plan = facts_matching(user, *history.unanswered, question.text)
        fact = next((name for name in in_plan if name not in history.facts), None)
        plan = "\n".join((*history.unanswered, question.text))
        unsure = tuple(name for name in in_plan if not _repeats(plan, user.facts[name].fact))
        return Response(item, fact) if fact else Response(item, agrees=True, labels=yes, restated=unsure)
    return Response(item, min(names, key=lambda name: name in history.facts, default=None))


def _repeats(plan: str, fact: str) -> bool:
    """Whether the plan has the fact's names, and its numbers with their units; or if it has none, all its words."""

    def stems(text: str) -> frozenset[str]:
        words = (str(_NUMBER_WORDS.index(word) + 2) if word in _NUMBER_WORDS else word for word in text.split())
        return frozenset().union(*map(keywords, words))

    marked = re.findall(rf"\b(?:\d\S*|(?:{'|'.join(_NUMBER_WORDS)})\b)(?: \w+)?|(?<=\w )[A-Z]\w+", fact)
    return (stems(" ".join(marked)) or stems(fact)) <= stems(plan)
