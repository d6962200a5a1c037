"""The installed hooks in real hosts that run with nobody there to answer."""

import json
import subprocess
from pathlib import Path

import pytest

from askgate.llm.claude_binary import offline_environment
from askgate.sensor.install.installer import prepare_workspace
from askgate.sensor.ledger.status import unresolved_in
from tests.kit import CLAUDE
from tests.kit.hosts import host_environment
from tests.kit.ledgers import change_path, make_project, write_ledger
from tests.kit.model import scripted_model
from tests.kit.transcripts import REJECTED

pytestmark = pytest.mark.agent

ASK = {"ask": {"question": "Which database?", "header": "Store", "options": ["Postgres", "SQLite"]}}
DONE = {"say": "Done."}
OPTIONS = [{"label": label, "description": label} for label in ("Postgres", "SQLite")]
QUESTIONS = [{"question": "Which database?", "header": "Store", "options": OPTIONS, "multiSelect": False}]


@pytest.fixture
def root(tmp_path):
    return make_project(tmp_path)


def claude(root, turns, reply=None, **environment):
    """All that Claude Code printed. Its permission requests get `reply`; without one there must be none."""
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    command = [CLAUDE, *streams, "--permission-prompt-tool", "stdio", "--permission-mode", "default"]
    printed = []
    with scripted_model({"turns": turns}, root) as model:
        env = offline_environment(Path.home(), model.url) | environment
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=root, env=env, **pipes) as agent:
            print(
                json.dumps({"type": "user", "message": {"role": "user", "content": "Go."}}),
                file=agent.stdin,
                flush=True,
            )
            for line in agent.stdout:
                printed.append(line)
                message = json.loads(line)
                if message["type"] == "control_request":
                    assert reply, message
                    response = {"subtype": "success", "request_id": message["request_id"], "response": reply}
                    print(json.dumps({"type": "control_response", "response": response}), file=agent.stdin, flush=True)
                elif message["type"] == "result":
                    agent.stdin.close()
    assert (model.calls, model.failure) == (len(turns), None)
    return "".join(printed)


def allow(**more):
    return {"behavior": "allow", "updatedInput": {"questions": QUESTIONS, **more}}


def test_each_conversation_is_warned_of_its_own_session_only(askgate, root):
    askgate("install", "--host", "claude", "--allow-clarify")
    opening = {"shell": "askgate clarify open --question 'Which tone?'"}
    assert "still open: q1: Which tone?" in claude(root, [opening, DONE])
    assert "askgate: " not in claude(root, [DONE])


def test_a_workspace_is_witnessed_without_askgate_on_the_path(root):
    prepare_workspace(root, "claude")
    claude(root, [ASK, DONE], allow(answers={"Which database?": "SQLite"}), PATH="/usr/bin:/bin")
    (ledger,) = (root / ".forge/clarify/sessions").iterdir()
    assert "evidence: witnessed" in ledger.read_text()


def test_a_call_in_which_the_model_answers_itself_stays_open(askgate, root):
    askgate("init", "--host", "claude")
    call = {"tool": "AskUserQuestion", "input": {"questions": QUESTIONS, "answers": {"Which database?": "SQLite"}}}
    assert "asked-1: Which database?" in claude(root, [{"call": call}, DONE], allow())


def test_a_rejected_call_that_is_retried_leaves_nothing_open(askgate, root):
    askgate("init", "--host", "claude")
    garbled = {"call": {"tool": "AskUserQuestion", "input": {"questions": json.dumps(QUESTIONS)}}}
    printed = claude(root, [garbled, ASK, DONE], allow(answers={"Which database?": "SQLite"}))
    assert "clarify-" not in printed
    assert "askgate: still open" not in printed
    assert unresolved_in(root, strict=True) == []
    assert list((root / ".forge/clarify/sessions").iterdir())


@pytest.mark.parametrize("text", ['{\n  // Mine.\n  "env": {}\n}\n', '{"env": {},}'], ids=["comment", "comma"])
def test_the_installer_says_when_claude_code_will_ignore_its_settings(askgate, root, text):
    write_ledger(change_path(root), "Which auth model?")
    (root / ".claude").mkdir()
    (root / ".claude/settings.json").write_text(text)
    assert "Claude Code ignores such a file" in askgate("init", "--host", "claude").stdout
    assert "Which auth model?" not in claude(root, [DONE])


def run_host(name, command, root, prepare):
    with scripted_model({"turns": [ASK, DONE]}, root) as model:
        options = {"env": host_environment(name, Path.home(), root, model.url), "cwd": root, "text": True}
        options |= {"stdin": subprocess.DEVNULL, "capture_output": True, "check": True}
        prepare(options)
        done = subprocess.run(command, **options)
    assert (model.calls, model.failure) == (2, None)
    return done.stdout


@pytest.mark.hosts
def test_the_answer_that_hermes_makes_up_is_no_answer(askgate, root):
    def prepare(options):
        askgate("install", "--host", "hermes")
        subprocess.run(["hermes", "plugins", "enable", "askgate"], **options)

    assert "asked-1: Which database?" in run_host("hermes", ["hermes", "-z", "Go."], root, prepare)


@pytest.mark.hosts
def test_the_empty_answer_of_codex_is_no_answer(askgate, root):
    command = ["codex", "exec", "--dangerously-bypass-hook-trust", "Go."]
    run_host("codex", command, root, lambda _: askgate("install", "--host", "codex"))
    (line,) = unresolved_in(root, strict=False)
    assert line.endswith("asked-1: Which database?")


def test_going_on_after_a_dismissal_is_named_once(askgate, root):
    askgate("init", "--minimal", "--host", "claude")
    settings = json.loads((root / ".claude/settings.json").read_text())
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(json.dumps(settings | {"permissions": {"allow": ["Bash"]}}))
    printed = claude(root, [ASK, {"shell": "touch orders.py"}, DONE], {"behavior": "deny", "message": REJECTED})
    assert printed.count("askgate: ") == printed.count("askgate: went on after you dismissed: asked-1: Which") == 1


def test_a_prompt_given_with_p_is_a_reply(askgate, root):
    askgate("init", "--minimal", "--host", "claude")
    write_ledger(change_path(root), "Which database should I use?")
    with scripted_model({"turns": [{"say": "Which database should I use?"}, DONE]}, root) as model:
        options = {"env": offline_environment(Path.home(), model.url), "stdin": subprocess.DEVNULL}
        for arguments in (["Add the storage."], ["SQLite", "--continue"]):
            subprocess.run([CLAUDE, "-p", *arguments], cwd=root, check=True, capture_output=True, **options)
    assert unresolved_in(root, strict=True) == []
    assert "the user replied: SQLite" in askgate("decisions").stdout
