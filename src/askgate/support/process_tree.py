"""A child process that takes all its descendants with it, however askgate ends."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from threading import Event, Thread
from typing import IO, TYPE_CHECKING

from askgate.errors import RunError
from askgate.support.files import MIB
from askgate.support.posix import kill_group, session_of

if TYPE_CHECKING:
    from psutil import Process

# Descendants inherit this variable, so they can be found after they leave the session or lose their parent.
_MARKS = "ASKGATE_PROCESS_MARKS"
# An idle shell that kills the tree if askgate is killed, which it sees as its stdin ending before `stopped`.
# It holds the child's pipes open until then, the input as its own stdout: an agent that saw them close would
# tell its model that an open gate had failed.
_GUARD = """
read pid
while read word; do
    case "$word" in end-input) exec >&- ;; stopped) exit ;; esac
done
kill -9 "-$pid"
exec "$0" -m askgate.support.process_tree "$pid" "$1"
"""
_KILL_WAIT_S = 5


class LineTooLong(ValueError):
    pass


class LineSplitter:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[str]:
        """The lines that `chunk` completes, blank ones left out. An empty chunk ends the stream."""
        *ends, rest = (chunk or b"\n").split(b"\n")
        lines = []
        for end in ends:
            self._extend(end)
            if self._partial.strip():
                lines.append(self._partial.decode("utf-8", "replace"))
            self._partial = bytearray()
        self._extend(rest)
        return lines

    def _extend(self, piece: bytes) -> None:
        if len(self._partial) + len(piece) > self._limit:
            raise LineTooLong(f"a line is longer than the limit of {self._limit // MIB} MiB")
        self._partial += piece


class ProcessTree:
    """A child process with unbuffered pipes for stdin and stdout, and its descendants. `stop` must be called."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        stderr: IO[bytes] | None = None,
    ) -> None:
        self._mark = os.urandom(8).hex()
        (child_in, our_in), (our_out, child_out) = os.pipe(), os.pipe()
        self.stdin, self.stdout = FileIO(our_in, "w"), FileIO(our_out)
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, sys.executable, self._mark],
            stdin=subprocess.PIPE,
            stdout=our_in,
            stderr=subprocess.DEVNULL,
            pass_fds=[our_out],
            bufsize=0,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name != _MARKS},
            start_new_session=True,
        )
        try:
            self.process = subprocess.Popen(
                command,
                stdin=child_in,
                stdout=child_out,
                stderr=stderr,
                cwd=cwd,
                env={**env, _MARKS: f"{os.environ.get(_MARKS, '')} {self._mark}"},
                start_new_session=True,
            )
        except OSError as error:
            self._guard.communicate(b"\nstopped\n")
            self.stdin.close()
            self.stdout.close()
            raise RunError(f"cannot start {command[0]}: {error.strerror}", "Check that it is installed.") from None
        finally:
            os.close(child_in)
            os.close(child_out)
        self._tell_guard(str(self.process.pid))
        self.exited = Event()
        Thread(target=self._await_exit, daemon=True).start()

    def _tell_guard(self, word: str) -> None:
        assert self._guard.stdin
        with suppress(BrokenPipeError):  # Someone has killed it.
            self._guard.stdin.write(f"{word}\n".encode())

    def _await_exit(self) -> None:
        import psutil  # noqa: F401 (loaded now, while the child starts, so that `stop` is quick)

        self.process.wait()
        self.exited.set()

    def end_input(self) -> None:
        """Ends the child's input. Closing `stdin` alone would not, since the guard holds the pipe too."""
        self._tell_guard("end-input")
        self.stdin.close()

    def exit_reason(self, grace_s: float = 0.0) -> str:
        """How the process ended, in words. Call it once its output has closed."""
        self.exited.wait(grace_s)
        code = self.process.returncode
        if code is None:
            return "closed its output"
        return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"

    def stop(self, grace_s: float = 0.0) -> None:
        """End the tree. With `grace_s`, first close stdin and give the process that long to exit."""
        if self._guard.returncode is not None:
            return
        try:
            if grace_s:
                self.end_input()
                self.exited.wait(grace_s)
            _kill_tree(self.process.pid, self._mark)
            self.exited.wait(_KILL_WAIT_S)
        except BaseException:
            self._guard.communicate()  # Interrupted: the guard finishes the job.
            raise
        self._guard.communicate(b"stopped\n")
        self.stdin.close()


def _unless_it_fails() -> suppress:
    """Skips a process that cannot be looked at. Beside its own errors, psutil raises SystemError and others."""
    return suppress(Exception)


def _kill_tree(leader: int | None, mark: str) -> None:
    """Kill until all have ended, looking again each time: a process can fork between the look and the kill."""
    deadline = time.monotonic() + _KILL_WAIT_S
    remaining: set[Process] = set()
    # A dying process loses its mark and its parent before it ends, so those found earlier are remembered.
    while remaining := set(filter(_is_alive, remaining)) | _members(leader, mark):
        if leader:
            kill_group(leader, signal.SIGKILL)
        for process in remaining:
            with _unless_it_fails():
                process.kill()
        if time.monotonic() > deadline:
            return
        time.sleep(0.005)


def _members(leader: int | None, mark: str) -> set["Process"]:
    """The live processes that are in the leader's session or carry the mark, and their descendants."""
    import psutil

    everyone, found, parents = [], set(), {}
    for pid in psutil.pids():
        with _unless_it_fails():
            if session := session_of(pid):  # Kernel threads have none.
                everyone.append(process := psutil.Process(pid))
                if session == leader or mark in process.environ().get(_MARKS, ""):
                    found.add(pid)
    if not found:  # The usual case, in which the slow search for descendants is not needed.
        return set()
    for process in everyone:
        with _unless_it_fails():
            parents[process.pid] = process.ppid()
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return {process for process in everyone if process.pid in found and _is_alive(process)}


def _is_alive(process: "Process") -> bool:
    import psutil

    with _unless_it_fails():  # Linux calls it a zombie once its first thread has ended, while others still run.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


if __name__ == "__main__":
    _kill_tree(int(sys.argv[1]) if sys.argv[1] else None, sys.argv[2])  # askgate may die before it has sent the pid.
