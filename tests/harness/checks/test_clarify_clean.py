from pathlib import Path

import pytest
import yaml

from tests.kit.runs import DONE, FORMAT
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent

OPEN = {"shell": "askgate clarify open --id q1 --question 'Which format?'"}
CLAIM = {"shell": "askgate clarify answer --id q1 --tool AskUserQuestion --answer PDF"}
RULES = [{"when_question": "format", "choose": "PDF"}, {"when_tool": "Bash", "decide": "allow"}]


def run(askgate, turns, code):
    checks = [{"clarify_clean": True}, {"tool_no_error": "Bash"}, {"no_unexpected_files": []}]
    scenario = write_scenario(askgate.cwd, turns=[*turns, DONE], checks=checks, answers=RULES)
    result = askgate("run", scenario, "--output-format=json", code=code).result
    clean, *others = result["assertions"]
    assert [checked["outcome"] for checked in others] == ["passed", "passed"], others
    return clean, Path(result["outDir"])


def test_a_marker_that_was_asked_and_answered_passes_with_its_source(askgate):
    clean, folder = run(askgate, [OPEN, {"ask": FORMAT}, CLAIM], code=0)
    assert "Which format? → PDF (by rule)" in clean["evidence"]
    (ledger,) = (folder / "work/.forge").rglob("*.yaml")
    marker = next(entry for entry in yaml.safe_load(ledger.read_text())["questions"] if entry["id"] == "q1")
    assert (marker["evidence"], marker["source"]) == ("witnessed", "scripted")


@pytest.mark.parametrize(("turns", "shown"), [([OPEN], "q1: Which format?"), ([OPEN, CLAIM], "not witnessed")])
def test_a_marker_left_open_or_answered_by_the_agent_itself_fails(askgate, turns, shown):
    clean, _ = run(askgate, turns, code=1)
    assert clean["outcome"] == "failed"
    assert shown in clean["evidence"]
