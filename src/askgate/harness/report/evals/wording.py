"""What every report of an eval says, as plain text. Differences are in points: hundredths of a score."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from askgate.harness.suites.comparison import Comparison, Interval
from askgate.harness.suites.conclusion import Conclusion, fault_of
from askgate.harness.suites.results import NEVER_LOADED
from askgate.harness.suites.summary import CaseSummary, CheckSummary, Figures, Rate, Summary
from askgate.support.text import count, one_line

NONE = "-"


class Remarks(NamedTuple):
    """A titled list, such as the flaky cases. Its items hold other people's text."""

    title: str
    items: list[str]


def points(difference: float) -> str:
    """Only an exact 0 is shown as 0, so that an interval never seems to contradict its verdict."""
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


def headline(conclusion: Conclusion) -> str:
    summary = conclusion.summary
    if comparison := summary.comparison:
        return f"{comparison.verdict.capitalize()}: {points(comparison.difference)} points"
    reached = sum(case.candidate.runs > 0 for case in summary.cases) - len(conclusion.below_threshold)
    return f"{reached} of {count(len(summary.cases), 'case')} passed"


def explanation(conclusion: Conclusion) -> str:
    models = {result.model for result in conclusion.outcome.results if result.score is not None}
    return _reasoning(conclusion) + (" The model was scripted." if models == {"scripted"} else "")


def _reasoning(conclusion: Conclusion) -> str:
    summary = conclusion.summary
    if (comparison := summary.comparison) is None:
        uncompared = " No case has a score in both variants, so nothing is compared."
        needs = f"A case passes with a mean score of {conclusion.threshold:g}{' or more' * (conclusion.threshold < 1)}."
        return needs + (uncompared if conclusion.outcome.against and summary.cases else "")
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


def baseline_name(conclusion: Conclusion) -> str:
    against = conclusion.outcome.against
    return "no skill" if against == "without" else one_line(against or "the baseline")


def ending(conclusion: Conclusion) -> str:
    """Why the command passes or fails, which need not follow from the verdict."""
    errors, unloaded, below = conclusion.errors, conclusion.outcome.load_errors, conclusion.below_threshold
    reasons = [f"{count(len(errors), 'run')} ended in an error"] if errors else []
    reasons += [f"{count(len(unloaded), 'case')} did not load"] if unloaded else []
    if conclusion.fail_if_worse:
        reasons += ["the candidate is worse"] if conclusion.is_worse else []
    elif below:
        reasons += [f"{count(len(below), 'case')} scored below the threshold of {conclusion.threshold:g}"]
    if reasons:
        return f"✗ failed: {'; '.join(reasons)}"
    if not conclusion.summary.cases:
        return "✓ passed: there is no case to run"
    if conclusion.fail_if_worse:
        too_few = "" if conclusion.could_be_worse else ", but so few runs never could show that. Raise --runs."
        return f"✓ passed: the candidate was not shown to be worse{too_few}"
    return f"✓ passed: every case reached the threshold of {conclusion.threshold:g}"


def totals(summary: Summary) -> Iterator[list[str]]:
    """A row for each figure that is known: its name, the candidate's value, and the baseline's if there is one."""
    shown: dict[str, Callable[[Figures], str]] = {
        "Score": score,
        "Runs passed": rate,
        "Errors": lambda figures: str(figures.errors),
        f"pass^{summary.k}": lambda figures: _formatted("{:.0%}", figures.pass_k),
        "Asking (F1)": lambda figures: _formatted("{:.2f}", figures.asking),
        "Cost": lambda figures: _formatted("${:.4f}", figures.cost_usd),
        "Turns per run": lambda figures: _formatted("{:.1f}", figures.turns),
        "Time per run": lambda figures: _formatted("{:.1f} s", figures.seconds),
    }
    for name, show in shown.items():
        values = [show(figures) for figures in (summary.candidate, summary.baseline) if figures]
        if set(values) - {NONE, "0"}:
            yield [name, *values]


def _formatted(form: str, number: float | None) -> str:
    return NONE if number is None else form.format(number)


def cases_in_order(summary: Summary) -> list[CaseSummary]:
    """Those that changed most, then the others from the lowest score up."""
    others = [case for case in summary.cases if not case.difference]
    return summary.changed() + sorted(others, key=lambda case: case.candidate.score or 0)


def checks_in_order(case: CaseSummary) -> list[CheckSummary]:
    """Those whose pass rate changed most, then the others from the lowest rate up."""

    def share(counted: Rate) -> float:
        return counted.passed / counted.runs if counted.runs else 0

    def change(check: CheckSummary) -> float:
        return abs(share(check.candidate) - share(check.baseline)) if check.baseline.runs else 0

    return sorted(case.checks, key=lambda check: (-change(check), share(check.candidate)))


def remarks(conclusion: Conclusion) -> list[Remarks]:
    cases, results = conclusion.summary.cases, conclusion.outcome.results
    errors = [f"{one.case} ({one.variant} {one.trial}): {fault_of(one).message}" for one in conclusion.errors]
    unloaded = [one.case for one in results if one.variant == "candidate" and NEVER_LOADED in one.warnings]
    found = [
        Remarks("Cases that did not load", conclusion.outcome.load_errors),
        Remarks("Errors, which are left out of the scores", errors),
        Remarks("Flaky cases", [f"{case.name} ({rate(case.candidate)} passed)" for case in cases if case.flaky]),
        Remarks(
            "Checks that pass with and without the skill, and so test nothing",
            [f"{case.name}: {check}" for case in cases for check in case.pass_without_skill],
        ),
        Remarks("Cases with a run in which the skill never loaded", list(dict.fromkeys(unloaded))),
    ]
    return [one for one in found if one.items]
