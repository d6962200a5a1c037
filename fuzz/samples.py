"""The valid inputs that each target starts from."""

import json
from pathlib import Path

import yaml

from fuzz.model_samples import MODEL_SAMPLES
from fuzz.suite_samples import SUITES
from fuzz.transcript_samples import TRANSCRIPTS

ROOT = Path(__file__).parents[1]

_OPTIONS = [{"label": "Yes, always"}, {"label": "Yes (Recommended)", "description": "Once"}, {"label": "No"}]
_QUESTIONS = [
    {"id": "a", "question": "Keep it?", "header": "Keep", "options": _OPTIONS, "multiSelect": True},
    {"id": "b", "question": "Tell them?", "header": "Tell", "options": _OPTIONS},
]
_ANSWERS = {"Keep it?": "Yes, always", "Tell them?": "No"}
_SCHEMA = {"type": "object", "properties": {"name": {"type": "string", "pattern": "^A"}}, "required": ["name"]}


def _request(request_id, subtype, **fields):
    return {"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}}


def _said(who, *blocks, **fields):
    return {"type": who, "message": {"content": list(blocks)}, **fields}


def _system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


_LINES = [
    _system("init", model="m", tools=["Bash"], mcp_servers=[{"name": "shop", "status": "connected"}]),
    _said("assistant", {"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": {"questions": _QUESTIONS}}),
    _request("r1", "can_use_tool", tool_name="AskUserQuestion", input={"questions": _QUESTIONS}, tool_use_id="t1"),
    _said("user", {"type": "tool_result", "tool_use_id": "t1", "content": []}, tool_use_result={"answers": _ANSWERS}),
    _said("assistant", {"type": "tool_use", "id": "t2", "name": "Bash", "input": {"command": "ls"}}),
    _request("r2", "hook_callback", input={"tool_name": "Bash", "tool_input": {"command": "ls"}}),
    _request("r3", "can_use_tool", tool_name="Write", input={"file_path": "a.txt"}, tool_use_id="t2"),
    _request("r4", "elicitation", mcp_server_name="shop", message="Who?", requested_schema=_SCHEMA),
    _request("r5", "request_user_dialog", dialog_kind="refusal_fallback_prompt", payload={"model": "other"}),
    {"type": "control_cancel_request", "request_id": "r5"},
    _system("task_started", task_id="k", tool_use_id="t3", subagent_type="reader"),
    _system("task_notification", task_id="k", status="completed"),
    _system("hook_response", hook_name="Stop", stdout='{"decision": "block"}', exit_code=0),
    _said("assistant", {"type": "text", "text": "Which one?\n1. `a`\n2. b"}),
    {"type": "result", "subtype": "success", "result": "Which one?", "modelUsage": {"m": {"inputTokens": 1}}},
    _system("session_state_changed", state="idle"),
]
_EXCHANGES = [
    ({"kind": "question", "questions": _QUESTIONS}, {"answers": {"Keep it?": [1, {"text": "a"}], "Tell them?": "yes"}}),
    ({"kind": "question", "questions": [{"question": "Why?"}], "prose": True}, {"end": True}),
    (
        {"kind": "permission", "tool": "WebFetch", "input": {"url": "http://a"}},
        {"behavior": "allow", "grant": "domain"},
    ),
    ({"kind": "dialog", "dialogKind": "retry", "payload": {}}, {"behavior": "ok", "choice": "other"}),
    (
        {"kind": "elicit", "server": "s", "prompt": "?", "schema": _SCHEMA},
        {"action": "accept", "content": {"name": "A"}},
    ),
]
_PAYLOAD = {"session_id": "s1", "tool_use_id": "t1", "tool_input": {"questions": _QUESTIONS}}
_RESPONSES = [
    {"tool_response": {"answers": _ANSWERS, "annotations": {"Keep it?": {"unanswered": True}}}},
    {"answers": [["No"], ["Yes", "No"]]},
    {"tool_response": {"answers": {"a": {"answers": ["No"]}}}},
    {"tool_response": {"llmContent": '{"answers": {"1": "No"}}'}},
    {"tool_response": {"llmContent": "User has provided the following answers:\n\n**Tell**: No"}},
    {"tool_output": json.dumps({"answers": _ANSWERS}), "workspace_roots": ["a"], "conversation_id": "c"},
]
_COWORK_CASSETTE = {
    "cassetteVersion": 12,
    "scenario": {"name": "keep", "prompt": "Go", "assert": [{"result": "success"}]},
    "events": [json.dumps(line) for line in _LINES],
    "controlOut": [
        json.dumps({"type": "control_response", "response": {"request_id": request_id, "response": response}})
        for request_id, response in {"r1": {"updatedInput": {"answers": _ANSWERS}}, "r3": {"behavior": "deny"}}.items()
    ],
    "artifacts": [{"path": "outputs/a.json", "body": "{}"}],
}


def _encoded(*documents):
    return [json.dumps(document).encode() for document in documents]


def _files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def _every_assertion():
    from askgate.harness.checks import KINDS  # Not before atheris is ready to instrument it.

    assertions = [{key: yaml.safe_load(kind.example)} for key, kind in KINDS.items()]
    return [assertions[start::4] for start in range(4)]


def _scenarios():
    written = _files("tests/fixtures/formats/scenario-*.yaml", "examples/*/*.scenario.yaml")
    return written + [yaml.safe_dump({"prompt": "Go.", "assert": some}).encode() for some in _every_assertion()]


def _cassettes():
    recorded = _files("examples/*/cassettes/*.json")
    bare = json.loads(recorded[0]) | {"responses": None}
    judged = [bare | {"scenario": bare["scenario"] | {"assert": some}} for some in _every_assertion()]
    return recorded + _encoded(_COWORK_CASSETTE, *judged)


SAMPLES = {
    "stream": lambda: _encoded(_LINES),
    "replies": lambda: _encoded(*([{"id": "g"} | part for part in exchange] for exchange in _EXCHANGES)),
    "hooks": lambda: _encoded(*(_PAYLOAD | response for response in _RESPONSES)),
    "cassettes": _cassettes,
    "scenarios": _scenarios,
    "ledgers": lambda: _files("tests/fixtures/formats/ledger-*.yaml"),
    "suites": lambda: _encoded(*SUITES),
    "transcripts": lambda: _encoded(*TRANSCRIPTS),
    **MODEL_SAMPLES,
}
