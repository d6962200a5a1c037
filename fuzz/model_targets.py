"""Each target has a model give the bytes as its every reply, and checks what askgate makes of that."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import msgspec
import yaml

from askgate.errors import ModelError
from askgate.gates.labels import fold
from askgate.gates.types import ElicitGate, Option, Question, QuestionAnswer, QuestionGate
from askgate.gates.wire import answer_to_json
from askgate.harness.authoring.drafting import Drafter
from askgate.harness.authoring.memory import Memory
from askgate.harness.authoring.revising import Request, Reviser
from askgate.harness.authoring.revisions import Limits, Refused, SkillFiles
from askgate.harness.cases.loading import load_scenario
from askgate.harness.checks.evidence import Evidence
from askgate.harness.checks.judge import judge_claims, vote
from askgate.harness.checks.kinds import NotChecked
from askgate.harness.checks.run_view import RunView
from askgate.harness.deciders.fallback import Fail
from askgate.harness.deciders.model import ModelDecider
from askgate.harness.deciders.pinned import Candidate
from askgate.harness.deciders.protocol import Ask, History
from askgate.harness.deciders.reader import Reader
from askgate.harness.deciders.simulated_user import SimulatedUser
from askgate.harness.mocks.definitions import ListedTool, Mock, MockKeys
from askgate.harness.mocks.replies import Responder
from askgate.harness.plugins import Skill
from askgate.harness.rules import Pin
from askgate.harness.runs.summary import LogSummary
from askgate.harness.spec import RunSpec
from askgate.harness.suites.planning import EvalOptions
from askgate.harness.suites.trials import Execution
from askgate.harness.user import User
from askgate.llm import chat_call, claude_call, model
from askgate.llm.messages import Completion, Prompt, without_thinking
from askgate.llm.model import Model
from askgate.llm.spending import Account

_DIET = Question("Which diet?", "Diet", (Option("Any"), Option("Vegan")))
_COURSES = Question("Which courses?", "Courses", (Option("Soup"), Option("Pie")), multi_select=True)
_FORM = {"type": "object", "properties": {"diet": {"type": "string"}}, "required": ["diet"]}
_GATES = (
    QuestionGate("g", (_DIET, _COURSES)),
    QuestionGate("g", (Question("1. Which diet? 2. May I delete the old menu?"),), prose=True),
    ElicitGate("g", "shop", "Which diet?", _FORM),
)
_FACTS = {"diet": "We are eighty vegans.", "budget": "We have ninety crowns."}
_SKILL = {
    "SKILL.md": "---\nname: menu\ndescription: Plans a menu.\n---\nGuess the diet.\n",
    "guide.md": "Serve soup.\n",
    "cook.sh": "echo soup\n",
}


def _text(data):
    return without_thinking(data.decode(errors="replace"))


def _replying(data):
    return patch.object(Model, "_complete", lambda *_: Completion(_text(data)))


def _said(data):
    """The JSON object at the reply's first brace, if there is one."""
    text = _text(data)
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    return {}


def _no_pause(_seconds):
    raise AssertionError("a reply that has come is no reason to wait")


def judge(data):
    """A claim is met only if the reply says just that, in the claim's own place."""
    for claims in (["It is polite."], ["It is polite.", "It is brief."]):
        run = RunView(Evidence(events=[]), LogSummary([]).result(None), Model("judge"))
        with _replying(data), suppress(NotChecked):
            judgements = judge_claims(run, claims, {"transcript": "Hello."})
            for judgement, verdict in zip(judgements, _said(data)["verdicts"], strict=True):
                assert judgement.met is verdict["met"]
            assert len(judgements) == len(claims)
            msgspec.json.encode(judgements)
    run = RunView(Evidence(events=[]), LogSummary([]).result(None), Model("judge"))
    with _replying(data), suppress(NotChecked):
        observation = vote(run, "It is polite.", {"transcript": "Hello."})
        assert "\x1b" not in observation.evidence
        if observation.holds and re.findall(r"\w+", _text(data).lower()) != ["pass"]:
            assert [verdict["met"] is True for verdict in _said(data)["verdicts"]] == [True]


