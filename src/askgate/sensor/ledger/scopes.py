"""Which ledgers a `clarify` command means."""

import os

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.ledger.project import UNNAMED_SESSION, Project, Scope
from askgate.sensor.ledger.state import ConversationState, Owners, conversations_in
from askgate.sensor.ledger.status import LedgerStatus, in_other_worktrees, scope_option, scopes_to_read
from askgate.support.text import nearest

CURRENT_SESSION = "current"
_LATEST_CONVERSATIONS = 10


def choose_scope(project: Project, change: str | None, session: str | None) -> Scope:
    if change is not None and session is not None:
        raise UsageError("--change and --session name two ledgers", "Give one of them.")
    if change is not None:
        return project.change(change)
    if session == CURRENT_SESSION:
        return project.session(hosts.session_in_environment() or UNNAMED_SESSION)
    if session is not None:
        return project.session(session)
    changes = project.active_changes()
    if len(changes) == 1:
        return changes[0]
    if session := hosts.session_in_environment():
        return project.session(session)
    choices = [f"--change {scope.name}" for scope in changes] or ["--change NAME"]
    raise UsageError(
        f"{'several changes are' if changes else 'no change is'} active, and no host names a session",
        f"Add one of: {', '.join(choices)}, --session ID, --session {CURRENT_SESSION}.",
    )


def scope_of_marker(project: Project, marker_id: str, change: str | None, session: str | None) -> tuple[Project, Scope]:
    """Where the marker is. A warning gives only the id, so without a scope all that is unresolved is searched."""
    if change is None and session is None:
        ledgers = ledgers_to_list(project, None, everything=True)
        found = [ledger for ledger in ledgers if any(entry["id"] == marker_id for entry in ledger.unresolved)]
        changes = project.active_changes()
        in_the_only_change = len(changes) == 1 and any(ledger.scope.path == changes[0].path for ledger in found)
        if len(found) == 1:
            return Project(found[0].worktree or project.root), found[0].scope
        if found and not in_the_only_change:
            choices = ", ".join(scope_option(ledger.scope) for ledger in found[:10])
            raise UsageError(f"several ledgers have an unresolved {marker_id!r}", f"Add one of: {choices}.")
    return project, choose_scope(project, change, session)


def similar_change(project: Project, scope: Scope) -> str | None:
    """The active change that was probably meant, if `scope` would be a new one."""
    if scope.kind != "change" or os.path.isdir(os.path.dirname(scope.path)):
        return None
    return nearest(scope.name, [change.name for change in project.active_changes()], cutoff=0.75)


def ledgers_to_list(project: Project, session_id: str | None, *, everything: bool) -> list[LedgerStatus]:
    """The ledgers of an agent's own conversation, or for a person of each one that has opened a marker."""
    if session_id and not everything:
        sessions = ConversationState(project, session_id).sessions
    else:
        sessions = [name for each in project.worktrees() for name in Owners(each).sessions()]
    if everything:
        sessions += [scope.name for each in project.worktrees() for scope in each.all_sessions()]
    sessions = list(dict.fromkeys(sessions))
    here = [LedgerStatus(scope, strict=everything) for scope in scopes_to_read(project, None, sessions)]
    elsewhere = in_other_worktrees(project, sessions)
    for ledger in elsewhere if everything else []:
        ledger.unresolved += ledger.claimed
    return here + elsewhere


def recent_findings(project: Project) -> dict[str, list[str]]:
    """What the hooks noticed in the transcripts, by session."""
    noticed = [conversation for conversation in conversations_in(project) if conversation.findings]
    return {conversation.id: conversation.findings for conversation in noticed[:_LATEST_CONVERSATIONS]}
