"""A short conversation as each host stores it: a skill, a question and its answer, an assumption, and an edit."""

import json

from tests.kit import transcripts as claude

_QUESTION, _SAID = "Which format?", "Should I keep the old file? I'll assume so."
_ASKED = {"questions": [{"id": "a", "question": _QUESTION, "header": "Format", "options": [{"label": "PDF"}]}]}

_CLAUDE = [
    claude.command("report", "of March"),
    *claude.answered(_QUESTION, "PDF, HTML", multi_select=True),
    *claude.timed_out("Which year?"),
    claude.says(_SAID),
    claude.edits(),
    *claude.dismissed("Send it?"),
    {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "continue"}},
    claude.says("Which title do you want?"),
    claude.user("Sales"),
]


def _item(kind, **fields):
    return {"type": "response_item", "timestamp": "2026-01-01T00:00:00Z", "payload": {"type": kind, **fields}}


def _called(name, arguments, output):
    return [
        _item("function_call", name=name, call_id=name, arguments=json.dumps(arguments)),
        _item("function_call_output", call_id=name, output=json.dumps(output)),
    ]


_CODEX = [
    {"type": "session_meta", "payload": {"id": "s", "cwd": "/srv/shop", "source": "cli"}},
    _item("message", role="user", content=[{"text": "Write the report."}]),
    _item("message", role="user", content=[{"text": "<skill><name>report</name></skill>"}]),
    *_called("request_user_input", _ASKED, {"answers": {"a": {"answers": ["PDF"]}}}),
    *_called("request_user_input_async", {"questions": [{"title": "Year?", "options": ["2026"]}]}, {"accepted": True}),
    *_called("spawn_agent", {}, {"agent_id": "t"}),
    _item("message", role="assistant", content=[{"text": _SAID}]),
    _item("custom_tool_call", name="exec", call_id="c", input='tools.exec_command({cmd: "rm a"})'),
]

_ANSWER = {"functionResponse": {"response": {"output": '{"answers": {"0": "PDF"}}'}}}
_GEMINI_CALLS = [
    {"id": "a", "name": "activate_skill", "args": {"name": "report"}},
    {"id": "b", "name": "ask_user", "args": _ASKED, "status": "success", "result": [_ANSWER]},
]
_GEMINI = [
    {"sessionId": "s", "projectHash": "h", "kind": "main"},
    {"id": "1", "type": "user", "timestamp": "2026-01-01T00:00:00Z", "content": [{"text": "Write the report."}]},
    {"id": "2", "type": "gemini", "content": "", "toolCalls": _GEMINI_CALLS},
    {"id": "3", "type": "gemini", "content": _SAID, "toolCalls": [{"id": "c", "name": "write_file", "args": {}}]},
    {"$rewindTo": "2"},
]

_OPENCODE_PARTS = [
    {"type": "tool", "tool": "skill", "state": {"input": {"name": "report"}}},
    {"type": "tool", "tool": "question", "callID": "a", "state": {"input": _ASKED, "metadata": {"answers": [["PDF"]]}}},
    {"type": "text", "text": _SAID},
    {"type": "tool", "tool": "task", "state": {"output": "<task_result>I assumed euros.</task_result>"}},
]
_OPENCODE = [
    {"info": {"id": "1", "role": "user", "time": {"created": 1}}, "parts": [{"type": "text", "text": "Write it."}]},
    {"info": {"id": "2", "role": "assistant", "time": {"created": 2}}, "parts": _OPENCODE_PARTS},
]

TRANSCRIPTS = [[{"sessionId": "s", "cwd": "/srv/shop"} | line for line in _CLAUDE], _CODEX, _GEMINI, _OPENCODE]
