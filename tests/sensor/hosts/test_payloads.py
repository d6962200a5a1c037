"""Each host's payloads. Those of hosts that cannot run offline have the shape that their docs give."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from askgate.sensor import hosts
from tests.kit import BIN
from tests.kit.ledgers import change_path, claude_call, make_project, session_path, write_ledger

ASKED = {"questions": [{"id": "a", "header": "One", "question": "A?"}, {"id": "b", "header": "Two", "question": "B?"}]}
CANNED = "The user did not provide a response within the time limit. Use your best judgement."


def answered(name, **payload):
    found = hosts.named(name).answers({"tool_input": ASKED} | payload)
    return {question: answer for question, answer in found.items() if answer}


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("claude", {"tool_response": {"answers": {"B?": "x, y"}}}),
        ("claude", {"tool_response": {"answers": {"A?": "[No preference]", "B?": "x, y"}}}),
        (
            "claude",
            {"tool_response": {"answers": {"A?": "z", "B?": "x, y"}, "annotations": {"A?": {"unanswered": True}}}},
        ),
        ("opencode", {"answers": [[], ["x", "y"]]}),
        ("codex", {"tool_response": '{"answers": {"a": {"answers": []}, "b": {"answers": ["x", "y"]}}}'}),
        ("gemini", {"tool_response": {"llmContent": '{"answers": {"1": "x, y"}}'}}),
        ("qwen", {"tool_response": {"llmContent": "User has provided the following answers:\n\n**Two**: x, y"}}),
        ("kimi", {"tool_output": '{"answers": {"B?": "x, y"}}'}),
    ],
)
def test_a_skipped_question_has_no_answer_and_selections_are_joined(name, payload):
    assert answered(name, **payload) == {"B?": "x, y"}


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("claude", {"tool_response": {"answers": {"A?": "x"}, "afkTimeoutMs": 60000}}),
        ("codex", {"tool_response": '{"answers": {}}'}),
        ("gemini", {"tool_response": {"llmContent": "User dismissed the dialog."}}),
        ("qwen", {"tool_response": {"llmContent": "User has provided the following answers:\n\nNo valid answers."}}),
        ("hermes", {"tool_input": {"question": "A?"}, "tool_response": json.dumps({"user_response": CANNED})}),
    ],
)
def test_a_timed_out_empty_or_canned_answer_is_none(name, payload):
    assert answered(name, **payload) == {}


def test_qwens_prose_is_split_though_headers_repeat_and_answers_span_lines():
    asked = {"questions": [{"header": "Pick", "question": "A?"}, {"header": "Pick", "question": "B?"}]}
    response = {"llmContent": "Answers:\n\n**Pick**: one\nmore\n**Pick**: two"}
    assert answered("qwen", tool_input=asked, tool_response=response) == {"A?": "one\nmore", "B?": "two"}


def test_questions_that_arrive_as_a_string_open_nothing(askgate, tmp_path):
    payload = json.loads(claude_call(make_project(tmp_path), {"A?": ""}))
    payload["tool_input"]["questions"] = json.dumps(payload["tool_input"]["questions"])
    askgate("clarify-witness", "--hook", "claude", "--when", "before", input=json.dumps(payload))
    assert not session_path(tmp_path).exists()


_KEYS = st.sampled_from(
    ["tool_input", "tool_response", "questions", "question", "answers", "session_id", "cwd", "workspace_roots"]
)
_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(_KEYS, _JSON))
def test_a_payload_of_any_shape_gives_only_text(payload):
    for host in hosts.every():
        texts = [host.session_id(payload), host.call_id(payload), *host.folders(payload), *host.questions(payload)]
        assert all(isinstance(text, str) for text in [*texts, *host.answers(payload).values()])


@pytest.fixture
def root(tmp_path):
    write_ledger(session_path(make_project(tmp_path / "project")), "Use <b>bold</b>?")
    return tmp_path / "project"


@pytest.fixture
def notifications(tmp_path, monkeypatch):
    """There is no desktop here, so a stand-in takes the notifier's place."""
    log = tmp_path / "notifications"
    notifier = tmp_path / "bin/notify-send"
    notifier.parent.mkdir()
    notifier.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> '{log}'\n")
    notifier.chmod(0o755)
    monkeypatch.setenv("PATH", str(notifier.parent))
    return log


