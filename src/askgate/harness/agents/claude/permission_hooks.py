"""Holding back a grant until the `PermissionRequest` hooks have had their say.

Claude Code runs those hooks while it asks, and obeys whichever is first. A person is slower than a hook; a rule is not.
"""

import time
from collections import Counter
from collections.abc import Callable
from threading import Lock

from askgate.gates.types import Json
from askgate.harness.agents.claude import control

_EVENT = "PermissionRequest"
_START_S = 2.0  # The hooks start at once, if they do at all for that kind of request.


class PermissionHooks:
    """The grants that wait for the agent's hooks.

    askgate's own hook tells that the others are starting, and the reply to a ping that the agent has written all that
    follows from what it wrote before.
    """

    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send, self._lock = send, Lock()
        self._is_registered = False
        self._grants: dict[str, Json] = {}  # By the id of their request.
        self._open: set[str] = set()
        self._yet_to_start: Counter[str] = Counter()  # By tool.
        self._asked_at = 0.0
        self._running: set[str] = set()
        self._pings = 0

    def grant(self, request_id: str, response: Json) -> None:
        with self._lock:
            self._grants[request_id] = response
        self.release()

    def take(self, line: Json) -> None:
        with self._lock:
            match line:
                case {"type": "control_response", "response": {"request_id": control.INITIALIZE_REQUEST}}:
                    self._is_registered = True
                case {"type": "control_response", "response": {"request_id": control.PING_REQUEST}}:
                    self._pings -= 1
                case {"request_id": str(asked), "request": {"subtype": "can_use_tool", "tool_name": str(tool)}}:
                    self._open.add(asked)
                    self._yet_to_start[tool] += self._is_registered
                    self._asked_at = time.monotonic()
                case {"request": {"callback_id": control.PERMISSION_HOOK, "input": {"tool_name": str(tool)}}}:
                    self._yet_to_start[tool] -= 1
                    self._ping()
                case {"type": "control_cancel_request", "request_id": str(withdrawn)}:
                    self._open.discard(withdrawn)
                case {"subtype": "hook_started", "hook_event": event, "hook_id": str(hook)} if event == _EVENT:
                    self._running.add(hook)
                case {"subtype": "hook_response", "hook_id": str(hook)} if hook in self._running:
                    self._running.remove(hook)
                    self._ping()

    def release(self) -> None:
        """Send the grants whose requests still stand, once no hook is left to wait for."""
        with self._lock:
            if time.monotonic() - self._asked_at > _START_S:
                self._yet_to_start.clear()
            if self._running or self._pings or +self._yet_to_start:
                return
            for request_id in self._grants.keys() & self._open:
                self._send(self._grants[request_id])
            self._open -= self._grants.keys()
            self._grants.clear()

    def _ping(self) -> None:
        self._pings += 1
        self._send(control.ping())
