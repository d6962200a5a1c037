"""What every report of an eval says, as plain text, and its report for a terminal.

Differences are in points: hundredths of a score.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from askgate.harness.report.shortfalls import Shortfall, in_words, interventions, rank, shortfalls_of
from askgate.harness.suites.comparison import Comparison, Interval
from askgate.harness.suites.falls import Fall
from askgate.harness.suites.results import NEVER_LOADED, Edit
from askgate.harness.suites.summary import (
    CaseSummary,
    CaseTrials,
    CheckSummary,
    Evaluation,
    Figures,
    Rate,
    Summary,
    trials_by_case,
)
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line, printable

NONE = "-"
_MOST_CASES = 20
_MOST_CHECKS = 5
_MOST_ITEMS = 10
_MOST_DIFF_LINES = 40
_MOST_EXPLAINED = 10  # Cases, in a terminal.


class Remarks(NamedTuple):
    """A titled list, such as the flaky cases. Its items hold other people's text."""

    title: str
    items: list[str]


def points(difference: float) -> str:
    """A difference as text. Only an exact 0 is shown as 0, so that no interval seems to contradict its verdict."""
    number = difference * 100
    return "0" if not number else f"{number:+.0f}" if abs(number) >= 1 else f"{number:+.1g}"


def span(interval: Interval) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def score(figures: Figures | None) -> str:
    if figures is None or figures.score is None:
        return "error" if figures and figures.errors else NONE
    return f"{min(figures.score, 0.99) if figures.score < 1 else 1:.2f}"


def rate(counted: Figures | Rate | None) -> str:
    return f"{counted.passed}/{counted.runs}" if counted and counted.runs else NONE


def change(difference: float | None) -> str:
    return NONE if difference is None else points(difference)


def verdict(comparison: Comparison | None) -> str:
    return f"{comparison.verdict}: {points(comparison.difference)} ({span(comparison.interval)})" if comparison else ""


def tone(evaluation: Evaluation) -> str:
    """The verdict that stands for all, a loss before a gain."""
    verdicts = {comparison.verdict for comparison in evaluation.summary.comparisons.values()}
    if evaluation.confirmed_falls:
        return "worse"
    if not verdicts:
        return "better" if evaluation.passed else "worse"
    return next(word for word in ("worse", "better", "unclear") if word in verdicts)


def headline(evaluation: Evaluation) -> str:
    fallen = {fall.case for fall in evaluation.confirmed_falls}
    overall = _overall(evaluation)
    return f"{count(len(fallen), 'case')} fell. Overall {overall[0].lower()}{overall[1:]}" if fallen else overall


def _overall(evaluation: Evaluation) -> str:
    summary = evaluation.summary
    if comparison := summary.comparison:
        return f"{comparison.verdict.capitalize()}: {points(comparison.difference)} points"
    if verdicts := Counter(comparison.verdict for comparison in summary.comparisons.values()):
        counted = (f"{verdicts[word]} {word}" for word in ("better", "worse", "unclear") if verdicts[word])
        return f"{len(summary.candidates)} variants: {', '.join(counted)}"
    scored = [case for case in summary.cases if all(figures.runs for figures in case.candidates)]
    reached = sum(not evaluation.is_below_threshold(case.lowest_score) for case in scored)
    return f"{reached} of {count(len(summary.cases), 'case')} passed"


def explanation(evaluation: Evaluation) -> str:
    models = {result.model for result in evaluation.results if result.score is not None}
    sentences, outcome = [_reasoning(evaluation)], evaluation.outcome
    if evaluation.confirmed_falls and evaluation.summary.comparisons:
        sentences.append("That is the mean of all cases. Tested alone, a case did fall by more than chance.")
    if outcome.stopped_after:
        sentences.append(f"It stopped after {outcome.stopped_after} runs of each, and the interval allows for that.")
    if outcome.shares > 1 and evaluation.summary.comparisons:
        sentences.append("The interval is widened, so that it holds together with those of the other shards.")
    return " ".join(sentences + ["The model was scripted."] * (models == {"scripted"}))


def _reasoning(evaluation: Evaluation) -> str:
    summary = evaluation.summary
    if not summary.comparisons:
        uncompared = " No case has a score in both variants, so nothing is compared."
        needs = f"A case passes with a mean score of {evaluation.threshold:g}{' or more' * (evaluation.threshold < 1)}."
        was_to_compare = evaluation.outcome.against or len(summary.variants) > 1
        return needs + (uncompared if was_to_compare and summary.cases else "")
    if (comparison := summary.comparison) is None:
        return (
            "Each difference is in points, over the cases that have a score on both sides. "
            "The intervals hold together at 95%, so the chance of any false verdict is at most 5%."
        )
    others = len(summary.cases) - comparison.cases
    sentences = [
        f"The candidate scores {comparison.candidate:.2f} and the baseline {comparison.baseline:.2f},"
        f" over {count(comparison.cases, 'case')}" + (f" ({others} more could not be compared)." if others else "."),
        f"The 95% interval is {span(comparison.interval)} points, so {_meaning(comparison)}",
    ]
    return " ".join(sentences)


