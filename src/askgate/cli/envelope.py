"""`--output-format json`: one object on stdout, for errors too."""

from collections.abc import Sequence

import msgspec

from askgate import __version__
from askgate.harness.events import Fault
from askgate.support.json_text import json_line


def print_envelope(
    command: str, *, ok: bool, results: Sequence[object], fault: Fault | None = None, **more: object
) -> None:
    if fault and fault.category == "interrupted":
        fault = msgspec.structs.replace(fault, category="runtime")
    head = {"tool": "askgate", "version": __version__, "command": command, "ok": ok}
    tail = json_line(msgspec.to_builtins({"error": fault} | more))
    print(json_line(head).removesuffix("}"), end=',"results":[')
    for number, result in enumerate(results):  # One by one: an eval can have 10,000.
        print("," * bool(number), json_line(msgspec.to_builtins(result)), sep="", end="")
    print("],", tail.removeprefix("{"), sep="", flush=True)
