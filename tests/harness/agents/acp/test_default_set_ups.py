"""Ways to ask and to act that only some agents have, or only with some models."""

import json
import sys
from pathlib import Path

import pytest

from tests.kit.runs import DONE, call

pytestmark = pytest.mark.hosts


def called(skill, finished):
    return [event["name"] for event in skill.events(finished, "tool_called")]


def test_kimis_background_question_is_no_pass(skill):
    questions = [{"question": "Which format?", "options": [{"label": "PDF"}, {"label": "HTML"}]}]
    turns = [call("AskUserQuestion", questions=questions, background=True), DONE]
    finished = skill.on("kimi", "--decider-dir", "gates", turns=turns, code=1)
    assert "Which format?" in finished.result["verdict"]["failures"][0]["message"]


def test_a_rule_sees_the_tool_behind_qwens_bridge(skill, tmp_path):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("shop_server.py"))]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"shop": server}}))
    rules = [{"when_tool": "mcp__shop__order", "decide": "deny"}, {"when_tool": ".*", "decide": "allow"}]
    turns = [call("tool_search", query="order"), call("tool_call", name="mcp__shop__order", arguments={}), DONE]
    finished = skill.on("qwen", "--mcp-config", "mcp.json", turns=turns, rules=rules)
    assert called(skill, finished) == ["tool_search", "mcp__shop__order"]
    assert finished.result["decisions"][-1]["detail"]["behavior"] == "deny"


def test_opencodes_patch_for_gpt_models_is_a_write(skill):
    patch = "*** Begin Patch\n*** Add File: {}\n+hi\n*** End Patch"
    turns = [*(call("apply_patch", patchText=patch.format(path)) for path in ("in.txt", "../out.txt")), DONE]
    finished = skill.on("opencode", "--model", "gpt-6", turns=turns)
    assert [(skill.work(finished) / path).exists() for path in ("in.txt", "../out.txt")] == [True, False]
    assert called(skill, finished)[0] == "Write"
    assert finished.result["warnings"] == []


def test_codexs_sub_agent_is_a_dispatch_and_its_request_a_gate(skill):
    spawn = call("spawn_agent", task_name="maker", message="Make a file", fork_turns="none")
    subagents = {"Make a file": [{"shell": "touch made.txt"}, {"say": "Made."}]}
    rules = [{"when_tool": "Bash", "decide": "allow"}]
    finished = skill.on("codex", turns=[spawn, call("wait_agent"), DONE], subagents=subagents, rules=rules)
    assert len(skill.events(finished, "subagent_started")) == 1
    assert (skill.work(finished) / "made.txt").exists()
