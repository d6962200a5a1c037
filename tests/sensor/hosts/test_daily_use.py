"""Findings, replies in chat and decisions in the four hosts whose turns the sensor follows."""

import json
import subprocess

import pytest

from tests.kit.hosts import DEFAULT_MODELS
from tests.kit.interfaces import INTERFACES, WITHOUT_PERMISSION_PROMPTS, host_window, on_hosts
from tests.kit.ledgers import change_path, entries, make_project, states
from tests.kit.model import replies_held

pytestmark = pytest.mark.agent

each_host = on_hosts("claude", "codex", "opencode", "gemini")
COMMAND = {"claude": "/askgate:clarify", "opencode": "/askgate-clarify", "codex": "$askgate-clarify"}
COMMAND["gemini"] = COMMAND["claude"]


def ask(question, *options):
    return {"ask": {"question": question, "header": "Choice", "options": list(options)}}


@pytest.fixture
def converse(askgate, tmp_path):
    def converse(name, turns, *flags, both_levels=True, subagents=None, **options):
        def prepare(env):
            if both_levels:
                askgate("install", "--host", name, *flags)
            askgate("init", "--host", name, *flags)

        script = {"turns": turns, "subagents": subagents or {}}
        return host_window(name, make_project(tmp_path), script, WITHOUT_PERMISSION_PROMPTS[name], prepare, **options)

    return converse


def send(window, model, text):
    """Returns all that the model was sent with the first call that follows."""
    calls, sent = model.calls, len(model.requests)
    window.submit(text, until=lambda: model.calls > calls)
    return json.dumps(model.requests[sent:])


def conversations(project):
    return [json.loads(path.read_text()) for path in project.glob(".forge/clarify/conversations/*.json")]


def turn_has_ended(project):
    return {state["handled"][-1].partition("|")[0] for state in conversations(project)} == {"end of turn"}


def finish_turn(window, project, last_words):
    window.until(last_words)
    return window.until(lambda: turn_has_ended(project))


@each_host
def test_each_finding_is_named_once_and_a_reply_in_chat_is_an_answer(name, converse, tmp_path):
    turns = [
        {"say": "Should deleted orders be kept? I'll go with hard delete.", "shell": "touch orders.py"},
        {"say": "Done. I assumed the prices include tax."},
        {"shell": "askgate clarify open --change checkout --question 'Which database should I use?'"},
        {"say": "Which database should I use?"},
        {"say": "Third turn over."},
        {"say": "Fourth turn over."},
    ]
    with converse(name, turns, "--minimal") as (window, model):
        send(window, model, "please begin")
        first = window.until("askgate: assumed:")
        assert "the user has not decided" in send(window, model, "add the storage")
        finish_turn(window, tmp_path, "Which database should I use?")
        send(window, model, "SQLite will do")
        finish_turn(window, tmp_path, "Third turn over.")
        send(window, model, "one more turn")
        last = finish_turn(window, tmp_path, "Fourth turn over.")
    assert first.count('askgate: asked "Should deleted orders') == 1
    assert first.count("askgate: ") == 2
    assert last.count("askgate: ") <= 2  # A toast fades.
    assert "still open" not in last
    assert entries(change_path(tmp_path))["q1"]["tool"] == "chat"
    assert states(change_path(tmp_path)) == {"q1": "witnessed"}
    assert model.calls == len(turns)


@each_host
def test_going_on_after_a_dismissal_is_named_once(name, converse, tmp_path):
    turns = [ask("Which database?", "Postgres", "SQLite"), {"shell": "touch orders.py"}, {"say": "Turn over."}]
    with converse(name, turns, "--minimal") as (window, model):
        with replies_held(model):
            send(window, model, "please begin")
        window.close_dialog(INTERFACES[name].asking, INTERFACES[name].dismiss)
        if name == "gemini":  # It drops the question from its history, so the script would ask it again.
            model.play_instead(turns[1:])
        send(window, model, "carry on")
        screen = window.until("askgate: went on after you dismissed:")
    assert screen.count("askgate: ") == 1
    assert [state["findings"] for state in conversations(tmp_path)] == [
        ["went on after you dismissed: Which database? It then ran: touch orders.py"]
    ]


def test_an_option_that_is_typed_after_a_dismissal_is_its_answer(converse, tmp_path):
    turns = [ask("Which database?", "Postgres", "SQLite"), {"say": "I went with WAL as the default mode."}]
    with converse("claude", turns, "--minimal") as (window, model):
        with replies_held(model):
            send(window, model, "please begin")
        window.close_dialog(INTERFACES["claude"].asking, INTERFACES["claude"].dismiss)
        send(window, model, "use SQLite")
        assert "still open" not in window.until("askgate: assumed:")
    assert "has not decided" not in str(model.requests)


