import json
import os
import shutil

import pytest

from tests.kit import ROOT
from tests.kit.projects import failures, write_project
from tests.kit.runs import DONE, FORMAT

EXAMPLE = ROOT / "examples/project-brief/cassettes/web-service.cassette.json"
NO_AGENT = {"ASKGATE_CLAUDE_BIN": "not-installed"}
PDF = [{"when_question": "format", "choose": "PDF"}]


@pytest.fixture
def cassette(record):
    turns = [{"ask": FORMAT}, {"shell": "echo {{answer:Which format?}} > outputs/a.txt"}, DONE]
    checks = [{"artifact_text": {"artifact": "outputs/a.txt", "contains": "PDF"}}, {"rules_all_used": True}]
    return record(turns, answers=PDF, **{"assert": checks})


@pytest.mark.agent
def test_a_replay_needs_no_agent_and_judges_changed_assertions_and_rules(askgate, cassette, replay, tmp_path):
    result = replay(cassette, env=NO_AGENT).result
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed", "passed"]
    assert (result["decisions"][0]["by"], result["nonDeterministic"], result["warnings"]) == ("replay", False, [])
    for fresh, code, message in [
        ("- transcript_contains: never said", "assertion", "never said"),
        ("{assert: [result: success], answers: [{when_question: format, choose: HTML}]}", "answer", "now give 'HTML'"),
        ("{assert: [result: success], answers: [{when_question: format, choose: DOC}]}", "answer", "is not offered"),
        ("{assert: [result: success], answers: [{when_question: colour, choose: PDF}]}", "answer", "none does now"),
    ]:
        (tmp_path / "fresh.yaml").write_text(fresh)
        ((found_code, found),) = failures(replay(cassette, "--assert-from", "fresh.yaml", code=1))
        assert (found_code, message in found) == (code, True)
    replay(cassette, "--html", "page.html", "--junit", "junit.xml")
    assert "Which format?" in (tmp_path / "page.html").read_text()


@pytest.mark.agent
def test_a_replay_keeps_the_names_of_checks_and_no_line_shows_a_password(askgate, project, replay):
    turns = [{"say": "What is the database password?"}, DONE]
    keys = {"answers": [{"when_question": "database", "answer": "madeUp4first"}]}
    scenario = write_project(project, turns, **keys, **{"assert": [{"name": "ends well", "result": "success"}]})
    recorded = askgate("record", scenario)
    assert "→ redacted-" in recorded.stderr and "madeUp4" not in recorded.stderr
    for flags in ([], ["--rerun"]):
        assert [check["assertion"] for check in replay(project, *flags).result["assertions"]] == ["ends well"]
    scenario.write_text(scenario.read_text().replace("madeUp4first", "madeUp4second"))
    changed = askgate("replay", project, code=1)
    assert "the rules now give 'redacted-" in changed.stderr and "madeUp4" not in changed.stderr


@pytest.mark.agent
def test_a_changed_skill_or_scenario_warns_and_fails_when_strict(cassette, replay, project):
    skill = project / "report/SKILL.md"
    skill.write_bytes(skill.read_bytes().replace(b"\n", b"\r\n"))
    assert replay(cassette, "--strict").json["ok"]
    skill.write_text("Other instructions.")
    scenario = project / "report.scenario.yaml"
    scenario.write_text(scenario.read_text().replace("/report", "Something else"))
    scenario_warning, skill_warning = replay(cassette).result["warnings"]
    assert "SKILL.md" in skill_warning
    assert "report.scenario.yaml changed since the recording (prompt)" in scenario_warning
    assert [code for code, _ in failures(replay(cassette, "--strict", code=1))] == ["stale", "stale"]


