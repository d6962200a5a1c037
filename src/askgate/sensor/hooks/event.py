"""One run of a hook."""

from __future__ import annotations

from askgate.sensor.ledger.conversation_state import ConversationState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from askgate.sensor.hosts.base import Host, Payload
    from askgate.sensor.ledger.project import Project


class HookEvent:
    def __init__(self, host: Host, payload: Payload, projects: list[Project], session_id: str, hook_name: str) -> None:
        self.host = host
        self.payload = payload
        self.projects = projects  # Where the agent works now comes first, and where it started last.
        self.session_id = session_id
        self.hook_name = hook_name  # Distinguishes it from other askgate hooks on the same event.
        self.state_project = projects[-1].worktrees()[0]  # Where the conversation's state is stored.

    def conversation(self) -> ConversationState:
        return ConversationState(self.state_project, self.session_id)
