"""`askgate improve`: its steps on made-up scores, and the command on the real agent."""

import json
import signal
import threading
from itertools import count

import pytest
from msgspec.structs import replace

from askgate.errors import ModelError, UsageError
from askgate.harness.authoring.experiment import Halted
from askgate.harness.authoring.memory import Memory, read_memory
from askgate.harness.authoring.revising import Request, Reviser
from askgate.harness.endpoints.server import json_response, serve
from askgate.harness.snapshots import identity_of
from askgate.llm.model import Model, NoUsableReply
from tests.kit import ROOT, wait_until
from tests.kit.evals import MadeUpRunner, asking_for
from tests.kit.reports import page_text
from tests.kit.repositories import commit, git
from tests.kit.runs import call
from tests.kit.searches import adding, made_up_search
from tests.kit.suites import write_files


def mended(case, text):
    """The cases 0 and 1 fail until the skill asks."""
    return int(case > 1 or "Ask" in text)


def improved(score=mended, cases=6, **options):
    numbers = count()
    search, experiment = made_up_search(cases, score, lambda request: adding(f"Ask{next(numbers)}."), **options)
    return search.improve(), experiment.results


def test_the_gain_comes_only_from_fresh_runs_of_held_back_cases():
    outcome, results = improved()
    (compared,) = outcome.compared_on
    assert (outcome.verdict, outcome.comparison.difference, len(outcome.held_back)) == ("better", 1, 2)
    assert compared in outcome.held_back and compared in "01"
    assert [result.case for result in results if result.is_retest] == [compared] * 24


def test_an_edit_that_helps_only_the_cases_of_the_search_is_not_confirmed():
    memory = Memory(seen=["0"], held_back={"1": []})
    outcome, _ = improved(lambda case, text: case != 1 and mended(case, text), memory=memory)
    assert (outcome.verdict, outcome.reasons) == ("not confirmed", ["on the held-back cases the verdict is unclear"])
    assert "+Do the work. Ask0." in outcome.diff


def test_a_gain_does_not_make_up_for_a_case_that_fell():
    memory = Memory(seen=["0"], held_back={"1": [], "2": []})
    outcome, _ = improved(lambda case, text: int("Ask" not in text) if case == 2 else mended(case, text), memory=memory)
    assert (outcome.comparison.verdict, outcome.verdict) == ("better", "not confirmed")
    assert outcome.reasons == ["the case 2 fell"]


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({"turns": 12}, "turns a run went from 3 to 11"),
        ({"asking": replace(asking_for("a"), questions=3)}, "wasted questions a run went from 0 to 2"),
        ({"asking": replace(asking_for("a"), approvals=1)}, "approvals a run went from 0 to 1"),
    ],
)
def test_an_edit_that_burdens_the_user_is_dropped(more, reason):
    outcome, _ = improved(fields=lambda text: {"turns": 4, "asking": asking_for("a")} | (more if "Ask" in text else {}))
    assert outcome.verdict == "not confirmed" and reason in outcome.attempts[0].reason


@pytest.mark.parametrize("max_runs", [27, 40, 100])
def test_it_stays_within_its_runs_and_keeps_those_of_the_comparison(max_runs):
    outcome, results = improved(lambda case, text: min(0.9, text.count("Ask") / 10), max_runs=max_runs)
    assert len(results) <= max_runs and outcome.comparison


@pytest.mark.parametrize(("score", "reason"), [(lambda *_: 1, "every case"), (lambda case, _: int(case > 0), "1 of")])
def test_without_failing_cases_on_both_sides_the_writer_is_not_asked(score, reason):
    outcome, _ = improved(score, memory=(memory := Memory()))
    assert (outcome.verdict, outcome.attempts, memory.seen) == ("nothing to search", [], [])
    assert outcome.reasons[0].startswith(reason)


def test_an_error_or_a_writer_without_a_reply_gives_no_verdict():
    def silent(request):
        raise NoUsableReply("no JSON")

    with pytest.raises(Halted):
        improved(lambda case, text: None if case == 3 else mended(case, text))
    with pytest.raises(Halted) as halt:
        made_up_search(4, mended, silent)[0].improve()
    assert halt.value.fault.message == "the writer gave no edit: no JSON"


def test_a_stored_split_holds_when_cases_are_added_and_its_uses_are_counted(tmp_path):
    memory = read_memory(ROOT / "tests/fixtures/formats/improve-1.json")
    assert [revision.edits[0].new for revision in memory.replies.values()] == ["Ask."]
    outcome, _ = improved(cases=9, memory=memory)
    assert (outcome.compared_on, outcome.held_back_uses, len(outcome.held_back)) == (["1"], 2, 3)
    assert {"1", "3"} < set(outcome.held_back) and memory.seen[:2] == ["0", "2"]
    for text, message in (('{"version": 2}', "a later askgate"), ("{", "is damaged")):
        with pytest.raises(UsageError, match=message):
            read_memory(write_files(tmp_path, {"memory.json": text}) / "memory.json")


SKILL = "---\nname: menu\ndescription: Plans a menu.\n---\nGuess the diet.\n"
FACTS = {"wedding": "We are 85 vegans.", "picnic": "Oskar eats no nuts.", "wake": "Nothing for 40 days."}


