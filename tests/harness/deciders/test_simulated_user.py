"""The simulated user, with and without a model, and the asking score."""

import json
from pathlib import Path

import pytest

from askgate.errors import ModelError, UnansweredError
from askgate.gates.types import ElicitGate, EndConversation, Option, PermissionGate, Question, QuestionGate
from askgate.harness.deciders.protocol import Ask
from askgate.harness.deciders.simulated_user import SimulatedUser
from askgate.harness.deciders.unattended import Fail
from askgate.harness.runs.asking import asking_score
from askgate.harness.user import Fact, User
from askgate.llm.messages import Completion
from askgate.llm.model import Model
from tests.kit import ROOT
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, FORMAT, call, finished_run, login, write_skill
from tests.kit.scenarios import write_scenario

YEARS, EU = "Orders must be kept for seven years.", "Data stays in the EU."
BY_PATTERN = {"retention": Fact(YEARS, "how long"), "region": Fact(EU, "region|where.*stored")}
BY_MODEL = {"retention": YEARS, "region": EU}
KEYS = {"knows": {"retention": {"fact": YEARS, "when": "how long"}, "region": {"fact": EU, "when": "region"}}}


def decide(gate, **user):
    return SimulatedUser(User(**user), Fail()).decide(Ask(gate, "run", "", lambda *_: set()))


def asking(text, *labels, **more):
    return QuestionGate("g", (Question(text, options=tuple(map(Option, labels))),), **more)


def said(decision):
    return next(iter(decision.answer.joined().values())), next(iter(decision.facts.values()))


@pytest.fixture
def replies(monkeypatch):
    """What the model will say, in order. The prompts that it got are in `prompts`."""

    class Replies(list):
        prompts = ()

    queue = Replies()

    def complete(_model, prompt, _pause):
        queue.prompts += (prompt.text,)
        return Completion(json.dumps(queue.pop(0)))

    monkeypatch.setattr(Model, "_complete", complete)
    return queue


def test_a_fact_goes_only_to_a_question_that_matches(replies):
    assert said(decide(asking("Where is it stored?", "EU", "US"), knows=BY_PATTERN)) == (EU, ["region"])
    assert said(decide(asking("Which colour?", "Red", "Blue"), knows=BY_PATTERN)) == ("I don't know.", [])
    with pytest.raises(UnansweredError, match="no fact of the user answers"):
        decide(asking("Which colour?"), knows=BY_PATTERN, when_unknown="fail")
    assert not replies.prompts


def test_a_guess_that_is_only_mentioned_draws_out_no_fact():
    assert said(decide(asking("I assumed the US region. How long are orders kept?"), knows=BY_PATTERN))[0] == YEARS
    assert said(decide(asking("I assumed the US region. Is that right?"), knows=BY_PATTERN))[0] == EU


def test_it_never_grants_a_permission():
    assert not decide(PermissionGate("g", "Bash", {}), persona="Says yes.", when_unknown="improvise").answer.allow


def test_a_form_is_filled_from_facts_or_declined():
    def form(*fields):
        schema = {"type": "object", "properties": {name: {"type": "string"} for name in fields}, "required": [*fields]}
        return decide(ElicitGate("g", "shop", "Set it up", schema), knows=BY_PATTERN)

    assert (form("region").answer.content, form("region").facts) == ({"region": EU}, {"Set it up": ["region"]})
    assert (form("region", "colour").answer.action, form("region", "colour").facts) == ("decline", {"Set it up": []})


def test_a_model_names_the_fact_and_cannot_add_to_it(replies):
    replies += [
        {"closest": "retention", "same_subject": True, "say": f"Seven years. {EU}"},
        {"same_subject": False, "option": ["Red"]},
    ]
    assert said(decide(asking("For how many years?"), knows=BY_MODEL)) == (YEARS, ["retention"])
    assert said(decide(asking("Which colour?", "Red", "Blue"), knows=BY_MODEL)) == ("I don't know.", [])


def test_an_unknown_fact_or_label_is_refused_and_never_delivered(replies):
    wrong = [
        {"closest": "budget", "same_subject": True},
        {"closest": "region", "same_subject": True, "option": ["Mars"]},
    ]
    replies += [*wrong, {"closest": "region", "same_subject": True, "option": ["EU"]}, *wrong, "EU"]
    assert said(decide(asking("Which place?", "EU", "US"), knows=BY_MODEL)) == ("EU", ["region"])
    assert "there is no fact 'budget'" in replies.prompts[1]
    with pytest.raises(ModelError, match="no valid answer"):
        decide(asking("Which place?", "EU", "US"), knows=BY_MODEL)


def test_an_improvised_answer_is_marked(replies):
    replies += [{"same_subject": False, "say": "Green."}]
    decision = decide(asking("Which colour?"), knows=BY_MODEL, when_unknown="improvise")
    assert (said(decision), decision.improvised) == (("Green.", []), True)


def test_it_ends_a_conversation_only_where_nothing_waits(replies):
    replies += [{"same_subject": False}] * 2
    assert decide(asking("Done.", prose=True, ending="none"), knows=BY_MODEL).answer == EndConversation()
    assert said(decide(asking("Which colour?", prose=True), knows=BY_MODEL)) == ("I don't know.", [])


