"""What the two commands that hosts run have in common. They exit 0 or 1, whatever happens.

Hosts take other codes as "block", and `click`, `argparse` and Python's own shutdown all use them.
"""

import json
import os
import select
from collections.abc import Callable

from askgate.errors import AskgateError, UsageError
from askgate.sensor.hosts.base import Payload
from askgate.sensor.ledger.project import Project, find_project
from askgate.support.text import printable

STDOUT, STDERR = 1, 2
_WAIT_SECONDS = 5
_MOST_READS = 2048  # Ends an endless input.


def never_blocking(name: str, run: Callable[[list[str]], int], arguments: list[str]) -> int:
    try:
        return 1 if run(arguments) else 0
    except AskgateError as error:
        say(STDERR, f"{name}: {error.message}" + (f"\n  {error.hint}" if error.hint else ""))
    except BaseException as error:
        say(STDERR, f"{name}: failed, so nothing was checked: {type(error).__name__}: {error}")
    return 1


def say(descriptor: int, text: str) -> None:
    """Write a line, unbuffered: a hook ends without flushing anything."""
    data = (printable(text) + "\n").encode()
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])
        except OSError:
            return


def parse_flags(arguments: list[str], valued: tuple[str, ...], switches: tuple[str, ...]) -> dict[str, str]:
    flags = {}
    rest = iter(arguments)
    for argument in rest:
        name, equals, attached = argument.partition("=")
        if argument in switches:
            flags[argument] = ""
            continue
        if name not in valued:
            raise UsageError(f"unknown option {argument!r}", f"The options: {', '.join(valued + switches)}.")
        value = attached if equals else next(rest, None)
        if value is None:
            raise UsageError(f"{name} needs a value", "Add it after the option.")
        flags[name] = value
    return flags


def read_payload() -> Payload | None:
    """The JSON object on stdin, or None if there is anything else. It never waits long."""
    chunks = []
    try:
        while not os.isatty(0) and select.select([0], [], [], _WAIT_SECONDS)[0]:
            chunks.append(os.read(0, 1 << 20))
            if not chunks[-1] or len(chunks) > _MOST_READS:
                break
        payload = json.loads(b"".join(chunks).decode(errors="replace").removeprefix("\ufeff"))
    except (OSError, ValueError, RecursionError):
        return None
    return payload if isinstance(payload, dict) else None


def projects_around(folders: list[str]) -> list[Project]:
    """The projects at these folders: mostly one, but more in a worktree or an editor's workspace."""
    found = (find_project(folder) for folder in list(filter(_can_be_a_path, folders)) or ["."])
    return list({project.root: project for project in found if project}.values())


def _can_be_a_path(text: str) -> bool:
    try:
        return bool(text) and b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False
