"""What a model that answers for the user needs from a run: the conversation so far, and an account of its cost."""

from typing import TYPE_CHECKING

from askgate.errors import RunError
from askgate.harness import events
from askgate.harness.deciders.protocol import Ask, Decision, GateDecider
from askgate.harness.runs.conversation import RecentDialogue
from askgate.harness.runs.spending import Spending

if TYPE_CHECKING:
    from askgate.llm.messages import Completion


class Briefing:
    """Wraps the run's decider, and adds the conversation and the cost account to each `Ask`."""

    decider: GateDecider

    def __init__(self, budget_usd: float | None) -> None:
        self.spent: list[Spending] = []
        self._budget_usd = budget_usd
        self._agent_usd = 0.0
        self._dialogue = RecentDialogue()

    def take(self, event: events.Event) -> None:
        self._dialogue.take(event)
        if isinstance(event, events.TurnEnded):
            self._agent_usd = event.cost_usd or self._agent_usd

    def decide(self, ask: Ask) -> Decision:
        return self.decider.decide(ask._replace(conversation=self._dialogue, charge=self._charge))

    def _charge(self, role: str, completion: "Completion") -> None:
        self.spent.append(Spending(role, completion.usage or events.Usage(), completion.cost_usd))
        total = self._agent_usd + sum(one.usd or 0 for one in self.spent)
        if self._budget_usd is not None and total > self._budget_usd:
            message = f"the agent and the {role}'s model have spent ${total:.4f} of ${self._budget_usd:g}"
            raise RunError(message, "Raise --max-budget-usd.")