def reader(data):
    """A reading is the one that the reply gives: one of the three endings, or a given pin with offered labels."""
    pins = [Candidate(0, Pin("What food?", "", ["All", "Plants"]), ["Plants"]), Candidate(1, Pin("Who?"), [])]
    with _replying(data):
        ending = Reader(Model("reader"), Account(), msgspec.json.encode).ending("Sag mir, wer.", _no_pause)
        reading = Reader(Model("reader"), Account(), msgspec.json.encode).pin(_DIET, pins, _no_pause)
    assert ending is None or (ending in ("waits", "offers", "none") and ending == _said(data)["ending"])
    if reading:
        assert repr(_said(data)["pin"]) == repr(pins.index(reading.candidate) + 1)
        assert len(reading.labels) == len(reading.candidate.wanted)
        assert all(_DIET.labels.index(label) + 1 in _said(data)["options"] for label in reading.labels)


def _decisions(decider, data):
    """Those that it gives. Each can be sent, and picks only labels that are offered, and no more than may be."""
    for gate in _GATES:
        ask = Ask(gate, "run", "", _no_pause, history=History(("Plan lunch.",)), account=Account())
        try:
            with _replying(data):
                decision = decider.decide(ask)
        except ModelError:
            continue
        msgspec.json.encode([answer_to_json(gate, decision.answer), decision.items, decision.warnings])
        if isinstance(decision.answer, QuestionAnswer):
            for question in gate.questions:
                picks = decision.answer.picks[question.text]
                assert len(picks) == 1 or (picks and question.multi_select)
                assert all(pick.text.strip() if pick.own_words else pick.text in question.labels for pick in picks)
        elif isinstance(gate, ElicitGate) and decision.answer.action == "accept":
            assert isinstance(decision.answer.content["diet"], str)
        yield gate, decision


def decider(data):
    """No answer comes of a reply that gives none."""
    for gate, _ in _decisions(ModelDecider(Model("decider")), data):
        assert _said(data).keys() & ({"action"} if isinstance(gate, ElicitGate) else {"answers", "end"})


def user(data):
    """A fact is given only if the reply names it, and is then on the record. So is any word of the model's own."""
    for when_unknown in ("say_so", "improvise"):
        for gate, decision in _decisions(SimulatedUser(User(None, _FACTS, when_unknown), Fail()), data):
            recorded = {name for names in decision.facts.values() for name in names}
            assert all(
                name in _FACTS and name in fold(json.dumps(_said(data), ensure_ascii=False)) for name in recorded
            )
            told = json.dumps(answer_to_json(gate, decision.answer))
            assert {name for name, fact in _FACTS.items() if fact in told} <= recorded
            assert when_unknown == "improvise" or not decision.improvised


def mocks(data):
    """The agent gets the model's words. Only a mock with `abort_when` aborts."""
    for condition in ("", "It is a refund."):
        mock = Mock("shop", ListedTool("orders"), MockKeys("agent", abort_when=condition), "Lists orders.", Path())
        with _replying(data):
            reply = Responder(Model("mocks"), Account(), 1).reply(mock, {"id": 1})
        assert {"ok": "", "error": "ERROR: ", "abort": "ABORT: "}[reply.kind] + reply.text == _text(data)
        assert condition or reply.kind != "abort"


def _new_skill():
    shutil.rmtree(top := Path("author").absolute(), ignore_errors=True)
    (top / "menu").mkdir(parents=True)
    for name, text in _SKILL.items():
        (top / "menu" / name).write_text(text)
    return top / "menu"


