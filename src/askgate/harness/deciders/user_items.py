"""What the simulated user makes of a gate's items, and how it gets there without a model."""

from typing import NamedTuple

from askgate.gates.patterns import matches
from askgate.gates.types import Question, QuestionGate
from askgate.harness.deciders.protocol import Ask, History
from askgate.harness.user import User
from askgate.prose import EndingKind, Item, is_plain_yes, items_in, names_an_action, orders

_SUBJECTS_OF_A_BROAD_QUESTION = 3


class Response(NamedTuple):
    """What the user has for one item."""

    item: Item
    fact: str | None = None  # The name of the one that answers it, or that goes against it.
    agrees: bool = False  # To an approval or a request for consent.
    labels: tuple[str, ...] = ()
    recalled: str = ""  # Words of the user's earlier messages, or of the persona, that settle it.
    improvised: str = ""


class GateReading(NamedTuple):
    responses: dict[str, list[Response]]  # By the text of each question. Empty where nothing waits.
    ending: EndingKind | None = None  # Of the turn, where a model has read that.


def message_of(ask: Ask, gate: QuestionGate) -> str:
    """The whole message that a prose gate ends."""
    ending = gate.questions[0].text
    return next((message for message in ask.history.unanswered[-1:] if ending in message), ending)


def respond_by_patterns(user: User, ask: Ask, gate: QuestionGate) -> GateReading:
    """The responses of a user whose facts all have `when`."""
    responses: dict[str, list[Response]] = {}
    history = ask.history
    for question in gate.questions if gate.ending == "waits" else ():
        items = items_in(message_of(ask, gate), question.text) if gate.prose else items_in(question.text)
        responses[question.text] = []
        for item in items:
            header = question.header if len(items) == 1 and question.header else item.header
            response = _respond(user, item._replace(header=header), question, history)
            responses[question.text].append(response)
            history = history._replace(facts=(*history.facts, *filter(None, [response.fact])))
    return GateReading(responses)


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
        return Response(item, fact) if fact else Response(item, agrees=True, labels=yes)
    return Response(item, min(names, key=lambda name: name in history.facts, default=None))
