"""The run's side of the directory channel."""

import os
import shlex
import time
from contextlib import suppress
from pathlib import Path

from askgate.errors import UnansweredError, UsageError
from askgate.gates.describe import describe_gate
from askgate.gates.labels import InvalidReply
from askgate.gates.replies import MAX_REPLY_BYTES, parse_reply, validate
from askgate.gates.types import Answer
from askgate.gates.wire import DecisionRequest
from askgate.harness.deciders import settings
from askgate.harness.deciders.directory.layout import VERSION, GateDirectory
from askgate.harness.deciders.protocol import Ask, Decision
from askgate.support import posix
from askgate.support.files import write_atomic
from askgate.support.json_text import is_cut_short, json_line
from askgate.support.text import tell

MAX_REJECTIONS = 3
TORN_AFTER_S = 5.0  # How long a reply that is written in place may stand unfinished and unchanged.
_FRESH = "Use a fresh, empty directory per run."


class DirectoryDecider:
    def __init__(self, path: Path) -> None:
        self._files = GateDirectory(path)
        self._poll_s = settings.seconds("DIR_POLL_MS", 300)
        self._timeout_s = settings.seconds("DIR_TIMEOUT_MS", settings.GATE_TIMEOUT_MS)
        self._seq = 0
        self._signature = json_line({"version": VERSION, "pid": os.getpid(), "nonce": os.urandom(8).hex()}).encode()
        self._lock = self._claim(path)
        self._watch = posix.FolderWatch(self._files.path)

    def decide(self, ask: Ask) -> Decision:
        self._seq += 1
        seq = self._seq
        try:
            self._publish(ask.request)
            tell(f"gate {seq} waits: askgate answer {shlex.quote(self._files.path)} --gate {seq} ...")
            answer = self._await_valid_reply(ask)
        except BaseException:
            with suppress(OSError, UnansweredError):
                self._require_ours()
                os.rename(self._files.request(seq), self._files.withdrawn(seq))
                tell(f"gate {seq} is withdrawn")
            raise
        return Decision(answer, "external", acknowledge=lambda: self._acknowledge(seq))

    def close(self) -> None:
        with suppress(OSError, UnansweredError):  # Drivers then see the lock go, and report a run that died.
            self._require_ours()
            write_atomic(self._files.done, json_line({"done": True, "version": VERSION}) + "\n")
        os.close(self._lock)
        self._watch.close()

    def _claim(self, path: Path) -> int:
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._files.is_used():
                _keep_others_out(path)
                return posix.hold(self._files.owner, self._signature)
        except OSError as error:
            if not os.path.exists(self._files.owner):
                raise UsageError(f"cannot use {path} for gates: {error.strerror}", _FRESH) from None
        problem = "belongs to another live run" if posix.is_held(self._files.owner) else "holds gate files"
        raise UsageError(f"{path} {problem}", _FRESH)

    def _require_ours(self) -> None:
        """A directory that was removed and made anew has no driver, or belongs to the next run."""
        with suppress(OSError):
            if posix.read_regular(self._files.owner, -1) == self._signature:
                return
        raise UnansweredError(f"{self._files.path} was removed or emptied while the run used it", _FRESH)

    def _publish(self, request: DecisionRequest) -> None:
        self._require_ours()
        try:
            write_atomic(self._files.request(self._seq), json_line(request) + "\n", mode=0o600)
        except OSError as error:
            raise UnansweredError(f"cannot write to {self._files.path}: {error.strerror}", _FRESH) from None

    def _acknowledge(self, seq: int) -> None:
        with suppress(FileNotFoundError):
            os.rename(self._files.request(seq), self._files.taken(seq))
        tell(f"gate {seq} is answered")

    def _await_valid_reply(self, ask: Ask) -> Answer:
        deadline = time.monotonic() + self._timeout_s
        rejections = 0
        while True:
            try:
                return validate(ask.gate, parse_reply(self._await_whole_reply(ask, deadline)))
            except InvalidReply as error:
                rejections += 1
                self._reject(ask, error, rejections)

    def _reject(self, ask: Ask, error: InvalidReply, rejections: int) -> None:
        with suppress(FileNotFoundError):
            os.rename(self._files.reply(self._seq), self._files.rejected(self._seq, rejections))
        if rejections == MAX_REJECTIONS:
            message = f"gate {self._seq} got {rejections} invalid replies; the last: {error.message}"
            raise UnansweredError(message, "Write replies with `askgate answer`, which checks them first.")
        tell(f"gate {self._seq} rejected a reply and stays open: {error.message}")
        self._publish(ask.request | {"rejected": error.message, "rejections": rejections})

    def _await_whole_reply(self, ask: Ask, deadline: float) -> bytes:
        seen, seen_at = None, 0.0
        while True:
            self._watch.clear()
            data, now = self._read_reply(), time.monotonic()
            self._require_ours()
            if data != seen:
                seen, seen_at = data, now
            if data is not None and (not _unfinished(data) or now - seen_at > TORN_AFTER_S):
                ask.pause(0)  # Do not take an answer for a gate that has just gone.
                return data
            if not os.path.exists(self._files.request(self._seq)):
                raise UnansweredError(f"the request was removed from {self._files.path} while it was open", _FRESH)
            if now > deadline:
                raise UnansweredError(
                    f"gate {self._seq} got no answer within {self._timeout_s:g} s: {describe_gate(ask.gate)}",
                    "Follow the run with `askgate gates DIR --follow`. ASKGATE_DECIDER_DIR_TIMEOUT_MS sets the limit.",
                )
            ask.pause(min(self._poll_s, deadline - now, TORN_AFTER_S), self._watch.fds)

    def _read_reply(self) -> bytes | None:
        try:
            return posix.read_regular(self._files.reply(self._seq), MAX_REPLY_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InvalidReply(f"the reply cannot be read: {error.strerror}") from None


def _unfinished(data: bytes) -> bool:
    return len(data) <= MAX_REPLY_BYTES and is_cut_short(data.decode("utf-8-sig", "ignore"))


def _keep_others_out(path: Path) -> None:
    """Closes the folder to other users. Whoever can write to the folder can answer a gate."""
    found = path.stat()
    is_shared = found.st_mode & 0o022
    if found.st_uid != os.geteuid() or (is_shared and os.listdir(path)):
        raise UsageError(f"other users can write to {path}, and so could answer gates", _FRESH)
    if is_shared:
        path.chmod(0o700)
