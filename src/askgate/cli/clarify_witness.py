"""`askgate clarify-witness`: what hosts run for every hook except the end of a turn. People never type it."""

import json
import os

from askgate.cli.hook_entry import STDOUT, never_blocking, parse_flags, projects_around, read_payload, say
from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.hooks.event import HookEvent
from askgate.sensor.ledger.project import FORGE
from askgate.support.json_lookup import text_at

_MOMENTS = ("before", "after", "start", "prompt", "close")
_USAGE = f"Usage: askgate clarify-witness --hook HOST --when {'|'.join(_MOMENTS)} [--cwd DIR] < PAYLOAD"


def main(arguments: list[str]) -> int:
    return never_blocking("clarify-witness", _run, arguments)


def _run(arguments: list[str]) -> int:
    flags = parse_flags(arguments, ("--hook", "--when", "--cwd", "--from"), ("--help",))
    if "--help" in flags:
        say(STDOUT, _USAGE)
        return 0
    if "--hook" not in flags or flags.get("--when") not in _MOMENTS:
        raise UsageError("--hook and --when are needed", _USAGE)
    host = hosts.named(flags["--hook"])
    payload = read_payload()
    if payload is None:
        raise UsageError(f"{host.title} sent no readable payload, so nothing was recorded", _USAGE)
    projects = projects_around([*host.folders(payload), flags.get("--cwd", "")])
    if projects and host.sender(payload) == host.name:
        event = HookEvent(host, payload, projects, host.session_id(payload), flags.get("--from", ""))
        if output := _handle(event, flags["--when"]):
            say(STDOUT, json.dumps(output))
    return 0


def _handle(event: HookEvent, when: str) -> dict[str, object]:
    if when in ("before", "after"):
        from askgate.sensor.hooks.context import witness_call

        earlier = witness_call(event, has_result=when == "after")
        return {"systemMessage": earlier} if earlier else {}

    from askgate.sensor.hooks.context import close_conversation, start_conversation, take_prompt

    if not os.access(os.path.join(event.state_project.root, FORGE), os.W_OK):  # Read-only: every prompt would fail.
        return {}
    if when == "close":
        close_conversation(event)
        return {}
    context = start_conversation(event) if when == "start" else take_prompt(event)
    name = text_at(event.payload, "hook_event_name") or ("SessionStart" if when == "start" else "UserPromptSubmit")
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
