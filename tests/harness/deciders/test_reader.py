"""The reader: when it is asked, what it may decide, and that a replay needs it no more."""

import json
import time
from functools import partial

import pytest

from askgate.errors import RunError, UnansweredError
from askgate.gates.types import Option, Question, QuestionGate
from askgate.harness import events
from askgate.harness.cassettes.plain_replay import answer_again
from askgate.harness.deciders.reader import Reader
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.rules import Pin, Rule
from askgate.harness.spec import RunSpec
from askgate.llm.model import model_for
from askgate.llm.spending import Account
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, finished_run, login, write_skill
from tests.kit.scenarios import write_scenario
from tests.llm.test_model import chat, endpoint, refusal

PIN = Rule(pin=Pin("Which format?", "Format", ["PDF", "Markdown"]), choose="PDF")
ASKED = Question("Wie soll der Bericht aussehen?", "Form", (Option("Als Text"), Option("Druckfertig")))
WAITS, OFFER = "Sag mir, wer den Bericht liest.", "Der Bericht ist fertig. Soll ich noch ein Diagramm ergänzen?"
NO_MATCH = {"pin": None, "options": []}


def replies(*bodies):
    return endpoint(*(chat(json.dumps(body)) for body in bodies))


def decided(served, rules, *questions, log=None, account=None, **options):
    reader = Reader(model_for("reader", url=served.url), account or Account(), ([] if log is None else log).append)
    return Rulebook(rules, **options).decide(QuestionGate("g", questions), None, partial(reader.pin, pause=time.sleep))


def test_the_decision_stays_the_pins_and_keeps_both_wordings():
    with replies({"pin": 1, "options": [2]}) as served:
        decision = decided(
            served, [Rule(when_question="colour", choose="Red"), PIN], ASKED, ASKED._replace(text="Und?")
        )
    assert (decision.by, decision.rules, decision.answer.joined()) == ("scripted", [1], {ASKED.text: "Druckfertig"})
    assert (decision.reworded, decision.matched) == ({ASKED.text: "Which format?"}, {ASKED.text: ["PDF"]})
    assert len(served.bodies) == 1  # The pin was used up before the second question.


@pytest.mark.parametrize(
    "reply", [NO_MATCH, {"pin": 1, "options": []}, {"pin": 1, "options": [1, 2]}, {"pin": 1, "options": [1]}]
)
def test_a_pin_picks_nothing_that_it_did_not_pick_before(reply):
    with replies(reply) as served:
        assert decided(served, [PIN], ASKED._replace(options=(Option("Markdown"), Option("Print")))) is None


def test_a_pin_whose_label_is_reworded_is_an_error_only_if_the_reader_finds_none():
    asked = Question("Which format?", "Format", (Option("Markdown"), Option("PDF document")))
    with replies({"pin": 1, "options": [2]}, NO_MATCH) as served:
        assert decided(served, [PIN], asked).answer.joined() == {asked.text: "PDF document"}
        with pytest.raises(UnansweredError, match="not offered"):
            decided(served, [PIN], asked)


def test_it_is_not_asked_where_no_pin_can_answer():
    with replies() as served:
        assert decided(served, [PIN], ASKED, exact_pins=True) is None
        assert decided(served, [PIN], ASKED._replace(options=())) is None
        assert decided(served, [Rule(pin=PIN.pin, choose="PDF", nth=2)], ASKED) is None
        assert decided(served, [PIN], ASKED, PIN.pin.asked).answer.joined() == {"Which format?": "PDF"}
    assert served.bodies == []


@pytest.mark.parametrize("response", [chat('{"pin": 1, "options": ["Ja"]}'), chat('{"pin": 7}'), refusal(500)])
def test_after_a_failure_it_is_left_alone(response):
    log = []
    with endpoint(*[response] * 3) as served:
        assert decided(served, [PIN], ASKED, ASKED._replace(text="Und?"), log=log) is None
    assert ([type(event) for event in log], len(served.bodies)) == ([events.ReaderFailed], 3)


def test_it_stops_a_run_that_is_over_its_budget():
    account = Account(budget_usd=1)
    account.agent_usd = 2
    with replies(NO_MATCH) as served, pytest.raises(RunError, match="reader have spent"):
        decided(served, [PIN], ASKED, account=account)


def test_another_agents_words_go_only_where_the_user_has_sent_them():
    codex = RunSpec(name="", prompt="", agent="codex")
    assert not codex.may_use_reader
    assert not codex.overridden({"reader_model": "haiku"}).may_use_reader
    assert codex.overridden({"reader_url": "http://127.0.0.1:1/v1"}).may_use_reader