@each_host
def test_two_questions_cost_four_calls_and_reach_the_next_conversation(name, converse, tmp_path):
    database, region = ask("Which database?", "Duckling", "SQLite"), ask("Which region?", "Lapland", "Asia")
    opening = "askgate clarify open --change checkout --question 'Which database?' --question 'Which region?'"
    turns = [{"shell": opening}, database, region, {"say": "Both are noted."}]
    with converse(name, turns, "--commands", both_levels=False) as (window, model):
        window.until("Find what a change", press=("C-u", COMMAND[name][:-1]))
        window.press(f"{COMMAND[name][-1]} ")
        window.until(lambda: "Find what a change" not in window.words)
        window.until("Both are noted.", press=("Enter",), every=1.5)
        screen = finish_turn(window, tmp_path, "Both are noted.")
    assert "--question 'THE FIRST' --question 'THE SECOND'" in json.dumps(model.requests)
    assert "clarify answer" not in json.dumps(model.requests)
    assert model.calls == 4
    assert "askgate: " not in screen
    assert states(change_path(tmp_path)) == {"q1": "witnessed", "q2": "witnessed"}
    subprocess.run(["git", "add", "--all"], cwd=tmp_path, check=True)
    assert subprocess.run(["git", "grep", "--cached", "Duckling"], cwd=tmp_path).returncode == 1

    with converse(name, [database, {"say": "Noted."}], both_levels=name != "gemini") as (window, model):
        with replies_held(model):  # Or a repeated Enter could land on the question, and answer it.
            sent = send(window, model, "a new day")
        window.until(INTERFACES[name].asking)
        assert model.calls == 1, "The earlier answer is shown, and never given."
        if name == "claude":  # It shows a hook's message only once the dialog has closed.
            window.close_dialog(INTERFACES[name].asking, "Enter")
        window.until('you answered "Duckling"')
    assert "the user answered" in sent
    assert max(json.dumps(request).count("Lapland") for request in model.requests) == 1


@each_host
def test_a_marker_from_before_clear_is_still_named(name, converse, askgate, tmp_path):
    marker = "test -e opened || askgate clarify open --session current --id tone --question 'Which tone?'; touch opened"
    with converse(name, [{"shell": marker}, {"say": "Turn over."}], "--minimal") as (window, model):
        send(window, model, "please begin")
        window.until("tone: Which tone?")
        if name == "opencode":  # It draws a toast empty that is still up when another conversation opens.
            window.until(lambda: "tone: Which tone?" not in window.words)
        window.submit(
            "/new" if name == "opencode" else "/clear",
            until=lambda: "Turn over." not in window.words or len(conversations(tmp_path)) == 2,
        )
        assert "Still open: tone" in send(window, model, "begin again")
        # After the first mention of the message: Codex repeats it in its footer, as a title.
        window.until(lambda: "tone: Which tone?" in window.words.partition("begin again")[2])
    assert [len(state["named"]) for state in conversations(tmp_path)] == [1, 1]
    assert "tone: Which tone?" in askgate("clarify", "list").stdout


@on_hosts("codex", "opencode")
def test_a_sub_agents_marker_is_named_in_its_parent(name, converse, askgate):
    brief = "Count the files"
    call = {
        "codex": {"tool": "spawn_agent", "input": {"message": brief}},
        "opencode": {"tool": "task", "input": {"description": "Count", "prompt": brief, "subagent_type": "general"}},
    }[name]
    child = [
        {"shell": "askgate clarify open --session current --question 'Which tone?'; touch done"},
        {"say": "Three."},
    ]
    turns = [{"call": call}, {"shell": "until [ -e done ]; do sleep 0.1; done"}, {"say": "Over."}, {"say": "Over."}]
    with converse(name, turns, "--minimal", subagents={brief: child}) as (window, model):
        send(window, model, "please begin")
        window.until("still open: q1: Which tone?")
    assert "q1: Which tone?" in askgate("clarify", "list").stdout


@pytest.mark.hosts
@pytest.mark.parametrize("others", [("--host", "codex"), ()], ids=["beside codex", "at two levels"])
def test_opencode_gets_the_guide_once(converse, others):
    with converse("opencode", [{"say": "Turn over."}], "--minimal", *others) as (window, model):
        window.submit("please begin", until="Turn over.")
    assert max(json.dumps(request).count("Never answer for the user") for request in model.requests) == 1


@pytest.mark.hosts
def test_codex_on_its_default_model_asks_without_waiting_and_gets_its_answer_in_chat(converse, askgate, tmp_path):
    turns = [ask("Which database?", "Postgres", "SQLite"), {"say": "Noted."}, {"say": "Noted."}]
    with converse("codex", turns, "--minimal", model=DEFAULT_MODELS["codex"]) as (window, model):
        send(window, model, "please begin")
        finish_turn(window, tmp_path, "Which database?")
        assert "asked-1: Which database?" in askgate("clarify", "list", "--all").stdout
        window.submit("the SQLite one", until=(tmp_path / ".forge/decisions/log.jsonl").exists)
        screen = window.until(lambda: turn_has_ended(tmp_path))
    assert "askgate: " not in screen
    assert askgate("clarify", "list", "--all").stdout == "Nothing is unresolved.\n"
    (decision,) = askgate("decisions", "--format", "json").json["decisions"]
    assert (decision["question"], decision["answer"]) == ("Which database?", "the SQLite one")
