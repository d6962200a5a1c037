"""Improving a skill: a search on some cases, and one fresh comparison on others that the writer never saw.

The scores that pick a winner flatter it, so none of them is reported as its gain.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from askgate.errors import ModelError
from askgate.harness.authoring.experiment import Experiment, Halted, OutOfRuns
from askgate.harness.authoring.memory import Memory
from askgate.harness.authoring.revising import Request
from askgate.harness.authoring.revisions import Limits, Refused, Revision, diff_of, length_of
from askgate.harness.authoring.versions import SkillVersion, Texts
from askgate.harness.cases.scenario import Case
from askgate.harness.events import Fault
from askgate.harness.suites.comparison import Comparison, compare
from askgate.harness.suites.falls import fell_far
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.results import TrialResult
from askgate.llm.model import NoUsableReply
from askgate.support.text import count, one_line

FEWEST_CASES = 3
MOST_ATTEMPTS = 8
_REFUSALS = 3  # In a row.
_CONFIRMATION = "confirmation"

TrialPairs = Sequence[tuple[Sequence[TrialResult], Sequence[TrialResult]]]  # For each case: the edit's, the original's.


class Measure(NamedTuple):
    """Something that a run has more or less of, and how far an edit may raise it: by a number or by a share."""

    of: Callable[[TrialResult], float | None]
    margin: float = math.inf
    share: float = 0.0


def _net_turns(run: TrialResult) -> float | None:
    """The model's turns, less one for each question that drew out a fact."""
    return run.turns and max(1, run.turns - (run.asking.useful if run.asking else 0))


MEASURES = {
    "wasted questions": Measure(lambda run: run.asking.questions - run.asking.useful if run.asking else None, 1),
    "approvals": Measure(lambda run: run.asking.approvals if run.asking else None, 0.5),
    "net turns": Measure(_net_turns, 2, 0.5),
    "dollars": Measure(lambda run: run.cost.usd if run.cost and run.model == "live" else None),
}


class Change(Struct, frozen=True):
    """A measure's mean for a run."""

    name: str
    before: float
    after: float

    @property
    def is_too_much(self) -> bool:
        measure = MEASURES[self.name]
        return self.after - self.before > max(measure.margin, measure.share * self.before) + 1e-9

    def __str__(self) -> str:
        return f"{self.name} a run went from {self.before:.3g} to {self.after:.3g}"


class Attempt(Struct):
    """One reply of the writer, and what the search made of it."""

    why: str
    outcome: Literal["kept", "dropped", "refused"]
    reason: str
    diff: str = ""  # From the original.


class Improvement(Struct, rename="camel", kw_only=True):
    """The envelope's `summary`."""

    verdict: Literal["better", "not confirmed", "nothing to search"] = "not confirmed"
    reasons: list[str] = []  # Why it is not better.
    comparison: Comparison | None = None  # Of the fresh runs of `compared_on`.
    compared_on: list[str] = []
    held_back: list[str] = []
    held_back_uses: int = 0  # The most comparisons that one of `compared_on` has been in, with this one.
    why: list[str] = []  # These two are of the winner, or else of the best attempt.
    diff: str = ""
    patch: str | None = None  # Only if it is better.
    length: tuple[int, int] | None = None  # In characters, before and after.
    changes: list[Change] = []
    attempts: list[Attempt] = []


