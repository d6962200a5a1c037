"""Trials of a skill's versions, chosen one batch after another, within a number of runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from askgate.harness.authoring.versions import SkillVersion
from askgate.harness.cases.scenario import Case
from askgate.harness.events import Fault
from askgate.harness.suites.falls import Fall, Pair, confirm_falls
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.rounds import Runner
from askgate.harness.suites.trials import Trial

MAX_RUNS = 100


class OutOfRuns(Exception):
    """A batch needs more runs than are left. None of it was started."""


class Halted(Exception):
    """No trial can go on until the user has mended something, such as the login or the budget."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Experiment:
    """The results so far. Each serves one purpose, so that the runs which suggest a thing never also confirm it."""

    def __init__(self, runner: Runner, case_on: Callable[[Case, SkillVersion], Case], max_runs: int) -> None:
        self.runner, self._case_on, self.max_runs = runner, case_on, max_runs
        self.results: list[TrialResult] = []
        self.ran_short = False  # Whether it ever lacked runs.
        self.reserved = 0  # Runs that no batch may use yet.
        self._cells: dict[tuple[str, str], dict[str, list[TrialResult]]] = defaultdict(lambda: defaultdict(list))

    @property
    def left(self) -> int:
        return self.max_runs - self.reserved - len(self.results)

    def require(self, runs: int) -> None:
        if runs > self.left:
            self.ran_short = True
            raise OutOfRuns

    def run(self, versions: Sequence[SkillVersion], cases: Iterable[Case], runs: int, purpose: str = "") -> None:
        """Brings each case in each version to so many runs. Raises `OutOfRuns` and `Halted`."""
        cells = [(case, version, self._cells[version.label.name, case.name]) for case in cases for version in versions]
        wanted = [
            (case, version, sum(map(len, cell.values())) + number - len(cell[purpose]))
            for number in range(1, runs + 1)
            for case, version, cell in cells
            if number > len(cell[purpose])
        ]
        if not wanted:
            return
        self.require(len(wanted))
        trials = [Trial(self._case_on(case, version), version.label, number) for case, version, number in wanted]
        ended = {id(trial): result for trial, result in self.runner.run(trials)}
        results = [ended[id(trial)] for trial in trials if id(trial) in ended]  # In an order that a resumed call has.
        for result in results:
            result.is_retest = bool(purpose)
            self._cells[result.variant, result.case][purpose].append(result)
        self.results += results
        for result in results:
            if result.blocker or any(failure.code == "budget" for failure in result.verdict.failures):
                raise Halted(result.fault)

    def trials(self, version: SkillVersion, case: Case, purpose: str = "") -> list[TrialResult]:
        return self._cells[version.label.name, case.name][purpose]

    def scores(self, version: SkillVersion, case: Case, purpose: str = "") -> list[float]:
        return [result.score for result in self.trials(version, case, purpose) if result.score is not None]

    def confirm_fall(self, version: SkillVersion, original: SkillVersion, case: Case, among: int) -> Fall:
        """What fresh runs say of a case that fell far, as one of `among` that did."""
        pair = Pair(case.name, version.label.name, original.label.name)

        def fresh_runs(pairs: Sequence[Pair], runs: int) -> dict[Pair, Scores]:
            self.run([version, original], [case] * len(pairs), runs, "retest")
            return {pair: Scores(*(self.scores(side, case, "retest")[:runs] for side in (version, original)))}

        (fall,) = confirm_falls({pair: Scores([0], [1])}, fresh_runs, among)
        return fall
