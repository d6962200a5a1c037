"""Which questions the ledgers list as unresolved, and that as text for people."""

import json
import os

from askgate.errors import UsageError
from askgate.sensor.ledger.entry import Entry, is_claimed, is_witnessed
from askgate.sensor.ledger.project import Project, Scope, is_plain_name
from askgate.sensor.ledger.reading import read_ledger, read_ledger_cached
from askgate.sensor.ledger.state import Owners
from askgate.support.text import one_line

_ONLY_A_WARNING = "This is only a warning; nothing is blocked."


class LedgerStatus:
    """One scope's questions by their state, or the `error` that kept them from being read.

    With `strict`, a claimed answer counts as unresolved.
    """

    def __init__(self, scope: Scope, *, strict: bool = False, cache_in: Project | None = None) -> None:
        self.scope = scope
        self.worktree = ""  # Set if the ledger is in another checkout than the one that was asked about.
        self.error: str | None = None
        try:
            entries = read_ledger_cached(cache_in, scope) if cache_in else read_ledger(scope.path)
        except UsageError as error:
            entries, self.error = [], error.message
        # A hook's entry and the marker that its answer confirms are one question, so only the marker counts.
        here = scope.reference("")
        entries = [e for e in entries if not (is_witnessed(e) and e.get("backs", "").startswith(here))]
        self.unresolved = [e for e in entries if e["status"] == "open" or (strict and is_claimed(e))]
        self.claimed = [entry for entry in entries if is_claimed(entry)]
        self.witnessed = sum(map(is_witnessed, entries))
        self.waived = sum(entry["status"] == "waived" for entry in entries)

    @property
    def answered(self) -> int:
        return self.witnessed + len(self.claimed)

    @property
    def clean(self) -> bool:
        return not self.unresolved and self.error is None

    def as_json(self) -> dict[str, object]:
        return {
            "scope": self.scope.kind,
            "name": self.scope.name,
            "unresolved": [{"id": entry["id"], "question": entry["question"]} for entry in self.unresolved],
            "answered": self.answered,
            "witnessed": self.witnessed,
            "claimed": len(self.claimed),
            "waived": self.waived,
        } | ({"error": self.error} if self.error else {})


def scopes_to_read(project: Project, change: str | None, session_ids: list[str]) -> list[Scope]:
    """The named change or else every active one, then the sessions."""
    changes = project.active_changes() if change is None else [existing_change(project, change)]
    return changes + project.sessions_seen_from(session_ids)


def in_other_worktrees(project: Project, session_ids: list[str], *, cached: bool = False) -> list[LedgerStatus]:
    """What these sessions left in the repository's other checkouts. The rest there belongs to other work."""
    ledgers = []
    for other in project.worktrees():
        if other.root == project.root or not os.path.isdir(other.local):
            continue
        owners = Owners(other)
        scopes = [
            scope for scope in map(other.session, filter(is_plain_name, session_ids)) if os.path.exists(scope.path)
        ]
        if not set(session_ids).isdisjoint(owners.sessions()):
            scopes += other.active_changes()
        for scope in scopes:
            ledger = LedgerStatus(scope, cache_in=other if cached else None)
            ledger.worktree = other.root
            ledger.unresolved = [entry for entry in ledger.unresolved if owners.of(scope, entry) in session_ids]
            ledger.claimed = [entry for entry in ledger.claimed if owners.of(scope, entry) in session_ids]
            ledgers.append(ledger)
    return ledgers


def open_in_archive(project: Project) -> list[LedgerStatus]:
    """The archived changes that still have open questions: archiving does not resolve them."""
    return [ledger for ledger in map(LedgerStatus, project.archived_changes()) if not ledger.clean]


def existing_change(project: Project, name: str) -> Scope:
    """The change of this name. Raises if there is none, or a mistyped name would have no questions."""
    scope = project.change(name)
    if not os.path.isdir(os.path.dirname(scope.path)):
        active = ", ".join(other.name for other in project.active_changes()) or "none"
        raise UsageError(f"there is no change {name!r} in {project.root}", f"Active changes: {active}.")
    return scope


def unresolved_in(root: os.PathLike[str], *, strict: bool) -> list[str]:
    """A line for each unresolved question and each unreadable ledger, in all changes and all sessions."""
    project = Project(root)
    try:
        scopes = project.active_changes() + project.all_sessions()
    except UsageError as error:
        return [error.message]
    ledgers = [LedgerStatus(scope, strict=strict) for scope in scopes]
    if strict:
        ledgers += open_in_archive(project)
    lines = []
    for ledger in ledgers:
        scope = ledger.scope
        lines += [f"[{scope}] unreadable: {ledger.error}"] if ledger.error else []
        lines += [f"[{scope}] {describe(entry)}" for entry in ledger.unresolved]
    return lines


def describe(entry: Entry) -> str:
    note = " (claimed, not witnessed)" if is_claimed(entry) else ""
    if entry["status"] == "open" and "reopened" in entry:
        note = f" ({one_line(entry['reopened'])})"
    return f"{one_line(entry['id'], 200)}: {one_line(entry['question'], 300)}{note}"


def all_clear(ledgers: list[LedgerStatus]) -> str:
    return "\n".join(["clarify-gate: clean", *_tallies(ledgers)])


def warning(ledgers: list[LedgerStatus], *, strict: bool) -> str:
    subject = "questions are unresolved" if any(r.unresolved for r in ledgers) else "a ledger cannot be read"
    lines = [f"clarify-gate: {subject}." + ("" if strict else f" {_ONLY_A_WARNING}")]
    for ledger in ledgers:
        lines += unresolved_lines(ledger)
        if ledger.unresolved:
            lines.append(f"Answer it, or in your own terminal: {_waive_command(ledger)}")
    return "\n".join([*lines, *_tallies(ledgers)])


def unresolved_lines(ledger: LedgerStatus) -> list[str]:
    if ledger.error:
        return [f"[{ledger.scope}] unreadable: {one_line(ledger.error, 1000)}"]
    if not ledger.unresolved:
        return []
    place = f" in the worktree {ledger.worktree}" if ledger.worktree else ""
    heading = f"[{ledger.scope}] {len(ledger.unresolved)} unresolved{place}:"
    return [heading, *(f"- {describe(entry)}" for entry in ledger.unresolved)]


def scope_option(scope: Scope) -> str:
    return f"--{scope.kind} {_shell_word(scope.name)}"


def quoted(text: str, limit: int) -> str:
    """`text` as a JSON string on one line, in which no tag of a host's can be opened or closed."""
    return json.dumps(one_line(text, limit), ensure_ascii=False).replace("<", "\\u003c")


def _tallies(ledgers: list[LedgerStatus]) -> list[str]:
    return [
        f"[{r.scope}] {r.answered} answered ({r.witnessed} witnessed, {len(r.claimed)} claimed), {r.waived} waived"
        for r in ledgers
        if r.answered or r.waived
    ]


def _waive_command(ledger: LedgerStatus) -> str:
    marker_id = ledger.unresolved[0]["id"] if len(ledger.unresolved) == 1 else "ID"
    return f"askgate clarify waive {scope_option(ledger.scope)} --id {_shell_word(marker_id)}"


def _shell_word(text: str) -> str:
    if text.replace("-", "").replace("_", "").replace("/", "").isalnum():
        return text
    import shlex  # Seldom needed, and hooks count their imports.

    return shlex.quote(one_line(text, 200))
