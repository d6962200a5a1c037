"""The harness on each real agent, with a scripted model."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from askgate.harness.agents.acp import PRESETS
from tests.kit import ROOT, wait_until
from tests.kit.hosts import host_environment, hosts_path
from tests.kit.model import scripted_model
from tests.kit.runs import guard_of, processes_in, slow_guard

pytestmark = pytest.mark.hosts
every_preset = pytest.mark.parametrize("agent", PRESETS)

FORMAT = {"question": "Which format?", "header": "Format", "options": ["PDF", "HTML"]}
PARTS = {"question": "Which parts?", "options": ["Yes, all", "Intro", "End"], "multiSelect": True}
ASK_FORMAT = [{"ask": FORMAT}, {"say": "Got {{answer:Which format?}}."}]


def decisions(finished):
    return [(each["kind"], each["by"], each["delivered"]) for each in finished.result["decisions"]]


@every_preset
def test_a_multi_select_and_a_second_question_reach_the_model(skill, agent):
    turns = [{"ask": [FORMAT, PARTS]}, {"say": "{{answer:Which format?}} with {{answer:Which parts?}}."}]
    flags = ("--answer", "format=HTML", "--answer", "parts=Yes, all", "--answer", "parts=End")
    finished = skill.on(agent, *flags, turns=turns)
    assert finished.result["finalMessage"] == "HTML with Yes, all, End."
    assert finished.result["warnings"] == []
    assert decisions(finished) == [("question", "scripted", True)]


@every_preset
def test_parallel_questions_each_get_their_own_answer(skill, agent):
    sure = {"question": "Sure?", "options": ["Yes", "No"]}
    turns = [{"call": [{"ask": FORMAT}, {"ask": sure}]}, {"say": "{{answer:Which format?}} {{answer:Sure?}}"}]
    finished = skill.on(agent, "--answer", "format=HTML", "--answer", "Sure=No", turns=turns)
    assert finished.result["finalMessage"] == "HTML No"
    assert decisions(finished) == [("question", "scripted", True)] * 2


@pytest.mark.parametrize("agent", sorted(PRESETS.keys() - {"kimi"}))
def test_free_text_reaches_the_model(skill, agent):
    words = 'an "é" <book>'
    finished = skill.on(agent, turns=ASK_FORMAT, rules=[{"when_question": "format", "answer": words}])
    assert finished.result["finalMessage"] == f"Got {words}."


def test_free_text_that_kimi_drops_fails_the_verdict(skill):
    turns, rules = [{"ask": FORMAT}, {"say": "Done."}], [{"when_question": "format", "answer": "A book"}]
    finished = skill.on("kimi", turns=turns, rules=rules, code=1)
    assert decisions(finished) == [("question", "scripted", False)]
    assert "not free text" in finished.stderr


@every_preset
def test_a_question_that_no_rule_covers_is_never_approved_as_a_permission(skill, agent):
    rules = [{"when_tool": ".*", "decide": "allow"}]
    finished = skill.on(agent, turns=ASK_FORMAT, rules=rules, code=2)
    assert finished.json["error"]["category"] == "unanswered"
    assert "Which format?" in finished.json["error"]["message"]


@every_preset
def test_a_denied_command_does_not_run(skill, agent):
    turns = [{"shell": "touch made.txt"}, {"say": "Refused."}]
    finished = skill.on(agent, turns=turns, rules=[{"when_tool": "Bash", "decide": "deny"}])
    assert not (skill.work(finished) / "made.txt").exists()
    assert decisions(finished) == [("permission", "scripted", True)]
    assert finished.result["finalMessage"] == "Refused."


def write_turn(agent, path):
    if agent == "codex":
        return {"shell": f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+hi\n*** End Patch\nEOF"}
    tool, key = {"opencode": ("write", "filePath"), "kimi": ("Write", "path")}.get(agent, ("write_file", "file_path"))
    return {"call": {"tool": tool, "input": {key: path, "content": "hi\n"}}}


@every_preset
def test_the_policy_allows_writing_inside_the_workspace_only(skill, agent, tmp_path):
    turns = [write_turn(agent, "{{workspace}}/in.txt"), write_turn(agent, f"{tmp_path}/out.txt"), {"say": "Ok."}]
    finished = skill.on(agent, turns=turns)
    assert (skill.work(finished) / "in.txt").read_text() == "hi\n"
    assert not (tmp_path / "out.txt").exists()
    assert skill.events(finished, "tool_called")[0]["name"] == "Write"


@every_preset
def test_a_slash_prompt_loads_the_skill_and_a_prose_question_is_a_gate(skill, agent, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)  # In CI, runs lie inside a repository.
    load = [{"call": {"tool": "activate_skill", "input": {"name": "report"}}}] if agent == "gemini" else []
    turns = [*load, {"say": "Which city is it for?"}, {"say": "{{last_user}} from {{skill_dir}}"}]
    rules = [{"when_question": "city", "answer": "Oslo"}]
    finished = skill.on(agent, prompt="/reports:report now", turns=turns, rules=rules)
    assert finished.result["finalMessage"] == f"Oslo from {skill.work(finished)}/.agents/skills/report"


@every_preset
def test_an_agent_that_is_killed_at_a_gate_fails_the_run_and_leaves_no_process(skill, askgate, agent):
    run = skill.start_on(agent, "--decider-dir", "gates", turns=ASK_FORMAT)
    assert json.loads(askgate("gates", "gates", "--next").stdout)["kind"] == "question"
    descendants = psutil.Process(run.pid).children(recursive=True)
    (leader,) = [child for child in psutil.Process(run.pid).children() if child != guard_of(run)]
    leader.kill()
    finished = askgate.finish(run, 2)
    assert f"{agent} was killed by signal 9" in finished.json["error"]["message"]
    assert not list(filter(is_alive, descendants))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:  # A zombie can be reaped between the two calls.
        return False


@pytest.mark.parametrize("agent", ["opencode", "kimi"])  # They drop such a prompt, and report a success.
def test_a_mistyped_skill_is_named_and_the_model_gets_the_prompt(skill, agent):
    finished = skill.on(agent, prompt="/reports:reprot now", turns=[{"say": "Got {{last_user}}"}])
    assert finished.result["finalMessage"] == "Got /reports:reprot now"
    assert finished.result["warnings"] == [f"{agent} has no skill or command /reports:reprot; the nearest is /report"]


def test_a_command_of_the_agents_own_stays_one(skill):
    finished = skill.on("kimi", prompt="/help", turns=[])
    assert "/help" in finished.result["finalMessage"]
    assert finished.result["warnings"] == []


@every_preset
def test_the_model_hears_nothing_of_a_gate_whose_run_was_killed(skill, askgate, agent, tmp_path):
    with scripted_model({"turns": ASK_FORMAT}, tmp_path) as model:  # Here, so that it outlives the run.
        env = host_environment(agent, tmp_path / "home", tmp_path / "elsewhere", model.url)
        run = skill.start("--agent", agent, "--decider-dir", "gates", env=env)
        assert json.loads(askgate("gates", "gates", "--next").stdout)["kind"] == "question"
        with slow_guard(run):
            run.kill()
        wait_until(lambda: not processes_in(tmp_path / "runs"))
    assert model.calls == 1


@every_preset
def test_a_model_error_is_no_success(skill, agent):
    finished = skill.on(agent, turns=[{"error": 424, "say": "no model today"}], code=1)
    assert "no model today" in finished.result["finalMessage"]


# OpenCode is left out: with no login it turns to free models on the internet.
@pytest.mark.parametrize("agent", ["codex", "gemini", "qwen", "kimi"])
def test_an_agent_that_is_not_logged_in_says_so(skill, agent):
    error = skill.on(agent, code=2).json["error"]
    assert f"{agent} is not logged in" in error["message"]
    assert error["hint"] == PRESETS[agent].login_hint


def test_an_agent_that_drops_the_question_tool_in_an_untrusted_folder_does_not_pass(skill):
    env = {"PATH": hosts_path("gemini")}
    finished = skill("--agent-cmd", "gemini --acp --model x", turns=[{"say": "Done."}], env=env, code=2)
    assert "did not load askgate's question tool" in finished.json["error"]["message"]
    assert "does not trust" in finished.json["error"]["hint"]


def test_a_deny_rule_that_the_agent_never_asked_about_fails_the_run(skill):
    rules = [{"when_tool": "Bash", "decide": "deny"}]
    finished = skill.on("gemini", turns=[{"shell": "ls"}, {"say": "Done."}], rules=rules, code=2)
    assert "used Bash without asking" in finished.json["error"]["message"]


SUBAGENT_CALLS = {
    "qwen": {"tool": "agent", "input": {"description": "Make", "prompt": "Make a file", "run_in_background": False}},
    "kimi": {"tool": "Agent", "input": {"description": "Make", "prompt": "Make a file"}},
}


@pytest.mark.parametrize("agent", SUBAGENT_CALLS)
def test_a_sub_agents_request_is_a_gate(skill, agent):
    turns = [{"call": SUBAGENT_CALLS[agent]}, {"say": "Done."}]
    subagents = {"Make a file": [{"shell": "touch made.txt"}, {"say": "Made."}]}
    rules = [{"when_tool": "Agent|Bash", "decide": "allow"}]
    finished = skill.on(agent, turns=turns, subagents=subagents, rules=rules)
    assert (skill.work(finished) / "made.txt").exists()
    request = skill.events(finished, "gate_opened")[-1]["request"]
    assert (request["tool"], "touch made.txt" in str(request["input"])) == ("Bash", True)


def test_opencode_gets_no_sub_agent_whose_requests_would_hang(skill):
    task = {"description": "Make", "prompt": "Make a file", "subagent_type": "general"}
    finished = skill.on("opencode", turns=[{"call": {"tool": "task", "input": task}}, {"say": "{{last_result}}"}])
    assert "unavailable tool 'task'" in finished.result["finalMessage"]


def test_an_mcp_servers_form_is_a_form_and_no_question(skill, tmp_path):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("shop_server.py"))]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"shop": server}}))
    rules = [
        {"when_tool": "mcp__shop__order", "decide": "allow"},
        {"when_elicit": "size", "action": "accept", "content": {"size": "large"}},
    ]
    turns = [{"call": {"tool": "order"}}, {"say": "{{last_result}}"}]
    finished = skill.on("codex", "--mcp-config", "mcp.json", turns=turns, rules=rules)
    assert "ordered large" in finished.result["finalMessage"]
    assert decisions(finished) == [("permission", "scripted", True), ("elicit", "scripted", True)]


def test_an_agent_without_a_preset_runs_by_its_command(skill, tmp_path):
    """Hermes takes its endpoint only from a file, so the command writes that first."""
    (tmp_path / "hermes.py").write_text(
        "import os\n"
        "from tests.kit.hosts import host_environment\n"
        "url = os.environ['OPENAI_BASE_URL'].removesuffix('/v1')\n"
        "os.execvpe('hermes', ['hermes', 'acp'], host_environment('hermes', os.environ['HOME'], '.', url))"
    )
    command = shlex.join(["env", f"PYTHONPATH={ROOT}", sys.executable, str(tmp_path / "hermes.py")])
    finished = skill("--agent-cmd", command, "--answer", "format=HTML", turns=ASK_FORMAT)
    assert finished.result["finalMessage"] == "Got HTML."
    assert decisions(finished) == [("question", "scripted", True)]


@every_preset
def test_a_users_own_set_up_is_used_without_a_script(skill, agent, tmp_path):
    with scripted_model({"turns": ASK_FORMAT}, tmp_path) as model:
        env = host_environment(agent, tmp_path / "home", tmp_path / "elsewhere", model.url)
        name = {"opencode": "askgate/scripted", "qwen": "$runtime|openai|scripted(openai)"}.get(agent, "scripted")
        finished = skill("--agent", agent, "--model", name, "--answer", "format=HTML", env=env)
    assert finished.result["finalMessage"] == "Got HTML."
    assert "scripted" in skill.events(finished, "session_started")[0]["model"]
