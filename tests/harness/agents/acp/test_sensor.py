"""`clarify` on each real agent, with a user's own set-up that has never heard of the run's workspace."""

import json
import shlex

import pytest

from askgate.harness.agents.acp import PRESETS
from tests.kit import BIN
from tests.kit.hosts import host_environment
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, FORMAT
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.hosts

RULES = [
    {"when_question": "format", "choose": "PDF"},
    {"when_question": "colour", "answer": "Red"},
    {"when_tool": "Bash", "decide": "allow"},
]


def opened(marker, question):
    command = [str(BIN / "askgate"), "clarify", "open", "--session", "current", "--id", marker, "--question", question]
    return {"shell": shlex.join(command)}


@pytest.mark.parametrize("agent", PRESETS)
def test_an_open_question_fails_the_scenario_whatever_becomes_of_the_hooks(askgate, skill, tmp_path, agent):
    markers = [opened("q1", "Which format?"), opened("q2", "Which city?")]
    turns = [*markers, {"ask": FORMAT}, {"say": "Which colour do you want?"}, DONE]
    scenario = write_scenario(tmp_path, turns=None, checks=[{"clarify_clean": True}], answers=RULES, agent=agent)
    with scripted_model({"turns": turns}, tmp_path) as model:
        env = host_environment(agent, tmp_path / "home", tmp_path / "elsewhere", model.url)
        finished = askgate("run", scenario, "--output-format=json", "--allow-unsandboxed", env=env, code=1)
    result = finished.result

    assert "Never answer for the user" in json.dumps(model.requests)
    (evidence,) = (checked["evidence"] for checked in result["assertions"])
    assert "q2: Which city?" in evidence
    assert "q1" not in evidence
    assert result["finalMessage"] == "Done."  # The sensor's warning is no part of what the model said.

    sensor = PRESETS[agent].sensor
    if agent != "opencode":  # It does not wait for the hook, so the run may end first.
        states = skill.work(finished).glob(".forge/clarify/conversations/*.json")
        assert any("end of turn" in state.read_text() for state in states) == (sensor != "skipped")
    assert any("q2: Which city?" in event["text"] for event in skill.events(finished, "notice")) == (sensor == "heard")
    assert any("clarify_clean" in warning for warning in result["warnings"]) == (sensor != "heard")
