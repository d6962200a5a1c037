import json
from pathlib import Path

import pytest

from tests.kit.form_server import write_mcp_config
from tests.kit.model import scripted_model, write_script
from tests.kit.projects import failures
from tests.kit.runs import DONE, FORMAT, call, live_run, login

pytestmark = pytest.mark.agent

RUN_SCRIPT = {"shell": "sh {{skill_dir}}/total.sh"}
PDF = [{"when_question": "format", "choose": "PDF"}]


@pytest.fixture
def rerun(replay):
    return lambda *arguments, **options: replay(*arguments, "--rerun", **options)


def test_from_a_driven_run_to_a_broken_script(askgate, replay, rerun, tmp_path, project):
    project.mkdir()
    askgate.cwd = project
    turns = [
        call("Skill", skill="report"),
        {"ask": FORMAT},
        RUN_SCRIPT,
        call("Read", file_path="{{workspace}}/outputs/n"),
        DONE,
    ]
    (project / "report").mkdir()
    (project / "report/total.sh").write_text("echo 42 > outputs/n")
    with live_run(askgate, [DONE], "--model-script", write_script(project, turns)) as run:
        run.gate(1)
        run.answer(1, "--choose", "HTML")
        out_dir = run.finish().result["outDir"]
    askgate("scaffold", out_dir, "--out", "pinned.scenario.yaml")
    askgate("record", "pinned.scenario.yaml")
    askgate.cwd, moved = tmp_path, project.rename(tmp_path / "another checkout")
    (moved / "model-script.yaml").unlink()
    assert replay(moved, "--strict", env={"ASKGATE_CLAUDE_BIN": "not-installed"}).json["ok"]
    assert Path(rerun(moved, "--strict").result["outDir"], "work/outputs/n").read_text() == "42\n"

    (moved / "report/total.sh").write_text("echo 'no such column: total' >&2; exit 1")
    assert replay(moved).json["ok"]
    done = rerun(moved, code=1)
    code, message = failures(done)[0]
    assert code == "diverged"
    assert "a call that worked now fails: Bash sh /@skill1/total.sh" in message
    assert "+no such column: total" in done.stderr


def test_changed_output_is_only_shown_unless_an_assertion_minds(record, rerun, project):
    checks = [{"artifact_text": {"artifact": "outputs/n", "contains": "42"}}]
    cassette = record([RUN_SCRIPT, DONE], script="date +%N; echo 42 > outputs/n", **{"assert": checks})
    assert "the output changed" in rerun(cassette).result["warnings"][0]
    (project / "report/total.sh").write_text("echo 41 > outputs/n")
    assert failures(rerun(cassette, code=1))[0][0] == "assertion"


def test_calls_follow_a_file_name_of_another_day(record, rerun, project):
    script = "name=$PWD/outputs/report-{}-$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')x1.md; echo hi > $name; echo $name"
    cassette = record([RUN_SCRIPT, call("Read", file_path="{{last_result}}"), DONE], script=script.format("2026-01-31"))
    (project / "report/total.sh").write_text(script.format("2026-02-01"))
    log = Path(rerun(cassette).result["outDir"], "events.jsonl").read_text().splitlines()
    (read,) = [event for event in map(json.loads, log) if event.get("name") == "Read"]
    assert "report-2026-02-01-" in read["input"]["file_path"]


@pytest.mark.parametrize("delay_ms", [0, 700])
def test_subagents_and_parallel_calls_keep_their_places(record, rerun, delay_ms):
    start = [call("Agent", description=name, prompt=f"Count the {name}")["call"] for name in ("apples", "pears")]
    subagents = {
        name: [{"shell": f"echo {name} > outputs/{name}", "delay_ms": delay_ms * slowness}, {"say": f"Counted {name}."}]
        for slowness, name in enumerate(("apples", "pears"), 1)
    }
    turns = [{"call": start}, {"call": [{"shell": "echo one"}, {"ask": FORMAT}]}, {"say": "Waiting."}, DONE, DONE]
    checks = [{"file_exists": "outputs/apples"}, {"file_exists": "outputs/pears"}]
    cassette = record(turns, model={"subagents": subagents}, answers=PDF, **{"assert": checks})
    recorded = [event for event in json.loads(cassette.read_text())["events"] if event["event"] == "turn_ended"]
    for _ in range(2):
        assert rerun(cassette).result["finalMessage"] == recorded[-1]["text"]


def test_prose_answers_and_denials_are_given_again(record, rerun):
    rules = [{"when_question": "title", "answer": "Q3"}, {"when_tool": "Bash", "decide": "deny"}]
    cassette = record([{"say": "Which title?"}, {"shell": "ls"}, {"say": "Called {{last_user}}."}], answers=rules)
    result = rerun(cassette).result
    assert [(one["kind"], one["by"], one["delivered"]) for one in result["decisions"]] == [
        ("question", "replay", True),
        ("permission", "replay", True),
    ]


