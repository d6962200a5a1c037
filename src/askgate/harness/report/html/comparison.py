"""The page of an eval, and the picture of its comparison."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from msgspec import Struct

from askgate.harness.report.evals import wording
from askgate.harness.report.html.pages import view_of, write_page
from askgate.harness.report.html.rendering import render
from askgate.harness.suites.comparison import Comparison, compare
from askgate.harness.suites.conclusion import Conclusion
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.summary import CaseSummary, CaseTrials, trials_by_case

_ROOM_FOR_RUNS = 5_000_000  # In characters. The runs past it are only named, so that the page still opens.
_MOST_IN_PICTURE = 8


class Tab(Struct):
    trial: TrialResult
    is_open: bool
    content: Markup | None = None


class CaseView(Struct):
    summary: CaseSummary
    comparison: Comparison | None
    candidate: list[Tab]
    baseline: list[Tab]
    is_below_threshold: bool

    @property
    def group(self) -> str:
        """What the page's filter calls it."""
        if (difference := self.summary.difference) is None:
            return "error" if not self.summary.candidate.runs else "failed" if self.is_below_threshold else "passed"
        return "up" if difference > 0 else "down" if difference < 0 else "same"


def write_eval_page(conclusion: Conclusion, path: Path) -> None:
    cases = _views(conclusion, wording.cases_in_order(conclusion.summary))
    tabs = [tab for case in cases for tab in case.baseline + case.candidate]
    room = _ROOM_FOR_RUNS
    for tab in sorted(tabs, key=lambda tab: not tab.is_open):
        if room <= 0:
            break
        tab.content = _run_content(tab.trial)
        room -= len(tab.content)
    groups = Counter(case.group for case in cases)
    write_page(path, render("eval.html", conclusion=conclusion, cases=cases, groups=groups, wording=wording))


def comparison_svg(conclusion: Conclusion) -> str:
    """The verdict and the cases that changed most. It brings its own background, so it reads on any other."""
    compared = [case for case in wording.cases_in_order(conclusion.summary) if case.difference is not None]
    cases = _views(conclusion, compared[:_MOST_IN_PICTURE])
    return render("comparison.svg", conclusion=conclusion, cases=cases, wording=wording) + "\n"


def _views(conclusion: Conclusion, cases: Sequence[CaseSummary]) -> list[CaseView]:
    by_case = trials_by_case(conclusion.outcome)
    below = {case.name for case in conclusion.below_threshold}
    return [_view(case, by_case[case.name], case.name in below) for case in cases]


def _view(case: CaseSummary, trials: CaseTrials, is_below_threshold: bool) -> CaseView:
    """The runs that are open at first are those that show the change: one side's best, and the other's worst."""
    comparison = compare([scores]) if (scores := trials.scores) else None
    difference = case.difference or 0
    candidate = _tabs(trials.candidate, open_best=difference > 0)
    return CaseView(case, comparison, candidate, _tabs(trials.baseline, open_best=difference < 0), is_below_threshold)


def _tabs(trials: Sequence[TrialResult], *, open_best: bool) -> list[Tab]:
    def rank(trial: TrialResult) -> tuple[bool, float]:
        return trial.score is None, (trial.score or 0) * (-1 if open_best else 1)

    opened = min(trials, key=rank, default=None)
    return [Tab(trial, trial is opened) for trial in trials]


def _run_content(trial: TrialResult) -> Markup:
    run = view_of(trial, "error" if trial.score is None else "passed" if trial.score == 1 else "failed", None)
    content = render("trial.html", run=run)
    if len(content) > _ROOM_FOR_RUNS / 8:  # One run must not take the room of all others.
        run.files = None
        run.timeline = run.timeline and run.timeline[-20:]
        run.gaps.append(f"This run is long, so only its end is shown. For all of it: askgate report {trial.run_id}")
        content = render("trial.html", run=run)
    return Markup(content)