class Writer:
    """It gives its edits in turn, and then waits until it has more."""

    def __init__(self):
        self.edits, self.requests, self.has_more = [], [], threading.Event()

    def respond(self, request):
        self.requests.append(request.body.decode())
        if not self.edits:
            self.has_more.wait()
            return json_response({})
        reply = {"why": "It <guessed>.", "edits": [dict(zip(("file", "old", "new"), self.edits.pop(0), strict=True))]}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.5}
        return json_response({"choices": [{"message": {"content": json.dumps(reply)}}], "usage": usage})


def test_the_writer_is_paid_from_the_budget_and_once_for_a_request():
    runner, request = MadeUpRunner(mended), Request({"SKILL.md": SKILL}, 1000, [], [])
    with serve(writer := Writer()) as url:
        writer.edits = [("SKILL.md", "Guess", "Ask"), ("SKILL.md", "Guess", "Learn")]
        reviser = Reviser(Model("writer", url=url), runner, 0.25, Memory(), lambda: None)
        assert reviser.revise(request) == reviser.revise(request)
        with pytest.raises(ModelError, match="budget"):
            reviser.revise(request._replace(longest=2000))
    assert (runner.spent_usd, len(writer.requests)) == (0.5, 1)


@pytest.fixture
def menu(askgate):
    ask = {"ask": {"question": "Which diet?", "options": ["Any", "Special"]}}
    turns = [call("Skill", skill="menu"), {"if_read": "Ask about the diet", "then": [ask]}, {"say": "Done."}]
    files = {"SKILL.md": SKILL, "cook.sh": "echo soup\n", "evals/model.yaml": {"turns": turns}}
    for name, fact in FACTS.items():
        files[f"evals/{name}.scenario.yaml"] = {
            "prompt": f"Plan the {name}.",
            "model_script": "model.yaml",
            "user": {"knows": {"diet": {"fact": fact, "when": "diet"}}},
            "assert": [{"facts_asked": "all"}],
        }
    return write_files(askgate.cwd / "menu", files)


@pytest.mark.agent
def test_bad_edits_are_refused_and_a_good_one_is_confirmed_after_an_interruption(askgate, menu):
    commit(menu, {})
    before, guess = identity_of(menu), "Guess the diet."
    with serve(writer := Writer()) as url:
        command = ["--run-dir", "runs", "improve", "menu", "--writer-url", url, "-j", 2, "--output-format", "json"]
        writer.edits = [
            ("SKILL.md", guess, " ".join(FACTS.values())),
            ("SKILL.md", "a menu.", "a menu.\nallowed-tools: Bash"),
            ("SKILL.md", guess, "Think hard."),
            ("cook.sh", "soup", "stew"),
        ]
        process = askgate.start(*command)
        wait_until(lambda: len(writer.requests) == 5 or process.poll() is not None, 200)
        process.send_signal(signal.SIGINT)
        assert "The same command goes on" in askgate.finish(process, 130).stderr
        writer.has_more.set()

        writer.edits = [("SKILL.md", guess, "Ask about the diet.")]
        done = askgate(*command, "--out", "edit.patch", "--html", "page.html")
        summary, results = done.json["summary"], done.json["results"]
        assert identity_of(menu) == before
        git(menu, "apply", "--check", askgate.cwd / "edit.patch")
        assert askgate(*command, "--apply").json["summary"] == summary

    assert (menu / "SKILL.md").read_text() == SKILL.replace(guess, "Ask about the diet.")
    assert len(writer.requests) == 6 and len(list(askgate.cwd.glob("runs/*/status.json"))) == len(results) == 17
    reasons = ["particular to a case", "front matter", "from 0.00 to 0.00", "cook.sh is not", "from 0.00 to 1.00"]
    assert all(reason in attempt["reason"] for reason, attempt in zip(reasons, summary["attempts"], strict=True))
    assert [attempt["outcome"] for attempt in summary["attempts"]] == [
        "refused",
        "refused",
        "dropped",
        "refused",
        "kept",
    ]
    assert summary["comparison"]["verdict"] == "better" and summary["patch"] == (askgate.cwd / "edit.patch").read_text()
    (held_back,) = summary["heldBack"]
    for name, fact in FACTS.items():  # Later requests repeat the writer's own edit, which holds every fact.
        assert (fact in writer.requests[0]) == (name in "".join(writer.requests)) == (name != held_back)
    page = page_text(askgate.cwd / "page.html")
    assert "Better by 100 points" in page and "It <guessed>." in page and "+Ask about the diet." in page


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [(["--case", "w*"], 1, "askgate draft"), (["--max-runs", 9], 2, "Give --max-runs 17 or more")],
)
def test_a_search_that_could_not_succeed_is_not_started(askgate, menu, flags, code, message):
    assert message in askgate("--run-dir", "runs", "improve", "menu", "--apply", *flags, code=code).stderr
    assert not (askgate.cwd / "runs").exists()


def test_the_twin_of_a_case_that_the_writer_sees_is_not_held_back():
    search, _ = made_up_search(3, mended, lambda request: adding("Ask."))
    first, second, _ = search._cases
    search._cases[1] = second.with_spec(prompt=first.scenario.spec.prompt)
    outcome = search.improve()
    assert (outcome.verdict, outcome.attempts) == ("nothing to search", [])
