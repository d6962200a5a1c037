"""Which trials an eval runs: those of its plan, then more rounds for `--runs auto`, then fresh runs of what fell."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Protocol

from msgspec.structs import replace

from askgate.harness.suites.comparison import LOOKS, compare, is_settled
from askgate.harness.suites.falls import Fall, Pair, Retesting, confirm_falls
from askgate.harness.suites.permutation import Scores
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.results import EvalOutcome, TrialResult
from askgate.harness.suites.summary import by_variant, scores_by_pair
from askgate.harness.suites.trials import Trial
from askgate.support.text import count, one_line


class Runner(Protocol):
    spent_usd: float

    def run(self, trials: Sequence[Trial]) -> Iterable[tuple[Trial, TrialResult]]: ...


def run_rounds(
    plan: Plan, runner: Runner, budget_usd: float | None = None, on_more: Callable[[str], None] = lambda why: None
) -> EvalOutcome:
    rounds = _Rounds(plan, runner, on_more)
    rounds.run(plan.trials())
    look = rounds.add_until_settled(budget_usd) if plan.adds_rounds else None
    falls = rounds.retest(plan.retesting, look) if plan.retesting and plan.can_retest else None
    shares = plan.retesting.shares if plan.retesting else 1
    return replace(rounds.outcome(), falls=falls, shares=shares, stopped_after=look)


class _Rounds:
    """The results so far, and the ways to add to them."""

    def __init__(self, plan: Plan, runner: Runner, on_more: Callable[[str], None]) -> None:
        self._plan, self._runner, self._on_more = plan, runner, on_more
        self._results: dict[tuple[int, str], dict[int, TrialResult]] = {}  # By row and variant, then by number.
        self._positions = {row.case.name: position for position, row in enumerate(plan.rows)}
        self._is_blocked = False

    def run(self, trials: Iterable[Trial], *, as_retest: bool = False) -> None:
        """Run those that have no result yet."""
        new = [trial for trial in trials if trial.number not in self._cell(trial.row, trial.variant.name)]
        for trial, result in () if self._is_blocked or not new else self._runner.run(new):
            result.is_retest = as_retest
            self._cell(trial.row, trial.variant.name)[trial.number] = result
            self._is_blocked |= result.blocker is not None

    def add_until_settled(self, budget_usd: float | None) -> int:
        """The look at which the rounds ended. None is begun that the budget is unlikely to pay for."""
        for look, following in pairwise(LOOKS):
            variants = by_variant(scores_by_pair(self.outcome())).values()
            if self._is_blocked or all(is_settled(cases, look, len(variants)) for cases in variants):
                return look
            if budget_usd is not None and self._runner.spent_usd * following / look > budget_usd:
                self._on_more(f"The budget would not pay for {following} runs of each, so it stops at {look}.")
                return look
            self._on_more(f"Unclear after {look} runs of each: going on to {following}.")
            self._plan = self._plan._replace(rows=[row._replace(runs=following) for row in self._plan.rows])
            self.run(self._plan.trials())
        return LOOKS[-1]

    def retest(self, retesting: Retesting, look: int | None) -> list[Fall]:
        """The falls in the variants that are not already worse over all cases."""
        pairs = scores_by_pair(self.outcome())
        variants = by_variant(pairs)
        among = len(variants) * retesting.shares
        worse = {name for name, cases in variants.items() if compare(cases, among, look).verdict == "worse"}
        pairs = {pair: scores for pair, scores in pairs.items() if pair.variant not in worse}
        return confirm_falls(pairs, self._fresh_runs, retesting.shares)

    def outcome(self) -> EvalOutcome:
        plan, results = self._plan, list[TrialResult]()
        for position, row in enumerate(plan.rows):
            for label, cell in row.cells.items():
                own = self._cell(position, label.name)
                results += [*(own[number] for number in sorted(own)), *cell.saved]
        return EvalOutcome(
            cases=[row.case.name for row in plan.rows],
            variants=plan.variants,
            results=results,
            load_errors=[error.message for error in plan.load_errors],
            against=plan.against,
        )

    def _fresh_runs(self, pairs: Sequence[Pair], runs: int) -> dict[Pair, Scores]:
        if cases := list(dict.fromkeys(pair.case for pair in pairs)):
            names = one_line(", ".join(cases), 300)
            self._on_more(f"{count(len(cases), 'case')} fell far, so each gets {runs} fresh runs a side: {names}")
            rows, cells = self._plan.rows, {(self._positions[case], name) for case, *sides in pairs for name in sides}
            trials = (
                Trial(case, label, row.runs + number, position)
                for number in range(1, runs + 1)
                for position, row in enumerate(rows)
                for label, case in row.to_run.items()
                if (position, label.name) in cells
            )
            self.run(trials, as_retest=True)
        return {pair: Scores(*(self._fresh_scores(pair.case, name) for name in pair[1:])) for pair in pairs}

    def _fresh_scores(self, case: str, variant: str) -> list[float]:
        results = self._cell(self._positions[case], variant).values()
        return [result.score for result in results if result.is_retest and result.score is not None]

    def _cell(self, row: int, variant: str) -> dict[int, TrialResult]:
        return self._results.setdefault((row, variant), {})
