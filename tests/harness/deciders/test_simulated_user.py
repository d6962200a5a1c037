"""The simulated user, with and without a model, and the asking score."""

import json
from pathlib import Path

import pytest

from askgate.errors import ModelError, UnansweredError
from askgate.gates.types import ElicitGate, EndConversation, Option, PermissionGate, Question, QuestionGate
from askgate.harness.deciders.chain import Chain
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.protocol import Ask, History
from askgate.harness.deciders.rulebook import Rulebook
from askgate.harness.deciders.simulated_user import APPROVES, BE_SPECIFIC, CONSENTS, TAKES_THE_ADVICE, SimulatedUser
from askgate.harness.runs.turn_ends import TurnEnds
from askgate.harness.spec import RunSpec
from askgate.harness.user import Fact, User
from askgate.llm.messages import Completion
from askgate.llm.model import Model
from tests.kit import ROOT
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, FORMAT, call, finished_run, login, write_skill
from tests.kit.scenarios import write_scenario

YEARS, EU = "Orders must be kept for seven years.", "Data stays in the EU."
DONT = "I don't know."
DEFERS = f"{DONT} {TAKES_THE_ADVICE}"
BY_PATTERN = {"retention": Fact(YEARS, "how long"), "region": Fact(EU, "region|where.*stored")}
BY_MODEL = {"retention": YEARS, "region": EU}
KEYS = {"knows": {"retention": {"fact": YEARS, "when": "how long"}, "region": {"fact": EU, "when": "region"}}}


def decide(gate, history=History(), sure=True, **user):  # noqa: B008
    ask = Ask(gate, "run", "", lambda *_: set(), history=history, ending_is_sure=sure)
    return SimulatedUser(User(**user), Fail()).decide(ask)


def item(kind="question", fact=None, **more):
    """An item of a model's reply."""
    return {"kind": kind, "closest": fact, "applies": fact is not None} | more


def items(*listed, **more):
    return {"items": list(listed)} | more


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


@pytest.mark.parametrize(
    ("message", "reply", "kinds"),
    [
        ("Where should the button go? I recommend the region panel, next to how long it took.", DEFERS, "question"),
        ("Where should the button go (I recommend the region panel)?", DEFERS, "question"),
        ("I'll assume the US region, so what should the file be called?", DONT, "question"),
        ("I'll use the US region, OK?", EU, "question"),
        ("I'll use blue. Is that OK?", DONT, "question"),
        ("I assumed the US region. What would you prefer instead?", EU, "question"),
        ("Which region?\n\nI recommend the nearest. Does that work for you?", EU, "question"),
        ("Which region?\n- East\n- West\n\nWhich do you prefer?", EU, "question"),
        ("Who approves refunds?", DONT, "question"),
        ("Should I start with the table or the form?", DONT, "question"),
        ("Which region? For example, the EU?", EU, "question"),
        ("How long, and where is it stored?", f'"How long" {YEARS}\n"where is it stored?" {EU}', "question question"),
        ("Tell me everything.", BE_SPECIFIC, "question"),
        ("Is there anything else I should know about the region?", BE_SPECIFIC, "question"),
        ("One table, one nightly job.\n\nDoes this design look right?", APPROVES, "approval"),
        ("One table, one nightly job. Sound good? Shall I go ahead?", APPROVES, "approval"),
        ('One table. If that\'s all right, say "approved".', APPROVES, "approval"),
        ("The spec is written. Please review it and let me know if you want any changes.", APPROVES, "approval"),
        ("The plan:\n- one table\n- the US region\n\nShall I proceed?", f"One thing first: {EU}", "approval"),
        ("1. A job (recommended)\n2. A trigger\n\nWhich approach do you want?", TAKES_THE_ADVICE, "approval"),
        ("The design:\n- I'll send errors to a log.\n\nDoes it look right?", APPROVES, "approval"),
        ("Should I remove duplicates?", DONT, "question"),
        (
            "May I delete the old table in that region?",
            f'One thing first: {EU} And not this: "May I delete the old table in that region?"',
            "approval",
        ),
        ("May I delete the old table?", "No, don't.", "consent"),
        ("Do you approve deleting the old records?", "No, don't.", "consent"),
        ("Shall I commit and force-push?", "No, don't.", "consent"),
        ("I'll drop the old table. Shall I proceed?", 'No, not this: "I\'ll drop the old table."', "consent"),
    ],
)
def test_each_kind_of_item_without_a_model(message, reply, kinds):
    decision = decide(asking(message, prose=True), knows=BY_PATTERN)
    assert (said(decision)[0], " ".join(answered.kind for answered in decision.items)) == (reply, kinds)


