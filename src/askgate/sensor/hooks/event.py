"""One run of a hook, and what the ledgers hold that concerns its conversation."""

import time

from askgate.errors import AskgateError
from askgate.sensor.hosts.base import Host, Payload
from askgate.sensor.ledger.entry import Entry, is_claimed, is_observed, timestamp
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.state import ConversationState, Owners, changed_at
from askgate.sensor.ledger.status import LedgerStatus, in_other_worktrees, scopes_to_read
from askgate.support.text import one_line

_WARNED_CLAIMS = "named-claims.json"
_DAY_SECONDS = 24 * 60 * 60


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


class OpenItem:
    """An open question, or a claimed answer."""

    __slots__ = ("entry", "key", "owner")

    def __init__(self, ledger: LedgerStatus, entry: Entry, owner: str | None) -> None:
        self.entry = entry
        self.owner = owner
        self.key = (
            f"{ledger.scope.reference(entry['id'])} {entry['status']} {changed_at(entry)} {entry['question'][:60]}"
        )


class OpenItems:
    """What is open for a conversation, its own items first, and in `errors` each ledger that cannot be read."""

    def __init__(
        self, conversation: ConversationState, projects: list[Project], change: str | None, claims: bool
    ) -> None:
        self._conversation = conversation
        self._warned_claims: dict[str, object] | None = None
        self.errors: list[str] = []
        found: dict[str, OpenItem] = {}
        for project in projects:
            owners = Owners(project)
            for ledger in self._read(project, change):
                if ledger.error:
                    self.errors.append(f"cannot read a ledger: {one_line(ledger.error, 1000)}")
                for entry in ledger.unresolved + (ledger.claimed if claims else []):
                    item = OpenItem(
                        ledger, entry, conversation.id if ledger.worktree else owners.of(ledger.scope, entry)
                    )
                    if self._concerns_the_conversation(item):
                        found.setdefault(item.key, item)
        self.errors = list(dict.fromkeys(self.errors))
        self.items = sorted(found.values(), key=lambda item: item.owner not in conversation.sessions)

    def remember_claims(self, warned_of: list[OpenItem]) -> None:
        """Spare later conversations a warning of these claims. Call it with the project's lock held."""
        if keys := [item.key for item in warned_of if item.owner is None and is_claimed(item.entry)]:
            self._conversation.project.write_local_json(_WARNED_CLAIMS, self._claims() | dict.fromkeys(keys, True))

    def _read(self, project: Project, change: str | None) -> list[LedgerStatus]:
        sessions = self._conversation.sessions
        try:
            own = [LedgerStatus(scope, cache_in=project) for scope in scopes_to_read(project, change, sessions)]
            return own + in_other_worktrees(project, sessions, cached=True)
        except AskgateError as error:
            self.errors.append(error.message)
            return []

    def _concerns_the_conversation(self, item: OpenItem) -> bool:
        started_at = self._conversation.started_at
        if item.owner in self._conversation.sessions:  # From before `/clear`, only open markers still matter.
            is_open_marker = item.entry["status"] == "open" and not is_observed(item.entry)
            return item.owner == self._conversation.id or is_open_marker or changed_at(item.entry) >= started_at
        if not is_claimed(item.entry):
            return item.owner is None or not started_at or changed_at(item.entry) < started_at
        if item.owner is not None:
            return False
        # Its host named no session, so any conversation that was going on at the time may have made the claim.
        was_going_on = changed_at(item.entry) >= (started_at or timestamp(time.time() - _DAY_SECONDS))
        return was_going_on or item.key not in self._claims()

    def _claims(self) -> dict[str, object]:
        if self._warned_claims is None:
            self._warned_claims = self._conversation.project.read_local_json(_WARNED_CLAIMS)
        return self._warned_claims
