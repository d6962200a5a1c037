"""A cassette beside its scenario file: flags, secrets, names, projects and accepted changes."""

import json
import shutil
import subprocess

import pytest

from askgate.cli.app import run
from askgate.harness.cassettes import format
from tests.kit import ROOT
from tests.kit.projects import failures, write_project
from tests.kit.runs import DONE, FORMAT, call

pytestmark = pytest.mark.agent

RUN_SCRIPT = {"shell": "sh {{skill_dir}}/total.sh"}


def edit(project, **keys):
    file = project / "report.scenario.yaml"
    file.write_text(json.dumps(json.loads(file.read_text()) | keys, indent=1))


def test_edited_rules_are_judged_and_flags_of_the_recording_stay(record, replay, project, tmp_path):
    (tmp_path / "notes.txt").write_text("Q3")
    cover = {"question": "Cover?", "options": ["Yes", "No"]}
    flags = ["--answer", "Cover=No", "--upload", "notes.txt", "--model", "haiku"]
    cassette = record([{"ask": [FORMAT, cover]}, DONE], *flags, answers=[{"when_question": "format", "choose": "PDF"}])
    edit(project, answers=[{"when_question": "Which", "choose": "PDF"}])
    assert replay(cassette, "--strict").json["ok"]
    assert replay(cassette, "--strict", "--rerun").json["ok"]
    edit(project, answers=[{"when_question": "Which", "choose": "HTML"}])
    (tmp_path / "notes.txt").write_text("Q4")
    assert [code for code, _ in failures(replay(cassette, "--strict", code=1))] == ["answer", "stale"]


def test_secrets_in_an_edited_scenario_and_in_file_names(record, replay, project):
    (project / "report").mkdir(parents=True)
    (project / "report/ticket-7.md").write_text("Open.")
    turns = [{"shell": "cat {{skill_dir}}/ticket-7.md"}, {"say": "See ticket-99 and sk-ant-api03-MadeUp0MadeUp0."}]
    checks = [{"transcript_contains": "ticket-99"}]
    cassette = record(turns, "--redact", r"ticket-\d+", **{"assert": checks})
    edit(project, **{"assert": [*checks, {"transcript_not_contains": "sk-ant-api03-MadeUp0MadeUp0"}]})
    done = replay(cassette, "--strict", code=1)
    assert [checked["outcome"] for checked in done.result["assertions"]] == ["passed", "failed"]
    assert len(failures(done)) == 1
    assert "ticket-" not in cassette.read_text()
    (project / "report/ticket-7.md").write_text("Closed.")
    assert "(ticket-7.md)" in replay(cassette, code=1).result["warnings"][0]


def test_a_session_file_is_compared(record, replay, project):
    project.mkdir()
    (project / "session.yaml").write_text("skills: {local: [report]}\n")
    cassette = record([DONE], session="session.yaml")
    (project / "session.yaml").write_text("# A comment.\nskills: {local: [report]}\n")
    assert replay(cassette, "--strict").json["ok"]
    (project / "session.yaml").write_text("skills: {local: [report]}\neffort: low\n")
    assert "(session.effort)" in failures(replay(cassette, "--strict", code=1))[0][1]


def test_a_users_file_is_compared_and_a_new_denial_holds_for_a_call_without_a_gate(record, replay, project):
    project.mkdir()
    (user := project / "user.yaml").write_text("knows: {format: {fact: Use PDF., when: format}}\n")
    cassette = record([call("Skill", skill="report"), DONE], user="user.yaml")
    assert replay(cassette, "--strict").json["ok"]
    user.write_text(user.read_text().replace("PDF", "HTML"))
    assert "(user)" in failures(replay(cassette, "--strict", code=1))[0][1]

    denial = {"when_tool": "Skill", "decide": "deny"}
    edit(project, answers=[denial | {"decide": "allow"}, denial])
    assert replay(cassette).json["ok"]
    edit(project, answers=[denial])
    assert "now deny a call that ran in the recording: Skill" in failures(replay(cassette, code=1))[0][1]


@pytest.mark.parametrize("name", ["events.jsonl", "exploration.json"])
def test_a_file_named_like_askgates_own_hides_no_skill(record, replay, project, name):
    (project / "report").mkdir(parents=True)
    (project / "report" / name).write_text("{}")
    cassette = record([DONE])
    (project / "report/total.sh").write_text("echo 43")
    assert "(total.sh)" in failures(replay(cassette, "--strict", code=1))[0][1]