def _meaning(comparison: Comparison) -> str:
    if comparison.to_detect is None:
        return "this is more than chance."
    size = points(comparison.to_detect).removeprefix("+")
    runs = f"About {comparison.runs_needed} runs of each case and variant would"
    if comparison.to_detect == abs(comparison.difference):
        return f"this may be chance. {runs} settle it."
    return f"either could be ahead. {runs} settle whether they differ by {size} points."


def baseline_name(evaluation: Evaluation) -> str:
    """What the variants are compared with."""
    against = evaluation.outcome.against
    first = next((figures.name for figures in evaluation.summary.candidates if not figures.against), "the baseline")
    return "no skill" if against == "without" else one_line(against or first)


def ending(evaluation: Evaluation) -> str:
    """Why the command passes or fails, which need not follow from the verdict."""
    errors, unloaded, below = evaluation.errors, evaluation.load_errors, evaluation.below_threshold
    is_single = len(evaluation.summary.candidates) == 1
    reasons = [f"{count(len(errors), 'run')} ended in an error"] if errors else []
    reasons += [f"{count(len(unloaded), 'case')} did not load"] if unloaded else []
    if evaluation.fail_if_worse and evaluation.worse:
        reasons.append(
            "the candidate is worse" if is_single else f"{count(len(evaluation.worse), 'variant')} did worse"
        )
    if evaluation.fail_if_worse and (fallen := {fall.case for fall in evaluation.confirmed_falls}):
        reasons.append(f"{count(len(fallen), 'case')} fell by more than chance")
    if fault := evaluation.too_few_runs:
        reasons.append(f"{fault.message}. {fault.hint}")
    if below and not evaluation.fail_if_worse:
        reasons.append(f"{count(len(below), 'case')} scored below the threshold of {evaluation.threshold:g}")
    if reasons:
        return f"✗ failed: {'; '.join(reasons)}"
    if not evaluation.summary.cases:
        return "✓ passed: there is no case to run"
    if evaluation.fail_if_worse:
        return f"✓ passed: {'the candidate was not' if is_single else 'no variant was'} shown to be worse"
    return f"✓ passed: every case reached the threshold of {evaluation.threshold:g}"


def variant_rows(summary: Summary) -> list[list[str]]:
    """The table of an eval with several agents or models: name, score, asking, cost of a run, and verdict."""

    def cost(figures: Figures) -> str:
        usd = figures.cost_usd and figures.cost_usd / (figures.runs + figures.errors + figures.retests)
        return _formatted("${:.2f}" if usd and usd >= 0.01 else "${:.4f}", usd)

    return [
        [figures.name, score(figures), _formatted("{:.2f}", figures.asking), cost(figures), verdict(figures.comparison)]
        for figures in (summary.variants if len(summary.candidates) > 1 else ())
    ]


def totals(summary: Summary) -> Iterator[list[str]]:
    """A row for each figure that is known: its name, and its value in each variant."""
    scored = Counter(figures.name for case in summary.cases for figures in case.variants if figures.runs)
    cases = [str(scored[figures.name]) for figures in summary.variants]
    if len(set(cases)) > 1:  # The figures below are then not of the same cases.
        yield ["Cases scored", *cases]
    shown: dict[str, Callable[[Figures], str]] = {
        "Score": score,
        "Runs passed": rate,
        "Errors": lambda figures: str(figures.errors),
        "Fresh runs": lambda figures: str(figures.retests),
        f"pass^{summary.k}": lambda figures: _formatted("{:.0%}", figures.pass_k),
        "Asking (F1)": lambda figures: _formatted("{:.2f}", figures.asking),
        "Cost": lambda figures: _formatted("${:.4f}", figures.cost_usd),
        "Turns per run": lambda figures: _formatted("{:.1f}", figures.turns),
        "Time per run": lambda figures: _formatted("{:.1f} s", figures.seconds),
    }
    for name, show in shown.items():
        values = [show(figures) for figures in summary.variants]
        if set(values) - {NONE, "0"}:
            yield [name, *values]


def _formatted(form: str, number: float | None) -> str:
    return NONE if number is None else form.format(number)


def cases_in_order(summary: Summary) -> list[CaseSummary]:
    """The cases that changed most, a loss before an equal gain; then the others from the lowest score up."""

    def order(case: CaseSummary) -> tuple[float, float]:
        return -abs(case.difference or 0), case.difference or case.lowest_score or 0

    return sorted(summary.cases, key=order)


def checks_in_order(case: CaseSummary) -> list[CheckSummary]:
    """The checks whose pass rates differ most, then the others from the lowest rate up."""
    return sorted(case.checks, key=lambda check: rank(check.variants))


def edit_title(evaluation: Evaluation, edit: Edit) -> str:
    variant = "" if len(evaluation.summary.candidates) == 1 else f" in {edit.variant}"
    return f"{edit.path}{variant}{'' if edit.diff else ' (its content is not shown)'}"


def evidence(shortfall: Shortfall) -> str:
    return f"{shortfall.trial.variant} {shortfall.trial.trial}: {shortfall.evidence}"


