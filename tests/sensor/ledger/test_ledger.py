import codecs
import os
import signal
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from askgate.errors import UsageError
from askgate.sensor.ledger import plain_layout
from askgate.sensor.ledger.markers import open_marker, waive_marker
from askgate.sensor.ledger.project import Project
from askgate.sensor.ledger.reading import parse_any_layout, read_ledger
from askgate.sensor.ledger.status import LedgerStatus
from tests.kit import ROOT
from tests.kit.ledgers import change_path, entries

PLAIN = """\
# Kept by the payments team.
version: 1
questions:
  # Raised on Monday.
  - id: q1
    question: Which auth model?
    status: open
    owner: billing

  # Less urgent.
  - id: q2
    question: "Which queue?"
    status: open
# The end.
"""
FREE = """\
# Kept by the payments team.
---
version: 1
team: {name: payments, size: 4}
questions:
- id: q1  # Raised on Monday.
  question: 'Which auth model?'
  status: open
  links: [a, b]
- id: q2
  question: >-
    Which
    queue?
  status: open
# The end.
"""
SAVED_AS = {
    "as typed": str.encode,
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.fixture
def checkout(tmp_path):
    change_path(tmp_path).parent.mkdir(parents=True)
    project = Project(tmp_path)
    return project, project.change("checkout")


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("text", [PLAIN, FREE], ids=["plain", "free"])
def test_a_hand_edited_ledger_keeps_its_lines_through_writes(checkout, tmp_path, text, saved_as):
    path = change_path(tmp_path)
    path.write_bytes(SAVED_AS[saved_as](text))
    assert [entry["question"] for entry in read_ledger(str(path))] == ["Which auth model?", "Which queue?"]

    waive_marker(*checkout, "q1", "out of scope")
    open_marker(*checkout, None, "Yes", "test")

    written = path.read_bytes().decode("utf-16" if saved_as == "utf-16" else "utf-8-sig").replace("\r\n", "\n")
    assert path.read_bytes() == SAVED_AS[saved_as](written)
    remaining = iter(written.splitlines())
    assert all(line in remaining for line in text.replace("open", "waived", 1).splitlines())
    assert [entry["status"] for entry in entries(path).values()] == ["waived", "open", "open"]
    assert entries(path)["q3"]["question"] == "Yes"


@pytest.mark.parametrize(
    "text",
    [
        *("", "# Notes\n", "---\n", '{"version": 1, "questions": []}'),
        *("version: 1\nquestions: []\n", "version: 1\nquestions:", "version: 1\nquestions: null\n"),
    ],
)
def test_a_ledger_without_questions_takes_the_first(checkout, tmp_path, text):
    change_path(tmp_path).write_text(text)
    open_marker(*checkout, None, "Which?", "test")
    assert list(entries(change_path(tmp_path))) == ["q1"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (PLAIN.replace("status: open", "status: opne", 1), ":5: the status of q1 is 'opne'"),
        (PLAIN.replace("id: q2", "id: q1"), ":11: the id 'q1' is repeated"),
        (PLAIN.replace("    status: open\n", "", 1), ":5: this question has no `status`"),
        (PLAIN.replace("owner: billing", "status: waived"), ":8: the key 'status' is repeated"),
        (PLAIN.replace("questions:", "question:"), ":2: there is no `questions:` list"),
        (PLAIN.replace("version: 1", "version: 2"), ":2: this askgate reads ledgers of version 1 only"),
        (PLAIN.replace("  # Less urgent.", "<<<<<<< HEAD"), "invalid YAML"),
        ("questions: none\n", ":1: `questions` is not a list"),
        ("questions:\n- Which?\n", ":2: this question is not a map"),
    ],
)
def test_a_broken_ledger_is_named_and_never_written_to(checkout, tmp_path, text, complaint):
    change_path(tmp_path).write_text(text)
    with pytest.raises(UsageError) as caught:
        open_marker(*checkout, None, "Which?", "test")
    assert complaint in caught.value.message
    assert str(change_path(tmp_path)) in caught.value.message
    assert change_path(tmp_path).read_text() == text


@given(st.text() | st.sampled_from(["no", "1.10", "012345678901", "1e3", "null", "2026-01-01", "a: b", "\\ud"]))
def test_any_text_is_spelt_so_that_yaml_reads_it_back(text):
    assert yaml.load(f"key: {plain_layout.spell(text)}", yaml.CSafeLoader) == {"key": text}


_FRAGMENTS = st.sampled_from(
    [*"ab1 #:\"'\\-&*|>[{,?é\t\x85", "\\n", "\\/", "\\u00e9", "null", "\n", "\n    ", "\n  - ", "k: "]
)


