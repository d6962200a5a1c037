"""What the hooks remember between turns. Git ignores it, and losing it repeats a warning at worst."""

import os
import time

from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.project import Project, Scope, is_plain_name

_VERSION = 1
_DUPLICATE_SECONDS = 15
_OWNERS_FILE = "owners.json"
_KEPT_OWNERS = 2000  # An older marker loses its owner, so every conversation is warned of it.


class ConversationState:
    """What is remembered of one conversation."""

    def __init__(self, project: Project, session_id: str) -> None:
        """Without a usable `session_id`, nothing is remembered."""
        self.project = project.worktrees()[0]  # The agent may move between them.
        self.id = session_id if is_plain_name(session_id) else ""
        self._stored = self.project.read_local_json(self._name) if self.id else {}
        self.started_at = self._text("started_at")  # Empty if no hook saw the start.
        self.related = self._texts("related")  # The sessions of its sub-agents, and of itself before `/clear`.
        self.bookmark = self._stored.get("bookmark")  # How far its transcript has been read.
        self.waiting_question = self._text("waiting_question")  # What its last turn ended on.
        self.findings = self._texts("findings")  # The latest from its transcript, as text.
        self.warned_of = self._texts("named")  # The keys of what the user was warned of.
        self.reminded_of = self._texts("told")  # The keys of what the agent was reminded of.
        self._handled = self._texts("handled")  # For each event, when and by which hook it was last handled.

    @property
    def sessions(self) -> list[str]:
        return [self.id, *self.related] if self.id else []

    def is_duplicate_event(self, event: str, hook_name: str) -> bool:
        """Whether another hook has just handled this event, as happens with askgate installed at two levels.

        If none has, this hook is recorded as the one that handles it.
        """
        others = []
        for line in self._handled:
            match line.split("|", 2):
                case [known, seconds, name] if known == event and seconds.isdecimal():
                    if name != hook_name and abs(time.time() - int(seconds)) < _DUPLICATE_SECONDS:
                        return True
                case _:
                    others.append(line)
        self._handled = [*others, f"{event}|{int(time.time())}|{hook_name}"]
        return False

    def save(self) -> None:
        """Store the state. Call it with the project's lock held."""
        data = {
            "version": _VERSION,
            "started_at": self.started_at,
            "related": self.related,
            "bookmark": self.bookmark,
            "waiting_question": self.waiting_question,
            "findings": self.findings,
            "named": self.warned_of,
            "told": self.reminded_of,
            "handled": self._handled,
        }
        if self.id and data != self._stored:
            self.project.write_local_json(self._name, data)

    @property
    def _name(self) -> str:
        return f"conversations/{self.id}.json"

    def _text(self, key: str) -> str:
        value = self._stored.get(key)
        return value if isinstance(value, str) else ""

    def _texts(self, key: str) -> list[str]:
        value = self._stored.get(key)
        return [str(item) for item in value] if isinstance(value, list) else []


def conversations_in(project: Project) -> list[ConversationState]:
    """The project's conversations. The one that was active last comes first."""
    folder = os.path.join(project.worktrees()[0].local, "conversations")
    files = [file for file in os.scandir(folder) if file.name.endswith(".json")] if os.path.isdir(folder) else []
    files.sort(key=lambda file: file.stat().st_mtime, reverse=True)
    return [ConversationState(project, file.name.removesuffix(".json")) for file in files]


class Owners:
    """Which conversation opened each marker, or claimed its answer."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._sessions = {key: str(session) for key, session in project.read_local_json(_OWNERS_FILE).items()}

    def of(self, scope: Scope, entry: Entry) -> str | None:
        if scope.is_named_session:
            return scope.name
        return self._sessions.get(_key(scope, entry))

    def sessions(self) -> list[str]:
        return list(dict.fromkeys(self._sessions.values()))

    def record(self, scope: Scope, entry: Entry, session_id: str) -> None:
        """Store an entry's owner. Call it with the project's lock held."""
        self._sessions[_key(scope, entry)] = session_id
        self._project.write_local_json(_OWNERS_FILE, dict(list(self._sessions.items())[-_KEPT_OWNERS:]))


def changed_at(entry: Entry) -> str:
    """When it was opened, or when its answer was claimed. A marker written by hand need not say."""
    return entry.get("answered_at") or entry.get("opened_at", "")


def _key(scope: Scope, entry: Entry) -> str:
    return f"{scope.reference(entry['id'])} {changed_at(entry)}"