@pytest.mark.agent
def test_parallel_questions_and_labels_with_commas_stay_apart(record, replay):
    question = {"question": "Which one?", "options": ["Yes, always", "Yes", "No"], "multiSelect": True}
    rules = [{"when_question": "one", "nth": 2, "choose": ["Yes", "No"]}, {"when_question": "one", "choose": "first"}]
    cassette = record([{"call": [{"ask": question}, {"ask": question}]}, DONE], answers=rules)
    for flags in ([], ["--rerun"]):
        decisions = replay(cassette, *flags).result["decisions"]
        assert sorted(decision["detail"]["Which one?"] for decision in decisions) == [["Yes", "No"], ["Yes, always"]]


@pytest.mark.agent
def test_a_damaged_or_later_cassette_is_refused_and_the_others_are_still_judged(cassette, replay):
    text = cassette.read_text()
    without_gate = json.loads(text)
    without_gate["events"] = [event for event in without_gate["events"] if event["event"] != "gate_opened"]
    for name, content in {
        "a": text[: len(text) // 2],
        "b": text.replace('"version": 2', '"version": 3', 1),
        "c": "[" * 100_000,
        "d": "{}",
        "e": json.dumps(without_gate),
    }.items():
        cassette.with_name(f"{name}.cassette.json").write_text(content)
    *refused, whole = replay(cassette.parent, code=2).json["results"]
    reasons = ["is damaged", "reads up to 2", "is damaged", "is not a cassette", "is damaged"]
    assert [reason in result["error"]["message"] for reason, result in zip(reasons, refused, strict=True)] == [True] * 5
    assert whole["verdict"]["pass"]


@pytest.mark.agent
def test_fresh_assertions_do_not_inherit_the_waiver_of_a_stall(record, replay, tmp_path):
    cassette = record([{"say": "Which format?"}], **{"assert": [{"allow_stall": True}]})
    (tmp_path / "fresh.yaml").write_text("- result: success")
    assert failures(replay(cassette, "--assert-from", "fresh.yaml", code=1))[0][0] == "stalled"
    assert replay(cassette, "--assert-from", cassette.parents[1] / "report.scenario.yaml").json["ok"]


@pytest.mark.agent
def test_a_change_in_a_linked_folder_of_the_skill_is_noticed(record, replay, project):
    for folder in ("shared", "report"):
        (project / folder).mkdir(parents=True)
    (project / "shared/style.md").write_text("Be brief.")
    for link, target in {"report/shared": "../shared", "shared/loop": ".", "report/up": ".."}.items():
        (project / link).symlink_to(target)
    cassette = record([DONE])
    assert replay(cassette, "--strict").json["ok"]
    (project / "shared/style.md").write_text("Be thorough.")
    assert "(shared/style.md)" in replay(cassette).result["warnings"][0]


def test_a_folder_stands_for_its_own_cassettes_and_no_copies(replay, tmp_path):
    for folder in ("tests", "node_modules/a", ".hidden", "runs/1/work"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(EXAMPLE, tmp_path / folder)
    for name in ("status.json", "events.jsonl", "gates.jsonl"):
        (tmp_path / "runs/1" / name).touch()
    assert replay(".", tmp_path / "tests").result["runId"] == f"tests/{EXAMPLE.name}"


def test_a_scenario_is_not_called_a_damaged_cassette(replay):
    error = replay(ROOT / "examples/project-brief/web-service.scenario.yaml", code=2).json["error"]
    assert "is not a cassette" in error["message"]
    assert "Name its folder" in error["hint"]


@pytest.mark.parametrize("flag", ["--html", "--junit"])
def test_a_report_flag_without_its_file_name_overwrites_no_input(replay, tmp_path, flag):
    first, second = (shutil.copy(EXAMPLE, tmp_path / f"{name}.cassette.json") for name in "ab")
    assert "would overwrite" in replay(flag, first, second, code=2).json["error"]["message"]
    assert first.read_bytes() == second.read_bytes()


def test_a_report_never_replaces_what_is_no_file(replay, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    replay(EXAMPLE, "--junit", "pipe", code=2)
    assert (tmp_path / "pipe").is_fifo()