@given(st.lists(st.lists(_FRAGMENTS, max_size=5).map("".join), min_size=10, max_size=10))
def test_the_plain_reader_agrees_with_the_yaml_parser_or_declines(values):
    for value in values:
        for spelling in (value, f"a{value}", f'"{value}"'):
            text = f"version: 1\nquestions:\n  - id: {spelling}\n    status: open\n"
            if (quickly := plain_layout.parse(text)) is not None:
                assert quickly == parse_any_layout(text, "ledger")


@pytest.mark.slow
def test_fifty_writers_at_once_lose_no_marker(askgate, checkout, tmp_path):
    command = ("clarify", "open", "--change", "checkout", "--question")
    writers = [askgate.start(*command, f"Question {n}?") for n in range(50)]
    printed = {askgate.finish(writer).stdout.strip(): f"Question {n}?" for n, writer in enumerate(writers)}
    assert len(printed) == 50
    assert {key: entry["question"] for key, entry in entries(change_path(tmp_path)).items()} == printed


# Forks a writer for each call into C that a write makes, and kills it there.
_KILLER = """
import itertools, os, signal, sys
from askgate.sensor.ledger.markers import open_marker
from askgate.sensor.ledger.reading import read_ledger
from askgate.sensor.ledger.project import Project

project = Project(".")
scope = project.change("checkout")
before = open(scope.path).read()
for fatal in itertools.count():
    with open(scope.path, "w") as file:
        file.write(before)
    if not (child := os.fork()):
        calls = itertools.count()
        def watch(frame, event, function):
            touches_files = getattr(function, "__module__", "") in (None, "posix", "io", "_io", "fcntl")
            if event == "c_return" and touches_files and not isinstance(function.__self__, (str, list, dict)):
                if next(calls) == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.setprofile(watch)
        open_marker(project, scope, None, "Which?", "test")
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(code, len(read_ledger(scope.path)), flush=True)
    if code != -signal.SIGKILL:
        break
"""


@pytest.mark.slow
def test_a_writer_killed_at_any_point_leaves_the_old_ledger_or_the_new_and_no_lock(checkout, tmp_path):
    change_path(tmp_path).write_text(PLAIN)
    done = subprocess.run([sys.executable, "-c", _KILLER], cwd=tmp_path, capture_output=True, text=True, check=True)
    *killed, survivor = done.stdout.splitlines()
    assert set(killed) == {f"{-signal.SIGKILL} 2", f"{-signal.SIGKILL} 3"}
    assert survivor == "0 3"


@pytest.mark.parametrize("questions", ["questions: []  # None yet.\n", "questions:  # None yet.\n# Really.\n"])
def test_comments_on_an_empty_list_survive_the_first_question(checkout, tmp_path, questions):
    change_path(tmp_path).write_text(f"version: 1\n{questions}")
    open_marker(*checkout, None, "Which?", "test")
    assert change_path(tmp_path).read_text().count("#") == questions.count("#")


@pytest.mark.parametrize("value", ["2026-01-02T10:00:00.120Z", "2026-01-02 10:00:00 +1", "True", "+1", "1_0.50", ""])
def test_a_value_that_yaml_could_spell_otherwise_stays_as_it_was_typed(checkout, tmp_path, value):
    text = FREE.replace(" [a, b]", f" {value}".rstrip())
    change_path(tmp_path).write_text(text)
    open_marker(*checkout, None, "Which?", "test")
    assert change_path(tmp_path).read_text().startswith(text)


def test_a_status_may_be_typed_in_capitals(checkout, tmp_path):
    change_path(tmp_path).write_text(PLAIN.replace("open", "Waived", 1))
    assert LedgerStatus(checkout[1]).waived == 1


def test_a_pipe_in_a_ledgers_place_is_unreadable_and_does_not_hang(checkout, tmp_path):
    os.mkfifo(change_path(tmp_path))
    assert "not a text file" in LedgerStatus(checkout[1]).error


def test_a_ledger_of_version_1_still_opens(checkout, tmp_path):
    change_path(tmp_path).write_bytes((ROOT / "tests/fixtures/formats/ledger-1.yaml").read_bytes())
    assert LedgerStatus(checkout[1]).as_json() == {
        "scope": "change",
        "name": "checkout",
        "unresolved": [{"id": "q1", "question": "Which auth model?"}],
        "answered": 2,
        "witnessed": 1,
        "claimed": 1,
        "waived": 1,
    }
