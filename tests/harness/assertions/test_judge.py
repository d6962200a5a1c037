import json

import pytest

from askgate.harness import events
from askgate.harness.assertions.evidence import Evidence
from askgate.harness.assertions.judge import carry_judgements
from askgate.harness.assertions.judging import check_assertions
from askgate.harness.runs.summary import LogSummary
from askgate.harness.scenarios.scenario import assertions_from_data
from tests.kit.model import scripted_model
from tests.kit.runs import login
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent

CLAIMS = ["Names the format", "Gives the total"]
ONE_OF_TWO = json.dumps({"verdicts": [{"met": True, "reason": "PDF"}, {"met": False, "reason": "no total is given"}]})


def saying(text, workspace="/runs/1/work", judgements=None):
    start = events.RunStarted(1, "id", "one", "claude", workspace, sandboxed=True, model="live")
    return Evidence(events=[start, events.AgentSaid(text)], judgements=judgements or {})


def judged(evidence, *, ask_judge=False, **rubric):
    assertions = assertions_from_data([{"semantic_matches": {"rubric": CLAIMS} | rubric}], "test")
    return check_assertions(
        assertions, evidence, LogSummary(evidence.events).result(None), ask_judge=ask_judge
    ).assertions[0]


def judge_saying(reply, folder):
    return scripted_model({"side_calls": {"against a rubric": reply}}, folder)


@pytest.fixture
def judge_replying(tmp_path, monkeypatch):
    def ask(reply, evidence):
        with judge_saying(reply, tmp_path) as model:
            for name, value in login(model).items():
                monkeypatch.setenv(name, value)
            return judged(evidence, ask_judge=True), model

    return ask


def test_a_run_passes_or_fails_by_the_judges_verdicts(askgate, tmp_path):
    checks = [{"semantic_matches": {"rubric": CLAIMS, "min_pass": least}} for least in (1, "all")]
    scenario = write_scenario(tmp_path, turns=[{"say": "It is a PDF."}], checks=checks)
    with judge_saying(ONE_OF_TWO, tmp_path) as model:
        result = askgate("run", scenario, "--output-format=json", env=login(model), code=1).result
    assert [checked["outcome"] for checked in result["assertions"]] == ["passed", "failed"]
    assert "Gives the total (no total is given)" in result["assertions"][1]["evidence"]
    assert len(model.requests) == 1
    assert "It is a PDF." in model.received


def test_verdicts_hold_only_for_their_own_rubric_and_transcript(judge_replying):
    live = saying("See /runs/1/work/a.pdf, key hunter2")
    judge_replying(ONE_OF_TWO, live)
    stored = saying("See /stored/a.pdf, key hunter2", "/stored", json.loads(json.dumps(live.judgements)))
    assert judged(stored, min_pass=1).outcome == "passed"
    assert judged(stored, min_pass=1, rubric=CLAIMS[::-1]).outcome == "not checked"

    redacted = saying("See /stored/a.pdf, key [redacted]", "/stored", live.judgements)
    assert judged(redacted, min_pass=1).outcome == "not checked"
    redacted.judgements = carry_judgements(live, redacted)
    assert judged(redacted, min_pass=1).outcome == "passed"


@pytest.mark.parametrize("reply", ["Looks good!", json.dumps({"verdicts": [{"met": True}]}), {"error": 500}])
def test_a_judge_that_gives_no_verdict_for_each_claim_passes_nothing(judge_replying, reply):
    evidence = saying("It is a PDF.")
    checked, model = judge_replying(reply, evidence)
    assert (checked.outcome, evidence.judgements) == ("not checked", {})
    assert len(model.requests) >= 3
