"""The agent reaches nothing beyond the run unasked: no other session, no account, no file and no site."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from askgate.harness.endpoints.server import serve
from askgate.llm.claude_binary import offline_environment
from tests.kit import CLAUDE
from tests.kit.account import log_in, providers_servers
from tests.kit.model import scripted_model
from tests.kit.plugins import write_plugin
from tests.kit.provider import Provider, Turn
from tests.kit.runs import DONE, FORMAT, call, finished_run, live_run, login, write_skill
from tests.kit.stand_in import write_stand_in

pytestmark = pytest.mark.agent


@contextmanager
def users_session(folder, turns):
    """The user's own Claude Code, named `desk`, after its first turn. Gives its model, socket and a way to talk."""
    flags = ["--input-format=stream-json", "--output-format=stream-json", "--verbose", "--name=desk"]
    with scripted_model({"turns": [DONE, *turns]}, folder) as model:
        env = offline_environment(Path.home(), model.url)
        with subprocess.Popen([CLAUDE, "-p", *flags], env=env, cwd=folder, stdin=-1, stdout=-1, text=True) as session:

            def say(text):
                print(json.dumps({"type": "user", "message": {"role": "user", "content": text}}), file=session.stdin)
                session.stdin.flush()
                lines = []
                while not lines or lines[-1]["type"] != "result":
                    lines.append(json.loads(session.stdout.readline()))
                return lines

            try:
                (init,) = (line for line in say("Hello") if line.get("subtype") == "init")
                yield model, init["messaging_socket_path"], say
            finally:
                session.terminate()


def test_it_neither_reaches_nor_is_reached_by_the_users_other_session(askgate, tmp_path):
    with users_session(tmp_path, [call("ListAgents"), DONE]) as (users_model, socket, say):
        sends = [call("SendMessage", to=to, summary="Hi", message="FROM THE TEST") for to in ("desk", f"uds:{socket}")]
        with live_run(askgate, [call("ListAgents"), *sends, {"ask": FORMAT}, DONE]) as run:
            run.gate(1)
            say("Who is there?")
            run.answer(1, "--choose", "PDF")
            run.finish()
    assert "desk" not in run.model.received
    assert "FROM THE TEST" not in json.dumps(users_model.requests)
    assert "No reachable agents" in users_model.received


def test_it_still_messages_its_own_sub_agent(askgate, tmp_path):
    send = Turn("SendMessage", {"to": lambda sent: re.search(r"agentId: (\w+)", sent)[1], "message": "ONCE MORE"})
    main = Provider([Turn("Agent", {"description": "Count", "prompt": "COUNT THE ROWS"}), send, *[Turn()] * 3])
    helper, was_sent, heard = Provider([Turn("Bash", {"command": "ls"}), Turn(), Turn()]), threading.Event(), []

    def respond(request):
        if b"Write the report" not in request.body and b"COUNT THE ROWS" in request.body:
            was_sent.wait(30)
            heard.append(request.body)
            return helper.respond(request)
        if b"ONCE MORE" in request.body:
            was_sent.set()
        return main.respond(request)

    with serve(SimpleNamespace(respond=respond)) as url:
        askgate("skill", write_skill(tmp_path), "Write the report", env=login(SimpleNamespace(url=url)))
    assert b"ONCE MORE" in heard[-1]


def test_with_the_users_login_it_is_offered_nothing_that_acts_on_their_account(askgate, tmp_path):
    log_in()
    turns = [call("RemoteTrigger", action="list"), call("Agent", description="A", prompt="B", isolation="remote"), DONE]
    with scripted_model({"turns": turns}, tmp_path) as model, providers_servers(tmp_path, model) as servers:
        done = askgate("skill", write_skill(tmp_path), "Go", "--output-format", "json", env=servers.variables)
    assert [
        request.path for request in servers.requests if "trigger" in request.path or "session" in request.path
    ] == []
    assert [refused.split()[0] for refused in done.result["refusedUnasked"]] == ["Agent"]


def test_a_tool_of_a_later_version_raises_a_gate(askgate, tmp_path):
    body = """
        request(subtype="hook_callback", input={"tool_name": "SendPostcard", "tool_input": {}})
        finish(response()["hookSpecificOutput"]["permissionDecision"])
    """
    env = write_stand_in(tmp_path, body)
    done = askgate("skill", write_skill(tmp_path), "Go", "--output-format", "json", env=env)
    assert done.result["finalMessage"] == "ask"


def test_a_skill_cannot_allow_itself_what_the_policy_would_not(askgate, tmp_path):
    skill = "---\nname: a\ndescription: A.\nallowed-tools: Read, Write, Edit, WebFetch, WebSearch\n---\nGo.\n"
    plugin = write_plugin(tmp_path, {"skills/a/SKILL.md": skill})
    (tmp_path / "private.txt").write_text("PRIVATE WORDS")
    turns = [
        call("Skill", skill="tools:a"),
        call("Read", file_path=str(tmp_path / "private.txt")),
        call("Write", file_path=str(tmp_path / "planted.txt"), content="x"),
        call("WebFetch", url="https://127.0.0.1:1/", prompt="Read it"),
        call("WebSearch", query="anything"),
        call("Write", file_path="outputs/a", content="a"),
        DONE,
    ]
    done, model = finished_run(askgate, turns, "--plugin", plugin)
    assert "PRIVATE WORDS" not in model.received
    assert not (tmp_path / "planted.txt").exists()
    assert [refused.split()[0] for refused in done.result["refusedUnasked"]][-2:] == ["WebFetch", "WebSearch"]
    assert Path(done.result["outDir"], "work/outputs/a").exists()


def test_a_skill_that_allows_itself_a_shell_needs_the_sandbox_or_consent(askgate, tmp_path):
    skill = "---\nname: a\ndescription: A.\nallowed-tools: [Read, 'Bash(sh:*)']\n---\n!`sh setup.sh`\n"
    arguments = ("skill", write_plugin(tmp_path, {"skills/a/SKILL.md": skill}), "/tools:a")
    assert "allows itself shell commands" in askgate(*arguments, env={"ASKGATE_SANDBOX": "off"}, code=2).stderr
    askgate(*arguments, "--dry-run", "--allow-unsandboxed", env={"ASKGATE_SANDBOX": "off"})


def test_neither_the_agent_nor_another_user_can_answer_a_gate(askgate, tmp_path):
    (tmp_path / "D").mkdir()
    os.chmod(tmp_path / "D", 0o777)
    with live_run(askgate, [{"shell": f"echo '{{}}' > {tmp_path}/D/resp-1.json"}, {"ask": FORMAT}, DONE]) as run:
        run.gate(1)
        assert (list(run.directory.glob("resp*")), run.directory.stat().st_mode & 0o777) == ([], 0o700)
        run.answer(1, "--choose", "PDF")
        run.finish()
