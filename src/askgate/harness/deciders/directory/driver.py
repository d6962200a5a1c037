"""The answering side of the directory channel. It starts for every gate, so it imports little."""

import os
import time
from collections.abc import Iterator

from askgate.errors import UsageError
from askgate.gates.labels import prefix_warning
from askgate.gates.replies import MAX_REPLY_BYTES, parse_reply, validate
from askgate.gates.types import Gate, Json
from askgate.gates.wire import ReplyJson, answer_to_json, gate_from_json
from askgate.harness.deciders import settings
from askgate.harness.deciders.directory.layout import GateDirectory
from askgate.support import posix
from askgate.support.files import write_once
from askgate.support.json_text import json_line, parse_json
from askgate.support.text import tell

_USUAL_START_S = 5.0
_LONGEST_POLL_S = 1.0  # A killed run changes no file, so only polling finds out.


class GateFeed:
    """The lines of `askgate gates`: each pending gate once, and at last a line with `done`."""

    def __init__(self, path: str, first: int | None = None) -> None:
        self._files = GateDirectory(path)
        self._next = first  # Gates close in order, so nothing before this needs another look.
        self._shown: dict[int, Json] = {}
        self._has_begun = False

    def poll(self) -> list[Json]:
        """What is new, without waiting."""
        if ending := run_ending(self._files):
            return [ending]
        if os.path.exists(self._files.owner):
            self._has_begun = True
        elif self._has_begun:
            return [{"done": True, "error": "the gate directory was removed"}]
        if not os.path.isdir(self._files.path):
            return []
        self._next = seq = self._next or self._files.first_unclosed()
        lines = []
        while (request := _read_request(self._files, seq)) or self._files.is_closed(seq):
            if request is None:
                self._shown.pop(seq, None)
                self._next += seq == self._next
            elif request != self._shown.get(seq) and not self._has_valid_reply(seq, request):
                self._shown[seq] = request
                lines.append({"seq": seq} | request)
            seq += 1
        return lines

    def follow(self) -> Iterator[Json]:
        poll_s = min(settings.seconds("DIR_POLL_MS", 500), _LONGEST_POLL_S)
        start_s = settings.seconds("DIR_START_MS", 60_000)
        watch, since, warn_after = None, time.monotonic(), _USUAL_START_S
        try:
            while True:
                waited = time.monotonic() - since
                for line in self.poll():
                    yield line
                    if line.get("done"):
                        return
                # Only a timeout shows that a run was refused: a file left by it would mislead the next run's driver.
                if not self._has_begun and waited > min(start_s, warn_after) and not self._files.is_used():
                    if waited > start_s:
                        yield {"done": True, "error": _no_run(self._files.path, start_s)}
                        return
                    warn_after = start_s
                    tell(f"no run has started in {self._files.path} yet; waiting up to {start_s:g} s")
                if watch:
                    watch.wait(poll_s)
                elif os.path.isdir(self._files.path):
                    watch = posix.FolderWatch(self._files.path)
                else:
                    time.sleep(0.05)  # The run has yet to start.
        finally:
            if watch:
                watch.close()

    def _has_valid_reply(self, seq: int, request: Json) -> bool:
        """Whether the gate's answer is about to be taken, so that it is not pending any more."""
        try:
            validate(
                gate_from_json(request), parse_reply(posix.read_regular(self._files.reply(seq), MAX_REPLY_BYTES + 1))
            )
        except (OSError, ValueError, UsageError):
            return False
        return True


def run_ending(files: GateDirectory) -> Json | None:
    is_alive = posix.is_held(files.owner)  # First: a run writes `done.json` before it lets go of the lock.
    if os.path.exists(files.done):
        return {"done": True}
    return {"done": True, "error": "the run died without finishing"} if is_alive is False else None


def open_gate(path: str, seq: int) -> Gate:
    """The gate that waits under this number, or an error that says why none does."""
    files = GateDirectory(path)
    request = _read_request(files, seq)
    _refuse_closed(files, seq)
    if os.path.exists(files.taken(seq)) or os.path.lexists(files.reply(seq)):
        raise _already_answered(path, seq)
    if request is None:
        raise UsageError(f"there is no gate {seq} in {path}", _see_gates(path))
    try:
        return gate_from_json(request)
    except ValueError as error:
        raise UsageError(f"{files.request(seq)} is not a request: {error}", _see_gates(path)) from None


def submit(path: str, seq: int, gate: Gate, raw_reply: Json) -> ReplyJson:
    """Validate a reply and write it. Of racing replies exactly one is written."""
    files = GateDirectory(path)
    reply = answer_to_json(gate, validate(gate, raw_reply, shorthand=True))
    for question, value in raw_reply.get("answers", {}).items():
        pairs = zip(
            *(picks if isinstance(picks, list) else [picks] for picks in (value, reply["answers"][question])),
            strict=False,
        )
        for warning in filter(None, (prefix_warning(typed, str(label)) for typed, label in pairs)):
            tell(f"warning: {warning}")
    data = json_line(reply).encode() + b"\n"
    validate(gate, parse_reply(data))  # Just what the run will do with these bytes.
    try:
        write_once(files.reply(seq), data, mode=0o600)
    except FileExistsError:
        raise _already_answered(path, seq) from None
    except OSError as error:
        raise UsageError(f"cannot write {files.reply(seq)}: {error.strerror}", "Mend that and try again.") from None
    try:
        _refuse_closed(files, seq)
    except UsageError:
        os.unlink(files.reply(seq))
        raise
    return reply


def _refuse_closed(files: GateDirectory, seq: int) -> None:
    ending = run_ending(files)
    if os.path.exists(files.taken(seq)):
        return
    if ending:
        raise UsageError(
            f"gate {seq} cannot be answered: {ending.get('error', 'the run has ended')}", "Start a new run."
        )
    if os.path.exists(files.withdrawn(seq)):
        raise UsageError(f"gate {seq} was withdrawn, so nothing waits for its answer", _see_gates(files.path))


def _read_request(files: GateDirectory, seq: int) -> Json | None:
    try:
        request = parse_json(posix.read_regular(files.request(seq), -1).decode("utf-8-sig"))
        if not isinstance(request, dict) or not request:
            raise ValueError("it is not a JSON object")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {files.request(seq)}: {error}", "Only the run may write requests.") from None
    return request


def _no_run(path: str, seconds: float) -> str:
    return (
        f"no run started in {path} within {seconds:g} s. If you started one, read its stderr. "
        "ASKGATE_DECIDER_DIR_START_MS sets the limit."
    )


def _already_answered(path: str, seq: int) -> UsageError:
    return UsageError(f"gate {seq} is already answered", _see_gates(path))


def _see_gates(path: str) -> str:
    import shlex

    return f"See what is pending: askgate gates {shlex.quote(path)}"