class Allotment(NamedTuple):
    """How the runs are shared out."""

    first: int  # For each case, in the first step and for an edit that seems to help.
    confirming: int  # For each side of the comparison, at least.
    spare: int  # For a case that seems to have fallen.

    @classmethod
    def of(cls, cases: Sequence[Case], max_runs: int) -> "Allotment":
        eighth = max_runs // 8
        if all(case.scenario.spec.model_script for case in cases):  # Its runs hardly vary.
            return cls(1, 5, eighth)
        return cls(2 if len(cases) <= eighth else 1, max(5, eighth), eighth)

    def covers(self, cases: int, max_runs: int) -> bool:
        """Whether at least one edit could be tried and confirmed, however many of the cases fail."""
        confirming = max(2 * held * math.ceil(self.confirming / held) - held for held in range(1, cases // 2 + 1))
        return 2 * cases * self.first + confirming + self.spare <= max_runs


class Improver:
    """The three steps. They follow from the trials and the writer's replies alone, so kept ones resume a search."""

    def __init__(
        self,
        original: SkillVersion,
        cases: Sequence[Case],
        experiment: Experiment,
        revise: Callable[[Request], Revision],
        memory: Memory,
        save: Callable[[], None] = lambda: None,
        tell: Callable[[str], None] = lambda news: None,
    ) -> None:
        self.outcome = Improvement()
        self.original = self.best = original
        self._cases, self._experiment, self._revise = cases, experiment, revise
        self._memory, self._save, self._tell = memory, save, tell
        self._allotment = Allotment.of(cases, experiment.max_runs)
        self._nearest = -math.inf  # The gain of the attempt that is shown if none wins.

    def improve(self) -> Improvement:
        """Searches for an edit, and confirms the best. Raises `Halted`."""
        seen, held_back = self._split()
        to_compare = self._failing(self.original, held_back)
        if not (to_compare and self._failing(self.original, seen)):
            failing = len(set(map(_task_of, self._failing(self.original, self._cases))))
            lack = f"{failing} of the cases failed, but both the search and the held-back cases need one that does"
            self.outcome.verdict = "nothing to search"
            self.outcome.reasons = [lack if failing else "every case passed, in all or most of its runs"]
            return self.outcome
        runs = math.ceil(self._allotment.confirming / len(to_compare))
        self._experiment.reserved = (2 * runs - 1) * len(to_compare) + len(held_back) + self._allotment.spare
        self._tell(f"Searching on {count(len(seen), 'case')}, with {len(held_back)} held back.")
        with suppress(OutOfRuns):
            self.search(seen, Limits(self.original.texts, seen, held_back))
        self._experiment.reserved = 0
        if self.best is self.original:
            none = "no edit did better in the search" if self.outcome.attempts else "no runs were left for a search"
            outcomes = {attempt.outcome for attempt in self.outcome.attempts}
            self.outcome.reasons = ["each of the writer's edits was refused" if outcomes == {"refused"} else none]
        else:
            self.outcome.reasons = list(self._confirm(to_compare, runs))
        self.outcome.verdict = "not confirmed" if self.outcome.reasons else "better"
        return self.outcome

    def _split(self) -> tuple[list[Case], list[Case]]:
        self._tell(f"Running {count(len(self._cases), 'case')} on the skill as it is.")
        self._run_without_errors([self.original], self._cases, self._allotment.first)
        tied = [case for case in self._cases if self._pass_rate(self.original, case) == 0.5]
        self._run_without_errors([self.original], tied, self._allotment.first + 1)
        memory, leaders = self._memory, dict[str, Case]()
        for case in sorted(self._cases, key=lambda case: case.name not in self._memory.seen):
            leaders.setdefault(_task_of(case), case)  # Twins share a side, or the writer would see a held-back case.
        cases = [case for case in self._cases if leaders[_task_of(case)] is case]
        failing = {case.name: self._mean(self.original, [case]) for case in self._failing(self.original, cases)}
        if len(failing) > 1:  # Otherwise the sides would be settled for nothing.
            memory.split({case.name: failing.get(case.name, 1) for case in cases})
            self._save()
        seen = [case for case in self._cases if leaders[_task_of(case)].name in memory.seen]
        held_back = [case for case in self._cases if leaders[_task_of(case)].name in memory.held_back]
        memory.held_back |= {case.name: [] for case in held_back if case.name not in memory.held_back}
        self.outcome.held_back = [case.name for case in held_back]
        return seen, held_back

    def search(self, cases: Sequence[Case], limits: Limits) -> None:
        """Edits the best version so far, until each case has passed with it. Raises `OutOfRuns`."""
        earlier: list[tuple[Revision, str]] = []
        tried: list[Texts] = [self.original.texts]
        while (failing := self._failing(self.best, cases)) and not self._is_stuck():
            self._experiment.require(len(cases) * self._allotment.first)
            name = f"edit {len(earlier) + 1}"
            self._tell(f"Asking the writer for {name}.")
            try:
                revision = self._revise(Request(self.best.texts, limits.longest, self._worst_runs(failing), earlier))
            except ModelError as error:
                if isinstance(error, NoUsableReply) and self.best is not self.original:
                    return
                hint = error.hint or "Choose another with --writer-model."
                raise Halted(Fault("runtime", f"the writer gave no edit: {error.message}", hint)) from None
            try:
                if (texts := limits.revised(self.best.texts, revision)) in tried:
                    raise Refused("it was tried before")
            except Refused as refusal:
                attempt = Attempt(revision.why, "refused", str(refusal))
            else:
                tried.append(texts)
                attempt = self._try(self.original.changed(name, texts), revision.why, failing, cases)
            self.outcome.attempts.append(attempt)
            earlier = [*earlier, (revision, f"{attempt.outcome}: {attempt.reason}")]
            self._tell(f"{name.capitalize()} was {earlier[-1][1]}")

    def _is_stuck(self) -> bool:
        outcomes = [attempt.outcome for attempt in self.outcome.attempts]
        return len(outcomes) >= MOST_ATTEMPTS or outcomes[-_REFUSALS:] == ["refused"] * _REFUSALS

    def _try(self, version: SkillVersion, why: str, failing: Sequence[Case], cases: Sequence[Case]) -> Attempt:
        """How an edit does. Only one that helps the failing cases is run on all."""
        diff = diff_of(self.original.texts, version.texts)
        first = self._allotment.first
        steps = [
            (failing, math.ceil(first / len(failing))),
            (failing, math.ceil(first**2 / len(failing))),
            (cases, first),
        ]
        for some, runs in steps:
            self._experiment.run([version], some, runs)
            before, after = (self._mean(side, some) for side in (self.best, version))
            reason = f"{count(len(some), 'case')} of the search went from {before:.2f} to {after:.2f}"
            if after <= before + 1e-9:
                break
        excess = [str(change) for change in changes_in(self._pairs(version, some)) if change.is_too_much]
        is_kept = after > before + 1e-9 and not excess
        if is_kept or (self.best is self.original and after - before > self._nearest):
            whys = self.outcome.why if self.best is not self.original else []
            self._nearest, self.outcome.length = (
                after - before,
                (length_of(self.original.texts), length_of(version.texts)),
            )
            self.outcome.why, self.outcome.diff = [*whys, why], diff
        self.best = version if is_kept else self.best
        return Attempt(why, "kept" if is_kept else "dropped", "; ".join([reason, *excess]), diff)

    def _confirm(self, cases: Sequence[Case], runs: int) -> Iterator[str]:
        """Whatever speaks against the winner."""
        experiment, outcome, sides = self._experiment, self.outcome, (self.best, self.original)
        self._tell(f"Comparing {self.best.label.name} with the original, on fresh runs of held-back cases.")
        self._run_without_errors(sides, cases, runs, _CONFIRMATION)
        outcome.compared_on = [case.name for case in cases]
        self._memory.note_use(outcome.compared_on, experiment.trials(self.best, cases[0], _CONFIRMATION)[0].run_id)
        self._save()
        outcome.held_back_uses = max(len(self._memory.held_back[case.name]) for case in cases)
        outcome.comparison = compare([self._scores(case, _CONFIRMATION) for case in cases])
        if outcome.comparison.verdict != "better":
            yield f"on the held-back cases the verdict is {outcome.comparison.verdict}"
            return
        others = [case for case in self._cases if case.name not in outcome.compared_on]
        self._run_without_errors([self.best], others, 1)
        outcome.changes = changes_in([*self._pairs(self.best, cases, _CONFIRMATION), *self._pairs(self.best, others)])
        yield from (str(change) for change in outcome.changes if change.is_too_much)
        fallen = [case for case in cases if fell_far(self._scores(case, _CONFIRMATION))]
        yield from self._falls(fallen + [case for case in others if self._still_falls(case)])

    def _still_falls(self, case: Case) -> bool:
        """Most single bad runs are chance, and two more cost less than a test."""
        if fell_far(self._scores(case)):
            with suppress(OutOfRuns):
                self._run_without_errors([self.best], [case], len(self._experiment.trials(self.best, case)) + 2)
        return fell_far(self._scores(case))

    def _falls(self, fallen: Sequence[Case]) -> Iterator[str]:
        for case in fallen:
            outcome = "too few runs"
            with suppress(OutOfRuns):
                outcome = self._experiment.confirm_fall(self.best, self.original, case, len(fallen)).outcome
            if outcome != "not confirmed":
                doubt = "" if outcome == "confirmed" else ", and too few runs were left to tell that from chance"
                yield f"the case {one_line(case.name)} fell{doubt}"
                return

    def _run_without_errors(
        self, versions: Sequence[SkillVersion], cases: Sequence[Case], runs: int, purpose: str = ""
    ) -> None:
        """To leave out the errors could favour one side."""
        done = len(self._experiment.results)
        self._experiment.run(versions, cases, runs, purpose)
        for result in self._experiment.results[done:]:
            if result.score is None:
                raise Halted(result.fault)

    def _failing(self, version: SkillVersion, cases: Sequence[Case]) -> list[Case]:
        """The cases that pass in at most half of their runs. To chase a rarer failure would only add words."""
        return [case for case in cases if self._pass_rate(version, case) <= 0.5]

    def _pass_rate(self, version: SkillVersion, case: Case) -> float:
        return fmean(run.score == 1 for run in self._experiment.trials(version, case))

    def _worst_runs(self, cases: Sequence[Case]) -> list[tuple[Case, TrialResult]]:
        return [(case, min(self._experiment.trials(self.best, case), key=_score)) for case in cases]

    def _mean(self, version: SkillVersion, cases: Sequence[Case]) -> float:
        """The mean score in the search. An error counts as 0, since the edit may have caused it."""
        return fmean(fmean(map(_score, self._experiment.trials(version, case))) for case in cases)

    def _scores(self, case: Case, purpose: str = "") -> Scores:
        return Scores(*([*map(_score, side)] for side in self._pairs(self.best, [case], purpose)[0]))

    def _pairs(self, version: SkillVersion, cases: Sequence[Case], purpose: str = "") -> TrialPairs:
        trials = self._experiment.trials
        return [(trials(version, case, purpose), trials(self.original, case, purpose)) for case in cases]


def _task_of(case: Case) -> str:
    """What tells a case from its twin: the request, and the user's facts or else the checks."""
    spec = case.scenario.spec
    facts = sorted(fact.fact for fact in spec.user.facts.values()) if spec.user else []
    return repr((spec.prompt.split(), spec.follow_ups, facts or [str(check.assertion) for check in case.checks]))


def with_a_played_user(case: Case) -> Case:
    """The case with a model to play a live agent's user, since an edit could learn the words of a fact's `when`."""
    spec = case.scenario.spec
    if spec.user is None or spec.model_script:
        return case
    knows = {name: replace(fact, when=None) for name, fact in spec.user.facts.items()}
    return case.with_spec(user=replace(spec.user, knows=knows))


def changes_in(pairs: TrialPairs) -> list[Change]:
    """Each measure, over the cases in which both sides have it."""
    changes = []
    for name, measure in MEASURES.items():
        cases = [[[value for value in map(measure.of, side) if value is not None] for side in pair] for pair in pairs]
        if known := [case for case in cases if all(case)]:
            after, before = (fmean(map(fmean, side)) for side in zip(*known, strict=True))
            changes.append(Change(name, before, after))
    return changes


def _score(result: TrialResult) -> float:
    return result.score or 0.0
