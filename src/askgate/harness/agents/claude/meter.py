"""Asking Claude Code for the cost during a turn. Unasked, it reports the cost only when a turn ends."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event

import msgspec

from askgate.gates.types import Json
from askgate.harness import events
from askgate.harness.agents.claude import contents, control, messages

_INTERVAL_S = 1.0
_LONGEST_WAIT_S = 2.0


class Meter:
    def __init__(self) -> None:
        self._unreported = False  # The model has replied since the last turn ended.
        self._spent: events.Spent | None = None
        self._next_reading = 0.0
        self._answered = Event()
        self._answered.set()

    def model_replied(self) -> None:
        self._unreported = True

    def turn_ended(self, turn: events.TurnEnded) -> None:
        """Keep the totals, since the run may stop before it takes this event."""
        if turn.usage and turn.cost_usd is not None:
            self._spent = events.Spent(turn.usage, turn.cost_usd)
        self._unreported = False

    def requests_due(self) -> list[Json]:
        """Readings along the way, since an agent that has been killed cannot be asked."""
        if not (self._unreported and self._answered.is_set()) or time.monotonic() < self._next_reading:
            return []
        self._next_reading = time.monotonic() + _INTERVAL_S
        self._answered.clear()
        return [control.usage_request()]

    def take(self, response: object) -> None:
        with suppress(msgspec.ValidationError):  # An older agent refuses the request.
            report = msgspec.convert(response, messages.UsageReport)
            if self._unreported:
                self._spent = events.Spent(
                    contents.total_usage(report.session.model_usage), report.session.total_cost_usd
                )
            if report.rate_limits_available:
                self._next_reading = float("inf")
        self._answered.set()

    def last_reading(self, send: Callable[[Json], None] | None) -> events.Spent | None:
        """`send` is None once the agent has gone."""
        if send and self._unreported and self._answered.wait(_LONGEST_WAIT_S):
            self._answered.clear()
            send(control.usage_request())
            self._answered.wait(_LONGEST_WAIT_S)
        return self._spent
