"""The `ASKGATE_DECIDER_*` variables, and the wait for background commands."""

import os

from askgate.errors import UsageError

_PREFIXES = ("ASKGATE_DECIDER_", "COWORK_HARNESS_DECIDER_")
_BACKGROUND_WAIT = "ASKGATE_BACKGROUND_WAIT_MS"
GATE_TIMEOUT_MS = 600_000


def variable(name: str) -> str | None:
    return next((value for prefix in _PREFIXES if (value := os.environ.get(prefix + name))), None)


def seconds(name: str, default_ms: int) -> float:
    return parse_milliseconds(_PREFIXES[0] + name, variable(name), default_ms)


def background_wait_s() -> float:
    return parse_milliseconds(_BACKGROUND_WAIT, os.environ.get(_BACKGROUND_WAIT), 120_000)


def parse_milliseconds(name: str, value: str | None, default_ms: int) -> float:
    """The value of the variable `name`, in seconds."""
    text = (value or str(default_ms)).strip()
    if not (text.isascii() and text.isdigit() and len(text) < 13 and int(text) > 0):
        raise UsageError(f"{name} is {text!r}", "Set it to a positive number of milliseconds.")
    return int(text) / 1000
