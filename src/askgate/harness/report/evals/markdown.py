"""An eval's report for a pull request."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.harness.report.evals import wording
from askgate.harness.report.markdown import fitted, literal, table, write_blocks
from askgate.harness.suites.conclusion import Conclusion
from askgate.harness.suites.summary import CaseSummary, Figures

_MOST_UNFOLDED = 10
_MOST_LIST_CHARS = 3000


def write_eval_markdown(conclusion: Conclusion, path: Path) -> None:
    write_blocks(_blocks(conclusion), path)


def _blocks(conclusion: Conclusion) -> Iterator[str]:
    summary = conclusion.summary
    against = f" against {literal(wording.baseline_name(conclusion))}" if summary.comparison else ""
    yield f"## {wording.headline(conclusion)}{against}"
    yield wording.explanation(conclusion)
    yield wording.ending(conclusion)
    variants = ["Candidate", "Baseline"] if summary.baseline else ["Candidate"]
    cases = wording.cases_in_order(summary)
    if cases:
        yield _cases(cases[:_MOST_UNFOLDED], variants)
        if rest := cases[_MOST_UNFOLDED:]:
            yield _folded(f"Other cases ({len(rest)})", _cases(rest, variants))
        yield table(["In all", *variants], list(wording.totals(summary)))
    if checks := list(_check_rows(cases, len(variants))):
        yield _folded(f"Checks ({len(checks)})", table(["Case", "Check", *variants], checks))
    for title, items in wording.remarks(conclusion):
        yield f"**{title}**"
        yield fitted([f"- {literal(item, 300)}" for item in items], _MOST_LIST_CHARS)


def _cases(cases: Sequence[CaseSummary], variants: list[str]) -> str:
    if len(variants) == 1:
        return table(["Case", *variants], [[literal(case.name), _score(case.candidate)] for case in cases])
    rows = [[literal(case.name), _change(case), _score(case.candidate), _score(case.baseline)] for case in cases]
    return table(["Case", "Points", *variants], rows)


def _change(case: CaseSummary) -> str:
    return wording.NONE if case.difference is None else wording.points(case.difference)


def _score(figures: Figures | None) -> str:
    return wording.score(figures) + (f" ({wording.rate(figures)} passed)" if figures and figures.runs else "")


def _check_rows(cases: Sequence[CaseSummary], variants: int) -> Iterator[list[str]]:
    for case in cases:
        for check in wording.checks_in_order(case):
            rates = [wording.rate(check.candidate), wording.rate(check.baseline)][:variants]
            yield [literal(case.name), literal(check.name) + ("" if check.scored else " (not scored)"), *rates]


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"
