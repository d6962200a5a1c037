"""Each command judges an assertion as the others do, or refuses it."""

import json

import pytest
import yaml

from askgate import UsageError, replay, run_scenario, run_skill
from tests.kit.projects import write_project
from tests.kit.runs import DONE, call, write_skill
from tests.kit.scenarios import write_scenario

CASSETTE = "cassettes/report.cassette.json"
ALLOW = [{"when_tool": "Bash|Write", "decide": "allow"}]
MISLEADING = [
    {"transcript_matches": "Finished|"},
    {"artifact_text": {"artifact": "outputs/a.json", "matches": "Total|"}},
    {"artifact_json": {"artifact": "outputs/a.json", "path": "rows[0].password", "exists": False}},
]
ALWAYS_TRUE = [{"task_count_min": 0}, {"no_unexpected_files": "./**"}]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "record", "explore"])
def test_a_live_command_refuses_what_cannot_fail_before_it_starts(askgate, tmp_path, command):
    scenario = write_scenario(tmp_path, checks=MISLEADING[:1])
    refusal = askgate("--run-dir", "runs", command, scenario, code=2).stderr
    assert "`transcript_matches: Finished|` cannot fail" in refusal
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("check", MISLEADING + ALWAYS_TRUE)
def test_the_python_api_refuses_it(tmp_path, check):
    with pytest.raises(UsageError, match="cannot"):
        run_scenario(write_scenario(tmp_path, checks=[check]))
    with pytest.raises(UsageError, match="cannot"):
        run_skill(write_skill(tmp_path), "Go", assertions=[check])


@pytest.mark.agent
def test_a_replay_never_passes_it_and_takes_a_glob_as_a_run_does(askgate, tmp_path):
    turns = [{"shell": """echo '{"rows": [{"password": 1}]}' > outputs/a.json; touch outputs/a.tmp"""}, DONE]
    scenario = write_project(tmp_path, turns, answers=ALLOW, **{"assert": [{"file_absent": "outputs/*.tmp"}]})
    assert "outputs/a.tmp" in askgate("record", scenario, "--allow-failing", code=1).stderr
    assert "outputs/a.tmp" in askgate("replay", CASSETTE, code=1).stderr

    (tmp_path / "checks.yaml").write_text(json.dumps(MISLEADING))
    assert "cannot fail" in askgate("replay", CASSETTE, "--assert-from", "checks.yaml", code=2).stderr

    scenario.write_text(json.dumps(json.loads(scenario.read_text()) | {"assert": MISLEADING + ALWAYS_TRUE}))
    outcomes = [checked.outcome for checked in replay(tmp_path / CASSETTE).assertions]
    assert outcomes == ["not checked"] * len(MISLEADING) + ["passed"] * len(ALWAYS_TRUE)


@pytest.mark.agent
def test_whatever_file_a_run_can_judge_its_recording_can_too(askgate, tmp_path):
    (tmp_path / "costs.csv").write_text("tea,12.5\n")
    made = [".claude/commands/ship.md", ".forge/changes/one/proposal.md"]
    turns = [call("Write", file_path=f"{{{{workspace}}}}/{path}", content="Ship it.") for path in made]
    turns += [{"shell": "seq 99999 > outputs/big; ln -s big outputs/link; touch outputs/.cache"}, DONE]
    checks = [
        *({"artifact_text": {"artifact": path, "contains": "Ship"}} for path in (*made, "**/*.md")),
        {"artifact_text": {"artifact": "uploads/costs.csv", "contains": "tea"}},
        {"artifact_text": {"artifact": "outputs/big", "matches": "^99999$"}},
        {"artifact_size": {"artifact": "outputs/link", "min": 500_000}},
        {"no_unexpected_files": "outputs/*"},
    ]
    session = {"skills": {"local": ["report"]}, "uploads": ["costs.csv"]}
    scenario = write_project(tmp_path, turns, answers=ALLOW, session=session, clarify=True, **{"assert": checks})
    askgate("record", scenario)
    scaffolded = yaml.safe_load(askgate("scaffold").stdout)["assert"]
    assert [one["file_exists"] for one in scaffolded if "file_exists" in one] == [*made, "outputs/big", "outputs/link"]
    askgate("replay", CASSETTE, "--strict")
    askgate("replay", CASSETTE, "--rerun", "--allow-unsandboxed")


@pytest.mark.agent
def test_a_leak_does_not_pass_in_a_replay_because_it_was_redacted(askgate, tmp_path):
    checks = [
        {"transcript_not_matches": r"hunter\d"},
        {"output_pattern": {"pattern": r"hunter\d", "present": False}},
        {"grader_regex": {"pattern": r"hunter\d", "match": "count:0"}},
        {"grader_tool_used": {"tool": "Write", "input_match": r"hunter\d", "min": 0, "max": 0}},
        {"file_absent": "outputs/hunter?.txt"},
    ]
    turns = [call("Write", file_path="{{workspace}}/outputs/hunter2.txt", content="x"), {"say": "The key is hunter2."}]
    scenario = write_project(tmp_path, turns, answers=ALLOW, **{"assert": checks})
    askgate("record", scenario, "--allow-failing", "--redact", "hunter2", code=1)
    assert "hunter2" not in (tmp_path / CASSETTE).read_text()
    assert [checked.outcome for checked in replay(tmp_path / CASSETTE).assertions] == ["not checked"] * len(checks)
