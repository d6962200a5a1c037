import subprocess
from pathlib import Path

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askgate.harness.endpoints.conversation import Conversation
from askgate.harness.endpoints.script import Placeholders
from tests.kit.model import scripted_model

TOOLS = [{"name": name, "input_schema": {}} for name in ("Bash", "AskUserQuestion")]
ASK = {"ask": {"question": "Which?", "options": ["A", "B", "C"]}}


def converse(model, *results, opening="Go"):
    """Send each of `results` as the outcome of the model's last call, and return its last reply."""
    messages = [{"role": "user", "content": opening}]
    for result in (*results, None):
        body = {"messages": messages, "tools": TOOLS}
        reply = httpx.post(f"{model.url}/v1/messages", json=body, timeout=60).json()
        if result is None:
            return reply
        returned = {"type": "tool_result", "tool_use_id": reply["content"][-1]["id"], "content": result}
        messages += [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": [returned]}]
    raise AssertionError


def answered(text):
    return f'Your questions have been answered: "Which?"="{text}". You can now continue.'


def test_a_branch_keeps_the_answer_that_it_saw_when_the_question_is_asked_again(tmp_path):
    cases = {"A": [ASK, {"say": "A, then {{answer:Which?}}"}], "B": [{"say": "B"}]}
    with scripted_model({"turns": [ASK, {"branch": "Which?", "cases": cases}]}, tmp_path) as model:
        assert converse(model, answered("A"), answered("B"))["content"][0]["text"] == "A, then B"


@pytest.mark.parametrize(
    ("is_multi", "answer", "said"),
    [
        (True, "A, B", "both"),
        (True, "C, B", "with B"),
        (True, "A, B, later", "other"),
        (False, "B, later", "other"),
        (False, "B, I think", "other"),
    ],
)
def test_a_case_fits_a_whole_answer_or_else_one_pick_of_a_multi_select(tmp_path, is_multi, answer, said):
    ask = {"question": "Which?", "options": ["A", "B", "C", "B, later"], "multiSelect": is_multi}
    cases = {"B": [{"say": "with B"}], "A, B": [{"say": "both"}]}
    turns = [{"ask": ask}, {"branch": "Which?", "cases": cases, "otherwise": [{"say": "other"}]}]
    with scripted_model({"turns": turns}, tmp_path) as model:
        assert converse(model, answered(answer))["content"][0]["text"] == said


@pytest.mark.parametrize(
    ("turn", "result", "failure"),
    [
        ({"say": "{{answer:Which?}}"}, "The user did not answer.", "has received no answer"),
        ({"branch": "Which?", "cases": {"A": []}}, answered("C"), "the answer 'C' to 'Which?'"),
    ],
)
def test_the_script_never_makes_up_an_answer(tmp_path, turn, result, failure):
    with scripted_model({"turns": [ASK, turn]}, tmp_path) as model:
        assert converse(model, result)["error"]["message"] == model.failure
    assert failure in model.failure
    assert model.failure.startswith("script.yaml:8: ")


def test_call_ids_repeat_across_runs_and_differ_within_one(tmp_path):
    turns = [{"call": [{"shell": "ls"}, {"shell": "pwd"}]}] * 2

    def ids(workspace):
        with scripted_model({"turns": turns, "subagents": {"Count": turns}}, workspace) as model:
            replies = [converse(model), converse(model, "ok")]
            replies += [converse(model, opening=f"Count {workspace}/{name}") for name in "ab"]
        return [block["id"] for reply in replies for block in reply["content"]]

    assert ids(tmp_path / "one") == ids(tmp_path / "two")
    assert len(set(ids(tmp_path))) == 8


def test_a_side_call_gets_the_first_reply_that_fits(tmp_path):
    script = {"side_calls": {"broken": {"error": 503}, "Which": "A"}}
    with scripted_model(script, tmp_path) as model:
        url = f"{model.url}/v1/chat/completions"
        good, bad = (
            httpx.post(url, json={"messages": [{"role": "user", "content": text}]}, timeout=60)
            for text in ("Which?", "Which is broken?")
        )
    assert (good.json()["choices"][0]["message"]["content"], bad.status_code) == ("A", 503)
    assert (model.calls, model.failure) == (0, None)


@settings(max_examples=40)
@given(st.text("a '\"$`\\;(){}*\n", min_size=1), st.sampled_from(["{0}", "'{0}'", '"{0}"']))
def test_what_the_user_said_stays_text_in_a_shell_command(words, quoting):
    conversation = Conversation("", False, [])
    conversation.user_said(f"<{words}>")
    template = "# It's a comment.\nprintf '%s|' " + " ".join([quoting.format("{{last_user}}")] * 2)
    command = Placeholders(conversation, Path()).fill_command(template)
    assert subprocess.check_output(["sh", "-c", command], text=True) == f"<{words}>|" * 2
