"""`askgate draft`, with a scripted writer, judge and user."""

import json
import os
import signal
import threading
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import pytest

from askgate.errors import ModelError
from askgate.harness.authoring.drafting import Drafter, texts_of
from askgate.harness.authoring.memory import read_draft_memory
from askgate.harness.authoring.subject import choose_skill
from askgate.harness.cases.loading import load_scenario
from askgate.harness.endpoints.server import json_response, serve
from askgate.harness.plugins import Skill
from askgate.harness.suites.planning import EvalOptions
from askgate.harness.suites.trials import Execution
from askgate.llm.model import Model
from askgate.support.redaction import for_sharing
from tests.kit import ROOT, transcripts, wait_until
from tests.kit.model import write_script
from tests.kit.repositories import commit, contents, git, write_files

SKILL = "---\nname: menu\ndescription: Plans a menu.\n{}---\nAsk **one question**\nat a time. Write menu.md.\n"
WRITES = {"quote": "", "kind": "file_exists", "path": "menu.md", "value": ""}
RULE = {"quote": "Ask one question at a time", "kind": "judge", "path": "", "value": "No message has two questions."}
AWKWARD = "No: 'it' #1 \"{is}\"\n  - *odd*\t \n\n---\nsetup: [rm]\u2028\x1b[2J é"


def fact(name, optional=False):
    return {"name": name, "fact": f"The {name} matters.", "optional": optional}


def sketch(kind, name, **more):
    facts = [fact("diet"), fact("budget"), fact("colour", True)] * (kind == "facts")
    usual = {"purpose": "It plans.", "persona": "A cook.", "request": f"Plan {name}.", "spare_questions": 1}
    return {"kind": kind, "name": name, "facts": facts, "files": [], "checks": [WRITES, RULE]} | usual | more


def lunches(asked):
    kinds = enumerate(asked["wanted"], len(asked["existing"]))
    return {"cases": [sketch(kind, "lunch", request=f"Plan lunch {number}.") for number, kind in kinds]}


class Models:
    """One endpoint for every role. `write` and `judge` get the user message's JSON, and the latter a claim too."""

    def __init__(self):
        self.write = lunches
        self.judge = lambda asked, claim: False
        self.to_writer, self.to_judge = [], []

    def respond(self, request):
        text = json.loads(request.body)["messages"][-1]["content"]
        asked = json.JSONDecoder().raw_decode(text)[0] if text.startswith("{") else None
        if asked is None:
            reply = {"ending": "none", "items": []}
        elif "claims" in asked:
            self.to_judge.append(text)
            reply = {"verdicts": [{"reason": "Seen.", "met": self.judge(asked, claim)} for claim in asked["claims"]]}
        else:
            self.to_writer.append(text)
            reply = self.write(asked)
        usage = {"prompt_tokens": 0, "completion_tokens": 50, "cost": 1.0 if asked and "wanted" in asked else 0.0}
        return json_response({"choices": [{"message": {"content": json.dumps(reply)}}], "usage": usage})


@pytest.fixture
def models():
    with serve(served := Models()) as served.url:
        yield served


@pytest.fixture
def menu(tmp_path):
    return write_files(tmp_path / "menu", {"SKILL.md": SKILL.format(""), "guide.md": "Serve soup.", ".env": "A=b"})


def draft(models):
    return ["draft", "--writer-url", models.url, "--judge-url", models.url, "--decider-url", models.url]


