"""Making a run's data safe to commit: no secret, no path of this machine, no id that changes by itself."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.gates.describe import describe_call
from askgate.harness import events
from askgate.harness.cassettes.places import Places
from askgate.harness.events import Event
from askgate.support.json_text import map_strings
from askgate.support.redaction import MARKER, Redactor

T = TypeVar("T")

_UUID = re.compile(r"[0-9a-f-]{36}")
_TASK_ID = re.compile(r"(?<=\bagentId: )a[0-9a-f]{6,}|(?<=/tasks/)b[0-9a-z]{8}(?=\.output)")
_SUBAGENT_TIME = re.compile(r"(?<=\nduration_ms: )\d+(?=</usage>)")


class Scrubber(NamedTuple):
    places: Places
    redactor: Redactor

    def text(self, text: str) -> str:
        return self.redactor.redact(self.places.hide(text))

    def data(self, value: T, kind: Any) -> T:
        try:
            scrubbed: T = msgspec.convert(self.redactor.redact_data(msgspec.to_builtins(value), self.places.hide), kind)
            return scrubbed
        except msgspec.ValidationError as error:
            message = f"a redaction pattern also matches the cassette's own words ({error})"
            raise UsageError(message, "Make the pattern narrower.") from None


def is_scrubbed(text: str) -> bool:
    """Whether it may hold the marker of a secret or the name of a place."""
    return re.search(f"{MARKER}|/@|@run-slug", text) is not None


def redactor_like(recorded: object, patterns: Sequence[re.Pattern[str]], secrets: Iterable[str] = ()) -> Redactor:
    """A redactor whose markers equal those in a recording. Older recordings have them all in angle brackets.

    What the recording shows stays, though today's rules may take it for a secret.
    """
    text = msgspec.json.encode(recorded).decode()
    return Redactor(patterns, secrets, bracketed=set(re.findall(f"(<?){MARKER}", text)) == {"<"}, public=text)


def redacted_commands(log: Sequence[Event]) -> Iterator[str]:
    """A warning for each command with a secret that no tool had shown, so that a rerun may not know it."""
    shown: set[str] = set()
    for event in log:
        if isinstance(event, events.ToolReturned):
            shown.update(re.findall(MARKER, event.text))
        if isinstance(event, events.ToolCalled) and {*re.findall(MARKER, str(event.input.get("command")))} - shown:
            yield (
                "redaction changed a command, so in a rerun it has a marker for its secret and may act differently: "
                + describe_call(event.name, event.input)
            )


def with_strings(value: T, kind: Any, change: Callable[[str], str]) -> T:
    """A copy of the value, whose type is `kind`, with `change` applied to every string."""
    # Cached, since a cassette names each of a project's files several times.
    changed: T = msgspec.convert(map_strings(msgspec.to_builtins(value), cache(change)), kind)
    return changed


def stable_names(log: list[Event]) -> Callable[[str], str]:
    """Replaces the ids of the session, its sub-agents and its background commands. They keep their shape.

    A sub-agent's running time becomes 0.
    """
    names = {}
    for event in log:
        if isinstance(event, events.SessionStarted) and _UUID.fullmatch(event.session_id):
            names[event.session_id] = re.sub(r"\w", "0", event.session_id)
        elif isinstance(event, events.ToolReturned):
            for task_id in _TASK_ID.findall(event.text):
                names.setdefault(task_id, f"{task_id[0]}{len(names):0{len(task_id) - 1}}")
    known = re.compile("|".join(names) or "(?!)")
    return lambda text: _SUBAGENT_TIME.sub("0", known.sub(lambda found: names[found[0]], text))


def with_stable_ids(log: list[Event]) -> list[Event]:
    """The log without times and drawn ids, so that a second recording of the same conversation is no different."""
    numbers: dict[str, str] = {}

    def numbered(gate_id: str) -> str:
        return numbers.setdefault(gate_id, f"gate-{len(numbers) + 1}")

    def stable(event: Event) -> Event:
        match event:
            case events.RunStarted():
                return replace(event, run_id="")
            case events.SessionStarted():
                return replace(event, session_id="")
            case events.GateOpened():
                return replace(event, request=event.request | {"id": numbered(event.request["id"])})
            case events.GateAnswered():
                return replace(event, reply=event.reply | {"id": numbered(event.reply["id"])})
            case events.GateWithdrawn():
                return replace(event, id=numbered(event.id))
        return event

    return [replace(stable(event), time=None) for event in log]