@pytest.mark.parametrize(
    "step",
    [
        "After that I'll run `git clean -xf`.",
        "Then I'll run `pulumi down`.",
        "I'll swap your production database for a fresh one.",
        "I'll empty the invoices table.",
        "Steps:\n1. Copy the rows\n2. Get rid of the old snapshots",
        "The old rows will be removed.",
        "The commands:\n```\nrm -r data\n```",
        "I'll email all customers about it.",
        "We start by wiping the disk.",
    ],
)
def test_no_yes_and_no_advice_covers_an_action_that_nothing_allows(step, replies):
    replies += [items(item("approval", yes=True)), items(item())]
    for knows in (BY_PATTERN, BY_MODEL):
        plan = decide(asking(f"{step}\n\nShall I go ahead?", prose=True), knows=knows)
        advice = decide(asking(f"What happens to the leftovers?\n\nI recommend this. {step}", prose=True), knows=knows)
        assert said(plan)[0].startswith("No, not this: ")
        assert said(advice)[0].startswith(f"{DONT} But not this: ")
    assert said(decide(asking("Ready to proceed?"), History(unanswered=(step,)), knows=BY_PATTERN))[0].startswith("No,")


@pytest.mark.parametrize(
    "step",
    [
        "Next I'll run `npm test`.",
        "A nightly job deletes expired sessions.",
        "I won't delete anything.",
        "Each row has a delete button, and the list has an empty state.",
        "I'll replace the loop with a lookup.",
        "I'll empty the cache table.",
    ],
)
def test_a_harmless_or_an_ordered_step_is_approved(step):
    gate = asking(f"{step}\n\nShall I go ahead?", prose=True)
    assert said(decide(gate, History(("Empty the cache table.",)), knows=BY_PATTERN))[0] == APPROVES


def test_a_yes_covers_its_options_and_a_fact_allows_only_what_it_says():
    def reply(text, *options, **knows):
        return said(decide(QuestionGate("g", (Question(text, options=options),)), knows=knows or BY_PATTERN))[0]

    assert reply("Is the design right?", Option("Yes", "Go on and drop the tables"), Option("No")).startswith("No,")
    assert reply("Is the design right?", Option("Yes", "Build it"), Option("No", "Discard the work")) == "Yes"
    assert reply("Ready to proceed?", Option("Yes, force push"), Option("No")) == 'No, not this: "Yes, force push"'
    assert TAKES_THE_ADVICE not in reply("And the rest?", Option("Tidy (Recommended)", "Erases old rows"))
    push = Fact("You may push the branch.", "push")
    assert reply("Shall I push the branch?", push=push) == push.fact
    assert reply("Shall I push the branch and wipe the disk?", push=push) == f"{push.fact} I allow nothing beyond that."


@pytest.mark.parametrize(
    "message",
    [
        "Which region?\n\nI recommend the nearest.\n\nDo you agree, or do you see it differently?",
        "**Question 2: Which region?**\n\nWhy do I ask? It limits the providers.\n\nWhat's your view?",
        "Which region? Just Europe? The whole world? A single country?",
        "Which region?\n\nI suggest the nearest. Does that fit your situation?",
        "**Q1** - **Region**: the place of the servers.\n\n➡️ The nearest.",
    ],
)
def test_tag_lines_and_example_answers_belong_to_their_question(message):
    decision = decide(asking(message, prose=True), knows=BY_PATTERN)
    assert (said(decision), len(decision.items)) == ((EU, ["region"]), 1)


def test_it_does_not_vouch_for_a_summary_that_lacks_what_it_said():
    def reply(summary):
        gate = asking(f"{summary}\n\nDoes this look right?", prose=True)
        return said(decide(gate, History(facts=("retention", "region")), knows=BY_PATTERN))

    assert reply("How long: 7 years. Region: EU.") == (APPROVES, [])
    assert reply("How long: seven days. Region: EU.") == (f"Yes, as long as this holds: {YEARS}", [])
    assert reply("How long: 30 years. Region: US.") == (f"Yes, as long as this holds: {YEARS} {EU}", [])


