"""What skills and plugins can do besides instructing the model."""

import json
import os
from pathlib import Path

import pytest

from tests.kit.form_server import write_mcp_config
from tests.kit.projects import failures, write_project
from tests.kit.runs import DONE, FORMAT, UNTIL_RELEASED, call, finished_run, live_run

pytestmark = pytest.mark.agent


def run_command_skill(askgate, front_matter, body, code, **keys):
    scenario = write_project(askgate.cwd, [DONE], **keys)
    (askgate.cwd / "report/SKILL.md").write_text(
        f"---\nname: report\ndescription: Reports.\n{front_matter}\n---\n{body}"
    )
    return askgate("run", scenario, "--output-format", "json", code=code)


def test_a_skill_whose_inline_command_fails_does_not_pass(askgate):
    done = run_command_skill(askgate, "allowed-tools: Bash", "Data: !`sh no-such-script.sh`", code=1)
    ((code, message),) = failures(done)
    assert code == "agent"
    assert "no-such-script.sh" in message


@pytest.mark.parametrize(("allowed", "code"), [("Read", 1), ("Write", 0)])
def test_a_forked_skill_is_a_subagent_and_fails_if_it_is_denied_unasked(askgate, allowed, code):
    turns = [call("Write", file_path="{{workspace}}/outputs/a", content="a"), DONE]
    keys = {"model": {"subagents": {"Work apart": turns}}, "assert": [{"subagent_tool_used": "Write"}]}
    done = run_command_skill(askgate, f"context: fork\nallowed-tools: {allowed}", "Work apart.", code, **keys)
    assert (done.result["assertions"][0]["outcome"], done.result["warnings"]) == ("passed", [])
    assert ("Denied without asking: Write" in done.stderr) == bool(code)


@pytest.mark.parametrize("flags", [(), ("--clarify",)])
def test_a_plugins_own_servers_start_and_none_of_the_users(askgate, tmp_path, flags):
    (tmp_path / "tools/.claude-plugin").mkdir(parents=True)
    (tmp_path / "tools/.claude-plugin/plugin.json").write_text('{"name": "tools"}')
    write_mcp_config(tmp_path / "tools").rename(tmp_path / "tools/.mcp.json")
    user, local, project = ({"mcpServers": {name: {"command": "false"}}} for name in ("user", "local", "project"))
    (tmp_path / ".git").mkdir()
    (tmp_path / ".mcp.json").write_text(json.dumps(project))
    Path(os.environ["HOME"], ".claude.json").write_text(json.dumps(user | {"projects": {str(tmp_path): local}}))
    done, _ = finished_run(askgate, [DONE], "--plugin", "tools", *flags)
    log = map(json.loads, Path(done.result["outDir"], "events.jsonl").read_text().splitlines())
    (servers,) = (event["mcp_servers"] for event in log if event["event"] == "session_started")
    assert servers == {"plugin:tools:forms": "connected"}


def test_a_background_command_is_waited_for(askgate):
    start = call("Bash", command=f"{UNTIL_RELEASED}; echo built > outputs/a", run_in_background=True)
    with live_run(askgate, [start, {"say": "I will wait for it."}, DONE], "--on-unanswered", "fail") as run:
        run.release_after_a_turn()
        done = run.finish()
    assert (done.result["finalMessage"], done.result["warnings"]) == ("Done.", [])
    assert Path(done.result["outDir"], "work/outputs/a").read_text() == "built\n"


def test_a_question_does_not_wait_for_a_background_command(askgate):
    start = call("Bash", command="sleep 600", run_in_background=True)
    done, _ = finished_run(askgate, [start, {"say": "Which port?"}], "--timeout", 60000, code=1)
    assert failures(done)[0][0] == "stalled"
    assert done.result["warnings"] == ["stopped while it ran in the background: sleep 600"]


def test_what_the_agent_passes_over_is_reported(askgate, tmp_path):
    (tmp_path / "mcp.json").write_text('{"mcpServers": {"db": {"command": "false"}}}')
    session = {"skills": {"local": ["report"]}, "mcp": {"config": "mcp.json"}, "effort": "hihg"}
    done = run_command_skill(askgate, "", "Report.", 1, prompt="/reprot now", session=session)
    server, effort = done.result["warnings"]
    assert server == "the MCP server db did not start"
    assert "hihg" in effort
    assert failures(done) == [
        ("load", "the agent had no tool of the MCP server db"),
        ("load", "the prompt's /reprot did not load a skill; write /report:report"),
    ]


def test_a_missing_login_points_to_doctor(askgate, tmp_path):
    done, _ = finished_run(askgate, [DONE], env={"ANTHROPIC_API_KEY": ""}, code=1)
    assert "askgate doctor" in done.stderr


def test_a_question_that_the_agent_refuses_and_never_mends_is_warned_of(askgate):
    lone, mended = ({"question": text, "options": ["Yes"]} for text in ("Go on?", "Which format?"))
    turns = [{"ask": lone}, {"ask": mended}, {"ask": FORMAT}, DONE]
    done, _ = finished_run(askgate, turns, "--answer", "format=PDF")
    assert done.result["warnings"] == ["the agent refused a malformed question, so nobody saw it: Go on?"]
