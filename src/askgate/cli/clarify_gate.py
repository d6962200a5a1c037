"""`askgate clarify-gate`: the warning. Hosts run it on every turn, so it imports only what a turn needs."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from askgate.cli.hook_entry import STDERR, STDOUT, never_blocking, parse_flags, projects_around, read_payload, say
from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.hosts.base import Host
from askgate.sensor.ledger.project import find_project

if TYPE_CHECKING:
    import click

_OPTIONS = {
    "--cwd": ("DIR", "Look for the project from this folder."),
    "--session-id": ("ID", "The session to read. By default, the one that the host names."),
    "--change": ("NAME", "Read this change, not every active one."),
    "--format": ("text|json", "How to print."),
    "--hook": ("HOST", "Read this host's payload from stdin and warn in its way."),
    "--from": ("NAME", "Which hook this is. Of several that fire together, one warns."),
}


def main(arguments: list[str]) -> int:
    return never_blocking("clarify-gate", _run, arguments)


def _run(arguments: list[str]) -> int:
    flags = parse_flags(arguments, tuple(_OPTIONS), ("--strict", "--help"))
    if flags.get("--format", "text") not in ("text", "json"):
        raise UsageError(f"unknown format {flags['--format']!r}", "Give text or json.")
    if "--help" in flags:
        command = _click_command()
        say(STDOUT, command.get_help(command.make_context("askgate clarify-gate", [])))
        return 0
    return _hook(flags) if "--hook" in flags else _report(flags)


def _report(flags: dict[str, str]) -> int:
    from askgate.sensor.ledger.state import ConversationState
    from askgate.sensor.ledger.status import LedgerStatus, all_clear, open_in_archive, scopes_to_read, warning

    folder = flags.get("--cwd") or "."
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder", "Correct --cwd.")
    project, change = find_project(folder), flags.get("--change")
    if project is None and change is not None:
        raise UsageError(f"there is no change {change!r}: no .forge/ was found", "Run it in the project.")
    session_id = flags.get("--session-id", hosts.session_in_environment())
    strict = "--strict" in flags
    scopes = scopes_to_read(project, change, ConversationState(project, session_id or "").sessions) if project else []
    ledgers = [LedgerStatus(scope, strict=strict) for scope in scopes]
    if project and strict and change is None:
        ledgers += open_in_archive(project)
    clean = all(ledger.clean for ledger in ledgers)
    if flags.get("--format") == "json":
        say(STDOUT, json.dumps({"clean": clean, "scopes": [ledger.as_json() for ledger in ledgers]}))
    elif clean:
        say(STDOUT, all_clear(ledgers))
    else:
        say(STDERR, warning(ledgers, strict=strict))
    return int(not clean)


def _hook(flags: dict[str, str]) -> int:
    host = hosts.named(flags["--hook"])
    hook_name = f"{host.name} {flags.get('--from', '')}"
    payload = read_payload() if host.sends_payload else {}
    host = hosts.named(host.sender(payload or {}))
    session_id = flags.get("--session-id", host.session_id(payload or {}))
    projects = projects_around([*host.folders(payload or {}), flags.get("--cwd", "")])
    if not projects:
        return 0

    from askgate.sensor.hooks.event import HookEvent
    from askgate.sensor.hooks.turn_end import TurnEnd

    event = HookEvent(host, payload or {}, projects, session_id, hook_name)
    lines = [TurnEnd(event, change=flags.get("--change"), strict="--strict" in flags).message()]
    if payload is None and not session_id:
        lines.append(f"askgate: {host.title} sent no readable payload, so no session was checked.")
    if text := "\n".join(filter(None, lines)):
        _show(host, text)
    return 0


def _show(host: Host, text: str) -> None:
    if host.channel == "system message":
        say(STDOUT, json.dumps({"systemMessage": text}))
    elif host.channel == "stdout":
        say(STDOUT, text)
    else:
        from askgate.sensor.hosts.desktop import notify

        notify(text)
        say(STDERR, text)


def _click_command() -> click.Command:
    """The command as `click` describes it, for help and completion. It never runs through `click`."""
    import click

    options: list[click.Parameter] = [
        click.Option([name, f"{name[2:].replace('-', '_')}_value"], metavar=metavar, help=text)
        for name, (metavar, text) in _OPTIONS.items()
    ]
    options.append(
        click.Option(["--strict"], is_flag=True, help="Also count claimed answers, and open questions in the archive.")
    )

    def run(strict: bool, **values: str | None) -> None:
        given = zip(_OPTIONS, (values[str(option.name)] for option in options[:-1]), strict=True)
        arguments = [f"{name}={value}" for name, value in given if value is not None]
        click.get_current_context().exit(main(arguments + ["--strict"] * strict))

    summary = "Warn about questions that are still open.\n\nExits 0 when there are none and 1 otherwise."
    return click.Command("clarify-gate", params=options, callback=run, help=summary)


def __getattr__(name: str) -> click.Command:
    if name != "command":
        raise AttributeError(name)
    return _click_command()
