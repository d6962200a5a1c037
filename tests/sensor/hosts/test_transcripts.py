"""The readers, on what each real host writes in its terminal interface under a scripted model."""

import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from askgate.sensor.audit.conversations import History, files_of_the_hosts
from askgate.sensor.hooks.turn import read_turn
from tests.kit.hosts import DEFAULT_MODELS, HOSTS_BIN, host_environment, hosts_path
from tests.kit.interfaces import INTERFACES, WITHOUT_PERMISSION_PROMPTS, claude_environment
from tests.kit.ledgers import make_project
from tests.kit.model import replies_held, scripted_model
from tests.kit.tmux import terminal
from tests.kit.transcripts import answered, append, user

pytestmark = pytest.mark.agent

BRIEF = "Count the files"
ASSUMPTION = "I assumed that hidden files do not count."
SUBAGENT_CALLS = {
    "claude": {"tool": "Agent", "input": {"description": "Count", "prompt": BRIEF}},
    "codex": {"tool": "spawn_agent", "input": {"message": BRIEF}},
    "opencode": {"tool": "task", "input": {"description": "Count", "prompt": BRIEF, "subagent_type": "general"}},
    "gemini": {"tool": "invoke_agent", "input": {"agent_name": "generalist", "prompt": BRIEF}},
}
# Saves what askgate's own plugin can get at the end of a turn.
OPENCODE_PLUGIN = """
import { renameSync, writeFileSync } from "node:fs"
export const Save = async ({ client, directory }) => ({
  event: async ({ event }) => {
    if (event.type !== "session.idle") return
    const { data } = await client.session.messages({ path: { id: event.properties.sessionID } })
    writeFileSync(`${directory}/saving`, JSON.stringify(data))
    renameSync(`${directory}/saving`, `${directory}/messages.json`)
  },
})
"""


def ask(question):
    return {"ask": {"question": question, "header": "Store", "options": ["Postgres", "SQLite"]}}


@contextmanager
def conversation(name, project, script, *model_name):
    interface = INTERFACES[name]
    if name == "opencode":
        (project / ".opencode/plugins").mkdir(parents=True)
        (project / ".opencode/plugins/save.js").write_text(OPENCODE_PLUGIN)
    with scripted_model(script, project) as model:
        arguments = (Path.home(), project, model.url)
        env = claude_environment(*arguments) if name == "claude" else host_environment(name, *arguments, *model_name)
        with terminal((*interface.command, *WITHOUT_PERMISSION_PROMPTS[name]), project, env) as window:
            window.until(interface.ready)
            yield window, model
        assert model.failure is None


def hook_source(name, project):
    """What the host's end-of-turn hook is given."""
    if name == "opencode":
        saved = project / "messages.json"
        return json.loads(saved.read_text()) if saved.exists() else None
    return next(str(file) for file in files_of_the_hosts() if "please begin" in file.read_text())


def transcript_file(name, project):
    return (
        next(file for file in files_of_the_hosts() if file.suffix == ".db")
        if name == "opencode"
        else hook_source(name, project)
    )


def audited(project):
    (found,) = History(files_of_the_hosts(), project).conversations
    return found.as_json()


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name == "claude" else pytest.mark.hosts) for name in SUBAGENT_CALLS]
)
def test_a_conversation_is_read_by_the_hook_the_audit_show_and_diff(name, tmp_path, askgate):
    project, interface = make_project(tmp_path / "shop"), INTERFACES[name]
    report = [{"shell": "touch counted"}, {"say": ASSUMPTION}]
    if name == "gemini":
        report[1] = {"call": {"tool": "complete_task", "input": {"result": {"response": ASSUMPTION}}}}
    turns = [
        ask("Which database?"),
        {"shell": "echo no such column; exit 3"},
        {"call": SUBAGENT_CALLS[name]},
        {
            "note": "Should deleted orders be kept? I'll go with hard delete.",
            "think": "I assumed that nobody reads this.",
            # Some hosts' sub-agents run in the background.
            "shell": "touch a; until [ -e reported ]; do sleep 0.1; done",
        },
        {"say": "Which tone do you want?"},
        ask("Which engine?"),
    ]
    with conversation(name, project, {"turns": turns, "subagents": {BRIEF: report}}) as (window, model):
        with replies_held(model):
            window.submit("please begin", until=lambda: model.calls)
        window.close_dialog(interface.asking, "Enter")
        window.until(lambda: audited(project)["assumptions"])
        (project / "reported").touch()
        window.until(lambda: read_turn(name, hook_source(name, project)).waiting)
        first = read_turn(name, hook_source(name, project))

        calls = model.calls
        with replies_held(model):
            window.submit("a formal one", until=lambda: model.calls > calls)
        window.close_dialog(interface.asking, interface.dismiss)
        window.until(lambda: audited(project)["questions"][-1]["outcome"] == "dismissed")
        window.until(lambda: read_turn(name, hook_source(name, project), first.bookmark).prompt)
        second = read_turn(name, hook_source(name, project), first.bookmark)

    assert {str(finding) for finding in first.findings} == {
        'asked "Should deleted orders be kept?", then ran: touch a; until [ -e reported ]; do sleep 0.1; done',
        f"a sub-agent assumed: {ASSUMPTION}",
    }
    assert (first.prompt.text, first.prompt.typed, first.waiting) == ("please begin", True, "Which tone do you want?")
    assert (second.findings, second.waiting) == ([], "")
    found = audited(project)
    assert (found["host"], found["assumptions"]) == (name, [ASSUMPTION])
    assert [tuple(question.values()) for question in found["questions"]] == [
        ("Which database?", "tool", "answered", "Postgres"),
        ("Should deleted orders be kept?", "prose", "went_on", None, f"ran: {turns[3]['shell']}"),
        ("Which tone do you want?", "prose", "answered", "a formal one"),
        ("Which engine?", "tool", "dismissed", None),
    ]
    assert History(files_of_the_hosts()).unknown_lines == 0
    assert History(files_of_the_hosts(), tmp_path / "shop-2").conversations == []

    file = transcript_file(name, project)
    shown = askgate("show", file).stdout
    assert shown.startswith(
        "user   please begin\ngate   Which database?  [Postgres | SQLite]\n       → Postgres (by human)\n"
    )
    assert "call   Bash echo no such column; exit 3\n       ✗ " in shown
    assert re.search(r"✗ (Output: )?no such column\n", shown)
    assert "sub    Bash touch counted\n" in shown
    assert shown.count(f"sub    {ASSUMPTION}\n") == 1
    assert "gate   Which tone do you want?\n       → a formal one (by human)\n" in shown
    assert "gate   Which engine?  [Postgres | SQLite]\n       → not answered\nnote   The user dismissed" in shown
    other = append(tmp_path / "other.jsonl", user("please begin"), *answered("Which database?", "SQLite"))
    differences = askgate("diff", file, other, "--output-format=json", code=1).json["differences"]
    assert {"kind": "answers", "a": "Which database? → Postgres", "b": "Which database? → SQLite"} in differences
    assert {"kind": "calls", "a": "Bash echo no such column; exit 3 (failed)", "b": None} in differences
    askgate("diff", file, file)