def remarks(evaluation: Evaluation) -> list[Remarks]:
    cases, is_single = evaluation.summary.cases, len(evaluation.summary.candidates) == 1
    errors = [f"{trial.case} ({trial.variant} {trial.trial}): {trial.fault.message}" for trial in evaluation.errors]
    flaky = [
        f"{case.name} ({rate(figures)} passed{'' if is_single else f' in {figures.name}'})"
        for case in cases
        for figures in case.candidates
        if figures.is_flaky
    ]
    candidates = {figures.name for figures in evaluation.summary.candidates}
    unloaded = [
        trial.case if is_single else f"{trial.case} ({trial.variant})"
        for trial in evaluation.results
        if trial.variant in candidates and NEVER_LOADED in trial.warnings
    ]
    interfered = [
        f"{case} ({variant}): {text}"
        for case, by_variant in trials_by_case(evaluation.outcome).items()
        for variant, trials in by_variant.items()
        for text in interventions(trials)
    ]
    found = [
        Remarks("Cases that fell far", [fall_text(fall, is_single) for fall in evaluation.falls]),
        Remarks("Cases that did not load", evaluation.load_errors),
        Remarks("Errors, which are left out of the scores", errors),
        Remarks("What askgate did, which may be the cause", interfered),
        Remarks("Flaky cases", flaky),
        Remarks(
            "Checks that passed without the skill too, and so show no gain from it",
            [f"{case.name}: {in_words(check)}" for case in cases for check in case.pass_without_skill],
        ),
        Remarks("Cases with a run in which the skill never loaded", list(dict.fromkeys(unloaded))),
    ]
    return [remark for remark in found if remark.items]


def fall_text(fall: Fall, is_single: bool) -> str:
    own, other = (_formatted("{:.2f}", number) for number in (fall.score, fall.baseline))
    runs = count(fall.runs, "fresh run" if fall.is_retested else "run")
    return f"{fall.case}{'' if is_single else f' in {fall.variant}'}: {fall.outcome} ({other} to {own} in {runs})"


def eval_text(evaluation: Evaluation) -> str:
    summary = evaluation.summary
    against = f"against {baseline_name(evaluation)}" if summary.comparisons else ""
    names = [one_line(figures.name) for figures in summary.variants]
    blocks = [[f"{headline(evaluation)} {against}".strip(), explanation(evaluation).replace(". ", ".\n")]]
    if variants := [[one_line(cell) for cell in row] for row in variant_rows(summary)]:
        blocks.append(_aligned([["variant", "score", "asking", "cost a run", against], *variants]))
    if summary.cases:
        cases = cases_in_order(summary)
        rows, by_case = [["points", *names, "case"]], trials_by_case(evaluation.outcome)
        for position, case in enumerate(cases[:_MOST_CASES]):
            rows += islice(_case_rows(case, by_case[case.name]), None if position < _MOST_EXPLAINED else 1)
        shown = rows if summary.baseline else [row[1:] for row in rows]
        blocks.append(_aligned(shown) + _more(len(cases) - _MOST_CASES, "case"))
        blocks.append(_aligned([["", *names], *totals(summary)]))
    if summary.edits:
        blocks.append(_edit_lines(evaluation))
    for title, items in remarks(evaluation):
        lines = [f"  {one_line(item, 300)}" for item in items[:_MOST_ITEMS]]
        blocks.append([f"{title}:", *lines, *_more(len(items) - _MOST_ITEMS, "other")])
    return "\n\n".join(map("\n".join, [*blocks, [ending(evaluation)]]))


def _case_rows(case: CaseSummary, trials: CaseTrials) -> Iterator[list[str]]:
    """The case, and below it what not every run did."""
    scores = (score(figures) + (f" {rate(figures)}" if figures.runs else "") for figures in case.variants)
    yield [change(case.difference), *scores, one_line(case.name)]
    shortfalls, blank = shortfalls_of(case, trials), [""] * (len(case.variants) + 1)
    for shortfall in shortfalls[:_MOST_CHECKS]:
        name = f"  {one_line(shortfall.name, 100)}{'' if shortfall.scored else ' (not scored)'}"
        yield ["", *(f"     {rate(counted)}" for counted in shortfall.rates.values()), name]
        yield [*blank, f"    {one_line(for_sharing().redact(evidence(shortfall)), 160)}"]
    yield from ([*blank, line] for line in _more(len(shortfalls) - _MOST_CHECKS, "check"))


def _edit_lines(evaluation: Evaluation) -> list[str]:
    lines = [
        line
        for edit in evaluation.summary.edits
        for line in (one_line(edit_title(evaluation, edit), 300), *(f"  {line}" for line in edit.diff.splitlines()))
    ]
    shown = [f"  {printable(line)[:200]}" for line in lines[:_MOST_DIFF_LINES]]
    return ["The edit:", *shown, *_more(len(lines) - _MOST_DIFF_LINES, "line")]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _more(number: int, noun: str) -> list[str]:
    return [f"  and {count(number, noun)} not shown"] if number > 0 else []
