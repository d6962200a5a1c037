"""A file that the run made, and that is not plain text of a usual size."""

import pytest

from askgate.harness import events
from askgate.harness.checks import workspace_files
from askgate.harness.checks.evidence import MAX_BODY, Artifact, Evidence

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


def test_nor_is_it_absent_from_a_file_that_is_too_large_or_was_not_kept(tmp_path, judge, monkeypatch):
    evidence = made(tmp_path, "report.md", b"TODO")
    monkeypatch.setattr(workspace_files, "_MAX_READ", 3)
    assert judge(evidence, ABSENT).outcome == "not checked"
    evidence.workspace = None
    assert judge(evidence, ABSENT).outcome == "not checked"
    assert judge(evidence, "output_pattern: {pattern: Done, present: false}").outcome == "failed"
    assert judge(evidence, "output_pattern: {pattern: Done}").outcome == "passed"
