"""Leading a live agent along a recording, and noticing where it leaves."""

from typing import NamedTuple

from askgate.errors import AskgateError
from askgate.harness.cassettes.comparison import Comparison
from askgate.harness.cassettes.format import Cassette
from askgate.harness.cassettes.scrubbing import Scrubber, with_strings
from askgate.harness.events import ToolReturned
from askgate.harness.models.recorded import RecordedTurn
from askgate.harness.models.replaying import RecordedModel
from askgate.harness.runs.result import Failure, RunResult


class StopRun(AskgateError):
    """Ends a run at a gate for a reason that is a finding about the skill, not a fault."""

    def __init__(self, code: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.code = code

    def explain(self, result: RunResult) -> None:
        """Put this finding where the result has a fault."""
        result.error = None
        result.verdict.failures[:1] = [Failure(self.code, self.message)]
        result.warnings += filter(None, [self.hint])


class Retracing(NamedTuple):
    """Serve the agent `model`, and give `comparison` the run's events."""

    model: RecordedModel
    comparison: Comparison

    @classmethod
    def of(cls, cassette: Cassette, scrubber: Scrubber) -> "Retracing":
        restore = scrubber.places.restore
        turns = with_strings(cassette.responses or [], list[RecordedTurn], restore)
        for turn, recorded in zip(turns, cassette.responses or [], strict=True):
            for block, original in zip(turn.content, recorded.content, strict=True):
                match original:
                    case {"type": "tool_use", "input": {"command": str(command)}}:
                        block["input"]["command"] = scrubber.places.restore_command(command)
        results = {event.id: event.text for event in cassette.events if isinstance(event, ToolReturned)}
        return cls(RecordedModel(turns, results, restore), Comparison(cassette.events, scrubber.text))

    @property
    def first_break(self) -> str | None:
        return next(iter(self.comparison.breaks), self.model.failure)
