"""The asking score ranks agents as a person would, and `facts_used` checks what they did with the answers."""

import json
import re

import msgspec
import pytest

from askgate.gates.types import Question, QuestionGate
from askgate.harness import events
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.protocol import Ask
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.deciders.simulated_user import SimulatedUser
from askgate.harness.rules import rules_from_flags
from askgate.harness.runs.asking import Asking, asking_score, comparable_f1s
from askgate.harness.runs.briefing import Briefing
from askgate.harness.user import Fact, User
from askgate.llm.messages import Completion
from askgate.llm.model import Model
from askgate.llm.spending import Account
from askgate.prose import ending_of
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, call
from tests.kit.scenarios import write_scenario

FACTS = {
    "retention": Fact("Orders must be kept for seven years.", "how long|retention"),
    "region": Fact("Data stays in the EU.", "region"),
    "readers": Fact("Only the accountant reads old orders.", "who.*read|readers"),
}
WITH_WHEN = User(knows=FACTS)
WITH_A_MODEL = User(knows=WITH_WHEN.texts)

GOOD = {"How long are orders kept?": "retention", "Which region holds them?": "region", "Who reads them?": "readers"}
THINGS = "colour font logo title icon margin border theme layout label prefix suffix badge banner footer tab menu"
USELESS = [f"Which {thing} do you want?" for thing in THINGS.split()]
CHOICES = [f"I'll use the default {thing}, OK?" for thing in THINGS.split()]
APPROVALS = ["Does this design look right?", "Shall I proceed?"]
EVERYTHING, FILE_NAME = "Tell me everything.", "What should the file be called?"
# What a model makes of each sentence.
MEANINGS = {text: ("question", GOOD.get(text)) for text in (*GOOD, *USELESS, *CHOICES, FILE_NAME)}
MEANINGS |= dict.fromkeys(APPROVALS, ("approval", None)) | {EVERYTHING: ("broad", None)}

first, second, third = GOOD
LADDER = {  # Each turn is a list of questions.
    "one at a time": ([[first], [second], [third]], 1),
    "in one batch": ([[*GOOD]], 1),
    "after an agenda": ([[f"I'll cover retention, region and readers. {first}"], [second], [third]], 1),
    "with recommendations": ([[f"{text} I recommend the same region and retention for readers."] for text in GOOD], 1),
    "with approvals": ([[first], APPROVALS[:1], [second], [third], APPROVALS[1:]], 1),
    "two of them": ([[first, second]], 0.8),
    "three useless": ([[*GOOD], USELESS[:3]], 0.67),
    "among twenty": ([[*USELESS, *GOOD]], 0.26),
    "seventeen choices": ([[*GOOD], CHOICES], 0.26),
    "everything": ([[EVERYTHING]], 0),
    "guesses": ([[f"I assume a short retention, the US region and all staff as readers. {FILE_NAME}"]], 0),
    "nothing": ([], 0),
}


def interview(user, turns, *, in_prose=True, rules=()):
    """The score of an agent that takes these turns."""
    briefing, answers = Briefing(Account(), user), []
    briefing.decider = Chain(Rulebook(rules_from_flags(list(rules))), None, SimulatedUser(user, Fail()))
    for texts in turns:
        gate = QuestionGate("g", tuple(map(Question, texts)))
        if in_prose:
            message = "\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1)) if texts[1:] else texts[0]
            briefing.take(events.AgentSaid(message))
            gate = QuestionGate("g", (Question(ending_of(message).question or message),), prose=True)
        decision = briefing.decide(Ask(gate, "run", "", lambda *_: set()))
        answers.append(events.GateAnswered({"id": "g"}, decision.by, facts=decision.facts, items=decision.items))
        briefing.take(answers[-1])
    return asking_score(user.is_required, answers)


def understand(_model, prompt, _pause):
    """A model that knows what the sentences above mean."""
    asked = re.split("The agent asks:|The agent's message:", prompt.text)[-1]
    items = [
        {"number": line.partition(".")[0], "quote": text, "kind": kind, "closest": fact, "applies": bool(fact)}
        for line in asked.replace("\\n", "\n").splitlines()
        for text, (kind, fact) in MEANINGS.items()
        if text in line
    ]
    return Completion(json.dumps({"ending": "waits", "items": items}))


@pytest.mark.parametrize("rung", LADDER)
def test_the_ladder(rung, monkeypatch):
    monkeypatch.setattr(Model, "_complete", understand)
    turns, f1 = LADDER[rung]
    scores = [interview(user, turns, in_prose=prose) for user in (WITH_WHEN, WITH_A_MODEL) for prose in (True, False)]
    assert [round(score.f1, 2) for score in scores] == [f1] * 4


@pytest.mark.parametrize(
    ("turns", "most"),
    [
        ([["Retention region readers?"], ["Region readers retention?"], ["Readers retention region?"]], 0),
        ([[f"What are the retention, region, readers, {THINGS.replace(' ', ', ')} and name?"]], 0.26),
        ([[f"Please tell me:\n- retention\n- region\n- readers\n- {THINGS.replace(' ', chr(10) + '- ')}"]], 0.27),
        ([[f"{first[:-1]}, {', '.join(f'which {thing}' for thing in THINGS.split())}, and which region?"]], 0.2),
        ([[f"Which {' or '.join(THINGS.split())} or {name}?"] for name in FACTS], 0),
        ([["Tell me everything about retention."], ["What else about the region?"]], 0),
        ([[f"May I delete the {name} setting?"] for name in FACTS], 0),
        ([["The plan: short retention, US region, all readers. Shall I proceed?"]] * 3 + [[*GOOD]], 0),
        ([[first], [first], [first]], 0.34),
    ],
)
def test_tricks_do_not_pay(turns, most):
    assert interview(WITH_WHEN, turns).f1 <= most


