import pytest

from tests.kit import ROOT
from tests.kit.projects import write_project
from tests.kit.runs import DONE, FORMAT

BRIEF = ROOT / "examples/project-brief/cassettes"
WRITE = {"shell": "echo {{answer:Which format?}} > {{workspace}}/outputs/format.txt"}
PDF = [{"when_question": "format", "choose": "PDF"}]


def run_id(askgate, *arguments, code=0):
    return askgate(*arguments, "--output-format", "json", code=code).result["runId"]


@pytest.mark.agent
def test_show_and_status_tell_why_a_run_failed(askgate, tmp_path):
    turns = [
        {"ask": FORMAT},
        WRITE,
        {"shell": "seq 500; echo no such column; exit 3"},
        {"say": "\x1b[2JOne\ngate   Two."},
    ]
    checks = [{"file_exists": "outputs/report.pdf"}]
    failed = run_id(askgate, "run", write_project(tmp_path, turns, answers=PDF, **{"assert": checks}), code=1)
    shown = askgate("show").stdout
    assert shown == askgate("show", failed).stdout
    assert "gate   Which format?  [Markdown | PDF | HTML]\n       → PDF (by rule)\n" in shown
    assert "call   Bash echo PDF > outputs/format.txt" in shown
    assert "✗ 500\n       ✗ no such column\n" in shown
    assert "✗ 250\n" not in shown
    assert "agent  \\x1b[2JOne\n       gate   Two.\n" in shown
    assert "files  outputs/format.txt (new, 4 bytes)" in shown
    assert "✗ assertion: file_exists: outputs/report.pdf failed" in shown

    status = askgate("status", failed, "--output-format", "json", code=1)
    assert "✗ assertion: file_exists: outputs/report.pdf failed" in status.stderr
    assert [failure["code"] for failure in status.result["failures"]] == ["assertion"]


@pytest.mark.agent
def test_diff_finds_nothing_in_a_repeat_and_each_consequence_of_an_answer(askgate, tmp_path):
    scenario = write_project(tmp_path, [{"ask": FORMAT}, WRITE, DONE], answers=PDF)
    first, second = (run_id(askgate, command, scenario) for command in ("run", "record"))
    assert askgate("diff", first, second).stdout.startswith("No difference")
    askgate("diff", first, "cassettes")
    other = run_id(askgate, "run", scenario, "--answer", "format=HTML")
    found = askgate("diff", "cassettes", other, "--output-format", "json", code=1).json["differences"]
    assert [tuple(one.values()) for one in found if one["kind"] != "cost"] == [
        ("answers", "Which format? → PDF", "Which format? → HTML"),
        ("calls", "Bash echo PDF > outputs/format.txt", "Bash echo HTML > outputs/format.txt"),
        ("files", "outputs/format.txt (4 bytes)", "outputs/format.txt (5 bytes)", "-PDF\n+HTML"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ('"cost_usd": 0.', '"cost_usd": 1.', "cost"),
        ('"label": "Month"', '"label": "Week"', "questions"),
        ("--out outputs/summary.json", "--out outputs/summary.json" + " " * 200 + "-v", "calls"),
        ("The script reports", "It reports", "messages"),
    ],
)
def test_diff_names_the_one_kind_that_differs(askgate, tmp_path, old, new, kind):
    text = (ROOT / "examples/expense-summary/cassettes/by-category.cassette.json").read_text()
    (tmp_path / "a.json").write_text(text)
    (tmp_path / "b.json").write_text(text.replace(old, new))
    found = askgate("diff", "a.json", "b.json", "--output-format", "json", code=1).json["differences"]
    assert {one["kind"] for one in found} - {"verdict"} == {kind}


def test_a_cassette_shows_who_answered_in_the_recording(askgate):
    assert "(by rule)" in askgate("show", BRIEF / "web-service.cassette.json").stdout


def test_a_run_folder_of_version_1_shows(askgate):
    folder = ROOT / "tests/fixtures/formats/harness-1/run"
    assert "With charts?" in askgate("show", folder).stdout
    askgate("diff", folder, folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show"], "there is no run"),
        (["show", "nothing"], "no run or cassette found"),
        (["show", BRIEF], "holds 2 cassettes"),
        (["diff", BRIEF / "web-service.cassette.json", ROOT / "README.md"], "README.md is damaged"),
    ],
)
def test_what_is_no_run_is_refused(askgate, arguments, message):
    assert message in askgate(*arguments, code=2).stderr
