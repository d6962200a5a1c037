"""What a model that answers for the user needs from a run: the conversation so far, and an account of its cost."""

from askgate.harness import events
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider
from askgate.harness.runs.conversation import RecentDialogue
from askgate.llm.spending import Account


class Briefing:
    """A wrapper of the run's decider that adds the conversation and the account to each `Ask`."""

    decider: GateDecider

    def __init__(self, account: Account) -> None:
        self._account = account
        self._dialogue = RecentDialogue()

    def take(self, event: events.Event) -> None:
        self._dialogue.take(event)
        if isinstance(event, events.TurnEnded):
            self._account.agent_usd = event.cost_usd or self._account.agent_usd

    def decide(self, ask: Ask) -> Decision:
        return self.decider.decide(ask._replace(conversation=self._dialogue, account=self._account))
