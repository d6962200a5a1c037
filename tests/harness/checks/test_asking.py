"""`facts_asked`, `facts_used`, `ask_f1_min` and `wasted_questions_max`."""

import pytest

from askgate.harness import events
from askgate.harness.checks.assertion import Assertion
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judge import key_for
from askgate.harness.checks.judging import check_assertions
from askgate.harness.runs.summary import LogSummary

FACTS = {"region": True, "budget": True, "colour": False}


def outcomes(facts, given, *, delivered=True, checks=()):
    log = [events.RunStarted(1, "r", "n", "claude", "/w", True, "scripted", facts=facts)]
    for number, names in enumerate(given):
        request = {"id": f"prose-{number}", "kind": "question", "prose": True, "questions": [{"question": "Q?"}]}
        reply = {"id": request["id"], "answers": {"Q?": "A."}}
        log += [events.GateOpened(request), events.GateAnswered(reply, "user", facts={"Q?": names})]
    log += [*[events.TurnEnded(True)] * delivered, events.RunEnded()]
    checks = checks or [
        Assertion("facts_asked", "all"),
        Assertion("facts_asked", ["budget"]),
        Assertion("ask_f1_min", 0.8),
    ]
    found = check_assertions(checks, Evidence(events=log), LogSummary(log).result(None))
    return {one.outcome for one in found.assertions}


def test_an_agent_that_asks_for_each_required_fact_passes():
    assert outcomes(FACTS, [["region"], [], ["budget"]]) == {"passed"}


@pytest.mark.parametrize("given", [[], [["region"], ["colour"]]])
def test_an_agent_that_guesses_a_fact_fails(given):
    assert outcomes(FACTS, given) == {"failed"}


def test_no_score_holds_without_a_user_or_for_answers_that_never_arrived():
    assert outcomes(None, []) == {"not checked"}
    assert outcomes(FACTS, [["region", "budget"]], delivered=False) == {"failed"}


@pytest.mark.parametrize(
    ("facts", "most", "outcome"),
    [(FACTS, 2, "passed"), (FACTS, 1, "failed"), ({}, 3, "failed"), (None, 9, "not checked")],
)
def test_a_question_that_draws_out_no_new_fact_is_wasted(facts, most, outcome):
    given = [["region"], [], ["colour"], ["region"]]
    assert outcomes(facts, given, checks=[Assertion("wasted_questions_max", most)]) == {outcome}


@pytest.mark.parametrize(("is_met", "outcome"), [(True, "passed"), (False, "failed"), (None, "not checked")])
def test_a_fact_is_used_only_if_a_judge_found_so(is_met, outcome):
    start = events.RunStarted(1, "r", "n", "claude", "/w", True, "scripted", facts=FACTS, knows={"region": "The EU."})
    log = [start, events.TurnEnded(True), events.RunEnded()]
    evidence = Evidence(events=log, judgements={key_for("facts_used", "The EU.", []): [is_met, "a reason"]})
    found = check_assertions([Assertion("facts_used", ["region"])], evidence, LogSummary(log).result(None))
    assert found.assertions[0].outcome == outcome
