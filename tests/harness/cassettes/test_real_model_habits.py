"""What real models set off is judged the same live, in a cassette and in a rerun."""

import json
from pathlib import Path

import pytest

from askgate.harness.endpoints.recorded import TokenCount
from askgate.harness.endpoints.replaying import replay_count
from askgate.harness.endpoints.server import Request
from tests.kit.projects import write_project
from tests.kit.runs import DONE, FORMAT, call, live_run

NOTES = {"think": "Private doubts.", "note": "I assumed USD."}
REFUSALS = [{"say": "First try.", "refuse": "cyber"}, {"say": "Second try.", "refuse": "cyber"}]


def outcomes(result):
    return [one["outcome"] for one in result["assertions"]]


def run(askgate, project, turns, assertions, code, **keys):
    scenario = write_project(project, turns, **{"assert": assertions}, **keys)
    return askgate("run", scenario, "--output-format", "json", code=code).result


@pytest.mark.agent
def test_a_note_is_said_and_thinking_is_not(record, replay):
    checks = [{"transcript_contains": "I assumed USD"}, {"transcript_not_contains": "Private"}]
    cassette = record([NOTES | {"shell": "true"}, DONE], **{"assert": checks})
    assert "Private" not in json.dumps(json.loads(cassette.read_text())["responses"])
    for flags in ((), ("--rerun",)):
        assert outcomes(replay(cassette, *flags).result) == ["passed", "passed"]


@pytest.mark.agent
def test_a_decider_sees_notes_but_not_what_was_retracted(askgate):
    with live_run(askgate, [*REFUSALS, NOTES | {"ask": FORMAT}, DONE]) as live:
        assert live.gate(1)["context"] == "First try.\nI assumed USD."
        live.answer(1, "--choose", "PDF")
        live.finish()


@pytest.mark.agent
def test_a_switch_of_models_is_warned_of_and_reruns(record, replay):
    checks = [{"transcript_not_contains": "Second try"}, {"transcript_contains": "Done."}]
    cassette = record([*REFUSALS, {"shell": "true"}, DONE], **{"assert": checks})
    for flags in ((), ("--rerun",)):
        result = replay(cassette, *flags).result
        assert outcomes(result) == ["passed", "passed"]
        assert "refused (cyber), and the agent switched to claude-" in str(result["warnings"])


@pytest.mark.agent
def test_a_read_that_has_its_tokens_counted_reruns_the_same(record, replay):
    turns = [{"shell": "seq -f 'line %g of a long file' 5000 > outputs/long.txt"}]
    cassette = record([*turns, call("Read", file_path="{{workspace}}/outputs/long.txt"), DONE])
    assert json.loads(cassette.read_text())["responses"][0]["token_counts"]
    assert replay(cassette, "--rerun").result["warnings"] == []


@pytest.mark.parametrize(
    ("recorded", "reply"),
    [([TokenCount(100, 7), TokenCount(1010, 505)], b"500"), ([], b"251"), ([TokenCount(1000, None)], b"not_found")],
)
def test_a_count_is_the_nearest_recorded_one(recorded, reply):
    assert reply in b"".join(replay_count(Request("POST", "/count_tokens", {}, b"x" * 1000), recorded).chunks)


@pytest.mark.agent
@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("seq 8000; echo Panic", "failed"),
        ("seq 8000", "passed"),
        ("seq 300000", "not checked"),
        ("seq 4000; echo Panic; seq 4000; false", "not checked"),
    ],
)
def test_a_large_output_is_judged_whole_or_not_at_all(askgate, project, command, outcome):
    grader = {"pattern": r"\d(\n|\\n)Panic", "match": "not_contains", "target": "trace"}
    checks = [{"tool_result_not_contains": "Panic"}, {"grader_regex": grader}]
    result = run(askgate, project, [{"shell": command}, DONE], checks, int(outcome != "passed"))
    assert outcomes(result) == [outcome] * 2


@pytest.mark.agent
def test_the_subagents_of_a_workflow_are_not_overlooked(askgate, project):
    script = "export const meta = {name: 'w', description: 'd'}\nreturn await agent('Count the files')"
    result = run(
        askgate,
        project,
        [call("Workflow", script=script), DONE, DONE],
        [{"subagent_tool_absent": "Bash"}, {"dispatch_count_max": 0}],
        1,
        model={"subagents": {"Count the files": [{"shell": "ls"}, {"say": "Three."}]}},
        answers=[{"when_tool": "Workflow", "decide": "allow"}],
    )
    assert "passed" not in outcomes(result)
    log = map(json.loads, Path(result["outDir"], "events.jsonl").read_text().splitlines())
    assert [(one["status"], one["output"]) for one in log if one["event"] == "subagent_finished"] == [
        ("completed", "Three.")
    ]