def test_a_project_counts_as_it_is_or_at_its_commit(record, replay, project):
    def git(*arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", "-C", shop, *author, *arguments], check=True, capture_output=True)

    (shop := project / "shop").mkdir(parents=True)
    (shop / "cart.py").write_text("TOTAL = 1")
    for step in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"]):
        git(*step)
    as_it_is = record([DONE], name="plain", prompt="Go", session={"project": "shop"}).with_name("plain.cassette.json")
    (shop / "cart.py").write_text("TOTAL = 2")
    assert "`session.project` changed since the recording (cart.py)" in replay(as_it_is).result["warnings"][0]
    at_main = record([DONE], prompt="Go", session={"project": {"from": "shop", "ref": "main"}})
    (shop / "cart.py").write_text("TOTAL = 3")
    assert replay(at_main, "--strict").json["ok"]
    git("commit", "-am", "Change")
    assert "(cart.py, its commit)" in failures(replay(at_main, "--strict", code=1))[0][1]


def test_inputs_with_one_name_stay_apart(record, replay, project):
    for year in ("2025", "2026"):
        (project / year).mkdir(parents=True)
        (project / year / "costs.csv").write_text(year)
    files = [{"from": f"{year}/costs.csv", "to": f"{year}.csv"} for year in ("2025", "2026")]
    cassette = record([DONE], prompt="Go", session={"files": files})
    assert replay(cassette, "--strict").json["ok"]
    (project / "2025/costs.csv").write_text("Other")
    assert "`session.files` changed" in failures(replay(cassette, "--strict", code=1))[0][1]


def test_no_cassette_overwrites_anothers(askgate, record, project):
    cassette = record([DONE], name="report")
    recorded, twin = cassette.read_bytes(), shutil.copy(project / "report.scenario.yaml", project / "twin.yaml")
    assert "would both be recorded" in askgate("record", project, code=2).stderr
    assert "is the cassette of project/report.scenario.yaml" in askgate("record", twin, code=2).stderr
    assert "would overwrite" in askgate("record", twin, "--out", cassette.parent, code=2).stderr
    (notes := cassette.with_name("notes.json")).write_text('{"mine": 1}')
    assert "is no cassette" in askgate("record", twin, "--out", notes, code=2).stderr
    assert notes.read_text() == '{"mine": 1}'
    assert cassette.read_bytes() == recorded
    (project / "report.scenario.yaml").unlink()
    askgate("record", twin)
    assert askgate("replay", project, "--strict", "--output-format", "json").json["unrecorded"] == []


def test_changes_are_accepted_only_if_the_rerun_passes(record, replay, project):
    cassette = record([RUN_SCRIPT, DONE])
    recorded = cassette.read_bytes()
    assert "--rerun" in replay(cassette, "--accept", code=2).json["error"]["hint"]
    replay(cassette, "--rerun", "--accept")
    (project / "report/total.sh").write_text("exit 1")
    replay(cassette, "--rerun", "--accept", code=1)
    assert cassette.read_bytes() == recorded

    (project / "report/total.sh").write_text("echo 42  # The total.")
    edit(project, prompt="/report please")
    replay(cassette, "--rerun", "--accept", "--strict")
    ((prompt, script),) = [note["changes"] for note in json.loads(cassette.read_text())["accepted"]]
    assert ("(prompt)" in prompt, "(total.sh)" in script) == (True, True)
    assert replay(cassette, "--strict").result["warnings"] == []
    (project / "report/total.sh").write_text("echo 42")
    replay(cassette, "--strict", code=1)


def test_version_1_goes_by_its_stored_scenario_until_changes_are_accepted(replay, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/formats/harness-1", tmp_path, dirs_exist_ok=True)
    scenario = tmp_path / "explored/report-1-1-1.scenario.yaml"
    scenario.write_text(scenario.read_text() + "- result: success\n")
    assert len(replay("explored").result["assertions"]) == 1
    assert "report-1-1-1.scenario.yaml changed" in failures(replay("explored", "--strict", code=1))[0][1]
    replay("explored", "--rerun", "--accept")
    assert len(replay("explored", "--strict").result["assertions"]) == 2


def test_a_rerun_compares_the_files_made(record, replay, project):
    script = "cd outputs; echo 1 > a; echo 2 > b; echo 3 > c; echo $PWD > d; touch e; echo 4 > log-2026-01-31"
    cassette = record([RUN_SCRIPT, DONE], script=script)
    assert replay(cassette, "--rerun").result["warnings"] == []
    (project / "report/total.sh").write_text(
        "cd outputs; touch b e; echo 30 > c; echo $PWD > d; date | tee f > log-1-2-3"
    )
    done = replay(cassette, "--rerun", code=1)
    assert failures(done) == [
        ("diverged", "a recorded file was not made: outputs/a"),
        ("diverged", "a recorded file is now empty: outputs/b"),
    ]
    assert "outputs/c\n--- recorded\n+++ now\n-3\n+30" in done.result["warnings"][0]
    assert "a file that the recording does not have: outputs/f" in done.result["warnings"]


@pytest.mark.parametrize("folder", ["My Projects", "Kim's (old) $files"])
def test_the_example_reruns_in_any_folder(askgate, tmp_path, folder):
    askgate.cwd = shutil.copytree(ROOT / "examples/expense-summary", tmp_path / folder / "expense-summary")
    askgate("--run-dir", tmp_path / folder / "runs", "replay", ".", "--rerun", "--strict")


@pytest.mark.parametrize(("limit", "code"), [(150_000, 0), (50_000, 1), (1_000, 1)])
def test_record_writes_no_more_than_replay_reads(project, monkeypatch, capsys, limit, code):
    monkeypatch.setattr(format, "MAX_BYTES", limit)
    checks = [{"artifact_text": {"artifact": "outputs/2", "contains": "9999"}}]
    script = "for name in 1 2 3 4; do seq 10000 > outputs/$name; done"
    scenario = write_project(project, [RUN_SCRIPT, DONE], script=script, **{"assert": checks})
    assert run(["record", str(scenario)]) == code
    cassette, told = project / "cassettes/report.cassette.json", capsys.readouterr().err
    if code:
        assert ("too large" in told, cassette.exists()) == (True, False)
    else:
        assert "holds no text of 2 files" in told
        assert run(["replay", str(cassette)]) == 0