def _files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def drafts(data):
    """Only new files in the suite's folder. Each case loads, has a prompt of its own, and may run or allow nothing."""
    skill = _new_skill()
    before, suite, runs = _files_in(skill.parent), skill / "evals", skill.parent / "runs"
    drafter = Drafter(Model("writer"), suite, EvalOptions(paths=[], runs_root=runs), Execution(runs))
    cases = []
    with _replying(data), suppress(ModelError):
        sketched = drafter.sketch(skill, Skill(skill), ["facts", "trigger"], lambda _: None)
        with drafter.finishing(sketched) as cases:
            pass
    ours = ("runs/", "menu/evals/") if cases else "runs/"
    assert {name: held for name, held in _files_in(skill.parent).items() if not name.startswith(ours)} == before
    specs = [load_scenario(suite / case.file_name).spec for case in cases]
    assert len({spec.prompt for spec in specs}) == len(specs) == len(list(suite.rglob("*.yaml")))
    for spec, draft in zip(specs, sketched if cases else [], strict=True):
        plain = RunSpec(name=spec.name, prompt=spec.prompt, plugins=[str(skill)])
        assert plain == msgspec.structs.replace(spec, user=None, files=[], allow_stall=False, stop_at_question=False)
        assert (spec.prompt, spec.user) == (draft.scenario.spec.prompt, draft.scenario.spec.user)
        assert all(
            Path(file.source).is_relative_to(suite / "files") and ".." not in Path(file.to).parts for file in spec.files
        )


def edits(data):
    """An edit that is applied changes only the instructions, as they were tried, and no setting but `description`."""
    skill, texts = _new_skill(), {name: text for name, text in _SKILL.items() if name.endswith(".md")}
    limits, runner = Limits(texts, [], []), SimpleNamespace(spent_usd=0.0)
    reviser = Reviser(Model("writer"), runner, None, memory := Memory(), lambda: msgspec.json.encode(memory))
    try:
        with _replying(data):
            revised = limits.revised(texts, reviser.revise(Request(texts, limits.longest, [], [])))
    except (ModelError, Refused):
        return
    SkillFiles(skill, texts).apply(revised)
    assert revised.keys() == texts.keys()
    assert _files_in(skill.parent) == {f"menu/{name}": text.encode() for name, text in (_SKILL | revised).items()}
    settings = yaml.safe_load(re.match(r"---[ \t]*\n(.*?)^---[ \t]*$", revised["SKILL.md"], re.S | re.M)[1])
    assert settings == {"name": "menu", "description": str(settings["description"])}


def completions(data):
    """A JSON list stands for a response's status, headers and body, and for Claude Code's lines.

    What a call has used can be stored, and lowers no total. No wait is longer than five minutes.
    """
    status, headers, body, lines = 200, {}, data, data.split(b"\n")
    with suppress(ValueError, TypeError, RecursionError):
        lines = [json.dumps(item).encode() for item in json.loads(data)]
        if type(number := json.loads(lines[0] if lines else "")) is int and len(lines) == 3:
            given = dict(json.loads(lines[1])).items()
            status, headers, body = number, {str(key).encode(): str(value).encode() for key, value in given}, lines[2]

    def by_http(*_):
        with patch.object(chat_call, "_post", lambda *_: httpx.Response(status, headers=headers, content=body)):
            completion = chat_call.chat_call("", None, None, Prompt("Be brief.", "Well?", max_tokens=9))
        assert status == 200
        return completion

    def by_claude_code(*_):
        said = []
        return next(filter(None, (claude_call._completion_in(line, said) for line in lines)), Completion(""))

    def wait(seconds, _pause):
        assert 0 < seconds <= 300

    for call in (by_http, by_claude_code):
        with patch.object(Model, "_complete", call), patch.object(model, "_wait", wait):
            try:
                msgspec.json.encode(Model("judge", retries=1).ask(Prompt("", ""), str, account := Account()))
            except ModelError as error:
                assert "\x1b" not in error.message and error.hint
                continue
        (spent,) = account.spent
        assert all(0 <= amount < 2**63 for amount in (spent.usd or 0, *msgspec.structs.astuple(spent.usage)))


MODEL_TARGETS = (judge, reader, decider, user, mocks, drafts, edits, completions)
