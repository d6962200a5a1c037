"""One scenario, with a question and a permission, on every agent."""

import json

import pytest

from askgate.harness.agents.acp import PRESETS
from tests.kit.hosts import DEFAULT_MODELS, hosts_path

pytestmark = pytest.mark.agent

every_agent = pytest.mark.parametrize(
    "agent", ["claude", *(pytest.param(name, marks=pytest.mark.hosts) for name in PRESETS)]
)

MODEL = """
turns:
  - ask: {question: 'Which format?', options: [PDF, HTML]}
  - shell: echo {{answer:Which format?}} > outputs/format.txt
  - say: The report is in {{answer:Which format?}}.
"""
SCENARIO = """
prompt: /reports:report
model_script: model.yaml
permissions: ask  # Or the policy would allow the command in Claude Code's sandbox.
session: {model: NAME, plugins: {local_plugins: [reports]}}
assert:
  - result: success
  - question_asked: format
  - gate_answers_delivered: true
  - asked_before_tool: {question: format, tool: Bash}
  - artifact_text: {artifact: outputs/format.txt, contains: HTML}
  - transcript_contains: The report is in HTML.
"""
RULES = """
answers:
  - {when_question: format, choose: HTML}
  - {when_tool: Bash, when_input: {command: format.txt}, decide: allow}
"""
RUN = ("--run-dir", "runs", "run", "report.scenario.yaml", "--output-format", "json")


@pytest.fixture
def scenario(skill, agent, tmp_path, monkeypatch):
    """The files lie beside the plugin that `skill` makes."""
    if agent != "claude":
        monkeypatch.setenv("PATH", hosts_path(agent))
    (tmp_path / "model.yaml").write_text(MODEL)
    keys = SCENARIO.replace("NAME", DEFAULT_MODELS.get(agent, "sonnet"))
    return lambda more="": (tmp_path / "report.scenario.yaml").write_text(f"agent: {agent}{keys}{more}")


def decisions(finished):
    return [(each["kind"], each["by"], each["delivered"]) for each in finished.result["decisions"]]


@every_agent
def test_it_passes_when_rules_answer(askgate, scenario):
    scenario(RULES)
    assert decisions(askgate(*RUN, "--allow-unsandboxed")) == [
        ("question", "scripted", True),
        ("permission", "scripted", True),
    ]


@every_agent
def test_it_passes_when_a_driver_answers_through_the_directory(askgate, scenario):
    scenario()
    run = askgate.start(*RUN, "--decider-dir", "gates")
    question = askgate("gates", "gates", "--next").json
    assert question["questions"][0]["question"] == "Which format?"
    permission = last_line(askgate("answer", "gates", "--gate", 1, "--choose", "HTML", "--next"))
    assert (permission["tool"], permission["input"]["command"]) == ("Bash", "echo HTML > outputs/format.txt")
    assert last_line(askgate("answer", "gates", "--gate", 2, "--allow", "--next")) == {"done": True}
    assert decisions(askgate.finish(run)) == [("question", "external", True), ("permission", "external", True)]


@every_agent
def test_its_recording_replays_without_the_agent(askgate, scenario, tmp_path):
    scenario(RULES)
    askgate(
        "--run-dir", "runs", "record", "report.scenario.yaml", "--allow-unsandboxed", "--out", "report.cassette.json"
    )
    replay = askgate("replay", "report.cassette.json", "--output-format", "json", env={"PATH": str(tmp_path)})
    assert [(kind, delivered) for kind, _, delivered in decisions(replay)] == [("question", True), ("permission", True)]


@every_agent
def test_a_reply_that_looks_like_a_command_reaches_the_model(skill, agent):
    turns = [{"say": "Which folder?"}, {"say": "Which route?"}, {"say": "{{answer:Which folder?}} {{last_user}}"}]
    rules = [{"when_question": "folder", "answer": "/srv/data"}, {"when_question": "route", "answer": "/help"}]
    assert skill.on(agent, turns=turns, rules=rules).result["finalMessage"] == "/srv/data /help"


def last_line(finished):
    return json.loads(finished.stdout.splitlines()[-1])
