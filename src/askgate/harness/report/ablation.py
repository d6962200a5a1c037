"""What `eval --ablate` found, as text and as a page of the skill's own words."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from askgate.harness.authoring.ablation import Ablation, Section
from askgate.harness.report.html.pages import write_page
from askgate.harness.report.html.rendering import render
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line

_MARKS = {True: "✓", False: "·", None: "?"}


def ablation_text(ablation: Ablation) -> str:
    rows = [
        (_MARKS[section.noticed], f"{one_line(section.file)}:{section.line} {one_line(section.heading, 60)}", section)
        for section in ablation.sections
    ]
    width = max(len(name) for _, name, _ in rows)
    lines = [f"{mark} {name:<{width}}  {one_line(_finding(ablation, section), 300)}" for mark, name, section in rows]
    return for_sharing().redact("\n".join([*lines, "", f"{_headline(ablation)}.", *_remarks(ablation)]))


def write_ablation_page(ablation: Ablation, path: Path) -> None:
    files = {file: list(_pieces(ablation, file)) for file in ablation.texts}
    words = {"headline": _headline(ablation), "remarks": list(_remarks(ablation))}
    finding = partial(_finding, ablation)
    write_page(path, render("ablation.html", ablation=ablation, files=files, finding=finding, **words))


def _headline(ablation: Ablation) -> str:
    noticed = sum(bool(section.noticed) for section in ablation.sections)
    return f"The suite noticed the loss of {noticed} of {count(len(ablation.sections), 'section')}"


def _finding(ablation: Ablation, section: Section) -> str:
    if section.noticed is None:
        return "a case fell, but too few runs to confirm it" if section in ablation.unsettled else "not tried"
    if section.noticed:
        return f"noticed by {', '.join(section.cases)}"
    return "no case noticed" + ("" if section.is_read else ": no run read the file")


def _remarks(ablation: Ablation) -> Iterator[str]:
    findings = [section.noticed for section in ablation.sections]
    if False in findings:
        yield "Where no case noticed, the text may still matter: add a case that needs it, as with `askgate draft`."
    if ablation.failing:
        yield f"These fail on the whole skill, so they can notice nothing: {one_line(', '.join(ablation.failing), 400)}"
    if ablation.fault:
        yield f"Error: {one_line(ablation.fault.message, 400)}. Once that is mended, add --resume."
    elif None in findings and ablation.ran_short:
        used = count(len(ablation.results), "run")
        yield f"{findings.count(None)} not settled, after {used}. To go on, raise --max-runs and add --resume."


def _pieces(ablation: Ablation, file: str) -> Iterator[tuple[str, Section | None]]:
    """The file's text in order: each section, and what lies between them."""
    lines, done = ablation.texts[file].split("\n"), 0
    for section in (section for section in ablation.sections if section.file == file):
        if between := "\n".join(lines[done : section.line - 1]).strip():
            yield between, None
        done = section.last_line
        yield "\n".join(lines[section.line - 1 : done]), section
    if rest := "\n".join(lines[done:]).strip():
        yield rest, None
