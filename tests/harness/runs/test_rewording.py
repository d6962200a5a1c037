"""Pins, labels and pasted text on the real agent."""

import pytest

from tests.kit.model import write_script
from tests.kit.runs import DONE, FORMAT, call, finished_run, write_skill
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent

REWORDED = {
    "question": "What format would you like?",
    "header": "Format",
    "options": ["HTML", "PDF (Recommended)", "Markdown"],
}
TABLE = "| Name | Size |\n|---|---|\n| a | 1 |"


def scaffolded(askgate, turns, *answers):
    """A scenario that pins a run. Its model script can then be replaced."""
    script = write_script(askgate.cwd, turns)
    askgate("--run-dir", "runs", "skill", write_skill(askgate.cwd), "Go.", "--model-script", script, *answers)
    askgate("scaffold", "runs", "--out", "a.scenario.yaml")
    return "a.scenario.yaml"


def test_a_scaffolded_scenario_answers_the_reworded_run_and_replays(askgate):
    scenario = scaffolded(askgate, [{"ask": [FORMAT]}, DONE], "--answer", "format=PDF")
    write_script(askgate.cwd, [{"ask": [REWORDED]}, DONE])
    done = askgate("record", scenario, "--output-format", "json")
    (decision,) = done.result["decisions"]
    assert (decision["detail"], decision["reworded"]) == ({REWORDED["question"]: "PDF (Recommended)"}, "Which format?")
    assert "pinned as: Which format?" in done.stderr
    assert "What format would you like? → PDF (Recommended) (by rule)" in done.stderr
    for flags in ([], ["--rerun"]):
        replayed = askgate("replay", "cassettes", "--output-format", "json", *flags).result
        assert replayed["decisions"][0]["reworded"] == decision["reworded"]
    assert "The nearest pin is 'Which format?'" in askgate("run", scenario, "--exact-pins", code=2).stderr


def test_a_pinned_table_answers_no_other_question(askgate):
    scenario = scaffolded(askgate, [{"say": f"Which file do you want?\n{TABLE}"}, DONE], "--answer", "file=a")
    askgate("run", scenario)
    write_script(askgate.cwd, [{"say": "Shall I drop the orders table?"}, DONE])
    stalled = askgate("run", scenario, code=1).stderr
    assert "stalled" in stalled
    assert "The nearest pin is" in stalled


@pytest.mark.parametrize(
    ("choice", "options", "problem"),
    [("No", ["Notify everyone", "Skip"], "not offered"), ("2", ["1 week", "4 weeks", "2 weeks"], "ambiguous")],
)
def test_a_choice_that_may_mean_something_else_reaches_no_model(askgate, choice, options, problem):
    turns = [{"ask": [FORMAT | {"options": options}]}, DONE]
    done, model = finished_run(askgate, turns, "--answer", f"format={choice}", code=2)
    assert problem in done.json["error"]["message"]
    assert not any(option in model.received for option in options)


def test_a_prefix_warns_and_a_recommendation_is_no_part_of_a_label(askgate):
    keep = {"question": "And the draft?", "header": "Draft", "options": ["Keep", "Drop"]}
    flags = ("--answer", "format=Mark", "--answer", "draft=Keep (Recommended)")
    done, _ = finished_run(askgate, [{"ask": [FORMAT, keep]}, DONE], *flags)
    assert done.result["decisions"][0]["detail"] == {"Which format?": "Markdown", "And the draft?": "Keep"}
    assert ["'Mark' is only the beginning" in warning for warning in done.result["warnings"]] == [True]


def test_a_pasted_command_allows_no_other(askgate, tmp_path):
    rule = {"when_tool": "Bash", "when_input": {"command": "touch a || true"}, "decide": "allow"}
    turns = [call("Bash", command="touch a || true"), call("Bash", command="touch b"), DONE]
    scenario = write_scenario(tmp_path, turns=turns, answers=[rule], permissions="ask")
    result = askgate("run", scenario, "--output-format", "json").result
    assert [decision["detail"]["behavior"] for decision in result["decisions"]] == ["allow", "deny"]


@pytest.mark.parametrize("pattern", [r"^(\w+\s?)+\?$", "(a|aa)+$"])
def test_a_pattern_that_backtracks_is_named(askgate, pattern):
    slow = FORMAT | {"question": f"Which of the formats {'a' * 70} would you like the report to use, if any?"}
    done, _ = finished_run(askgate, [{"ask": [slow]}, DONE], "--answer", f"{pattern}=PDF", code=2)
    assert pattern in done.stderr
