"""The sensor's readings, as people read them."""

from askgate.sensor.ledger.plain_layout import Entry
from askgate.sensor.ledger.project import Scope
from askgate.sensor.ledger.unresolved import Reading, describe
from askgate.support.text import one_line

_ONLY_A_WARNING = "This is only a warning; nothing is blocked."


def all_clear(readings: list[Reading]) -> str:
    return "\n".join(["clarify-gate: clean", *_tallies(readings)])


def warning(readings: list[Reading], claims: dict[Scope, list[Entry]], limit: int | None = None) -> str:
    """`claims` are the claimed answers to name. At most `limit` questions are listed for each scope."""
    subject = "a ledger cannot be read" if any(r.error for r in readings) else "an answer was not witnessed"
    subject = "questions are unresolved" if any(r.unresolved for r in readings) else subject
    lines = [f"clarify-gate: {subject}. {_ONLY_A_WARNING}"]
    for reading in readings:
        lines += unresolved_lines(reading, limit)
        if reading.unresolved:
            lines.append(f"Answer it, or in your own terminal: {_waive_command(reading)}")
        if claimed := claims.get(reading.scope):
            lines.append(f"[{reading.scope}] {len(claimed)} answered on the agent's word alone:")
            lines += _listed(reading.scope, claimed, limit)
    return "\n".join([*lines, *_tallies(readings)])


def unresolved_lines(reading: Reading, limit: int | None = None) -> list[str]:
    if reading.error:
        return [f"[{reading.scope}] unreadable: {one_line(reading.error, 1000)}"]
    if not reading.unresolved:
        return []
    heading = f"[{reading.scope}] {len(reading.unresolved)} unresolved:"
    return [heading, *_listed(reading.scope, reading.unresolved, limit)]


def scope_option(scope: Scope) -> str:
    return f"--{scope.kind} {_shell_word(scope.name)}"


def _listed(scope: Scope, entries: list[Entry], limit: int | None) -> list[str]:
    lines = [f"- {describe(entry)}" for entry in entries[:limit]]
    if len(entries) > len(lines):
        session = f" --session-id {_shell_word(scope.name)}" if scope.kind == "session" else ""
        lines.append(f"- and {len(entries) - len(lines)} more: see `askgate clarify-gate --strict{session}`")
    return lines


def _tallies(readings: list[Reading]) -> list[str]:
    return [
        f"[{r.scope}] {r.answered} answered ({r.witnessed} witnessed, {len(r.claimed)} claimed), {r.waived} waived"
        for r in readings
        if r.answered or r.waived
    ]


def _waive_command(reading: Reading) -> str:
    marker_id = reading.unresolved[0]["id"] if len(reading.unresolved) == 1 else "ID"
    return f"askgate clarify waive {scope_option(reading.scope)} --id {_shell_word(marker_id)}"


def _shell_word(text: str) -> str:
    if text.replace("-", "").replace("_", "").isalnum():
        return text
    import shlex  # Seldom needed, and hooks count their imports.

    return shlex.quote(one_line(text, 200))
