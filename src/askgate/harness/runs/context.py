"""What the main agent has said last, which a decider is shown with each gate."""

from collections import deque

from askgate.gates.wire import CONTEXT_CHARS
from askgate.harness import events


class RecentMessages:
    def __init__(self) -> None:
        self._messages: deque[tuple[int, str]] = deque(maxlen=CONTEXT_CHARS)  # With positions, as in `Retracted`.
        self._count = 0

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self._messages).lstrip()[-CONTEXT_CHARS:]

    def take(self, event: events.AgentSaid | events.Retracted) -> None:
        if isinstance(event, events.Retracted):
            for message in [message for message in self._messages if message[0] in event.positions]:
                self._messages.remove(message)
            return
        if event.parent is None:
            self._messages.append((self._count, event.text[-CONTEXT_CHARS:]))
        self._count += 1