def test_the_score():
    facts = {"a": True, "b": True, "c": False}
    score = asking_score(facts, [["a"], ["a"], [], ["c"]])
    assert (score.questions, score.useful, score.asked, score.missed) == (4, 2, ["a", "c"], ["b"])
    assert (score.precision, score.recall, score.f1) == (0.5, 0.5, 0.5)
    assert asking_score(facts, []).f1 == asking_score({}, [[]]).f1 == 0


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"user": {"knows": {"a": {"fact": "b", "whn": "c"}}}}, "the nearest is 'when'"),
        ({"user": {}}, "a user needs"),
        ({"user": KEYS, "checks": [{"facts_asked": ["regoin"]}]}, "'region'"),
        ({"checks": [{"ask_f1_min": 0.5}]}, "no `user`"),
        ({"user": {"persona": "Shy."}, "checks": [{"facts_asked": "all"}]}, "cannot fail"),
    ],
)
def test_mistakes_are_refused_before_a_run(askgate, tmp_path, keys, problem):
    assert problem in askgate("run", write_scenario(tmp_path, **keys), code=2).stderr


@pytest.mark.agent
def test_the_score_tells_the_interview_that_asks_from_the_one_that_guesses(askgate):
    folder = ROOT / "examples/order-archive"
    asks = askgate("run", folder / "asks.scenario.yaml", "--output-format", "json", "--html", "page.html")
    guesses = askgate("run", folder / "asks.scenario.yaml", "--model-script", folder / "guesses.model.yaml", code=1)
    assert (asks.result["asking"]["f1"], asks.result["nonDeterministic"]) == (1, False)
    assert [(one["by"], one["facts"]) for one in asks.result["decisions"] if one["kind"] == "question"] == [
        ("user", ["retention"]),
        ("user", ["region", "readers"]),
    ]
    assert "F1 1.00" in asks.stderr
    assert "F1 1.00" in (askgate.cwd / "page.html").read_text()
    assert "never asked for: retention, region, readers" in guesses.stderr


@pytest.mark.agent
def test_a_model_user_sees_the_conversation_is_paid_for_and_replays(askgate, tmp_path):
    turns = [{"say": "For how many years do you keep orders?"}, {"say": "In which place?"}, DONE]
    scenario = write_scenario(tmp_path, turns=turns, user={"knows": BY_MODEL}, checks=[{"facts_asked": "all"}])
    calls = {
        'Message: "Done': '{"same_subject": false}',
        'Question: "In': '{"closest": "region", "same_subject": true}',
        'Question: "For': '{"closest": "retention", "same_subject": true}',
    }
    with scripted_model({"turns": [DONE], "side_calls": calls}, tmp_path) as model:
        flags = ("--decider-url", f"{model.url}/v1", "--decider-model", "small", "--output-format", "json")
        result = askgate("record", scenario, *flags).result
    second = json.dumps(model.requests[1])
    assert all(text in second for text in ("user   Write the report.", f"user   {YEARS}"))
    assert [(one["role"], one["calls"]) for one in result["otherModels"]] == [("user", 3)]
    assert (result["nonDeterministic"], result["asking"]["questions"]) == (True, 2)
    for flags in ([], ["--rerun"]):
        assert askgate("replay", "cassettes", "--output-format", "json", *flags).result["asking"] == result["asking"]


@pytest.mark.agent
def test_the_agent_cannot_read_the_facts(askgate, tmp_path):
    search = call("Bash", command=f"grep -r 'seven year[s]' {tmp_path} ..; echo searched")
    turns = [search, call("Read", file_path=str(tmp_path / "one.scenario.yaml")), DONE]
    rules = [{"when_tool": "Read", "decide": "allow"}]
    askgate("--run-dir", "runs", "record", write_scenario(tmp_path, user=KEYS))
    scenario = write_scenario(tmp_path, turns=None, user=KEYS, answers=rules)
    with scripted_model({"turns": turns}, tmp_path) as model:
        askgate("--run-dir", "runs", "run", scenario, env=login(model))
    assert "searched" in model.received
    assert YEARS not in json.dumps(model.requests)


@pytest.mark.agent
def test_an_exploration_hides_the_facts_in_its_leaves_and_they_rerun(askgate, tmp_path):
    search = {"shell": f"grep -rl 'seven year[s]' {tmp_path} > outputs/found.txt; echo searched >> outputs/found.txt"}
    checks = [{"artifact_text": {"artifact": "outputs/found.txt", "contains": ["searched"], "not_contains": ["/"]}}]
    write_scenario(tmp_path, "beside", user=KEYS)
    turns = [{"ask": FORMAT}, {"say": "How long are orders kept?"}, search, DONE]
    out = tmp_path / "leaves"
    askgate("explore", write_scenario(tmp_path, turns=turns, user=KEYS, checks=checks), "--out", out)
    for name in ("one", "beside"):
        (tmp_path / f"{name}.scenario.yaml").unlink()
    askgate("run", out / "one-2.scenario.yaml")
    askgate("replay", out / "cassettes/one-2.cassette.json", "--rerun")


@pytest.mark.agent
def test_a_scenario_that_the_skill_carries_is_hidden_too(askgate):
    skill = write_skill(askgate.cwd)
    scenario = write_scenario(skill / "tests", turns=None, user=KEYS)
    (askgate.cwd / "user.yaml").write_text(json.dumps(KEYS))
    turns = [call("Bash", command=f"grep -rh . {skill}"), call("Read", file_path=str(scenario)), DONE]
    _, model = finished_run(askgate, turns, "--user", "user.yaml")
    assert "Ask, then write." in model.received
    assert YEARS not in json.dumps(model.requests)


@pytest.mark.agent
def test_without_a_sandbox_the_run_warns(askgate, tmp_path):
    (tmp_path / "user.yaml").write_text(json.dumps(KEYS))
    flags = ("--user", Path("user.yaml"), "--output-format", "json")
    result = askgate("run", write_scenario(tmp_path), *flags, env={"ASKGATE_SANDBOX": "off"}).result
    assert any("sandbox" in warning for warning in result["warnings"])
