"""Results as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate import __version__
from askgate.harness.report import evals
from askgate.harness.report.output import write_output
from askgate.harness.report.shortfalls import in_words, shortfalls_of
from askgate.harness.runs.result import RunResult
from askgate.harness.suites.results import Edit
from askgate.harness.suites.summary import CaseSummary, Evaluation, trials_by_case
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line, printable

_SIGNATURE = f"<!-- askgate report {__version__} -->"  # By this a cassette knows that the file is not the skill's.
_MOST_TABLE_CHARS = 9000  # GitHub takes a comment of 65,536.
_MOST_UNFOLDED = 10
_MOST_LIST_CHARS = 2000
_MOST_DIFF_CHARS = 4000
_OUTCOMES = {"passed": "✓ passed", "failed": "✗ failed", "error": "! error"}
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def write_markdown(subject: Evaluation | Sequence[RunResult], path: Path) -> None:
    blocks = _eval_blocks(subject) if isinstance(subject, Evaluation) else _run_blocks(subject)
    write_output(path, "\n\n".join([_SIGNATURE, *blocks]) + "\n", "Give --markdown another path.")


def _run_blocks(results: Sequence[RunResult]) -> Iterator[str]:
    passed = sum(result.passed for result in results)
    yield f"## {'✓' if passed == len(results) else '✗'} {passed} of {count(len(results), 'run')} passed"
    if results:
        rows = [_row(result) for result in sorted(results, key=lambda result: (result.passed, not result.warnings))]
        yield table(["Run", "Outcome", "Assertions", "Why"], rows)


def _row(result: RunResult) -> list[str]:
    held = sum(checked.outcome == "passed" for checked in result.assertions)
    remarks = [failure.message for failure in result.verdict.failures]
    remarks += [f"warning: {warning}" for warning in result.warnings]
    why = "<br>".join(literal(remark, 200) for remark in remarks[:3])
    checked = f"{held}/{len(result.assertions)}" if result.assertions else ""
    return [literal(result.name), _OUTCOMES[result.outcome], checked, why]


def _eval_blocks(evaluation: Evaluation) -> Iterator[str]:
    summary = evaluation.summary
    against = f" against {literal(evals.baseline_name(evaluation))}" if summary.comparisons else ""
    yield f"## {evals.headline(evaluation)}{against}"
    yield evals.explanation(evaluation)
    yield evals.ending(evaluation)
    if variants := [[literal(name), *cells] for name, *cells in evals.variant_rows(summary)]:
        yield table(["Variant", "Score", "Asking", "Cost a run", f"Verdict{against}"], variants)
    names = [literal(figures.name) if variants else figures.name.capitalize() for figures in summary.variants]
    if cases := evals.cases_in_order(summary):
        yield _cases(cases[:_MOST_UNFOLDED], names, has_points=bool(summary.baseline))
        if rest := cases[_MOST_UNFOLDED:]:
            yield _folded(f"Other cases ({len(rest)})", _cases(rest, names, has_points=bool(summary.baseline)))
        yield from _what_to_change(evaluation, cases, names)
        yield table(["In all", *names], list(evals.totals(summary)))
    if summary.edits:
        yield from _edits(evaluation)
    checks = [
        [
            literal(case.name),
            literal(in_words(check.name)) + ("" if check.scored else " (not scored)"),
            *map(evals.rate, check.variants.values()),
        ]
        for case in cases
        for check in evals.checks_in_order(case)
    ]
    if checks:
        yield _folded(f"Checks ({len(checks)})", table(["Case", "Check", *names], checks))
    for title, items in evals.remarks(evaluation):
        yield f"**{title}**"
        yield fitted([f"- {literal(item, 300)}" for item in items], _MOST_LIST_CHARS)


def _what_to_change(evaluation: Evaluation, cases: Sequence[CaseSummary], variants: list[str]) -> Iterator[str]:
    by_case = trials_by_case(evaluation.outcome)
    rows = [
        [
            literal(case.name),
            literal(shortfall.name) + ("" if shortfall.scored else " (not scored)"),
            *map(evals.rate, shortfall.rates.values()),
            literal(evals.evidence(shortfall), 300),
        ]
        for case in cases
        for shortfall in shortfalls_of(case, by_case[case.name])
    ]
    if rows:
        yield "**What fell short**"
        yield table(["Case", "Expected", *variants, "In one run"], rows)


def _edits(evaluation: Evaluation) -> Iterator[str]:
    """Each diff in a fence that is longer than any in its text."""

    def block(edit: Edit) -> str:
        diff = printable(for_sharing().redact(edit.diff))
        diff = diff if len(diff) <= _MOST_DIFF_CHARS else f"{diff[:_MOST_DIFF_CHARS]}\n…"
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", diff))])
        return f"{literal(evals.edit_title(evaluation, edit))}\n" + f"\n{fence}diff\n{diff}\n{fence}\n" * bool(diff)

    yield "**The edit**"
    yield fitted(list(map(block, evaluation.summary.edits)), _MOST_TABLE_CHARS)


def _cases(cases: Sequence[CaseSummary], variants: list[str], *, has_points: bool) -> str:
    def row(case: CaseSummary) -> list[str]:
        scores = [evals.score(own) + (f" ({evals.rate(own)} passed)" if own.runs else "") for own in case.variants]
        return [literal(case.name), *[evals.change(case.difference)] * has_points, *scores]

    return table(["Case", *["Points"] * has_points, *variants], list(map(row, cases)))


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"


def literal(text: str, limit: int = 120) -> str:
    """Someone else's text, redacted. Entities keep it from being markup, and GitHub mentions nobody from code."""
    text = for_sharing().redact(text)
    return f"<code>{_MARKUP.sub(lambda found: f'&#{ord(found[0])};', one_line(text, limit))}</code>"


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """As many of the rows as fit. The cells are Markdown."""
    return fitted([f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)], _MOST_TABLE_CHARS)


def fitted(lines: Sequence[str], room: int) -> str:
    """As many of the lines as `room` characters hold."""
    for shown, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return "\n".join([*lines[:shown], "", f"And {len(lines) - shown} more."])
    return "\n".join(lines)