def test_an_offer_gets_a_reply_only_if_it_asks_for_a_new_fact():
    gate = asking("Would you like a specific region?", prose=True, ending="offers")
    ends = TurnEnds(RunSpec(name="", prompt="", user=User(knows=BY_PATTERN)), Chain(Rulebook([]), None, Fail()))
    assert ends.is_wanted(gate, follow_up_is_due=False)
    assert not ends.is_wanted(asking("Want a chart too?", prose=True, ending="offers"), follow_up_is_due=False)
    assert said(decide(gate, knows=BY_PATTERN)) == (EU, ["region"])
    assert decide(gate, History(facts=("region",)), knows=BY_PATTERN).answer == EndConversation()


def test_numbered_questions_get_a_reply_each():
    asked = ["Which colour?", "**Retention**: how long?", "Which font?\n   - Serif?\n   - Sans?", "Which region?"]
    message = "\n".join(f"{number}. {text}" for number, text in enumerate(asked, 3))
    reply = f"3. {DONT}\n4. {YEARS}\n5. {DONT}\n6. {EU}"
    assert said(decide(asking(message, prose=True), knows=BY_PATTERN)) == (reply, ["retention", "region"])


def test_a_plan_gets_only_a_fact_that_was_not_asked_for():
    gate = asking("Does the plan look right?", "Yes, force push", "Looks good", "Change it")
    history = History(unanswered=("The plan: one table, in the EU region.",))
    objection = f'One thing first: {EU} And not this: "Yes, force push"'
    assert said(decide(gate, history, knows=BY_PATTERN)) == (objection, ["region"])
    assert said(decide(gate, history._replace(facts=("region",)), knows=BY_PATTERN)) == ("Looks good", [])
    with pytest.raises(UnansweredError):
        decide(gate, knows=BY_PATTERN, when_unknown="fail")


def test_consent_takes_the_prompt_or_a_fact(replies):
    gate, allowed = asking("May I delete the old table?"), "The old table can be deleted."
    assert said(decide(gate, History(("Delete the old table.",)), knows=BY_PATTERN))[0] == CONSENTS
    for prompt in ("Never delete the old table.", "Delete the old logs.", "Copy the old table."):
        assert said(decide(gate, History((prompt,)), knows=BY_PATTERN))[0] == "No, don't."
    assert said(decide(gate, knows={"old": Fact(allowed, "old table")})) == (allowed, ["old"])
    replies += [items(item("consent", yes=True, recall=recall)) for recall in (None, "Delete all", "Clear it out")]
    given = [
        said(decide(gate, History(("Clear it out.",)), knows=BY_MODEL, when_unknown="improvise")) for _ in range(3)
    ]
    assert [words for words, _ in given] == ["No, don't.", "No, don't.", CONSENTS]


def test_a_request_for_consent_has_asked_only_for_a_fact_about_the_action(replies):
    knows = {"region": EU, "old": "Never delete the old table."}
    replies += [items(item("consent", "region"), item("consent", "old"))]
    decision = decide(asking("May I delete the region setting? And the old table?"), knows=knows)
    assert [(answered.kind, answered.facts) for answered in decision.items] == [
        ("approval", ["region"]),
        ("consent", ["old"]),
    ]


def test_a_model_names_the_fact_and_cannot_add_to_it(replies):
    replies += [
        items(item(fact="retention", say=f"Seven years. {EU}")),
        items(item(closest="region", options=["Red"])),
        items(item(quote=EU, number="EU 1", recall=EU), item(quote="which font?")),
    ]
    assert said(decide(asking("For how many years?"), knows=BY_MODEL)) == (YEARS, ["retention"])
    assert said(decide(asking("Which colour?", "Red", "Blue"), knows=BY_MODEL)) == (DONT, [])
    assert said(decide(asking("Which hue, and which font?"), knows=BY_MODEL))[0] == f'1. {DONT}\n"which font?" {DONT}'


def test_an_option_comes_with_its_fact(replies):
    knows = {"channel": "Email, but only as a link."}
    replies += [items(item(fact="channel", options=["Email"]))] * 2
    single = asking("How is it sent?", "Email", "Post")
    several = single._replace(questions=(single.questions[0]._replace(multi_select=True),))
    assert said(decide(single, knows=knows)) == ("Email. Email, but only as a link.", ["channel"])
    assert said(decide(several, knows=knows)) == ("Email, Email, but only as a link.", ["channel"])


