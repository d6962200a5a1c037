"""Which conversation opened a marker, or claimed its answer. It is kept out of the ledger, which git may hold."""

from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.project import Project, Scope

_FILE = "owners.json"
_KEPT = 2000  # An older marker loses its owner, so every conversation is warned of it.


class Owners:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._sessions = {key: str(session) for key, session in project.read_local_json(_FILE).items()}

    def of(self, scope: Scope, entry: Entry) -> str | None:
        if scope.is_named_session:
            return scope.name
        return self._sessions.get(_key(scope, entry))

    def sessions(self) -> list[str]:
        return list(dict.fromkeys(self._sessions.values()))

    def record(self, scope: Scope, entry: Entry, session_id: str) -> None:
        """Call it with the project's lock held."""
        self._sessions[_key(scope, entry)] = session_id
        self._project.write_local_json(_FILE, dict(list(self._sessions.items())[-_KEPT:]))


def changed_at(entry: Entry) -> str:
    """When it was opened, or when its answer was claimed. A marker written by hand need not say."""
    return entry.get("answered_at") or entry.get("opened_at", "")


def _key(scope: Scope, entry: Entry) -> str:
    return f"{scope.reference(entry['id'])} {changed_at(entry)}"
