"""What `clarify list` shows when it is given no scope."""

from askgate.sensor.ledger.owners import Owners
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.state import ConversationState, conversations_in
from askgate.sensor.ledger.status import LedgerStatus, in_other_worktrees, scopes_to_read

_LATEST_CONVERSATIONS = 10


def ledgers_to_list(project: Project, session_id: str | None, *, everything: bool) -> list[LedgerStatus]:
    """An agent sees its own conversation. A person sees each one in which an agent has opened a marker."""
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
