"""`askgate clarify`: the ledger of questions."""

import json
from collections.abc import Callable

import click

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.project import Scope, find_or_place_project, find_project
from askgate.support.text import one_line, printable, tell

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
@click.option("--question", "questions", multiple=True, required=True, help="As it will be asked. Repeatable.")
@click.option("--asked-in", metavar="NAME", default="chat", help="The command or skill that asks.")
@_scoped
def open_(
    marker_id: str | None,
    questions: tuple[str, ...],
    asked_in: str,
    change: str | None,
    session: str | None,
    cwd: str,
    style: str,
) -> None:
    """Record questions before asking them, and print their ids."""
    from askgate.sensor.ledger.markers import open_marker
    from askgate.sensor.ledger.scopes import choose_scope, similar_change

    if marker_id is not None and len(questions) > 1:
        raise UsageError("--id names one question, and there are several", "Leave out --id.")
    if not all(map(str.strip, questions)):
        raise UsageError("the question is empty", "Give its text with --question.")
    project = find_or_place_project(cwd)
    scope = choose_scope(project, change, session)
    meant = similar_change(project, scope)
    for question in questions:
        marker = open_marker(project, scope, marker_id, question, asked_in)
        _print(style, scope, marker, marker["id"])
    if meant:
        tell(f"Note: this made the new change {scope.name!r}. Did you mean {meant!r}?")


@command.command()
@click.option("--id", "marker_id", metavar="ID", required=True, help=_ID_HELP)
@click.option("--tool", metavar="NAME", required=True, help="The question tool that it came through.")
@click.option("--answer", "text", help="The user's answer. Only its digest is stored.")
@click.option("--answer-digest", metavar="HEX12", help="The start of the answer's SHA-256.")
@_scoped
def answer(
    marker_id: str,
    tool: str,
    text: str | None,
    answer_digest: str | None,
    change: str | None,
    session: str | None,
    cwd: str,
    style: str,
) -> None:
    """Record the user's answer to a question."""
    from askgate.sensor.ledger.markers import answer_marker
    from askgate.sensor.ledger.scopes import choose_scope
    from askgate.sensor.ledger.witness import digest

    if (text is None) == (answer_digest is None):
        raise UsageError("one of --answer and --answer-digest is needed", "Give exactly one.")
    given = str(answer_digest).lower() if text is None else digest(text)
    if given == digest("") or (text and text.isspace()):
        raise UsageError("an empty answer is no answer", "Leave the question open, or ask again.")
    project = find_or_place_project(cwd)
    scope = choose_scope(project, change, session)
    marker = answer_marker(project, scope, marker_id, tool, given)
    _print(style, scope, marker, f"[{scope}] {marker_id}: answered ({marker.get('evidence', 'claimed')})")


@command.command()
@click.option("--id", "marker_id", metavar="ID", required=True, help=_ID_HELP)
@click.option("--reason", help="Why it needs no answer.")
@_scoped
def waive(marker_id: str, reason: str | None, change: str | None, session: str | None, cwd: str, style: str) -> None:
    """Let a question go unanswered. For people: an agent's shell is refused."""
    from askgate.sensor.ledger.markers import waive_marker
    from askgate.sensor.ledger.scopes import scope_of_marker

    project, scope = scope_of_marker(find_or_place_project(cwd), marker_id, change, session)
    marker = waive_marker(project, scope, marker_id, reason)
    _print(style, scope, marker, f"[{scope}] {marker_id}: waived by {marker.get('waived_by', 'hand')}")


@command.command()
@click.argument("text")
@click.option("--id", "marker_id", metavar="ID", required=True, help=_ID_HELP)
@_scoped
def reply(text: str, marker_id: str, change: str | None, session: str | None, cwd: str, style: str) -> None:
    """Answer a question yourself. For people: an agent's shell is refused."""
    from askgate.sensor.ledger.markers import reply_to_marker
    from askgate.sensor.ledger.scopes import scope_of_marker

    project, scope = scope_of_marker(find_or_place_project(cwd), marker_id, change, session)
    marker = reply_to_marker(project, scope, marker_id, text)
    _print(style, scope, marker, f"[{scope}] {marker_id}: answered by {marker['replied_by']}")


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Also claimed answers, every session, and recent findings.")
@_scoped
def list_(everything: bool, change: str | None, session: str | None, cwd: str, style: str) -> None:
    """List what is unresolved: by default in every active change and in the agent's sessions."""
    from askgate.sensor.ledger.scopes import choose_scope, ledgers_to_list, recent_findings
    from askgate.sensor.ledger.status import LedgerStatus, existing_change, unresolved_lines

    findings: dict[str, list[str]] = {}
    if change is None and session is None:
        found = find_project(cwd)
        ledgers = ledgers_to_list(found, hosts.session_in_environment(), everything=everything) if found else []
        findings = recent_findings(found) if found and everything else {}
    else:
        project = find_or_place_project(cwd)
        scope = choose_scope(project, change, session)
        ledgers = [LedgerStatus(scope if change is None else existing_change(project, change), strict=everything)]
    for ledger in ledgers:
        if ledger.error:
            raise UsageError(ledger.error, "Mend the ledger by hand.")
    if style == "json":
        unresolved = [_as_json(ledger.scope, entry) for ledger in ledgers for entry in ledger.unresolved]
        click.echo(json.dumps({"unresolved": unresolved} | ({"findings": findings} if everything else {})))
        return
    lines = [line for ledger in ledgers for line in unresolved_lines(ledger)]
    for name, noticed in findings.items():
        lines += [f"[session:{name}] in the transcript:", *(f"- {one_line(text, 300)}" for text in noticed)]
    click.echo(printable("\n".join(lines)) or "Nothing is unresolved.")


def _as_json(scope: Scope, marker: Entry) -> dict[str, object]:
    return {**marker, "scope": scope.kind, "name": scope.name}


def _print(style: str, scope: Scope, marker: Entry, text: str) -> None:
    click.echo(json.dumps(_as_json(scope, marker)) if style == "json" else printable(text))
