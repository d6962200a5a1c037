"""The state of the ledgers, as text for people."""

from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.project import Scope
from askgate.sensor.ledger.unresolved import LedgerStatus, describe
from askgate.support.text import one_line

_ONLY_A_WARNING = "This is only a warning; nothing is blocked."


def all_clear(ledgers: list[LedgerStatus]) -> str:
    return "\n".join(["clarify-gate: clean", *_tallies(ledgers)])


def warning(ledgers: list[LedgerStatus], claims: dict[Scope, list[Entry]], limit: int | None = None) -> str:
    """`claims` are the claimed answers to name. At most `limit` questions are listed for each scope."""
    subject = "a ledger cannot be read" if any(r.error for r in ledgers) else "an answer was not witnessed"
    subject = "questions are unresolved" if any(r.unresolved for r in ledgers) else subject
    lines = [f"clarify-gate: {subject}. {_ONLY_A_WARNING}"]
    for ledger in ledgers:
        lines += unresolved_lines(ledger, limit)
        if ledger.unresolved:
            lines.append(f"Answer it, or in your own terminal: {_waive_command(ledger)}")
        if claimed := claims.get(ledger.scope):
            lines.append(f"[{ledger.scope}] {len(claimed)} answered on the agent's word alone:")
            lines += _listed(ledger.scope, claimed, limit)
    return "\n".join([*lines, *_tallies(ledgers)])


def unresolved_lines(ledger: LedgerStatus, limit: int | None = None) -> list[str]:
    if ledger.error:
        return [f"[{ledger.scope}] unreadable: {one_line(ledger.error, 1000)}"]
    if not ledger.unresolved:
        return []
    heading = f"[{ledger.scope}] {len(ledger.unresolved)} unresolved:"
    return [heading, *_listed(ledger.scope, ledger.unresolved, limit)]


def scope_option(scope: Scope) -> str:
    return f"--{scope.kind} {_shell_word(scope.name)}"


def _listed(scope: Scope, entries: list[Entry], limit: int | None) -> list[str]:
    lines = [f"- {describe(entry)}" for entry in entries[:limit]]
    if len(entries) > len(lines):
        session = f" --session-id {_shell_word(scope.name)}" if scope.kind == "session" else ""
        lines.append(f"- and {len(entries) - len(lines)} more: see `askgate clarify-gate --strict{session}`")
    return lines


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
    if text.replace("-", "").replace("_", "").isalnum():
        return text
    import shlex  # Seldom needed, and hooks count their imports.

    return shlex.quote(one_line(text, 200))
