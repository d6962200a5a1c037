"""Opening, answering and waiving a marker."""

import getpass
import re
import subprocess
from contextlib import suppress

from askgate.errors import UsageError
from askgate.gates.tool_results import SUPPLIED_QUESTION_TOOL
from askgate.sensor import hosts
from askgate.sensor.ledger.entry import Entry, Fields, is_claimed
from askgate.sensor.ledger.project import UNNAMED_SESSION, Project, Scope, is_plain_name
from askgate.sensor.ledger.reading import read_ledger
from askgate.sensor.ledger.witness import can_confirm, confirm, latest_witnessed_session
from askgate.sensor.ledger.wording import scope_option
from askgate.sensor.ledger.writing import free_id, locked, now, save, well_formed
from askgate.support.text import nearest, one_line

CURRENT_SESSION = "current"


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


def open_marker(project: Project, scope: Scope, marker_id: str | None, question: str, asked_in: str) -> Entry:
    if not question.strip():
        raise UsageError("the question is empty", "Give its text with --question.")
    if marker_id is not None and not (is_plain_name(marker_id) and marker_id == marker_id.strip()):
        raise UsageError(f"{marker_id!r} cannot be an id", "Give a short name, such as `q1`, or none.")
    with locked(project):
        entries = read_ledger(scope.path)
        existing = next((entry for entry in entries if entry["id"] == marker_id), None)
        if existing is None:
            fields = Fields(question=question, status="open", asked_in=asked_in, opened_at=now())
            return save(scope, marker_id or free_id("q", entries), fields)
    if existing["question"] != well_formed(question):
        raise UsageError(
            f"{marker_id} in {scope} is another question: {one_line(existing['question'])}",
            "Leave out --id to get a free one.",
        )
    return existing


def answer_marker(project: Project, scope: Scope, marker_id: str, tool: str, digest: str) -> Entry:
    tools = list(dict.fromkeys(host.question_tool for host in hosts.every() if host.question_tool))
    if tool not in tools and not tool.endswith(SUPPLIED_QUESTION_TOOL):
        raise UsageError(
            f"{tool!r} is no host's question tool",
            f"Ask through one of {', '.join(tools)}. After a reply in plain chat, the user waives the marker.",
        )
    if not re.fullmatch("[0-9a-f]{12}", digest):
        raise UsageError(f"{digest!r} is not 12 hex digits", "Give --answer TEXT, and askgate works it out.")
    _find(scope, marker_id)  # Before the lock, which would make `.forge/` for a mistyped command.
    with locked(project):
        marker = _find(scope, marker_id)
        for session, observed in _observed(project, scope):
            if observed.get("answer_digest") == digest and can_confirm(observed, marker):
                return confirm(session, observed, scope, marker)
        if marker["status"] == "open":
            claim = Fields(status="answered", answered_at=now(), tool=tool, answer_digest=digest, evidence="claimed")
            return save(scope, marker_id, claim)
    if marker["status"] == "waived":
        raise UsageError(f"{marker_id} in {scope} was waived", "To ask it again, open a new marker.")
    if marker.get("answer_digest") != digest:
        raise UsageError(
            f"{marker_id} in {scope} already has another answer, which stays",
            "Go by the exact text that the user gave. To ask again, open a new marker.",
        )
    return marker


def waive_marker(project: Project, scope: Scope, marker_id: str, reason: str | None) -> Entry:
    if variable := hosts.sign_of_an_agent():
        raise UsageError(
            f"only a person can waive a question, and this is an agent's shell ({variable} is set)",
            "Run the same command in your own terminal.",
        )
    _find(scope, marker_id)
    waiver = Fields(status="waived", waived_at=now(), waived_by=_identity(project))
    if reason:
        waiver["reason"] = reason
    with locked(project):
        marker = _find(scope, marker_id)
        if marker["status"] == "open" or is_claimed(marker):
            return save(scope, marker_id, waiver)
    if marker["status"] == "answered":
        raise UsageError(f"{marker_id} in {scope} has a witnessed answer", "There is nothing to waive.")
    return marker


def _find(scope: Scope, marker_id: str) -> Entry:
    entries = {entry["id"]: entry for entry in read_ledger(scope.path)}
    if marker_id not in entries:
        guess = f"; the nearest is {nearest(marker_id, entries)!r}" if entries else ""
        raise UsageError(
            f"{scope} has no question {marker_id!r}{guess}", f"See `askgate clarify list {scope_option(scope)}`."
        )
    return entries[marker_id]


def _observed(project: Project, scope: Scope) -> list[tuple[Scope, Entry]]:
    """The entries of the session that this command speaks for, newest first."""
    if scope.kind == "session" and scope.name != UNNAMED_SESSION:
        session = scope
    else:
        name = hosts.session_in_environment() or latest_witnessed_session(project)
        session = project.session(name if name and is_plain_name(name) else UNNAMED_SESSION)
    return [(session, entry) for entry in reversed(read_ledger(session.path))]


def _identity(project: Project) -> str:
    name, email = (_git_setting(project, key) for key in ("user.name", "user.email"))
    return f"{name} <{email}>" if name and email else name or email or getpass.getuser()


def _git_setting(project: Project, key: str) -> str:
    with suppress(OSError):
        found = subprocess.run(["git", "config", key], cwd=project.root, capture_output=True)
        return found.stdout.decode(errors="replace").strip()
    return ""
