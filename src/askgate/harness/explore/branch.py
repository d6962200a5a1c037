"""Running one branch: the shared beginning from its parent's recording, and the rest on the live model."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.gates.replies import validate
from askgate.gates.types import Question, QuestionGate
from askgate.harness.cassettes.format import Cassette
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.record import live_model, why_no_rerun
from askgate.harness.cassettes.redaction import Redactor
from askgate.harness.cassettes.retracing import Retracing, StopRun
from askgate.harness.cassettes.scrubbing import Scrubber
from askgate.harness.deciders.protocol import Ask, Decision
from askgate.harness.deciders.unattended import Fail
from askgate.harness.events import Event
from askgate.harness.explore.tree import Fork, Selection
from askgate.harness.models.recorded import RecordedTurn
from askgate.harness.models.recording import Recorder
from askgate.harness.runs.live import ModelEndpoint, scripted_stand_in
from askgate.harness.spec import RunSpec
from askgate.support.text import count, one_line


class Plan(NamedTuple):
    """`prefix` leads to the new way; `parent` is the recording of a leaf that shares all but its last step."""

    prefix: list[Fork]
    parent: Cassette | None
    choose: Callable[[list[Fork]], Selection]  # For the path's last fork, beyond the prefix.
    max_depth: int
    out: Path
    patterns: Sequence[re.Pattern[str]]


class Branch:
    """The model, the observer and the fallback of one run."""

    def __init__(self, plan: Plan) -> None:
        self.path: list[Fork] = []
        self.stop: StopRun | None = None
        self.recorder: Recorder | None = None
        self._plan = plan
        self._retracing: Retracing | None = None

    @property
    def reused(self) -> list[RecordedTurn]:
        return self._retracing.model.served if self._retracing else []

    @property
    def divergence(self) -> str | None:
        """Once the run is over: why it did not get to its fork."""
        if len(self.path) >= len(self._plan.prefix):
            return None
        return (self._retracing and self._retracing.first_break) or "the run ended before the fork"

    def stand_in(self, spec: RunSpec, workspace: Path) -> ModelEndpoint | None:
        if why_no_rerun(spec):
            return scripted_stand_in(spec, workspace)
        self._live = live = live_model(spec, workspace)
        if self._plan.parent:
            scrubber = Scrubber(Places(spec, self._plan.out, workspace.parent), Redactor(self._plan.patterns))
            self._retracing = Retracing.of(self._plan.parent, scrubber)
        self.recorder = Recorder(self._retracing.model if self._retracing else live.backend)
        return live._replace(backend=self.recorder)

    def observe(self, event: Event) -> None:
        if self._retracing and len(self.path) < len(self._plan.prefix):
            self._retracing.comparison.take(event)

    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        if not (isinstance(gate, QuestionGate) and all(question.options for question in gate.questions)):
            return Fail().decide(ask)
        try:
            chosen = {question: self._take_fork(question) for question in gate.questions}
        except StopRun as stop:
            self.stop = stop
            raise
        answers = {one.text: list(labels) if one.multi_select else labels[0] for one, labels in chosen.items()}
        return Decision(validate(gate, {"id": gate.id, "answers": answers}), "scripted")

    def _take_fork(self, question: Question) -> Selection:
        prefix, depth = self._plan.prefix, len(self.path)
        fork = Fork(question.text, tuple(question.labels), question.multi_select, chosen=())
        if depth < len(prefix):
            chosen = self._retrace(fork, prefix[depth], is_last=depth == len(prefix) - 1)
            self.path.append(prefix[depth])  # As it was first worded, so that it stays one fork of the tree.
            return chosen
        if depth >= self._plan.max_depth:
            raise StopRun(
                "cut", f"cut off after {count(depth, 'question')} (--max-depth), at: {one_line(question.text)}"
            )
        chosen = self._plan.choose([*self.path, fork])
        self.path.append(replace(fork, chosen=chosen))
        return chosen

    def _retrace(self, fork: Fork, expected: Fork, *, is_last: bool) -> Selection:
        if self._retracing and self._retracing.first_break:
            raise StopRun("diverged", self._retracing.first_break)
        if len(fork.selections) != len(expected.selections):
            raise StopRun("diverged", f"{one_line(fork.question)!r} offers other options than before")
        if is_last and self._retracing:
            self._retracing.model.hand_over(self._live.backend)
        if expected.chosen in fork.selections:
            return expected.chosen
        return fork.selections[expected.selections.index(expected.chosen)]  # Its labels hold a path or a date.