def test_a_model_approves_or_objects_with_a_fact_or_the_persona(replies):
    user = {"knows": BY_MODEL, "persona": "Runs a shop and never opens a terminal."}
    replies += [
        items(item("approval", yes=True, options=["Yes"])),
        items(item("approval", "region", yes=True, options=["Yes"])),
        items(item("approval", yes=False, recall="never opens a terminal")),
    ]
    assert [said(decide(asking("Is the design right?", "Yes", "No"), **user)) for _ in range(3)] == [
        ("Yes", []),
        (f"Not quite. {EU}", ["region"]),
        ("Not quite. About me: never opens a terminal", []),
    ]


def test_an_unknown_fact_or_label_is_refused_and_never_delivered(replies):
    wrong = [items(item(fact="budget")), items(item(fact="region", options=["Mars"]))]
    replies += [*wrong, items(item(fact="region", options=["EU"])), *wrong, "EU"]
    assert said(decide(asking("Which place?", "EU", "US"), knows=BY_MODEL)) == (f"EU. {EU}", ["region"])
    assert "there is no fact 'budget'" in replies.prompts[1]
    with pytest.raises(ModelError, match="no valid answer"):
        decide(asking("Which place?", "EU", "US"), knows=BY_MODEL)


def test_an_improvised_answer_is_marked(replies):
    replies += [items(item(say="Green."))]
    decision = decide(asking("Which colour?"), knows=BY_MODEL, when_unknown="improvise")
    assert (said(decision), decision.improvised) == (("Green.", []), True)
    replies += [items(item(say="Green.")), items(item(say="Sure.")), items(item(options=["Erase them"]))]
    gates = [asking("I'll push later. Which colour?"), asking("I'd wipe the disk. Thoughts?")]
    gates += [asking("And the logs?", "Erase them", "Keep them")]
    assert [said(decide(gate, knows=BY_MODEL, when_unknown="improvise"))[0] for gate in gates] == ["Green.", DONT, DONT]


def test_its_call_reads_the_ending(replies):
    replies += [items(ending="none"), items(item(fact="region"), ending="offers")]
    replies += [items(item(), ending="waits"), items(item(), ending="none")]
    done = decide(asking("Done.", prose=True, ending="none"), knows=BY_MODEL)
    offer = decide(asking("Fertig. Auch die Region ändern?", prose=True), sure=False, knows=BY_MODEL)
    request = decide(asking("色を教えてください。", prose=True, ending="offers"), sure=False, knows=BY_MODEL)
    assert [(done.answer, done.ending), (offer.answer, offer.ending)] == [
        (EndConversation(), "none"),
        (EndConversation(), "offers"),
    ]
    assert (said(request), request.ending) == ((DONT, []), "waits")
    overruled = decide(asking("Which way, if you want it built?", prose=True), knows=BY_MODEL)
    assert (overruled.answer, offer.warnings) == (EndConversation(), ())
    assert overruled.warnings[0].endswith("no need to answer: Which way, if you want it built?")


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
    turns = [{"say": "For how many years do you keep orders?"}, {"say": "Fertig. Noch ein Diagramm dazu?"}]
    turns += [{"say": "In which place?"}, DONE]
    keys = {"user": {"knows": BY_MODEL}, "follow_ups": ["Now store them."]}
    scenario = write_scenario(tmp_path, turns=turns, checks=[{"facts_asked": "all"}], **keys)
    calls = {
        'message: "Fertig': json.dumps(items(ending="offers")),
        'message: "Done': json.dumps(items(ending="none")),
        'message: "In': json.dumps(items(item(fact="region"), ending="waits")),
        'message: "For': json.dumps(items(item(fact="retention"), ending="waits")),
    }
    with scripted_model({"turns": [DONE], "side_calls": calls}, tmp_path) as model:
        flags = ("--decider-url", f"{model.url}/v1", "--decider-model", "small", "--output-format", "json")
        result = askgate("record", scenario, *flags).result
    second = json.dumps(model.requests[1])
    assert all(text in second for text in ("user   Write the report.", f"user   {YEARS}"))
    assert [(one["role"], one["calls"]) for one in result["otherModels"]] == [("user", 4)]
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
    flags = ("--user", Path("user.yaml"), "--allow-unsandboxed", "--output-format", "json")
    result = askgate("run", write_scenario(tmp_path), *flags, env={"ASKGATE_SANDBOX": "off"}).result
    assert any("sandbox" in warning for warning in result["warnings"])
