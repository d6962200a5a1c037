"""The scripted model under the real Claude Code, with nothing else of askgate in between."""

import json
import subprocess

import pytest

from askgate.llm.claude_binary import offline_environment
from tests.kit import CLAUDE
from tests.kit.model import scripted_model

STREAM = "--input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio"


@pytest.fixture
def claude(tmp_path):
    """Runs prompts in turn, allowing every tool. Returns the model and the last result."""

    def run(script, *prompts, answers=None, flags=()):
        with (
            scripted_model(script, tmp_path) as model,
            subprocess.Popen(
                [CLAUDE, *STREAM.split(), "--permission-mode", "default", *flags],
                cwd=tmp_path,
                env=offline_environment(tmp_path / "home", model.url),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            ) as agent,
        ):
            results = [converse(agent, prompt, answers or {}) for prompt in prompts]
            agent.terminate()
        return model, results[-1]

    return run


def converse(agent, prompt, answers):
    def send(**line):
        print(json.dumps(line), file=agent.stdin, flush=True)

    send(type="user", message={"role": "user", "content": prompt})
    for line in map(json.loads, agent.stdout):
        if line["type"] == "result":
            return line
        if line["type"] == "control_request":
            tool_input = line["request"]["input"]
            if asked := [item["question"] for item in tool_input.get("questions", [])]:
                tool_input["answers"] = {question: answers[question] for question in asked}
            allow = {"behavior": "allow", "updatedInput": tool_input}
            response = {"subtype": "success", "request_id": line["request_id"], "response": allow}
            send(type="control_response", response=response)
    raise AssertionError("the agent ended without a result")


REPORT = """
turns:
  - say: Let me check.
    ask:
      - {question: 'Which format?', header: Format, options: [PDF, {label: HTML, description: A page}]}
      - {question: 'Which parts?', options: [Intro, Body, End], multiSelect: true}
  - call: {tool: Write, input: {file_path: "{{workspace}}/a.txt", content: "{{answer:Which format?}}"}}
  - call:
      - {shell: 'echo {{answer:Which parts?}}'}
      - {ask: [{question: 'Sure?', options: [Yes, No]}]}
  - branch: Which format?
    cases:
      PDF: [{shell: echo portable}]
    otherwise: [{shell: echo other}]
  - say: Done. {{last_result}} {{answer:Sure?}}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("choice", "word"), [("PDF", "portable"), ('a "b", "c". $(d)\ne', "other")])
def test_turns_follow_the_answers_that_the_model_received(claude, tmp_path, choice, word):
    answers = {"Which format?": choice, "Which parts?": "Intro, End", "Sure?": "No"}
    model, result = claude(REPORT, "Go", answers=answers)
    assert result["result"] == f"Done. {word} No"
    assert (tmp_path / "a.txt").read_text() == choice
    assert "\nIntro, End" in model.received
    assert (model.calls, model.failure) == (5, None)
    assert result["total_cost_usd"] > 0


def test_a_prose_question_is_answered_by_the_next_message(claude):
    script = {"turns": [{"say": "Hello. Which city?"}, {"say": "{{answer:Which city?}}/{{last_user}}"}]}
    _, result = claude(script, "Go", "Oslo")
    assert result["result"] == "Oslo/Oslo"


def test_a_script_that_runs_out_fails_the_turn_without_retries(claude):
    model, result = claude({"turns": [{"shell": "echo hi"}]}, "Go")
    assert result["is_error"]
    assert "script.yaml has no turn 2" in model.failure
    assert model.failure in result["result"]
    assert len(model.requests) == 2


def test_a_sub_agent_follows_its_own_turns(claude):
    task = {"description": "Count", "prompt": "Count the files here", "run_in_background": False}
    script = {
        "turns": [{"call": {"tool": "Agent", "input": task}}, {"say": "{{last_result}}"}],
        "subagents": {"Count the files": [{"shell": "echo 3"}, {"say": "{{last_result}} files."}]},
    }
    _, result = claude(script, "Go")
    assert "3 files." in result["result"]


def test_two_sub_agents_with_one_prompt_get_different_call_ids(claude):
    task = {"description": "Count", "prompt": "Count", "run_in_background": False}
    script = {
        "turns": [{"call": [{"tool": "Agent", "input": task}] * 2}, {"say": "Done."}],
        "subagents": {"Count": [{"shell": "echo 3"}, {"say": "Three."}]},
    }
    model, _ = claude(script, "Go")
    calls = [call for each in model.conversations for turn in each.exchanges for call in turn.calls]
    assert len({call.id for call in calls if call.name == "Bash"}) == 2


def test_a_sub_agent_without_turns_is_a_failure_of_the_script(claude):
    task = {"description": "Count", "prompt": "Count the files", "run_in_background": False}
    model, _ = claude({"turns": [{"call": {"tool": "Agent", "input": task}}, {"say": "Done."}]}, "Go")
    assert model.failure == "script.yaml has no key in `subagents` that matches 'Count the files'"


def test_the_loaded_skill_folder_is_known(claude, tmp_path):
    skill = tmp_path / "my skill" / "greet"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: greet\ndescription: Greets.\n---\nSay hello.")
    _, result = claude({"turns": [{"say": "{{skill_dir}}"}]}, "/greet:greet", flags=["--plugin-dir", skill])
    assert result["result"] == str(skill)


def test_a_request_without_tools_is_a_side_call(claude):
    model, result = claude({"side_calls": {"Which one": "The first."}}, "Which one?", flags=["--tools", ""])
    assert result["result"] == "The first."
    assert model.calls == 0