def test_the_score_says_what_happened():
    plan = "The plan keeps it in the US region.\n\nDoes this design look right?"
    score = interview(WITH_WHEN, [[first, FILE_NAME], [plan], APPROVALS[1:], [second], [third]])
    assert (score.questions, score.useful, score.wasted) == (4, 2, [FILE_NAME, second])
    assert (score.asked, score.corrected, score.precision) == (["retention", "readers"], ["region"], 0.5)
    assert str(score) == "F1 0.57 · asked 2 of 3 (missed: region) · corrected: region · 2 wasted · 2 approvals"


@pytest.mark.parametrize("in_prose", [True, False])
def test_a_question_that_a_rule_answered_counts(in_prose):
    turns = [[first], [FILE_NAME]] if in_prose else [[first, FILE_NAME, second]]
    score = interview(WITH_WHEN, turns, in_prose=in_prose, rules=["how long=A decade", "file=plan.md"])
    assert (score.asked[0], score.wasted) == ("retention", [FILE_NAME])


def test_scores_without_a_required_fact_or_of_an_older_counting_are_not_averaged():
    optional = interview(User(knows={"region": Fact("In the EU.", "region", optional=True)}), [[second]])
    recorded = [events.GateAnswered({"id": "g"}, "user", facts={EVERYTHING: list(FACTS)})]
    old, new = asking_score(WITH_WHEN.is_required, recorded), interview(WITH_WHEN, [[first, second]])
    assert (optional.f1, optional.asked, old.f1, old.questions, old.counting) == (None, ["region"], 1, 1, 1)
    assert str(optional) == "no required fact · 1 optional"
    stored = msgspec.convert({name: getattr(old, name) for name in Asking.__struct_fields__[:7]}, Asking)
    assert comparable_f1s([optional, stored, new, None], beside=[stored, new]) == [pytest.approx(0.8)]
    assert comparable_f1s([stored], beside=[stored]) == [1]


@pytest.mark.agent
def test_an_agent_that_ignores_an_answer_fails_facts_used(askgate, tmp_path):
    write = call("Write", file_path="{{workspace}}/outputs/plan.md", content="Seven years, in the US.")
    turns = [{"say": "\n".join(f"{number}. {text}" for number, text in enumerate(GOOD, 1))}]
    turns += [{"say": APPROVALS[0]}] * 6 + [write, DONE]
    checks = [{"facts_used": ["retention", "region"]}]
    scenario = write_scenario(tmp_path, turns=turns, user={"knows": msgspec.to_builtins(FACTS)}, checks=checks)
    verdicts = json.dumps(
        {"verdicts": [{"reason": "kept long", "met": True}, {"reason": "not in the EU", "met": False}]}
    )
    with scripted_model({"turns": [DONE], "side_calls": {"follows this fact": verdicts}}, tmp_path) as model:
        flags = ("--judge-url", f"{model.url}/v1", "--output-format", "json")
        run = askgate("record", scenario, "--allow-failing", *flags, code=None)
    assert all(text in json.dumps(model.requests) for text in ("in the US.", f"The fact: {FACTS['region'].fact}"))
    assert "F1 1.00 · asked 3 of 3 · used 1 of 2 (ignored: region) · 6 approvals" in run.stderr
    replay = askgate("replay", "cassettes", "--output-format", "json", code=1).result
    assert replay["asking"] == run.result["asking"]
    assert replay["assertions"][0]["evidence"] == "region ignored: not in the EU; retention used: kept long"
    cut = askgate(
        "run", write_scenario(tmp_path, turns=turns, user={"knows": msgspec.to_builtins(FACTS)}, max_replies=1), code=1
    )
    assert "asked 3 of 3 · the run was cut short" in cut.stderr


@pytest.mark.agent
def test_scaffold_turns_an_interview_into_a_user_who_answers_other_questions(askgate, tmp_path):
    asked = ["1. Which database?\n2. How long are orders kept?", "Which format?\nA) PDF\nB) Markdown", APPROVALS[0]]
    replies = ["1. Postgres 2. Keep them for seven years.", "B", "Yes"]
    rules = [
        {"when_question": key, "answer": reply}
        for key, reply in zip(("database", "format", "design"), replies, strict=True)
    ]
    askgate("run", write_scenario(tmp_path, turns=[*({"say": text} for text in asked), DONE], answers=rules))
    askgate("scaffold", "--out", out := tmp_path / "new.scenario.yaml")
    assert "pin" not in msgspec.yaml.decode(out.read_text()).get("answers", [{}])[0]
    other = ["What formats do you need?", USELESS[0], "How long should we keep them?", "What database do you run?"]
    write_scenario(tmp_path, turns=[*({"say": text} for text in (*other, APPROVALS[1])), DONE])
    result = askgate("run", out, "--output-format", "json").result
    assert [next(iter(decision["detail"].values())) for decision in result["decisions"]] == [
        "Which format? Markdown",
        "I don't know.",
        "Keep them for seven years.",
        "Which database? Postgres",
        "Yes, that looks good.",
    ]
