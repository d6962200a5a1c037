"""Writing a live run's log, gates and status as it goes."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from io import FileIO

import msgspec

from askgate.gates.types import Json
from askgate.gates.wire import DecisionRequest, GateJson
from askgate.harness.events import Event, GateAnswered, GateOpened, GateWithdrawn
from askgate.harness.runs.folder import VERSION, RunFolder
from askgate.harness.runs.passed_values import PassedValues
from askgate.harness.runs.status import State, Status
from askgate.support.files import write_atomic
from askgate.support.posix import hold


class Journal:
    def __init__(self, folder: RunFolder, name: str, passed: PassedValues) -> None:
        self._folder, self._passed = folder, passed
        self._lock = hold(str(folder.lock), b"")
        self._log = FileIO(folder.log, "a")
        self._gates = FileIO(folder.gates, "a")
        self._requests: dict[str, GateJson] = {}
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self._status = Status(VERSION, folder.run_id, name, "running", os.getpid(), str(folder.path), started)
        self._write_status()

    def record(self, event: Event) -> None:
        """Logs an event at once, so that a kill loses nothing that was acted on."""
        event.time = event.time or round(time.time(), 3)
        if isinstance(event, GateAnswered) and (request := self._requests.get(event.reply["id"])):
            known = len(self._folder.secrets)
            self._passed.take_answers(request, event.reply)
            if len(self._folder.secrets) > known:
                self._passed.write_spec()
                self._redact_log()
        _append(self._log, self._stored_line(event))
        match event:
            case GateOpened():
                self._requests[event.request["id"]] = event.request
            case GateAnswered():
                self._status.gates_answered += 1
                self._close_gate(event.reply["id"], {"by": event.by, "reply": event.reply})
            case GateWithdrawn():
                self._close_gate(event.id, {"withdrawn": True})

    def show_pending(self, request: DecisionRequest | None) -> None:
        if request != self._status.pending_gate:
            self._status.pending_gate = request
            self._status.state = "waiting" if request else "running"
            self._write_status()

    def close(self, state: State, error: str | None) -> None:
        self._status.state, self._status.error, self._status.pending_gate = state, self._passed.hidden_in(error), None
        with suppress(OSError):  # On a full disk, readers see the lock go and report the run as gone.
            self._write_status()
        with suppress(OSError), self._log, self._gates:
            for gate_id in list(self._requests):
                self._close_gate(gate_id, {"unanswered": True})
        os.close(self._lock)

    def _stored_line(self, event: Event) -> bytes:
        line = _line(stored := self._passed.hidden_in(event))
        if stored is not event:
            self._folder.unredacted[line] = _line(event)
        return line

    def _redact_log(self) -> None:
        """An answer can show a value to be a secret that the log already has, as in the rule that gave it."""
        log, decoder = self._folder.log, msgspec.json.Decoder(Event)
        originals = (self._folder.unredacted.get(line, line) for line in log.read_bytes().splitlines(keepends=True))
        write_atomic(log, b"".join(self._stored_line(decoder.decode(line)) for line in originals))
        replaced, self._log = self._log, FileIO(log, "a")
        replaced.close()

    def _close_gate(self, gate_id: str, outcome: Json) -> None:
        if request := self._requests.pop(gate_id, None):
            _append(self._gates, _line(self._passed.hidden_in({"request": request} | outcome)))

    def _write_status(self) -> None:
        self._folder.write(self._folder.status, self._status)


def _line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def _append(file: FileIO, whole_line: bytes) -> None:
    """Appends a whole line or none: what a full disk cut short would spoil the line that follows it."""
    line, start = memoryview(whole_line), file.seek(0, os.SEEK_END)
    try:
        while line:
            line = line[file.write(line) :]
    except OSError:
        file.truncate(start)
        raise