@pytest.mark.parametrize("matched", [{"Which format?": ["PDF"]}, {}], ids=["by the reader", "by the rules of 0.1"])
def test_a_recorded_match_stands_until_its_pin_changes(matched):
    gate = QuestionGate("g", (Question("Which format?", "Format", (Option("PDF document"), Option("Markdown file"))),))
    reply, reworded = {"id": "g", "answers": {"Which format?": "PDF document"}}, {"Which format?": "Which format?"}
    record = events.GateAnswered(reply, "scripted", rules=[0], reworded=reworded, matched=matched)
    assert answer_again(gate, record, Rulebook([PIN]))[1] is None
    assert answer_again(gate, record, Rulebook([Rule(pin=PIN.pin, choose="Markdown")]))[1]
    assert answer_again(gate, record, Rulebook([]))[1]


def test_decide_asks_it_only_when_told_to(askgate, tmp_path):
    (tmp_path / "rules.yaml").write_text("- {pin: {question: 'Which format?', options: [PDF, HTML]}, choose: PDF}")
    question = ("--answer-policy", "rules.yaml", "--question", ASKED.text, "--option", "Text", "--option", "Druck")
    with replies({"ending": "waits"}, {"pin": 1, "options": [2]}, NO_MATCH) as served:
        url = ("--decider-url", served.url, "--output-format", "json")
        assert askgate("decide", "--ending", WAITS, *url).result["ending"] == "none"
        assert askgate("decide", "--ending", WAITS, "--reader", *url).result["ending"] == "waits"
        matched = askgate("decide", *question, "--reader", *url).result
        askgate("decide", *question, "--reader", *url, code=1)
    assert (matched["detail"], matched["matchedByModel"], len(served.bodies)) == ({ASKED.text: "Druck"}, True, 3)


@pytest.mark.agent
def test_a_live_run_is_read_on_the_record_and_its_replays_call_no_model(askgate, tmp_path):
    ask = {"question": ASKED.text, "header": "Form", "options": ["Als Text", "Druckfertig"]}
    pins = [
        {"pin": {"question": "Which format?", "options": ["PDF", "Markdown"]}, "choose": "PDF"},
        {"pin": {"question": "Who reads it?"}, "answer": "Auditors"},
    ]
    side_calls = {
        "Wie soll": '{"pin": 1, "options": [2]}',
        "Who reads it?": '{"pin": 1, "options": []}',
        "Sag mir": '{"ending": "waits"}',
        "Diagramm": '{"ending": "offers"}',
    }
    script = {"turns": [{"ask": ask}, {"say": WAITS}, {"say": OFFER}]}
    script["side_calls"] = {key: {"say": reply} for key, reply in side_calls.items()}
    scenario = write_scenario(tmp_path, turns=None, answers=pins)
    as_json = ("--output-format", "json")
    with scripted_model(script, tmp_path) as model:
        live = askgate("record", scenario, "--out", "a.cassette.json", *as_json, env=login(model)).result
        assert '"Druckfertig"' in model.received and "Auditors" in model.received
        assert (model.calls, len(model.side_calls)) == (3, 4)
        replays = [
            askgate("replay", "a.cassette.json", *flags, *as_json, env=login(model)) for flags in ([], ["--rerun"])
        ]
        assert (model.calls, len(model.side_calls)) == (3, 4)
    assert [(decision["by"], decision["matchedByModel"]) for decision in live["decisions"]] == [("scripted", True)] * 2
    assert [(spent["role"], spent["calls"]) for spent in live["otherModels"]] == [("reader", 4)]
    for result in (live, *(replay.result for replay in replays)):
        assert [decision["summary"] for decision in result["decisions"]] == [d["summary"] for d in live["decisions"]]
        assert [warning for warning in result["warnings"] if "offer" in warning] == [
            f"the agent made an offer, and nobody replied: {OFFER}"
        ]


@pytest.mark.agent
def test_without_it_an_ending_that_the_rules_cannot_read_is_remarked_on(askgate):
    done, model = finished_run(askgate, [DONE, {"say": WAITS}], "--no-reader", "--follow-up", "More.")
    (warning,) = done.result["warnings"]
    assert ("may be waiting" in warning, WAITS in warning, model.side_calls) == (True, True, [])


@pytest.mark.agent
def test_an_open_question_after_its_failure_gets_no_score(askgate, tmp_path):
    scenario = write_scenario(tmp_path / "evals", turns=None, checks=[{"result": "success"}])
    flags = ("--plugin", write_skill(tmp_path), "--runs", "1", "--output-format", "json")
    with scripted_model({"turns": [{"say": OFFER}]}, tmp_path) as model, endpoint(refusal(404)) as served:
        reader = ("--decider-url", served.url, "--on-unanswered", "fail")
        done = askgate("eval", scenario, *flags, *reader, env=login(model), code=2)
    assert ("the reader failed" in done.stdout, model.side_calls, len(served.bodies)) == (True, [], 1)
