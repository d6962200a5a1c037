"""The page of an eval, and the picture of its comparison."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from askgate.gates.types import QuestionGate
from askgate.harness.report import evals
from askgate.harness.report.html.pages import ShownRun, shown_run, write_page
from askgate.harness.report.html.rendering import render
from askgate.harness.report.shortfalls import Shortfall, interventions, shortfalls_of
from askgate.harness.runs.timeline import GateRow, MessageRow
from askgate.harness.suites.comparison import Comparison, compare
from askgate.harness.suites.falls import Fall
from askgate.harness.suites.results import TrialResult
from askgate.harness.suites.summary import CaseSummary, CaseTrials, Evaluation, Figures, paired_scores, trials_by_case

_ROOM_FOR_RUNS = 5_000_000  # In characters. The runs past it are only named, so that the page still opens.
_MOST_IN_PICTURE = 8


class Tab(Struct):
    trial: TrialResult
    is_open: bool
    content: Markup | None = None


class CaseView(Struct):
    summary: CaseSummary
    comparison: Comparison | None  # In an eval of one agent and model.
    tabs: dict[str, list[Tab]]  # By variant.
    is_below_threshold: bool
    shortfalls: list[Shortfall]
    interventions: list[str]
    falls: list[Fall]

    @property
    def group(self) -> str:
        """What the page's filter calls it."""
        if (difference := self.summary.difference) is None:
            return "error" if self.summary.lowest_score is None else "failed" if self.is_below_threshold else "passed"
        return "up" if difference > 0 else "down" if difference < 0 else "same"


def write_eval_page(evaluation: Evaluation, path: Path) -> None:
    cases = _views(evaluation, evals.cases_in_order(evaluation.summary))
    tabs = [tab for case in cases for variant in case.tabs.values() for tab in variant]
    room = _ROOM_FOR_RUNS
    for tab in sorted(tabs, key=lambda tab: not tab.is_open):
        if room <= 0:
            break
        tab.content = _run_content(tab.trial)
        room -= len(tab.content)
    groups, columns = Counter(case.group for case in cases), _column_order(evaluation.summary.variants)
    write_page(
        path, render("eval.html", evaluation=evaluation, cases=cases, groups=groups, columns=columns, wording=evals)
    )


def comparison_svg(evaluation: Evaluation) -> str:
    """The verdict and the cases that changed most. It brings its own background, so it reads on any other."""
    compared = [case for case in evals.cases_in_order(evaluation.summary) if case.difference is not None]
    cases = _views(evaluation, compared[:_MOST_IN_PICTURE])
    return render("comparison.svg", evaluation=evaluation, cases=cases, wording=evals) + "\n"


def _views(evaluation: Evaluation, cases: Sequence[CaseSummary]) -> list[CaseView]:
    by_case = trials_by_case(evaluation.outcome)
    below = {case.name for case in evaluation.below_threshold}
    return [_view(case, by_case[case.name], case.name in below, evaluation.falls) for case in cases]


def _view(case: CaseSummary, trials: CaseTrials, is_below_threshold: bool, falls: Sequence[Fall]) -> CaseView:
    """The case's view. Each variant opens on its worst run, but one that another fell behind on its best."""
    scores = case.candidate and paired_scores(case.candidate.name, case.candidate.against, trials)
    ahead = {own.against for own in case.variants if own.difference and own.difference < 0}
    tabs = {name: _tabs(trials[name], open_best=name in ahead) for name in _column_order(case.variants)}
    done = [f"{name}: {text}" for name in tabs for text in interventions(trials[name])]
    comparison = compare([scores]) if scores else None
    own_falls = [fall for fall in falls if fall.case == case.name]
    return CaseView(case, comparison, tabs, is_below_threshold, shortfalls_of(case, trials), done, own_falls)


def _column_order(variants: Sequence[Figures]) -> list[str]:
    """The variants' names, each after the one that it is compared with."""
    return list(dict.fromkeys(name for figures in variants for name in (figures.against, figures.name) if name))


def _tabs(trials: Sequence[TrialResult], *, open_best: bool) -> list[Tab]:
    def rank(trial: TrialResult) -> tuple[bool, float]:
        return not trial.is_counted, (trial.score or 0) * (-1 if open_best else 1)

    opened = min(trials, key=rank, default=None)
    return [Tab(trial, trial is opened) for trial in trials]


def _drop_repeats(run: ShownRun) -> None:
    """Leaves one copy of a question, which would be a message, a gate, a note, a failure and a warning."""
    timeline = run.timeline or []
    gates = (row.gate for row in timeline if isinstance(row, GateRow))
    asked = [_words(question.text) for gate in gates if isinstance(gate, QuestionGate) for question in gate.questions]
    said = asked + [_words(row.text) for row in timeline if isinstance(row, MessageRow) and row.kind == "agent"]

    def once(text: str) -> str:
        first, _, hint = text.partition("\n")
        lead, _, quoted = first.partition(": ")
        quoted = _words(quoted).removesuffix("…")
        is_said = len(quoted) > 10 and any(quoted in message for message in said)
        return f"{lead}: see the conversation\n{hint}".strip() if is_said else text

    def is_repeat(row: MessageRow) -> bool:
        return (
            _words(row.text) in asked if row.kind == "agent" else row.kind == "problem" and once(row.text) != row.text
        )

    failures = [replace(failure, message=once(failure.message)) for failure in run.result.verdict.failures]
    verdict = replace(run.result.verdict, failures=failures)
    run.result = replace(run.result, verdict=verdict, warnings=list(map(once, run.result.warnings)))
    run.timeline = run.timeline and [row for row in timeline if not (isinstance(row, MessageRow) and is_repeat(row))]


def _words(text: str) -> str:
    return " ".join(text.split())


def _run_content(trial: TrialResult) -> Markup:
    run = shown_run(trial, trial.outcome, None)
    _drop_repeats(run)
    content = render("trial.html", run=run)
    if len(content) > _ROOM_FOR_RUNS / 8:  # One run must not take the room of all others.
        run.files = None
        run.timeline = run.timeline and run.timeline[-20:]
        run.gaps.append(f"This run is long, so only its end is shown. For all of it: askgate report {trial.run_id}")
        content = render("trial.html", run=run)
    return Markup(content)
