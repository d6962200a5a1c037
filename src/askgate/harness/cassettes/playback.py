"""Serving a recorded model to a live agent, and noticing where the run differs from the recording."""

from typing import NamedTuple

from askgate.harness.cassettes.comparison import RerunComparison
from askgate.harness.cassettes.format import Cassette
from askgate.harness.cassettes.scrubbing import Scrubber, with_strings
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.endpoints.replaying import RecordedModel
from askgate.harness.events import ToolReturned


class Playback(NamedTuple):
    """Serve the agent `model`, and give `comparison` the run's events."""

    model: RecordedModel
    comparison: RerunComparison

    @classmethod
    def of(cls, cassette: Cassette, scrubber: Scrubber) -> "Playback":
        restore = scrubber.places.restore
        turns = with_strings(cassette.responses or [], list[RecordedTurn], restore)
        for turn, recorded in zip(turns, cassette.responses or [], strict=True):
            for block, original in zip(turn.content, recorded.content, strict=True):
                match original:
                    case {"type": "tool_use", "input": {"command": str(command)}}:
                        block["input"]["command"] = scrubber.places.restore_command(command)
        results = {event.id: event.text for event in cassette.events if isinstance(event, ToolReturned)}
        model = RecordedModel(turns, results, restore, scrubber.redactor)
        return cls(model, RerunComparison(cassette.events, scrubber.text))

    @property
    def first_break(self) -> str | None:
        return next(iter(self.comparison.breaks), self.model.failure)
