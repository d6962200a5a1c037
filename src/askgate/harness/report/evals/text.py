"""An eval's report for a terminal."""

from collections.abc import Iterator, Sequence

from askgate.harness.report.evals import wording
from askgate.harness.suites.conclusion import Conclusion
from askgate.harness.suites.summary import CaseSummary, Figures
from askgate.support.text import count, one_line

_MOST_CASES = 20
_MOST_CHECKS = 5
_MOST_ITEMS = 10


def eval_text(conclusion: Conclusion) -> str:
    summary = conclusion.summary
    against = f" against {wording.baseline_name(conclusion)}" if summary.comparison else ""
    variants = ["candidate", "baseline"] if summary.baseline else ["candidate"]
    blocks = [[wording.headline(conclusion) + against, wording.explanation(conclusion).replace(". ", ".\n")]]
    if summary.cases:
        cases = wording.cases_in_order(summary)
        heading = ["points", *variants, "case"] if summary.baseline else [*variants, "case"]
        rows = [row for case in cases[:_MOST_CASES] for row in _case_rows(case, paired=bool(summary.baseline))]
        blocks.append(_aligned([heading, *rows]) + _more(len(cases) - _MOST_CASES, "case"))
        blocks.append(_aligned([["", *variants], *wording.totals(summary)]))
    for title, items in wording.remarks(conclusion):
        lines = [f"  {one_line(item, 300)}" for item in items[:_MOST_ITEMS]]
        blocks.append([f"{title}:", *lines, *_more(len(items) - _MOST_ITEMS, "other")])
    return "\n\n".join(map("\n".join, [*blocks, [wording.ending(conclusion)]]))


def _case_rows(case: CaseSummary, *, paired: bool) -> Iterator[list[str]]:
    """The case, and below it the checks that did not always pass."""

    def row(change: str, candidate: str, baseline: str, name: str) -> list[str]:
        return [change, candidate, baseline, name] if paired else [candidate, name]

    change = wording.NONE if case.difference is None else wording.points(case.difference)
    yield row(change, _score(case.candidate), _score(case.baseline), one_line(case.name))
    failing = [
        check
        for check in wording.checks_in_order(case)
        if check.candidate.passed < check.candidate.runs or check.baseline.passed < check.baseline.runs
    ]
    for check in failing[:_MOST_CHECKS]:
        name = f"  {one_line(check.name, 80)}{'' if check.scored else ' (not scored)'}"
        yield row("", f"     {wording.rate(check.candidate)}", f"     {wording.rate(check.baseline)}", name)
    yield from (row("", "", "", line) for line in _more(len(failing) - _MOST_CHECKS, "check"))


def _score(figures: Figures | None) -> str:
    return wording.score(figures) + (f" {wording.rate(figures)}" if figures and figures.runs else "")


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _more(number: int, noun: str) -> list[str]:
    return [f"  and {count(number, noun)} not shown"] if number > 0 else []
