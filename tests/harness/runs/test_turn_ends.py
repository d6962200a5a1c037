"""A turn that waits, one that offers more, and one that asks nothing."""

import json

import pytest

from tests.kit.runs import DONE, finished_run, live_run
from tests.kit.scenarios import write_scenario

OFFER = {"say": "The report is written. Want me to add a chart too?"}


@pytest.mark.parametrize(
    ("text", "ending"), [("Type YES to confirm.", "waits"), (OFFER["say"], "offers"), ("", "none")]
)
def test_decide_says_how_a_text_is_read(askgate, text, ending):
    assert askgate("decide", "--ending", text, "--output-format", "json").result["ending"] == ending


def test_decide_tries_rules_on_a_gate_file(askgate, tmp_path):
    questions = [{"question": f"Which {word}?", "options": [{"label": "A"}, {"label": "B"}]} for word in ("one", "two")]
    (tmp_path / "gate.json").write_text(json.dumps({"questions": questions}))
    flags = ("decide", "--gate-file", "gate.json", "--answer", "one=B", "--output-format", "json")
    assert askgate(*flags, "--answer", "two=A").result["detail"] == {"Which one?": "B", "Which two?": "A"}
    assert "no rule matches: Which two?" in askgate(*flags, code=1).stderr
    (tmp_path / "gate.json").write_text('{"questions": 3}')
    assert "gate.json" in askgate(*flags, code=2).stderr


@pytest.mark.agent
def test_a_request_without_a_question_mark_stalls(askgate):
    done, _ = finished_run(askgate, [{"say": "This drops the table. Type DROP to confirm."}], code=1)
    assert [failure["code"] for failure in done.result["verdict"]["failures"]] == ["stalled"]


@pytest.mark.agent
def test_an_offer_passes_with_a_warning_and_goes_to_no_channel(askgate):
    done, _ = finished_run(askgate, [OFFER], "--decider-dir", "D", "--answer", "format=PDF")
    assert (done.result["decisions"], len(done.result["warnings"])) == ([], 1)
    assert "Want me to add a chart too?" in done.result["warnings"][0]


@pytest.mark.agent
def test_an_offer_is_a_gate_for_a_rule_that_matches_it_also_in_a_rerun(askgate, tmp_path):
    rules = [{"when_question": "chart", "answer": "Yes, a bar chart."}]
    result = askgate(
        "record", write_scenario(tmp_path, turns=[OFFER, DONE], answers=rules), "--output-format=json"
    ).result
    rerun = askgate("replay", "cassettes", "--rerun", "--output-format", "json").result
    for one in (result, rerun):
        assert (one["finalMessage"], one["warnings"], len(one["decisions"])) == ("Done.", [], 1)


@pytest.mark.agent
def test_a_cassette_reruns_with_the_gates_that_it_recorded(askgate, tmp_path):
    askgate("record", write_scenario(tmp_path, turns=[{"say": "It is XXXX."}]))
    cassette = tmp_path / "cassettes/one.cassette.json"
    cassette.write_text(
        cassette.read_text().replace("It is XXXX.", "Tell me your name.")
    )  # As once read as no question.
    for flags in ([], ["--rerun"]):
        assert askgate("replay", cassette, "--output-format", "json", *flags).result["decisions"] == []


@pytest.mark.agent
def test_a_chat_through_every_end_of_a_turn_becomes_a_scenario(askgate):
    turns = [{"say": "Here is a draft."}, {"say": "Which title do you want?"}, DONE]
    with live_run(askgate, turns, "--turn-ends", "all") as run:
        for seq, flags in enumerate((["--choose", "Make it shorter."], ["--choose", "Costs"], ["--end"]), 1):
            assert run.gate(seq).get("ending") == ["none", None, "none"][seq - 1]
            run.answer(seq, *flags)
        assert run.finish().result["finalMessage"] == "Done."
    scenario = askgate("scaffold", "runs", "--output-format", "json").json["scenario"]
    assert (scenario["follow_ups"], "turn_ends" in scenario) == (["Make it shorter."], False)
    assert scenario["answers"] == [{"pin": {"question": "Which title do you want?"}, "answer": "Costs"}]


@pytest.mark.agent
def test_an_offer_that_was_no_gate_was_still_asked(askgate, tmp_path):
    scenario = write_scenario(tmp_path, turns=[OFFER], checks=[{"question_not_asked": "chart"}])
    assert "question_not_asked: chart failed" in askgate("run", scenario, code=1).stderr
