"""Whether a run that passed its time limit had spent that time waiting for its provider."""

from askgate.harness import events

_TOLERATED_SHARE = 0.1  # Of a run's time, for outages that it got over.


class Outages:
    def __init__(self) -> None:
        self._start = events.RunStarted(0, "", "", "", "", sandboxed=False, model="scripted")
        self._last: events.Notice | None = None
        self._waited_s = 0.0
        self._is_waiting = self._has_answered = False

    def take(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._start = event
            case events.Notice() if event.retry_in_s is not None:
                self._last, self._is_waiting = event, True
                self._waited_s += event.retry_in_s
            case events.AgentSaid() | events.ToolCalled() | events.TurnEnded():
                self._is_waiting, self._has_answered = False, True

    def explained(self, end: events.RunEnded) -> events.RunEnded:
        """The end of the run, as a fault of the provider if that is why its time ran out."""
        if not (end.timed_out and end.fault):
            return end
        seconds = (end.time or 0) - (self._start.time or 0)
        if self._last and (self._is_waiting or self._waited_s > _TOLERATED_SHARE * seconds):
            why = f"because {self._last.text.partition(';')[0]}"
        elif self._start.model == "live" and not self._has_answered:  # Other agents wait in silence.
            why = "before the model had answered once, as under a rate limit or an outage"
        else:
            return end
        hint = "Try again later, with fewer --jobs or a longer --timeout."
        return events.RunEnded(events.Fault("runtime", f"{end.fault.message} {why}", hint), time=end.time)
