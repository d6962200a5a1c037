"""`askgate clarify`: the ledger of questions."""

import json
from collections.abc import Callable
from typing import Any

import click

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.project import Scope, find_or_place_project, find_project
from askgate.support.text import printable

_ID_HELP = "The id that `open` printed."


def _scoped(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--format", "style", type=click.Choice(["text", "json"]), default="text"),
        click.option(
            "--cwd",
            type=click.Path(exists=True, file_okay=False),
            default=".",
            help="Look for the project from this folder.",
        ),
        click.option("--session", metavar="ID", help="Use a session's ledger; `current` is the host's."),
        click.option("--change", metavar="NAME", help="Use a change's ledger."),
    ):
        function = option(function)
    return function


@click.group("clarify")
def command() -> None:
    """Keep the ledger of questions that an agent set out to ask.

    Without --change or --session, the one active change is used, or else the host's session.
    """


@command.command("open")
@click.option("--id", "marker_id", metavar="ID", help="By default, the next free one.")
@click.option("--question", required=True, help="The question, as it will be asked.")
@click.option("--asked-in", metavar="NAME", default="chat", help="The command or skill that asks.")
@_scoped
def open_(marker_id: str | None, question: str, asked_in: str, style: str, **where: Any) -> None:
    """Record a question before asking it, and print its id."""
    from askgate.sensor.ledger.markers import choose_scope, open_marker

    project = find_or_place_project(where.pop("cwd"))
    scope = choose_scope(project, **where)
    marker = open_marker(project, scope, marker_id, question, asked_in)
    _print(style, scope, marker, marker["id"])


@command.command()
@click.option("--id", "marker_id", metavar="ID", required=True, help=_ID_HELP)
@click.option("--tool", metavar="NAME", required=True, help="The question tool that it came through.")
@click.option("--answer", "text", help="The user's answer. Only its digest is stored.")
@click.option("--answer-digest", metavar="HEX12", help="The start of the answer's SHA-256.")
@_scoped
def answer(marker_id: str, tool: str, text: str | None, answer_digest: str | None, style: str, **where: Any) -> None:
    """Record the user's answer to a question."""
    from askgate.sensor.ledger.markers import answer_marker, choose_scope
    from askgate.sensor.ledger.witness import digest

    if (text is None) == (answer_digest is None):
        raise UsageError("one of --answer and --answer-digest is needed", "Give exactly one.")
    given = str(answer_digest).lower() if text is None else digest(text)
    if given == digest("") or (text and text.isspace()):
        raise UsageError("an empty answer is no answer", "Leave the question open, or ask again.")
    project = find_or_place_project(where.pop("cwd"))
    scope = choose_scope(project, **where)
    marker = answer_marker(project, scope, marker_id, tool, given)
    _print(style, scope, marker, f"[{scope}] {marker_id}: answered ({marker.get('evidence', 'claimed')})")


@command.command()
@click.option("--id", "marker_id", metavar="ID", required=True, help=_ID_HELP)
@click.option("--reason", help="Why it needs no answer.")
@_scoped
def waive(marker_id: str, reason: str | None, style: str, **where: Any) -> None:
    """Let a question go unanswered. For people: an agent's shell is refused."""
    from askgate.sensor.ledger.markers import choose_scope, waive_marker

    project = find_or_place_project(where.pop("cwd"))
    scope = choose_scope(project, **where)
    marker = waive_marker(project, scope, marker_id, reason)
    _print(style, scope, marker, f"[{scope}] {marker_id}: waived by {marker.get('waived_by', 'hand')}")


@command.command("list")
@_scoped
def list_(change: str | None, session: str | None, cwd: str, style: str) -> None:
    """List what is unresolved: by default in every active change and in the host's session."""
    from askgate.sensor.ledger.markers import choose_scope
    from askgate.sensor.ledger.unresolved import LedgerStatus, existing_change, scopes_to_read
    from askgate.sensor.ledger.wording import unresolved_lines

    if change is None and session is None:
        found = find_project(cwd)
        scopes = scopes_to_read(found, None, hosts.session_in_environment()) if found else []
    else:
        project = find_or_place_project(cwd)
        scope = choose_scope(project, change, session)
        scopes = [scope if change is None else existing_change(project, change)]
    ledgers = [LedgerStatus(scope) for scope in scopes]
    for ledger in ledgers:
        if ledger.error:
            raise UsageError(ledger.error, "Mend the ledger by hand.")
    if style == "json":
        click.echo(json.dumps({"unresolved": [_as_json(r.scope, e) for r in ledgers for e in r.unresolved]}))
    else:
        lines = [line for ledger in ledgers for line in unresolved_lines(ledger)]
        click.echo(printable("\n".join(lines)) or "Nothing is unresolved.")


def _as_json(scope: Scope, marker: Entry) -> dict[str, object]:
    return {**marker, "scope": scope.kind, "name": scope.name}


def _print(style: str, scope: Scope, marker: Entry, text: str) -> None:
    click.echo(json.dumps(_as_json(scope, marker)) if style == "json" else printable(text))
