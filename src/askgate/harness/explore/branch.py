"""Running one branch: the shared beginning from its parent's recording, and the rest on the live model."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askgate.gates.replies import validate
from askgate.gates.types import Question, QuestionGate
from askgate.harness.cases.running import ScenarioRun, check_run, run_scenario
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes.format import Cassette
from askgate.harness.cassettes.places import Places
from askgate.harness.cassettes.playback import Playback
from askgate.harness.cassettes.record import Tape
from askgate.harness.cassettes.scrubbing import Scrubber, redactor_like
from askgate.harness.checks.evidence import Evidence
from askgate.harness.deciders.fallback import Fail, with_user
from askgate.harness.deciders.protocol import Ask, Decision
from askgate.harness.endpoints.recorded import RecordedTurn
from askgate.harness.endpoints.server import Backend
from askgate.harness.events import Event
from askgate.harness.explore.tree import Fork, Selection
from askgate.harness.runs.passed_values import given_secrets
from askgate.harness.runs.supervisor import FinishedRun, StopRun, Supervisor
from askgate.harness.runs.verdict import Failure, Findings
from askgate.support.text import count, one_line

_DIVERGED = "the shared beginning did not rerun the same way"


class BranchPlan(NamedTuple):
    """A branch that is to be run.

    `prefix` ends on an untried selection. `parent` is the recording of a leaf that shares the forks before it.
    """

    prefix: list[Fork]
    parent: Cassette | None
    choose: Callable[[list[Fork]], Selection]  # For the path's last fork, beyond the prefix.
    max_depth: int
    out: Path
    patterns: Sequence[re.Pattern[str]]
    cap_usd: float | None


class Branch:
    """One path through a skill's questions. It is its run's fallback: each question that no rule covers is a fork."""

    def __init__(self, scenario: Scenario, plan: BranchPlan) -> None:
        self.path: list[Fork] = []
        self.tape = Tape(self._backend)
        self._scenario, self._plan = scenario, plan
        self._playback: Playback | None = None

    def run(self, runs_root: Path) -> ScenarioRun:
        supervisor = Supervisor(self, observer=self._observe, endpoint=self.tape.endpoint, fallback_outranks_user=True)
        cap_usd, out = self._plan.cap_usd, self._plan.out
        return run_scenario(self._scenario, supervisor, runs_root, cap_usd=cap_usd, saved_to=[out], check=self._check)

    @property
    def reused(self) -> list[RecordedTurn]:
        return self._playback.model.served if self._playback else []

    def _backend(self, live: Backend, workspace: Path) -> Backend:
        self._live = live
        if self._plan.parent is None:
            return live
        places = Places(self._scenario.spec, self._plan.out, workspace.parent)
        redactor = redactor_like(self._plan.parent, self._plan.patterns, given_secrets(self._scenario.spec))
        self._playback = Playback.of(self._plan.parent, Scrubber(places, redactor))
        return self._playback.model

    def _check(self, scenario: Scenario, run: FinishedRun, evidence: Evidence) -> list[Findings]:
        result, cap_usd = run.result, self._plan.cap_usd
        if len(self.path) < len(self._plan.prefix) and result.error is None:  # Assertions would say nothing of it.
            reason = (self._playback and self._playback.first_break) or "the run ended before the fork"
            diverged = Failure("diverged", f"{_DIVERGED}: {run.log.end.stop.message if run.log.end.stop else reason}")
            return [Findings(failures=[diverged], expected=[failure.code for failure in result.verdict.failures])]
        findings = check_run(scenario, run, evidence)
        if not result.passed and cap_usd is not None and result.cost and result.cost.usd >= cap_usd:
            findings.append(Findings(failures=[Failure("cut", "cut off by the exploration's budget")]))
        return findings

    def _observe(self, event: Event) -> None:
        if self._playback and len(self.path) < len(self._plan.prefix):
            self._playback.comparison.take(event)

    def decide(self, ask: Ask) -> Decision:
        gate = ask.gate
        if not (isinstance(gate, QuestionGate) and all(question.options for question in gate.questions)):
            return with_user(self._scenario.spec.user, Fail()).decide(ask)
        chosen = {question: self._take_fork(question) for question in gate.questions}
        answers = {asked.text: list(labels) if asked.multi_select else labels[0] for asked, labels in chosen.items()}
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
        if self._playback and self._playback.first_break:
            raise StopRun("diverged", self._playback.first_break)
        if len(fork.selections) != len(expected.selections):
            raise StopRun("diverged", f"{one_line(fork.question)!r} offers other options than before")
        if is_last and self._playback:
            self._playback.model.hand_over(self._live)
        if expected.chosen in fork.selections:
            return expected.chosen
        return fork.selections[expected.selections.index(expected.chosen)]  # Its labels hold a path or a date.
