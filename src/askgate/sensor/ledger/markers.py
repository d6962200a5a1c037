"""Opening, answering, replying to and waiving a marker."""

import getpass
import re
import subprocess
from contextlib import suppress

from askgate.errors import UsageError
from askgate.gates.question_tool import SUPPLIED_QUESTION_TOOL
from askgate.sensor import hosts
from askgate.sensor.ledger import git
from askgate.sensor.ledger.decisions import DecisionLog
from askgate.sensor.ledger.entry import CHAT, Entry, Fields, is_claimed, is_witnessed, now
from askgate.sensor.ledger.merging import ask_git_to_keep_both_sides, branch_suffix
from askgate.sensor.ledger.project import UNNAMED_SESSION, Project, Scope, is_plain_name
from askgate.sensor.ledger.reading import read_ledger
from askgate.sensor.ledger.state import Owners
from askgate.sensor.ledger.status import scope_option
from askgate.sensor.ledger.witness import can_confirm, confirm, digest, has_answer, latest_witnessed_session
from askgate.sensor.ledger.writing import free_id, locked, save, storable
from askgate.support.text import nearest, one_line, well_formed


def open_marker(project: Project, scope: Scope, marker_id: str | None, question: str, asked_in: str) -> Entry:
    if marker_id is not None and not (is_plain_name(marker_id) and marker_id == marker_id.strip()):
        raise UsageError(f"{marker_id!r} cannot be an id", "Give a short name, such as `q1`, or none.")
    with locked(project):
        entries = read_ledger(scope.path)
        existing = next((entry for entry in entries if entry["id"] == marker_id), None)
        if existing is None:
            fields = Fields(question=question, status="open", asked_in=asked_in, opened_at=now())
            is_in_git = scope.kind == "change" and git.tracks_files(project.root)
            if is_in_git:
                ask_git_to_keep_both_sides(project)
            suffix = branch_suffix(project, well_formed(question)) if is_in_git else ""
            new_id = marker_id or free_id("q", entries, suffix)
            return _record_owner(project, scope, save(scope, new_id, fields))
    if existing["question"] not in (well_formed(question), storable(question)):
        raise UsageError(
            f"{marker_id} in {scope} is another question: {one_line(existing['question'])}",
            "Leave out --id to get a free one.",
        )
    return existing


def answer_marker(project: Project, scope: Scope, marker_id: str, tool: str, given: str) -> Entry:
    """Answer a marker with the digest `given`. Unless a hook has witnessed that answer, it is stored as claimed."""
    tools = list(dict.fromkeys(tool for host in hosts.every() for tool in host.question_tools))
    if tool not in tools and not tool.endswith(SUPPLIED_QUESTION_TOOL):
        raise UsageError(
            f"{tool!r} is no host's question tool",
            f"Ask through one of {', '.join(tools)}. A reply in plain chat needs no command of yours.",
        )
    if not re.fullmatch("[0-9a-f]{12}", given):
        raise UsageError(f"{given!r} is not 12 hex digits", "Give --answer TEXT, and askgate works it out.")
    _find(scope, marker_id)  # Before the lock, which would make `.forge/` for a mistyped command.
    with locked(project):
        marker = _find(scope, marker_id)
        for session, observed in _observed(project, scope):
            if has_answer(observed, given) and can_confirm(observed, marker):
                return confirm(session, observed, scope, marker)
        if marker["status"] == "open":
            claim = Fields(status="answered", answered_at=now(), tool=tool, answer_digest=given, evidence="claimed")
            return _record_owner(project, scope, save(scope, marker_id, claim))
    if marker["status"] == "waived":
        raise UsageError(f"{marker_id} in {scope} was waived", "To ask it again, open a new marker.")
    if not has_answer(marker, given):
        raise UsageError(
            f"{marker_id} in {scope} already has another answer, which stays",
            "Go by the exact text that the user gave. To ask again, open a new marker.",
        )
    return marker


def reply_to_marker(project: Project, scope: Scope, marker_id: str, text: str) -> Entry:
    """A person's answer from their own terminal. It can replace a claimed answer, but not a witnessed one."""
    hosts.refuse_an_agent("reply to a question")
    if not text.strip():
        raise UsageError("an empty reply is no answer", "Give its text, or waive the question.")
    _find(scope, marker_id)
    reply = Fields(status="answered", replied_by=_identity(project))
    with locked(project):
        marker = _find(scope, marker_id)
        if is_witnessed(marker):
            raise UsageError(f"{marker_id} in {scope} has a witnessed answer, which stays", "Open a new marker.")
        if marker.get("answer_digest", digest(text)) != digest(text):
            reply["claimed_digest"] = marker["answer_digest"]
        reply |= Fields(answered_at=now(), tool=CHAT, answer_digest=digest(text), evidence="witnessed")
        marker = save(scope, marker_id, reply)
    DecisionLog(project).add(marker["question"], text, "terminal", CHAT, "marker")
    return marker


def waive_marker(project: Project, scope: Scope, marker_id: str, reason: str | None) -> Entry:
    hosts.refuse_an_agent("waive a question")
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


def _record_owner(project: Project, scope: Scope, marker: Entry) -> Entry:
    if session_id := hosts.session_in_environment():
        Owners(project).record(scope, marker, session_id)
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
    """The entries of the session in which this command runs, newest first."""
    if scope.is_named_session:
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
