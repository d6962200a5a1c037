import pytest
import yaml

from tests.kit.runs import DONE


@pytest.mark.agent
def test_every_end_of_a_turn_makes_a_chat_that_becomes_a_scenario(at_prompt, askgate):
    turns = [{"say": "Who reads it?"}, {"say": "The report is written."}, DONE]
    sitting = at_prompt(turns, "--turn-ends", "all")
    sitting.person.type("The board").type("Add a chart").type().pick("2").finish()
    scenario = yaml.safe_load(askgate("scaffold", "runs").stdout)
    assert scenario["answers"] == [{"pin": {"question": "Who reads it?"}, "answer": "The board"}]
    assert scenario["follow_ups"] == ["Add a chart"]
