"""Agents that are missing or misbehave."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from askgate.errors import RunError, UsageError
from askgate.harness.agents import acp
from askgate.harness.agents.factory import check_agent
from askgate.harness.agents.protocol import Launch
from askgate.harness.spec import RunSpec

pytestmark = pytest.mark.slow

ALLOW_ALL = [{"when_tool": ".*", "decide": "allow"}]
DONE = {"update": {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "Done."}}}
ASKING = {"questions": [{"question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]}]}


@pytest.fixture
def stand_in(skill, tmp_path):
    def run(steps, *flags, choice=("--agent", "qwen"), env=None, **options):
        """It is found on PATH as `qwen`, an agent that is not expected to load the question tool."""
        (tmp_path / "steps.json").write_text(json.dumps(steps))
        command = [sys.executable, Path(__file__).with_name("stand_in.py"), tmp_path / "steps.json"]
        (tmp_path / "qwen").write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
        (tmp_path / "qwen").chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "ASKGATE_SANDBOX": "off"} | (env or {})
        return skill(*choice, *flags, "--allow-unsandboxed", env=env, **options)  # It keeps notes beside the run.

    return run


def permission(call, *options, **more):
    offered = [{"optionId": name.lower(), "name": name, "kind": kind} for name, kind in options]
    return {"request": "session/request_permission", "params": {"toolCall": call, "options": offered}} | more


def result(call_id, text, status="completed"):
    fields = {"toolCallId": call_id, "status": status, "rawOutput": text}
    return {"update": {"sessionUpdate": "tool_call_update"} | fields}


def dressed_question(**more):
    options = [("Red", "allow_once"), ("Blue", "allow_once"), ("Skip", "reject_once")]
    return permission({"toolCallId": "interaction_1", "kind": "other", "title": "Which?"}, *options, **more)


def test_naming_the_presets_loads_neither_protocol_package():
    code = "import sys, askgate.harness.agents.acp; sys.exit('acp' in sys.modules or 'mcp' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_missing_extra_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "acp", None)
    with pytest.raises(RunError) as raised:
        spec = RunSpec(name="a", prompt="b", agent="qwen")
        acp.create_agent(Launch(spec=spec, workspace=tmp_path, private_dir=tmp_path))
    assert "[acp]" in raised.value.hint


def test_a_missing_agent_says_how_to_install_it(skill, tmp_path):
    error = skill("--agent", "gemini", env={"PATH": str(tmp_path)}, code=2).json["error"]
    assert error["message"] == "gemini was not found"
    assert "@google/gemini-cli" in error["hint"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--agent-cmd", "echo unknown flag"), "exited with code 0 before it had finished: unknown flag"),
        (("--agent-cmd", "agent 'acp"), "No closing quotation"),
        (("--agent", "qwen", "--max-budget-usd", "1"), "`--max-budget-usd` or `max_budget_usd` is not available"),
    ],
)
def test_what_cannot_work_is_named(skill, flags, words):
    assert words in skill(*flags, code=2).json["error"]["message"]


@pytest.mark.parametrize(
    "options",
    [
        {"agent": "codex", "project_guides": False},
        {"agent_cmd": "other acp", "project_guides": False},
        {"agent": "qwen", "history_file": "a.jsonl"},
        {"agent": "qwen", "append_system_prompt": "Be brief."},
        {"agent": "qwen", "disallowed_tools": ["Bash"]},
        {"agent": "qwen", "permission_mode": "plan"},
        {"agent": "qwen", "max_turns": 1},
        {"project_settings": True, "project_guides": False},
        {"clarify": True, "project_guides": False},
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options):
    with pytest.raises(UsageError, match=list(options)[1]):
        check_agent(RunSpec(name="a", prompt="b", setup=["true"], **options))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("die", "exited with code 3 before it had finished: out of memory"),
        ("flood", "limit of 64 MiB"),
        ({"update": {"sessionUpdate": "tool_call"}}, "cannot follow what qwen sent"),
    ],
)
def test_a_fault_in_mid_turn_is_named(stand_in, step, words):
    assert words in stand_in([step, DONE], code=2).json["error"]["message"]


def test_an_agent_that_ignores_the_question_tool_does_not_pass(stand_in):
    error = stand_in([DONE], choice=("--agent-cmd", "./qwen"), code=2).json["error"]
    assert "did not load askgate's question tool" in error["message"]


def test_a_plugins_hooks_are_not_dropped_silently(skill, stand_in):
    (skill.plugin / "hooks").mkdir()
    (warning,) = stand_in([DONE]).result["warnings"]
    assert "hooks is not loaded" in warning


def test_a_question_dressed_as_a_permission_is_answered_as_a_question(stand_in, tmp_path):
    steps = [dressed_question(), result("interaction_1", "The user chose Blue."), DONE]
    finished = stand_in(steps, "--answer", "Which=Blue", rules=ALLOW_ALL)
    assert json.loads((tmp_path / "reply.json").read_text())["result"]["outcome"]["optionId"] == "blue"
    assert [(each["kind"], each["delivered"]) for each in finished.result["decisions"]] == [("question", True)]


@pytest.mark.parametrize("after", [[result("interaction_1", "Red")], [result("interaction_1", "")], []])
def test_an_answer_that_the_agent_does_not_report_is_not_delivered(stand_in, after):
    finished = stand_in([dressed_question(), *after, DONE], "--answer", "Which=Blue", code=1)
    assert [each["delivered"] for each in finished.result["decisions"]] == [False]


@pytest.mark.parametrize("after", [[result("1", "Use your judgment.")], []])
def test_a_question_that_never_reaches_us_fails_the_verdict(stand_in, after):
    call = {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "question", "rawInput": ASKING}
    finished = stand_in([{"update": call}, *after, DONE], code=1)
    assert "Which?" in finished.result["verdict"]["failures"][0]["message"]


def test_a_gate_whose_call_times_out_is_withdrawn(skill, stand_in):
    steps = [dressed_question(wait=False), result("interaction_1", "Timed out", "failed"), DONE]
    finished = stand_in(steps, "--decider-dir", "gates", code=None)
    assert [event["id"] for event in skill.events(finished, "gate_withdrawn")] == ["gate-1"]
    assert finished.result["decisions"] == []


def test_a_question_whose_call_returns_without_the_answer_fails_the_verdict(stand_in):
    steps = [dressed_question(wait=False), result("interaction_1", "The answer comes later."), DONE]
    finished = stand_in(steps, "--decider-dir", "gates", code=1)
    assert [failure["code"] for failure in finished.result["verdict"]["failures"]] == ["unasked"]


def test_one_call_is_never_allowed_by_allowing_all(stand_in):
    call = {"toolCallId": "1", "kind": "execute", "title": "ls"}
    finished = stand_in([permission(call, ("Always", "allow_always")), DONE], rules=ALLOW_ALL, code=2)
    assert "just this one call" in finished.json["error"]["message"]


def test_a_changed_input_is_refused_rather_than_dropped(stand_in, tmp_path):
    (tmp_path / "helper.py").write_text(
        "import json\nreply = {'behavior': 'allow', 'updatedInput': {'command': 'ls'}}\n"
        "print(json.dumps(reply | {'id': json.loads(input())['id']}), flush=True)"
    )
    steps = [permission({"toolCallId": "1", "kind": "execute", "title": "rm x"}, ("Yes", "allow_once")), DONE]
    finished = stand_in(steps, "--decider-cmd", "python helper.py", code=2)
    assert "changes the input of Bash" in finished.json["error"]["message"]


def test_what_is_unknown_and_could_hide_a_gate_or_a_call_gets_one_warning(stand_in):
    unknown = [
        {"request": "cursor/ask_question", "params": ASKING},
        {"update": {"sessionUpdate": "subagent_spawned"}},
        {"notify": "_acme/did", "params": {"toolCallId": "1"}},
    ]
    harmless = [{"request": "craft/drainMidTurnQueue", "params": {}}, {"notify": "_auth/status_update", "params": {}}]
    warnings = stand_in([*unknown, *harmless, *unknown, DONE]).result["warnings"]
    assert [warning.split("'")[1] for warning in warnings] == ["cursor/ask_question", "subagent_spawned", "_acme/did"]


@pytest.mark.parametrize("request_name", ["session/new", "session/prompt"])
def test_advertised_logins_are_tried_in_turn(stand_in, request_name):
    env = {"LOGINS": json.dumps([{"id": "fails"}, {"id": "works"}]), "NEEDS_LOGIN_FOR": request_name}
    assert stand_in([DONE], env=env).result["finalMessage"] == "Done."


def test_a_login_that_needs_a_terminal_is_left_to_the_user(stand_in):
    logins = [{"id": "fails"}, {"id": "works", "type": "terminal"}]
    env = {"LOGINS": json.dumps(logins), "NEEDS_LOGIN_FOR": "session/new"}
    assert "qwen is not logged in" in stand_in([DONE], env=env, code=2).json["error"]["message"]
