"""The state of the ledgers, as text for people."""

import json

from askgate.sensor.ledger.project import Scope
from askgate.sensor.ledger.status import LedgerStatus, describe
from askgate.support.text import one_line

_ONLY_A_WARNING = "This is only a warning; nothing is blocked."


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
    """As a JSON string on one line, in which no tag of a host's can be opened or closed."""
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
