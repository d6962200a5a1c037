"""A helper command as the fallback decider: one request line in, one reply line out."""

import os
import time
from collections import deque

from askgate.errors import UnansweredError
from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import MAX_REPLY_BYTES, parse_reply, validate
from askgate.harness.deciders import settings
from askgate.harness.deciders.protocol import Ask, Decision
from askgate.support.json_text import json_line
from askgate.support.process_tree import LineSplitter, LineTooLong, ProcessTree

_EXIT_WAIT_S = 5  # Its output can end well before it does, and its exit code tells the cause.
_HINT = "A helper reads one JSON line from stdin, writes one to stdout, flushes, and waits for the next."


class HelperDecider:
    def __init__(self, command: str) -> None:
        self.timeout_s = settings.seconds("CMD_TIMEOUT_MS", settings.GATE_TIMEOUT_MS)
        self._tree = ProcessTree(["/bin/sh", "-c", command], env=os.environ)
        os.set_blocking(self._tree.stdin.fileno(), False)
        self._splitter = LineSplitter(MAX_REPLY_BYTES)
        self._unsent = b""
        self._lines: deque[str] = deque()
        self._abandoned: list[str] = []  # Ids that the helper may yet reply to, also in a later run of a batch.

    def decide(self, ask: Ask) -> Decision:
        if ask.gate.id in self._abandoned:  # Some ids are counted from 1 in every run.
            ask = ask._replace(gate=ask.gate._replace(id=f"{ask.gate.id}-{ask.run_id}"))
        try:
            return self._exchange(ask)
        except BaseException:
            self._abandoned.append(ask.gate.id)
            raise

    def close(self) -> None:
        self._tree.stop(grace_s=0.5)
        self._tree.stdout.close()

    def _exchange(self, ask: Ask) -> Decision:
        self._unsent += json_line(ask.request).encode() + b"\n"
        deadline = time.monotonic() + self.timeout_s
        try:
            while True:
                reply = parse_reply(self._next_line(ask, deadline).encode())
                late = isinstance(reply, dict) and reply.get("id") in self._abandoned
                if not late:
                    return Decision(validate(ask.gate, reply), "external")
        except InvalidReply as error:
            raise UnansweredError(f"the helper's reply is invalid: {error.message}", error.hint or _HINT) from None
        except LineTooLong as error:
            raise UnansweredError(f"the helper's reply is invalid: {error}", _HINT) from None

    def _next_line(self, ask: Ask, deadline: float) -> str:
        stdin, stdout = self._tree.stdin.fileno(), self._tree.stdout.fileno()
        while not self._lines:
            if time.monotonic() > deadline:
                raise UnansweredError(
                    f"the helper gave no reply within {self.timeout_s:g} s to: {describe_gate(ask.gate)}",
                    f"{_HINT} ASKGATE_DECIDER_CMD_TIMEOUT_MS sets the limit.",
                )
            exited = self._tree.exited.is_set()  # Its children may keep the pipe open.
            ready = ask.pause(min(0.5, deadline - time.monotonic()), [stdout], [stdin] if self._unsent else [])
            if stdin in ready:
                self._send_some(stdin)
            if stdout in ready or exited:
                chunk = os.read(stdout, 65536) if stdout in ready else b""
                self._lines.extend(self._splitter.feed(chunk))
                if not chunk and not self._lines:
                    raise self._exit_error(ask)
        return self._lines.popleft()

    def _send_some(self, stdin: int) -> None:
        try:
            self._unsent = self._unsent[os.write(stdin, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent = b""  # Reading its stdout will tell what became of it.

    def _exit_error(self, ask: Ask) -> UnansweredError:
        until = time.monotonic() + _EXIT_WAIT_S
        while not self._tree.exited.is_set() and time.monotonic() < until:
            ask.pause(0.02)
        how = self._tree.exit_reason()
        return UnansweredError(f"the helper {how} without answering: {describe_gate(ask.gate)}", _HINT)
