import json

import pytest

from tests.kit.projects import failures

OPTIONS = [{"label": label} for label in ("Yes, always", "Yes", "No")]
QUESTIONS = [{"question": "Keep it?", "header": "Keep", "options": OPTIONS, "multiSelect": True}]


def cowork_cassette(folder, *, version=12, sent="Yes, always, No", got="Yes, always, No", checks=(), **more):
    call = {"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": {"questions": QUESTIONS}}
    request = {"subtype": "can_use_tool", "tool_name": call["name"], "input": call["input"], "tool_use_id": "t1"}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "Answered."}
    events = [
        {"type": "control_request", "request_id": "r0", "request": {"subtype": "mcp_message", "message": {"id": 1}}},
        {"type": "stream_event", "event": {}},
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "control_request", "request_id": "r1", "request": request},
        {"type": "user", "message": {"content": [result]}, "tool_use_result": {"answers": {"Keep it?": got}}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Kept."}]}},
        {"type": "result", "subtype": "success", "result": "Kept."},
    ]
    response = {"request_id": "r1", "response": {"behavior": "allow", "updatedInput": {"answers": {"Keep it?": sent}}}}
    scenario = {"name": "keep", "prompt": "Go", "session": "gone.yaml", "fidelity": "protocol", "expect_denied": []}
    path = folder / "keep.cassette.json"
    content = {
        "generator": "cowork-harness",
        "cassetteVersion": version,
        "scenario": scenario | {"answers": [{"when_tool": "Bash", "allow_if": "true"}], "assert": list(checks)},
        "events": [json.dumps(event) for event in events],
        "controlOut": [json.dumps({"type": "control_response", "response": response})],
        "artifacts": [{"path": "outputs/a.json", "bytes": 8, "sha256": "0", "body": '{"n": 3}'}],
    }
    path.write_text(json.dumps(content | more))
    return path


@pytest.mark.parametrize("version", [9, 12])
def test_its_answers_stand_and_its_assertions_are_judged(replay, tmp_path, version):
    checks = [
        {"transcript_contains": "Kept"},
        {"artifact_json": {"artifact": "outputs/a.json", "path": "n", "equals": 3}},
    ]
    result = replay(cowork_cassette(tmp_path, version=version, checks=checks)).result
    assert result["decisions"][0]["detail"] == {"Keep it?": ["Yes, always", "No"]}
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed", "passed"]


@pytest.mark.parametrize(
    ("check", "more", "is_checked"),
    [
        ({"file_absent": "outputs/b.json"}, {}, True),
        ({"file_absent": "scratch/b.json"}, {}, False),
        ({"file_absent": "**/*.tmp"}, {}, False),
        ({"file_absent": "scratch/b.json"}, {"userVisibleRoots": ["outputs", "scratch"]}, True),
        ({"no_unexpected_files": ["outputs/*"]}, {"preRunHashes": {}}, True),
        ({"no_unexpected_files": ["outputs/*"]}, {"preRunHashes": {}, "preRunOrigin": "local-unreadable"}, False),
        ({"tool_no_error_if_called": "AskUser.*"}, {}, True),
        ({"tool_no_error_if_called": "^AskUser"}, {}, False),
        ({"tool_not_called": "Question"}, {}, False),
    ],
)
def test_nothing_passes_on_what_the_cassette_cannot_show(replay, tmp_path, check, more, is_checked):
    result = replay(cowork_cassette(tmp_path, checks=[check], **more), code=0 if is_checked else 1).result
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed" if is_checked else "not checked"]


@pytest.mark.parametrize(("change", "code"), [({"got": "No"}, "undelivered"), ({"sent": ""}, "unasked")])
def test_delivery_is_checked(replay, tmp_path, change, code):
    assert failures(replay(cowork_cassette(tmp_path, **change), code=1))[0][0] == code


@pytest.mark.parametrize(
    ("change", "flags", "reason"),
    [
        ({"version": 8}, [], "reads 9 to 12"),
        ({"checks": [{"egress_denied": "example.test"}]}, [], "egress_denied"),
        ({}, ["--rerun"], "does not record the model's responses"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(replay, tmp_path, change, flags, reason):
    assert reason in replay(cowork_cassette(tmp_path, **change), *flags, code=2).json["error"]["message"]