@pytest.mark.hosts
def test_codex_under_its_default_model_asks_without_waiting_and_calls_tools_from_scripts(tmp_path, askgate):
    project = make_project(tmp_path / "shop")
    turns = [
        {"say": "Do you want a cache?", "shell": "ls"},
        {"shell": "ls missing"},
        {"call": {"tool": "request_user_input_async", "input": {"questions": [{"title": "Which database?"}]}}},
        {"say": "First turn over."},
        {"say": "Should deleted orders be kept? I'll go with hard delete.", "shell": "touch orders"},
        {"say": "Second turn over."},
    ]
    with conversation("codex", project, {"turns": turns}, DEFAULT_MODELS["codex"]) as (window, _):
        window.submit("please begin", until="First turn over.")
        window.submit("take SQLite", until="Second turn over.")
    assert [tuple(question.values()) for question in audited(project)["questions"]] == [
        ("Which database?", "tool", "answered", "take SQLite"),
        ("Should deleted orders be kept?", "prose", "went_on", None, "ran: touch orders"),
    ]
    shown = askgate("show", transcript_file("codex", project)).stdout
    assert "call   Bash ls\ncall   Bash ls missing\n       ✗ ls: " in shown
    assert "gate   Which database?\n       → take SQLite (by human)\n" in shown


@pytest.mark.hosts
def test_the_store_of_opencode_2_is_read_and_doctor_says_what_it_lacks(tmp_path, askgate):
    project = make_project(tmp_path / "shop")
    deleting = {"tool": "shell", "input": {"command": "rm orders"}}
    counting = {"tool": "subagent", "input": {"agent": "general", "description": "Count", "prompt": BRIEF}}
    turns = [
        ask("Which database?"),
        {"say": "Can I delete it?", "call": deleting},
        {"call": counting},
        {"say": "Over."},
    ]
    with scripted_model({"turns": turns, "subagents": {BRIEF: [{"say": ASSUMPTION}]}}, project) as model:
        env = host_environment("opencode", Path.home(), project, model.url) | {"PATH": hosts_path("opencode2")}
        with terminal(("opencode2", "--standalone"), project, env) as window:
            window.until(INTERFACES["opencode"].ready)
            with replies_held(model):
                window.submit("please begin", until=lambda: model.calls)
            window.close_dialog(INTERFACES["opencode"].asking, "Enter")
            window.until("Over.")
    found = audited(project)
    assert found["assumptions"] == [ASSUMPTION]
    assert [tuple(question.values()) for question in found["questions"]] == [
        ("Which database?", "tool", "answered", "Postgres"),
        ("Can I delete it?", "prose", "went_on", None, "ran: rm orders"),
    ]
    fork = ["opencode2", "api", "--standalone", "POST", f"/api/session/{found['id']}/fork", "--data", "{}"]
    subprocess.run(fork, env=env, cwd=project, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    assert [len(each.questions) for each in History(files_of_the_hosts(), project).conversations] == [2, 0]

    for program, is_named in (("opencode", False), ("opencode2", True)):
        chosen = {"ASKGATE_OPENCODE_BIN": str(HOSTS_BIN / program), "PATH": hosts_path(program)}
        assert ("keeps no decision" in askgate("init", "--host=opencode", env=chosen).stdout) == is_named
    assert "keeps no decision" in askgate("doctor", env=chosen, code=None).stderr
