import shutil
from pathlib import Path

import pytest

from tests.kit.model import write_script
from tests.kit.reports import page_text
from tests.kit.runs import DONE, FORMAT, call, finished_run, live_run, write_skill

pytestmark = pytest.mark.agent

WRITE = call("Write", file_path="{{workspace}}/outputs/report.md", content="Costs fell.")
TURNS = [{"say": "One question.", "ask": FORMAT}, WRITE, DONE]
STORY = (
    "Write the report.",
    "One question.",
    "Markdown PDF (chosen) HTML",
    "✓ arrived",
    "Files made outputs/report.md",
)


@pytest.fixture
def report(askgate, tmp_path):
    def write(*paths):
        assert askgate("--run-dir", "runs", "report", *paths).stdout == ""
        return page_text(tmp_path / "askgate-report.html")

    return write


@pytest.fixture
def run(askgate, tmp_path):
    flags = ("--model-script", write_script(tmp_path, TURNS), "--answer", "format=PDF")
    return lambda: finished_run(askgate, [DONE], *flags)[0].result


def test_a_run_is_found_by_id_by_folder_and_after_it_has_moved(report, run, tmp_path):
    result = run()
    text = report(result["runId"])
    assert all(part in text for part in (*STORY, "Write outputs/report.md allowed by policy", "Costs fell."))
    assert report(result["outDir"], "runs") == text
    assert report(shutil.move(result["outDir"], tmp_path / "moved")) == text


def test_a_folder_of_runs_gives_the_table(report, run, askgate):
    run()
    finished_run(askgate, [{"ask": FORMAT}], code=2)
    text = report("runs")
    assert "1 of 2 runs passed" in text
    assert "no rule answers: Which format?" in text


def test_a_run_that_waits_or_was_killed_is_never_shown_as_passed(report, askgate):
    with live_run(askgate, [{"ask": FORMAT}, DONE]) as run:
        run.gate(1)
        assert "unfinished the run was still" in report("runs")
        assert "\n… not finished: " in askgate("show", "runs").stdout
        run.process.kill()
        run.process.wait()
        assert "log ends before the run did" in report("runs")


def write_scenario(folder, rest):
    write_skill(folder)
    write_script(folder, TURNS)
    head = "prompt: Write the report.\nmodel_script: model-script.yaml\nsession: {skills: {local: [report]}}\n"
    (folder / "s.yaml").write_text(head + rest)


def test_a_cassette_gives_the_same_story(report, askgate, tmp_path):
    write_scenario(tmp_path, "answers: [{when_question: format, choose: PDF}]\nassert: [{result: success}]")
    askgate("record", "s.yaml", "--out", "cassettes/pdf.cassette.json")
    text = report("cassettes/pdf.cassette.json")
    assert all(part in text for part in (*STORY, "result: success ✓ passed", "Model recorded", "Costs fell."))
    assert report("cassettes") == text
    askgate("replay", "cassettes", "--html", "replayed.html")
    assert page_text(tmp_path / "replayed.html") == text


def test_an_exploration_gives_a_page_or_a_picture_even_when_its_runs_are_gone(report, askgate, tmp_path):
    write_scenario(tmp_path, "assert: [{tool_result_not_contains: HTML}]")
    askgate("--run-dir", "runs", "explore", "s.yaml", "--out", "out", "--html", "explored.html", code=1)
    assert report("out") == page_text(tmp_path / "explored.html")
    shutil.rmtree(tmp_path / "runs")
    assert all(part in report("out") for part in (*STORY, "1 failing path", "Paths passed 2 of 3"))
    page = askgate("report", "out", "--out", "new/tree.svg", "--output-format", "json").json["page"]
    assert Path(page).read_text().startswith("<svg")
    assert "Report it alone" in askgate("report", "out", "runs", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "no run, cassette or exploration found at missing"),
        (["."], "no run, cassette or exploration found at ."),
        (["notes.json"], "notes.json is not a cassette"),
        (["notes.json", "--out", "notes.json"], "would overwrite a file that is no page"),
    ],
)
def test_a_wrong_path_is_refused_and_nothing_is_written(askgate, tmp_path, arguments, message):
    (tmp_path / "notes.json").write_text("{}")
    assert message in askgate("report", *arguments, code=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.json", "{}")]
