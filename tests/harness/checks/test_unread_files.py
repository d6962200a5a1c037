"""A file that the run made, and that is not plain text of a usual size."""

import sys
from io import BytesIO

import pytest

from askgate.harness import events
from askgate.harness.cases.scenario import assertions_from_data
from askgate.harness.checks import workspace_files
from askgate.harness.checks.evidence import MAX_BODY, Artifact, Evidence
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.summary import LogSummary
from askgate.llm.model import model_for
from tests.kit.model import scripted_model

ABSENT = "output_pattern: {pattern: TODO, present: false}"


def made(folder, name, data):
    (folder / name).write_bytes(data)
    start = events.RunStarted(1, "id", "one", "claude", str(folder), sandboxed=True, model="live")
    log = [start, events.AgentSaid("Done."), events.TurnEnded(True), events.RunEnded()]
    artifacts = [Artifact(name, len(data), "digest")]
    return Evidence(events=log, inputs={}, files={name: "digest"}, artifacts=artifacts, workspace=folder)


@pytest.mark.parametrize(
    ("name", "data", "outcome"),
    [
        ("long.md", b"x" * MAX_BODY + b"TODO", "failed"),
        ("long.md", b"x" * (MAX_BODY + 1), "passed"),
        ("wide.txt", "TODO".encode("utf-16"), "failed"),
        ("no-mark.txt", "TODO".encode("utf-16-le"), "not checked"),
        ("old.txt", "café TODO".encode("latin-1"), "not checked"),
        ("memo.pdf", b"%PDF-1.4 (TO)(DO)", "not checked"),
        ("memo.docx", b"PK\3\4\0", "not checked"),
        ("chart.PNG", b"\x89PNG\r\n\0", "passed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pattern_is_absent_only_from_what_was_searched(tmp_path, judge, name, data, outcome):
    assert judge(made(tmp_path, name, data), ABSENT).outcome == outcome


@pytest.mark.parametrize(
    ("name", "data", "outcome"),
    [
        ("old.csv", "café Total".encode("latin-1"), "not checked"),
        ("memo.pdf", b"%PDF-1.4 (To)(tal)", "not checked"),
        ("data.db", b"SQLite format 3\0\xff", "failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pattern_is_not_missed_in_words_that_went_unread(tmp_path, judge, monkeypatch, name, data, outcome):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    evidence = made(tmp_path, name, data)
    assert judge(evidence, "output_pattern: {pattern: Total}").outcome == outcome
    assert judge(evidence, "output_pattern: {pattern: Done}").outcome == "passed"


def test_nor_is_it_absent_from_a_file_that_is_too_large_or_was_not_kept(tmp_path, judge, monkeypatch):
    evidence = made(tmp_path, "report.md", b"TODO")
    monkeypatch.setattr(workspace_files, "_MAX_READ", 3)
    assert judge(evidence, ABSENT).outcome == "not checked"
    evidence.workspace = None
    assert judge(evidence, ABSENT).outcome == "not checked"
    assert judge(evidence, "output_pattern: {pattern: Done, present: false}").outcome == "failed"
    assert judge(evidence, "output_pattern: {pattern: Done}").outcome == "passed"


def docx(file):
    from docx import Document

    paragraph = (document := Document()).sections[0].footer.add_table(1, 1, 9).cell(0, 0).add_paragraph("Total du")
    paragraph.add_run("e: 12").bold = True
    document.save(file)


def xlsx(file):
    from openpyxl import Workbook

    (book := Workbook()).create_sheet("Sums").append(["=SUM(B2:B3)", None, "Total due: 12"])
    book.save(file)


def pptx(file):
    from pptx import Presentation

    slide = (deck := Presentation()).slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Total due: 12"
    deck.save(file)


def pdf(file):
    """It is all ASCII, as some are, and so looks like a text file."""
    words = "BT /F 9 Tf [(Total d)(ue: 12)] TJ ET"
    font = "/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>"
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /Contents 4 0 R {font}>>",
        f"<</Length {len(words)}>>\nstream\n{words}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    file.write(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF\n".encode())


def judged_document(folder, write):
    """The evidence, and the outcomes of four checks. The judge passes only what has the words."""
    write(file := BytesIO())
    evidence = made(folder, name := f"memo.{write.__name__}", file.getvalue())
    evidence.artifacts = [Artifact(name, file.tell(), "digest", file.getvalue().decode() if write is pdf else None)]
    checks = [
        {"artifact_text": {"artifact": name, "contains": "Total due: 12", "not_contains": "TODO"}},
        {"artifact_text": {"artifact": name, "not_contains": "Total due"}},
        {"expectation": "Gives the total."},
        {"grader_llm": {"criteria": "Gives the total.", "focus": {"source": "file", "path": name}}},
    ]
    with scripted_model({"side_calls": {"Total due: 12": '{"verdicts": [{"met": true}]}'}}, folder) as model:
        result, judge = LogSummary(evidence.events).result(None), model_for("judge", url=model.url)
        return evidence, check_assertions(
            assertions_from_data(checks, "test"), evidence, result, judge=judge
        ).assertions


@pytest.mark.parametrize("write", [docx, xlsx, pptx, pdf])
def test_a_document_is_read_as_its_words_also_in_a_replay(tmp_path, judge, write):
    evidence, found = judged_document(tmp_path, write)
    assert [checked.outcome for checked in found] == ["passed", "failed", "passed", "passed"], found
    evidence.workspace = None
    assert judge(evidence, "artifact_text: {artifact: memo.*, contains: 'due: 12'}").outcome == "passed"


def test_without_the_extra_a_document_is_not_checked(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    _, found = judged_document(tmp_path, pdf)
    assert {(checked.outcome, "'.[documents]'" in checked.evidence) for checked in found} == {("not checked", True)}
