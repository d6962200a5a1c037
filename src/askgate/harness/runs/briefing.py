"""What whoever answers for the user needs from a run: the conversation so far, and an account of its cost."""

from askgate.harness import events
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider, History
from askgate.harness.runs.conversation import RecentDialogue
from askgate.harness.user import User
from askgate.llm.spending import Account

_UNANSWERED_MESSAGES = 5
_MESSAGE_CHARS = 30_000


class Briefing:
    """A wrapper of the run's decider that fills in each `Ask`, and lets a simulated user hear what others answer."""

    decider: GateDecider

    def __init__(self, account: Account, user: User | None) -> None:
        self._account, self._user = account, user
        self._dialogue = RecentDialogue()
        self._history = History()

    def take(self, event: events.Event) -> None:
        self._dialogue.take(event)
        if isinstance(event, events.TurnEnded):
            self._account.agent_usd = event.cost_usd or self._account.agent_usd
        if self._user:
            self._history = _after(self._history, event)

    def decide(self, ask: Ask) -> Decision:
        ask = ask._replace(conversation=self._dialogue, history=self._history, account=self._account)
        decision = self.decider.decide(ask)
        if self._user is None:
            return decision
        from askgate.harness.deciders.simulated_user import SimulatedUser

        return SimulatedUser(self._user, self.decider).overhear(ask, decision)


def _after(history: History, event: events.Event) -> History:
    match event:
        case events.UserSaid():
            return history._replace(messages=(*history.messages, event.text), unanswered=())
        case events.AgentSaid(parent=None):
            unanswered = (*history.unanswered, event.text[-_MESSAGE_CHARS:])
            return history._replace(unanswered=unanswered[-_UNANSWERED_MESSAGES:])
        case events.GateAnswered(items=list(items)):
            facts = (*history.facts, *(name for item in items for name in item.facts))
            return history._replace(facts=facts, unanswered=())
    return history