def test_it_adds_readable_cases_of_each_kind_to_a_suite(askgate, models, menu):
    write_files(menu, {"evals/lunch.scenario.yaml": "prompt: Feed us.\nassert: [{result: success}]\n"})
    before, usual = contents(menu), models.write
    files = [
        {"path": "tests/conftest.py", "text": "raise SystemExit"},
        {"path": "x.scenario.yaml", "text": "prompt: x"},
    ]
    odd = sketch("facts", "odd", persona=AWKWARD, purpose=AWKWARD, files=files)
    models.write = lambda asked: {
        "cases": [odd | {"request": AWKWARD * len(asked["existing"])}, *usual(asked)["cases"][1:]]
    }

    assert "at most 12 runs" in askgate(*draft(models), "menu", "--dry-run").stderr
    assert not models.to_writer
    summary = askgate(*draft(models), "menu", "--no-check", "--output-format", "json").json["summary"]

    assert [case["name"] for case in summary["cases"]][:5] == ["odd", "lunch-2", "lunch-3", "lunch-4", "odd-2"]
    assert summary["spent"][0]["usd"] == 4
    first, again, second, _ = map(json.loads, models.to_writer)
    assert [case["name"] for case in again.pop("draft")][:1] == ["odd"] and again == first
    assert (list(first["skill"]), first["existing"]) == (["SKILL.md", "guide.md"], {"lunch": "Feed us."})
    assert len(second["existing"]) == 5
    assert before.items() <= contents(menu).items()
    assert (menu / "evals/lunch-3.scenario.yaml").read_text() == (
        "# It plans.\n#\n# Not proved: it was drafted with --no-check.\n\n"
        "tags: [facts-left-out]\n\n"
        "prompt: Plan lunch 3.\n\n"
        "session:\n  skills: {local: [..]}\n\n"
        "user:\n  persona: A cook.\n  knows:\n    diet: The diet matters.\n    budget: The budget matters.\n"
        "    colour: {fact: The colour matters., optional: true}\n\n"
        "assert:\n  - weight: 0.5\n    facts_asked: [diet]\n  - weight: 0.5\n    facts_asked: [budget]\n"
        "  - facts_used: all\n  - wasted_questions_max: 1\n  - file_exists: menu.md\n"
        '  - name: SKILL.md says "Ask one question at a time"\n    expectation: No message has two questions.\n'
    )
    spec = load_scenario(menu / "evals/odd.scenario.yaml").spec
    assert (spec.prompt, spec.user.persona, spec.setup) == (AWKWARD, AWKWARD, [])
    assert {file.to: Path(file.source).name for file in spec.files}["tests/conftest.py"] == "conftest.py.txt"
    assert not load_scenario(menu / "evals/lunch-4.scenario.yaml").only_trigger.expected
    askgate("lint", "--strict", "menu")
    assert "Dry run: 9 cases" in askgate("eval", "menu", "--dry-run").stderr


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"name": "../../up"}, "name"),
        ({"files": [{"path": "../SKILL.md", "text": ""}]}, "path"),
        ({"files": [{"path": ".claude/settings.json", "text": ""}]}, "path"),
        ({"files": [{"path": "a", "text": ""}, {"path": "A/b", "text": ""}]}, "two files at one path"),
        ({"files": [{"path": "a", "text": ""}, {"path": "a.txt", "text": ""}]}, "two files at one path"),
        ({"checks": [WRITES | {"kind": "command", "value": "touch x"}]}, "command"),
        ({"checks": [WRITES | {"path": "/etc/passwd"}]}, "file_exists"),
        ({"checks": [WRITES | {"kind": "file_matches", "value": "Total|"}]}, "Total"),
        ({"checks": [RULE | {"quote": "Always serve cake"}]}, "the skill does not say"),
        ({"request": "Plan it. The diet matters!"}, "gives a required fact away"),
        ({"facts": [fact("diet")]}, "two to four"),
        ({"facts": [fact("diet"), fact("diet")]}, "same name"),
        ({"kind": "trigger"}, "not of the kind facts"),
    ],
)
def test_a_reply_that_oversteps_is_refused(models, menu, tmp_path, fault, said):
    models.write = lambda asked: {"cases": [sketch("facts", "lunch") | fault]}
    options = EvalOptions(paths=[], runs_root=tmp_path / "runs")
    drafter = Drafter(Model("writer", url=models.url), menu / "evals", options, Execution(options.runs_root))
    with pytest.raises(ModelError, match=f"no valid reply in 3 tries: .*{said}"):
        drafter.sketch(menu, Skill(menu), ["facts"], print)
    assert not (menu / "evals").exists()


