"""Events from the agent's threads, on their way to the run loop's."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from askgate.harness.events import Event
from askgate.support.posix import drain

_CAPACITY = 16  # Beyond this the agent waits, which keeps memory flat however fast it writes.


class Inbox:
    """A queue with a descriptor, so that one call can wait for it and for a decider's files."""

    def __init__(self) -> None:
        self.fd, self._wake_fd = os.pipe()
        os.set_blocking(self.fd, False)
        os.set_blocking(self._wake_fd, False)
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self._reader = threading.get_ident()
        self._closed = False

    def put(self, event: Event) -> None:
        with self._changed:
            if threading.get_ident() != self._reader:
                self._changed.wait_for(lambda: self._closed or len(self._events) < _CAPACITY)
            self._events.append(event)
            self.wake()

    def wake(self) -> None:
        with self._changed, suppress(BlockingIOError):
            if not self._closed:
                os.write(self._wake_fd, b".")

    def take(self) -> Iterator[Event]:
        with self._changed:
            if not self._closed:
                drain(self.fd)
            events, self._events = self._events, deque()
            self._changed.notify_all()
        return iter(events)

    def close(self) -> None:
        with self._changed:
            if not self._closed:
                self._closed = True
                os.close(self.fd)
                os.close(self._wake_fd)
                self._changed.notify_all()
