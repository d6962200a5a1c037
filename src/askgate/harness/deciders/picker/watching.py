"""`askgate watch`: the gates of several directories, put to one person in turn."""

import time
from collections.abc import Callable, Sequence

from askgate.errors import UsageError
from askgate.gates.describe import describe_answer
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import validate
from askgate.gates.types import Gate, Json
from askgate.harness.deciders.directory.driver import GateFeed, open_gate, submit
from askgate.harness.deciders.picker.replies import ask_person
from askgate.harness.deciders.picker.screen import open_screen
from askgate.support.text import tell

_POLL_S = 0.1


class _ClosedGate(Exception):
    """The news that a gate no longer waits. The message says why."""


def watch(directories: Sequence[str], check: Callable[[], object]) -> bool:
    """Offers gates until every run has ended; False if one died. `check` is called often, and may raise to stop."""
    feeds = {directory: GateFeed(directory) for directory in directories}
    none_died = True
    while feeds:
        check()
        for directory, feed in list(feeds.items()):
            for line in feed.poll():
                if line.get("done"):
                    tell(f"{directory}: {line.get('error', 'the run has ended')}")
                    none_died &= "error" not in line
                    del feeds[directory]
                else:
                    _offer(directory, line, check)
        time.sleep(_POLL_S if feeds else 0)
    return none_died


def _offer(directory: str, request: Json, check: Callable[[], object]) -> None:
    tell(f"\n── {directory} · gate {request['seq']} · run {request.get('runId', 'unknown')}")
    if "rejected" in request:
        tell(f"The run rejected another reply: {request['rejected']}")
    try:
        while not _answer(directory, request["seq"], str(request.get("context", "")), check):
            pass
    except _ClosedGate as reason:
        tell(f"Nothing was sent from here: {reason}.")


def _answer(directory: str, seq: int, context: str, check: Callable[[], object]) -> bool:
    """Asks the person and submits the reply. False if the gate must be asked again."""

    def still_open() -> Gate:
        check()
        try:
            return open_gate(directory, seq)
        except UsageError as error:
            raise _ClosedGate(error.message) from None

    gate = still_open()
    with open_screen(still_open) as screen:
        reply = ask_person(screen, gate, context)
    try:
        submit(directory, seq, gate, reply)
    except InvalidReply as error:
        tell(f"✗ {error.message}")
        return False
    except UsageError:
        still_open()  # Losing a race is no error; a directory that cannot be written is.
        raise
    tell(f"✓ answered gate {seq}: {describe_answer(validate(gate, reply))}")
    return True