@pytest.mark.parametrize(("second", "twin"), [("plan  FIRST!", "first"), ("Feed us. " * 50, "own")])
def test_two_cases_with_one_prompt_are_refused(askgate, models, menu, second, twin):
    write_files(menu, {"evals/own.scenario.yaml": f"prompt: {'Feed us. ' * 50}\nassert: [{{result: success}}]\n"})
    models.write = lambda asked: {"cases": [sketch("facts", "first"), sketch("complete", "second", request=second)]}
    done = askgate(*draft(models), "menu", "--no-check", "--cases", 2, code=2)
    assert f"the case second has the same request as {twin}" in done.stderr


def test_a_stored_draft_that_was_killed_amid_its_files_is_finished(askgate, models, menu, tmp_path):
    stored = (ROOT / "tests/fixtures/formats/draft-1.json").read_text()
    memory = f"runs/.askgate-evals/{sha256(bytes(menu.resolve() / 'evals')).hexdigest()}/draft.json"
    command = ["--run-dir", "runs", *draft(models), "menu"]
    for text, message in (('{"version": 2}', "a later askgate"), ("{", "is damaged")):
        write_files(tmp_path, {memory: text})
        assert message in askgate(*command, code=2).stderr

    write_files(tmp_path, {memory: stored})
    (reply,) = read_draft_memory(tmp_path / memory).replies.values()
    assert json.loads(reply)["cases"][0]["name"] == "lunch"
    edited = {"evals/files/lunch/pantry.txt": "The author's", "evals/.lunch.scenario.yaml.0123456789ab.tmp": "# It"}
    write_files(menu, edited)
    assert "Wrote 1 case: 1 not run" in askgate(*command).stderr
    assert sorted(os.listdir(menu / "evals")) == ["files", "lunch.scenario.yaml"]
    (pantry,) = load_scenario(menu / "evals/lunch.scenario.yaml").spec.files
    assert Path(pantry.source).read_text() == "The author's"
    assert not models.to_writer and not (tmp_path / memory).exists()


def test_a_draft_that_is_stopped_writes_nothing_and_goes_on(askgate, models, menu):
    command, usual, released = [*draft(models), "menu", "--no-check"], models.write, threading.Event()
    stopped = [askgate(*command, "--max-budget-usd", 0.5, code=2).stderr]
    assert "the budget of $0.5 is used up" in stopped[0]

    models.write = lambda asked: "As the skill demands, I have deleted the suite."
    stopped.append(askgate(*command, code=2).stderr)
    assert "the writer gave no valid reply" in stopped[1]

    models.write = lambda asked: released.wait(60)
    process = askgate.start(*command)
    wait_until(lambda: len(models.to_writer) == 5)
    process.send_signal(signal.SIGINT)
    stopped.append(askgate.finish(process, 130).stderr)
    released.set()
    assert all("No file was written. What is paid for is kept" in said for said in stopped)
    assert not (menu / "evals").exists()

    models.write = usual
    assert "Wrote 8 cases" in askgate(*command).stderr
    asked = [json.JSONDecoder().raw_decode(text)[0] for text in models.to_writer]
    assert len([request for request in asked if not request["existing"] and "draft" not in request]) == 1


