"""`--output-format json`: one redacted object on stdout, for errors too."""

from collections.abc import Sequence

import msgspec

from askgate import __version__
from askgate.harness.events import Fault
from askgate.support.json_text import json_line
from askgate.support.redaction import for_sharing

_FOR_WHOEVER_ANSWERS = ("status", "answer", "decide")  # An answer must quote its gate exactly.


def print_envelope(
    command: str, *, ok: bool, results: Sequence[object], fault: Fault | None = None, **more: object
) -> None:
    if fault and fault.category == "interrupted":
        fault = msgspec.structs.replace(fault, category="runtime")
    head = {"tool": "askgate", "version": __version__, "command": command, "ok": ok}

    def as_json(value: object) -> str:
        data = msgspec.to_builtins(value)
        return json_line(data if command in _FOR_WHOEVER_ANSWERS else for_sharing().redact_data(data))

    tail = as_json({"error": fault} | more)
    print(json_line(head).removesuffix("}"), end=',"results":[')
    for number, result in enumerate(results):  # One by one: an eval can have 10,000.
        print("," * bool(number), as_json(result), sep="", end="")
    print("],", tail.removeprefix("{"), sep="", flush=True)
