"""What `improve` found, as text and as a page."""

from collections.abc import Iterator
from pathlib import Path

from askgate.harness.authoring.improvement import Improvement
from askgate.harness.report import evals
from askgate.harness.report.html.pages import write_page
from askgate.harness.report.html.rendering import render
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line

_OFTEN = 3  # Each comparison is one more chance of a false gain.


def improvement_text(outcome: Improvement, spent: str) -> str:
    title = "The edit:" if outcome.verdict == "better" else "The best attempt, which is unproved:"
    edit = [title, outcome.diff, *(f"Why: {one_line(why, 1000)}" for why in outcome.why)] if outcome.diff else []
    figures = [f"{name}: {before} → {after}" for name, before, after in _figures(outcome)]
    ending = "\n".join([f"{_headline(outcome)}.", *_sentences(outcome), *figures, spent])
    return for_sharing().redact("\n\n".join([*edit, ending]))


def write_improvement_page(outcome: Improvement, skill: str, spent: str, path: Path) -> None:
    words = {"headline": _headline(outcome), "sentences": list(_sentences(outcome)), "spent": spent}
    figures = list(_figures(outcome))
    write_page(path, render("improvement.html", outcome=outcome, skill=skill, figures=figures, wording=evals, **words))


def _headline(outcome: Improvement) -> str:
    if outcome.verdict == "better" and outcome.comparison:
        return f"Better by {evals.points(outcome.comparison.difference).removeprefix('+')} points"
    return "Nothing to search" if outcome.verdict == "nothing to search" else "No gain was confirmed"


def _sentences(outcome: Improvement) -> Iterator[str]:
    yield from (f"{reason[:1].upper()}{reason[1:]}." for reason in outcome.reasons)
    if outcome.verdict == "nothing to search":
        yield "`askgate draft` writes more cases."
    if comparison := outcome.comparison:
        cases = f"{count(comparison.cases, 'held-back case')} that failed at first"
        yield (
            f"On fresh runs of {cases} ({one_line(', '.join(outcome.compared_on), 400)}), the score went from"
            f" {comparison.baseline:.2f} to {comparison.candidate:.2f}."
            f" The 95% interval is {evals.span(comparison.interval)} points."
        )
        worn = " The more often, the likelier a gain by chance: add cases." * (outcome.held_back_uses >= _OFTEN)
        yield f"Those cases have now been used in {count(outcome.held_back_uses, 'comparison')}.{worn}"


def _figures(outcome: Improvement) -> Iterator[tuple[str, str, str]]:
    if outcome.length:
        yield "Characters", f"{outcome.length[0]:,}", f"{outcome.length[1]:,}"
    for change in outcome.changes:
        yield f"{change.name.capitalize()} a run", f"{change.before:.3g}", f"{change.after:.3g}"