def test_a_missing_response_never_falls_through_to_the_real_model(record, rerun, project):
    cassette = record([RUN_SCRIPT, DONE])
    content = json.loads(cassette.read_text())
    content["responses"].pop()
    cassette.write_text(json.dumps(content))
    with scripted_model({"turns": [DONE] * 3}, project) as real:
        assert "where the recording did not, after '42'" in failures(rerun(cassette, env=login(real), code=1))[0][1]
    assert real.requests == []


def test_a_cassette_alone_grants_nothing_outside_the_workspace(record, rerun, tmp_path):
    allow = [{"when_tool": "Write", "decide": "allow"}]
    cassette = record([call("Write", file_path=str(tmp_path / "outside"), content="x"), DONE], answers=allow)
    (tmp_path / "outside").unlink()
    assert failures(rerun(cassette, code=1))[0][0] == "not granted"
    assert not (tmp_path / "outside").exists()
    (tmp_path / "grants.yaml").write_text(json.dumps(allow))
    rerun(cassette, "--answer-policy", "grants.yaml")
    assert (tmp_path / "outside").exists()


def test_a_form_is_filled_again_and_a_dead_server_is_caught(record, rerun, project, tmp_path):
    project.mkdir()
    config = write_mcp_config(project)
    rules = [
        {"when_tool": "mcp__*", "decide": "allow"},
        {"when_elicit": "forms", "action": "accept", "content": {"name": "A"}},
    ]
    session = {"skills": {"local": ["report"]}, "mcp": {"config": config.name}}
    cassette = record([call("mcp__forms__register"), DONE], answers=rules, session=session)
    (tmp_path / "grants.yaml").write_text(json.dumps(rules))
    assert rerun(cassette, "--answer-policy", "grants.yaml").result["decisions"][1]["detail"]["content"] == {
        "name": "A"
    }
    config.write_text(json.dumps({"mcpServers": {"forms": {"command": "false"}}}))
    assert "forms no longer starts" in failures(rerun(cassette, code=1))[0][1]


def test_it_needs_the_sandbox_or_consent(record, rerun):
    cassette, unsandboxed = record([RUN_SCRIPT, DONE]), {"ASKGATE_SANDBOX": "off"}
    assert "--allow-unsandboxed" in rerun(cassette, env=unsandboxed, code=2).json["error"]["hint"]
    assert rerun(cassette, "--allow-unsandboxed", env=unsandboxed).json["ok"]


def test_a_broken_hook_or_manifest_is_caught(record, rerun, project):
    plugin = project / "plugin"
    (plugin / "hooks").mkdir(parents=True)
    (plugin / ".claude-plugin").mkdir()
    (plugin / ".claude-plugin/plugin.json").write_text('{"name": "checks"}')

    def set_hooks(*commands):
        entries = [{"hooks": [{"type": "command", "command": command}]} for command in commands]
        (plugin / "hooks/hooks.json").write_text(json.dumps({"hooks": {"PostToolUse": entries}}))

    set_hooks("true")
    cassette = record([{"shell": "echo hi"}, DONE], prompt="Go", session={"plugins": {"local_plugins": ["plugin"]}})
    assert rerun(cassette).json["ok"]
    set_hooks("no-such-linter")
    assert "now fails" in failures(rerun(cassette, code=1))[0][1]
    set_hooks()
    assert "did not run" in failures(rerun(cassette, code=1))[0][1]
    (plugin / ".claude-plugin/plugin.json").write_text("{")
    assert "load" in dict(failures(rerun(cassette, code=1)))


def test_redaction_neither_fails_an_assertion_nor_hides_a_new_leak(record, rerun, project):
    project.mkdir()
    (project / ".askgate-redact").write_text(r"CUST-\d+")
    checks = [
        {"artifact_text": {"artifact": "outputs/CUST-1", "contains": "CUST-2"}},
        {"tool_result_not_matches": r"CUST-\d"},
    ]
    cassette = record([RUN_SCRIPT, DONE], script="echo CUST-2 > outputs/CUST-1", **{"assert": checks})
    assert rerun(cassette).json["ok"]
    (project / "report/total.sh").write_text("echo CUST-2 | tee outputs/CUST-1")
    assert [checked["outcome"] for checked in rerun(cassette, code=1).result["assertions"]] == ["passed", "failed"]


def test_a_failure_after_a_background_command_names_that_as_a_possible_cause(record, rerun, project):
    cassette = record([call("Bash", command="true", run_in_background=True), RUN_SCRIPT, DONE, DONE])
    assert "/tasks/b00000001.output" in cassette.read_text()
    (project / "report/total.sh").write_text("exit 1")
    assert "starts a command in the background" in rerun(cassette, code=1).stderr


def test_a_refusal_names_its_cassette(record, rerun, project):
    cassette = record([DONE])
    (project / "report").rename(project / "renamed")
    assert rerun(cassette, code=2).json["error"]["message"].startswith(f"{cassette}: the skill folder")
