"""Calls that only POSIX systems have. Hooks and `askgate answer` import this, so it imports little."""

import fcntl
import os
import select
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from askgate.errors import RunError

_IN_MODIFY, _IN_CLOSE_WRITE, _IN_MOVED_TO, _IN_CREATE, _IN_DELETE_SELF = 0x2, 0x8, 0x80, 0x100, 0x400
_LONGEST_POLL_S = 3600


def wait_ready(seconds: float, readers: Sequence[int] = (), writers: Sequence[int] = ()) -> set[int]:
    """The descriptors that became ready within `seconds`; it may return early with none."""
    seconds = max(0, min(seconds, _LONGEST_POLL_S))
    if sys.platform == "darwin":  # Its poll() takes neither terminals nor kernel queues.
        return {fd for ready in select.select(readers, writers, (), seconds) for fd in ready}
    poll = select.poll()
    for fd in readers:
        poll.register(fd, select.POLLIN)
    for fd in writers:
        poll.register(fd, select.POLLOUT)
    return {fd for fd, _ in poll.poll(seconds * 1000)}


def drain(fd: int) -> None:
    with suppress(BlockingIOError):
        while len(os.read(fd, 65536)) == 65536:
            pass


def hold(path: str, content: bytes) -> int:
    """Create `path`, locked for as long as this process keeps the descriptor. It must not exist.

    The kernel drops the lock however the process ends, so it shows liveness more surely than a process id.
    """
    temporary = f"{path}.{os.urandom(6).hex()}.tmp"
    fd = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        os.write(fd, content)
        fcntl.flock(fd, fcntl.LOCK_EX)
        os.link(temporary, path)
    except OSError:
        os.close(fd)
        raise
    finally:
        os.unlink(temporary)
    return fd


def is_held(path: str) -> bool | None:
    """Whether the process that called `hold` is alive; None if there is no such file."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return None
    return False


def read_regular(path: str, limit: int) -> bytes:
    """Up to `limit` bytes, without ever blocking on a pipe that has taken a file's place."""
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        if not stat.S_ISREG(os.fstat(fd).st_mode):  # Not by its name, which may be gone by now.
            raise OSError(0, "it is not a regular file")
        with open(fd, "rb", closefd=False) as file:
            return file.read(limit)
    finally:
        os.close(fd)


def user_id() -> int:
    return os.getuid()


def session_of(pid: int) -> int:
    return os.getsid(pid)


def kill_group(leader: int, signal_number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal_number)


class FolderWatch:
    """Descriptors that turn readable when a folder changes; none where the system will not tell.

    Bind mounts and network folders send no events, so every user of this also polls.
    """

    def __init__(self, folder: str) -> None:
        self.fds: list[int] = []
        if sys.platform == "linux":
            import ctypes

            libc = ctypes.CDLL(None)
            if (fd := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) >= 0:
                mask = _IN_MODIFY | _IN_CLOSE_WRITE | _IN_MOVED_TO | _IN_CREATE | _IN_DELETE_SELF
                libc.inotify_add_watch(fd, os.fsencode(folder), mask)
                self.fds = [fd]
        elif sys.platform == "darwin":
            self._folder, self._queue = os.open(folder, os.O_RDONLY), select.kqueue()
            flags = select.KQ_EV_ADD | select.KQ_EV_CLEAR
            changes = select.KQ_NOTE_WRITE | select.KQ_NOTE_DELETE
            self._queue.control([select.kevent(self._folder, select.KQ_FILTER_VNODE, flags, changes)], 0)
            self.fds = [self._queue.fileno()]

    def clear(self) -> None:
        """Forget the changes so far. Call it before looking at the folder, so that none is missed."""
        if sys.platform == "darwin":
            self._queue.control(None, 16, 0)
        elif self.fds:
            drain(self.fds[0])

    def wait(self, seconds: float) -> None:
        if self.fds:
            wait_ready(seconds, self.fds)
            self.clear()
        else:
            time.sleep(seconds)

    def close(self) -> None:
        if sys.platform == "darwin":
            self._queue.close()
            os.close(self._folder)
        elif self.fds:
            import _thread

            # Closing an inotify descriptor takes the kernel some 15 ms, which nobody needs to wait for.
            _thread.start_new_thread(os.close, (self.fds.pop(),))


class Lock:
    """A lock between processes that dies with its holder. `filelock` takes longer to import than a hook may run."""

    def __init__(self, path: str, seconds: float = 60) -> None:
        self._path = path
        self._seconds = seconds

    def __enter__(self) -> None:
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            self._wait()
        except BaseException:
            os.close(self._descriptor)
            raise

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def _wait(self) -> None:
        deadline = time.monotonic() + self._seconds
        while True:
            try:
                return fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    break
            time.sleep(0.01)
        raise RunError(
            f"another process has held {self._path} for {self._seconds:g} s",
            "Stop the other askgate command, then try again.",
        )