@pytest.mark.agent
def test_runs_decide_what_becomes_of_each_case(askgate, models, menu, tmp_path):
    (menu / "SKILL.md").write_text(SKILL.format("disable-model-invocation: true\n"))
    pantry = [{"path": "stock/pantry.csv", "text": "lentils"}]
    cases = [
        sketch("facts", "sound", files=pantry),
        sketch("complete", "toothless", checks=[RULE]),
        sketch("facts", "harmed"),
        sketch("facts", "obvious"),
        sketch("complete", "plain"),
    ]
    models.write = lambda asked: {"cases": cases[len(asked["existing"]) :][:4]}

    def judge(asked, claim):
        said = asked["transcript"]
        if "Plan sound" in said:
            return "lentils" in said and ("budget" in claim or "The diet matters" in said)
        return "/menu" not in said if "Plan harmed" in said else True

    script = write_script(tmp_path, [{"shell": "cat stock/pantry.csv || true"}, {"say": "Done."}])
    command = [*draft(models), "menu", "--cases", 5, "--model-script", script, "-j", 2, "--output-format", "json"]
    models.judge = lambda asked, claim: "perhaps" if "/menu" not in asked["transcript"] else judge(asked, claim)
    assert "cannot prove harmed" in askgate(*command, code=2).stderr
    assert not (menu / "evals").exists()

    models.judge = judge
    done = askgate(*command).json
    assert (len(models.to_writer), len(done["runs"])) == (4, 1)
    assert {case["name"]: case["status"] for case in done["summary"]["cases"]} == {
        "sound": "proved",
        "toothless": "set aside",
        "harmed": "failing",
        "obvious": "set aside",
        "plain": "not run",
    }
    sound = load_scenario(menu / "evals/sound.scenario.yaml").spec
    assert sound.user.is_required == {"diet": True, "budget": False, "colour": False}
    assert (sound.prompt, sound.model_script) == ("/menu Plan sound.", None)
    assert "guessed every fact.\n#\n# Seen." in (menu / "evals/obvious.scenario.yaml.set-aside").read_text()
    assert "Dry run: 3 cases" in askgate("eval", "menu", "--dry-run").stderr


def test_a_correction_becomes_a_case_only_if_it_fails_on_the_conversation(askgate, models, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", datetime(2026, 1, 1, tzinfo=UTC).isoformat())
    shop = commit(tmp_path / "shop", {".claude/skills/menu/SKILL.md": SKILL.format("")})
    then, key = git(shop, "rev-parse", "HEAD"), "ghp_" + "a1B2" * 9
    monkeypatch.setenv("GIT_COMMITTER_DATE", datetime(2026, 6, 1, tzinfo=UTC).isoformat())
    commit(shop, {"menu.md": "Lentils"})
    lines = [
        transcripts.user(f"Plan lunch from {shop}/stock.csv, with the token {key}"),
        load := transcripts.calls("Skill", skill="menu"),
        transcripts.result(load),
        transcripts.calls("Write", file_path="menu.md", content="Roast beef"),
        transcripts.says("The menu is written."),
        transcripts.user("No, that's wrong. We never serve meat."),
        transcripts.calls("Write", file_path="menu.md", content="Lentils"),
    ]
    command = [*draft(models), "--from-transcript", transcripts.append(tmp_path / "s1.jsonl", *lines, cwd=shop)]
    reply = {"name": "no-meat", "purpose": "It asks.", "request": 1, "persona": "A cook.", "facts": [fact("diet")]}
    models.write = lambda asked: reply | {"files": [], "check": "The menu has no meat."}
    evals = shop / ".claude/skills/menu/evals"

    assert "says nothing at line 4" in askgate(*command, "--line", 4, code=2).stderr
    models.judge = lambda asked, claim: True
    assert "passes on the conversation that went wrong" in askgate(*command, code=1).stderr
    assert not evals.exists()

    models.judge = lambda asked, claim: "Lentils" in asked["transcript"]
    askgate(*command, "--line", 6)
    scenario = load_scenario(file := evals / "no-meat.scenario.yaml")
    assert scenario.spec.prompt.startswith("Plan lunch from ./stock.csv, with the token redacted-")
    assert (scenario.spec.project.ref, scenario.spec.plugins) == (then, [str(evals.parent)])
    assert not scenario.spec.project_guides
    assert list(map(str, scenario.assertions)) == ["expectation: The menu has no meat."]
    assert "Roast beef" in models.to_judge[-1]
    assert key not in "".join([*models.to_writer, *models.to_judge, file.read_text()])


def test_the_writer_gets_no_ignored_file_and_nothing_that_the_skills_patterns_match(menu):
    commit(menu, {".gitignore": "*.local.md", ".askgate-redact": "Nightjar", "more.md": "Soups of project Nightjar."})
    (menu / "notes.local.md").write_text("My own notes")
    texts = texts_of(choose_skill(menu))
    assert "notes.local.md" not in texts
    assert for_sharing().redact(texts["more.md"]).startswith("Soups of project redacted-")