def run_hook(file, keys, payload, cwd):
    entry = json.loads((Path.home() / file).read_text())
    for key in keys:
        entry = entry[key]
    return subprocess.run(
        entry["command"], shell=True, cwd=cwd, input=json.dumps(payload), capture_output=True, text=True
    )


CURSOR = (".cursor/hooks.json", ("hooks", "stop", 0))


def cursor_payload(root):
    return {"conversation_id": "s1", "workspace_roots": [str(root)], "cursor_version": "2.0.77", "status": "completed"}


@pytest.mark.parametrize("name", ["cursor", "kiro", "antigravity", "windsurf"])
def test_a_host_that_shows_no_output_gets_a_notification_and_nothing_to_act_on(askgate, root, notifications, name):
    askgate("install", "--host", name)
    home = Path.home()
    done = {
        "cursor": lambda: run_hook(*CURSOR, cursor_payload(root), home / ".cursor"),
        "kiro": lambda: run_hook(
            ".kiro/hooks/askgate.json", ("hooks", 0, "action"), {"session_id": "s1", "cwd": str(root)}, home
        ),
        "antigravity": lambda: run_hook(
            ".gemini/config/hooks.json",
            ("askgate", "Stop", 0),
            {"conversationId": "s1", "workspacePaths": [str(root)], "fullyIdle": True},
            home / ".gemini/config",
        ),
        "windsurf": lambda: run_hook(
            ".codeium/windsurf/hooks.json",
            ("hooks", "post_cascade_response", 0),
            {"agent_action_name": "post_cascade_response", "trajectory_id": "s1"},
            root,
        ),
    }[name]()
    assert (done.returncode, done.stdout) == (0, "")
    assert "q1: Use <b>bold</b>?" in done.stderr
    assert "q1: Use &lt;b&gt;bold&lt;/b&gt;?" in notifications.read_text()


def test_cursor_also_runs_claude_codes_hook_and_warns_once(askgate, root, notifications):
    askgate("install", "--host", "claude", "--host", "cursor")
    claudes = run_hook(".claude/settings.json", ("hooks", "Stop", 0, "hooks", 0), cursor_payload(root), root)
    run_hook(*CURSOR, cursor_payload(root), root)
    assert claudes.stdout == ""
    assert notifications.read_text().count("q1: Use") == 1


def test_a_host_without_a_witness_does_not_name_claims(askgate, root, notifications):
    write_ledger(session_path(root), {"status": "answered", "evidence": "claimed"})
    assert askgate("clarify-gate", "--hook", "cursor", input=json.dumps(cursor_payload(root))).stderr == ""
    assert not notifications.exists()


def test_the_pre_commit_hook_warns_and_passes(askgate, root):
    write_ledger(change_path(root), "Which auth model?")
    askgate("init", "--host", "generic", cwd=root)
    (hook,) = yaml.safe_load((root / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    done = subprocess.run(hook["entry"], shell=True, cwd=root, capture_output=True, text=True, check=True)
    assert hook["verbose"], "pre-commit hides the output of a hook that passes."
    assert "q1: Which auth model?" in done.stdout


def test_devin_also_runs_claude_codes_hook_and_warns_once(askgate, root, notifications, monkeypatch):
    askgate("init", "--host", "claude", "--host", "windsurf", cwd=root)
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(root))
    monkeypatch.setenv("PATH", f"{notifications.parent / 'bin'}:{BIN}")
    payload = {"hook_event_name": "Stop", "session_id": "s1", "stop_hook_active": False}
    devins = run_hook(root / ".devin/hooks.v1.json", ("Stop", 0, "hooks", 0), payload, Path.home())
    claudes = run_hook(root / ".claude/settings.json", ("hooks", "Stop", 0, "hooks", 0), payload, root)
    assert (devins.returncode, devins.stdout, claudes.stdout) == (0, "", "")
    assert notifications.read_text().count("q1: Use") == 1
