import re

import pytest
import yaml

from tests.kit.model import write_script
from tests.kit.runs import DONE, FORMAT, call, finished_run, live_run, write_skill

pytestmark = pytest.mark.agent

AWKWARD = {"question": "Ship (v1.10)? #now: *yes*", "options": ["Yes, always", "Yes", "1.10"], "multiSelect": True}


def test_a_driven_run_becomes_a_scenario_that_gives_the_same_answers_from_a_moved_folder(askgate, tmp_path):
    project = tmp_path / "project"
    note = call("Write", file_path="{{workspace}}/outputs/note.md", content="x")
    dated = {"shell": "touch outputs/$(date +%F-%H%M%S%N)-log.md"}
    write_script(project, [{"ask": [FORMAT, AWKWARD]}, note, dated, DONE])
    flags = ("--model-script=project/model-script.yaml", "--decider-dir=D", "--output-format=json")
    run = askgate.start("skill", write_skill(project), "Write it.\nNo: *really*", *flags)
    askgate("gates", "D", "--next")
    labels = (f"--answer={AWKWARD['question']}={label}" for label in ("Yes, always", "1.10"))
    askgate("answer", "D", "--gate=1", "--text=Which format?=No", *labels)
    driven = askgate.finish(run).result

    askgate("scaffold", driven["runId"], "--out=project/tests/note.scenario.yaml")
    project.rename(tmp_path / "moved")
    assert "0 errors, 0 warnings" in askgate("lint", "moved").stderr
    pinned = askgate("run", "moved", "--output-format=json").result

    assert (pinned["name"], pinned["nonDeterministic"]) == ("note", False)
    assert pinned["decisions"][0]["detail"] == driven["decisions"][0]["detail"]
    assert {"file_exists: outputs/note.md", "file_exists: outputs/*-log.md", "question_asked: Which format?"} < {
        checked["assertion"] for checked in pinned["assertions"]
    }


def test_a_file_that_was_there_before_is_not_asserted_to_exist(askgate, tmp_path):
    (tmp_path / "notes.md").write_text("old")
    script = write_script(tmp_path, [{"shell": "echo new | tee uploads/notes.md outputs/copy.md"}, DONE])
    askgate("skill", write_skill(tmp_path), "Go.", "--upload=notes.md", f"--model-script={script}")
    assert re.findall(r"file_exists: (.*)", askgate("scaffold").stdout) == ["outputs/copy.md"]


def test_it_prints_the_newest_run_keeps_denials_and_replaces_no_file_unasked(askgate, tmp_path):
    (tmp_path / "policy.yaml").write_text("- {when_tool: WebFetch, decide: deny}")
    script = write_script(tmp_path, [{"ask": FORMAT}, DONE])
    flags = (f"--model-script={script}", "--answer-policy=policy.yaml", "--on-unanswered=first")
    askgate("skill", write_skill(tmp_path), "Go", *flags)

    scenario = yaml.safe_load(askgate("scaffold").stdout)
    assert scenario["session"] == {"skills": {"local": ["report"]}}
    assert scenario["answers"] == [
        {"pin": {"question": "Which format?", "header": "Format", "options": FORMAT["options"]}, "choose": "Markdown"},
        {"when_tool": "WebFetch", "decide": "deny"},
    ]
    assert "--force" in askgate("scaffold", "--out=policy.yaml", code=2).stderr
    assert "WebFetch, decide" in (tmp_path / "policy.yaml").read_text()


def test_a_run_that_is_missing_or_still_going_is_refused(askgate):
    assert "no run found" in askgate("scaffold", "nothing", code=2).stderr
    with live_run(askgate, [{"ask": FORMAT}]) as run:
        run.gate(1)
        assert "has not finished" in askgate("scaffold", run.runs, code=2).stderr


def test_a_live_models_questions_are_pinned_with_no_warning(askgate):
    finished_run(askgate, [{"ask": FORMAT}, DONE], "--answer", "format=PDF")
    done = askgate("scaffold", "runs")
    assert ("- pin:" in done.stdout, done.stderr) == (True, "")


def test_a_password_that_the_simulated_user_gave_becomes_a_marker(askgate, tmp_path):
    (tmp_path / "user.yaml").write_text("knows: {login: {fact: 'Tr0ub4dor&3', when: database}}")
    script = write_script(tmp_path, [{"say": "What is the database password?"}, DONE])
    askgate("skill", write_skill(tmp_path), "Go", f"--model-script={script}", "--user=user.yaml")
    assert yaml.safe_load(askgate("scaffold").stdout)["user"]["knows"]["login"]["fact"].startswith("redacted-")
