"""What an eval says before it spends, and what its reports say to change."""

import pytest
from msgspec.structs import replace

from askgate.harness.report.shortfalls import in_words
from askgate.harness.runs.asking import Asking
from askgate.harness.runs.result import Cost, DecisionRecord
from askgate.harness.suites.forecast import CostHistory
from tests.harness.report.test_eval_reports import MARKUP, rendered, write_all
from tests.kit.evals import outcome_of, plan_of, trial
from tests.kit.model import scripted_model
from tests.kit.reports import page_text
from tests.kit.runs import DONE, call, login
from tests.kit.scenarios import write_scenario
from tests.kit.suites import LOAD, SKILL, case_files, evaluate, write_shop

REPORTS = ("--html", "r.html", "--markdown", "r.md")


@pytest.mark.agent
def test_an_eval_gives_its_price_and_then_names_the_check_the_edit_and_its_own_denial(askgate):
    pennies = {"rounding": {"type": "regex", "pattern": "pennies", "target": "trace"}}
    write_shop(askgate.cwd / "old", {".env": "COLOUR=teal"})
    edit = {
        "skills/report/SKILL.md": SKILL.replace("pennies.", f"pounds.\n```\n{MARKUP}\x1b[2J"),
        ".env": "COLOUR=plum",
    }
    write_shop(askgate.cwd, edit | case_files("one", graders=pennies))
    flags = ("shop", "--against", "old/shop")
    turns = [LOAD, call("WebFetch", url="http://127.0.0.1:9/rates", prompt="Read it."), DONE]
    with scripted_model({"turns": turns}, askgate.cwd) as model:
        done = evaluate(askgate, *flags, "--runs", 1, *REPORTS, env=login(model), code=1)
        again = evaluate(askgate, *flags, "--runs", 2, "--dry-run", env=login(model))
    assert done.stderr.index("no earlier trials") < done.stderr.index("[1/2]")
    paid = sum(result["cost"]["usd"] for result in done.json["results"])
    assert (again.json["summary"]["forecast"]["usd"], "Likely $" in again.stderr) == (pytest.approx(2 * paid), True)

    (askgate.cwd / "r.json").write_text(done.stdout)
    markdown = (askgate.cwd / "r.md").read_text()
    evidence = done.json["results"][0]["checks"][0]["evidence"].split()[0]
    for text in (done.stderr, askgate("compare", "r.json", code=1).stderr, markdown, page_text(askgate.cwd / "r.html")):
        for part in ("rounding", f"candidate 1: {evidence}", "-Round every figure to pennies.", "refused", "WebFetch"):
            assert part in text
        assert not any(part in text for part in ("plum", "teal", "\x1b", "graders"))
    assert "<img" not in rendered(markdown) + (askgate.cwd / "r.html").read_text()


@pytest.mark.agent
def test_an_unanswered_gate_is_a_failure_in_every_report_and_its_question_is_shown_once(askgate):
    question = "Which quarter should the report cover?"
    path = write_scenario(askgate.cwd, "open", [{"say": question}])
    for command in ("run", "eval"):
        done = askgate("--run-dir", "runs", command, path, *REPORTS, "--junit", "r.xml", code=None)
        junit, markdown = ((askgate.cwd / name).read_text() for name in ("r.xml", "r.md"))
        assert "<failure" in junit and "<error" not in junit
        for text in (done.stderr, markdown, page_text(askgate.cwd / "r.html")):
            assert "failed" in text and "error" not in text.lower()
    assert page_text(askgate.cwd / "r.html").partition("Runs 0.00")[2].count(question) == 1


def test_a_missed_and_an_ignored_fact_are_named_with_their_rates_in_each_variant(tmp_path):
    asking = Asking(2, 2, ["currency", "tax"], [], 1, 1, 1, used=["currency", "tax"], ignored=[])
    outcome = outcome_of({"a": ([1, 1], [1, 1])}, asking=asking)
    outcome.results[1].asking = replace(asking, asked=["tax"], missed=["currency"], used=[], ignored=["tax"])
    closing = DecisionRecord("question", "user", "1", {"Done.": {"end": True}}, delivered=True, summary="")
    outcome.results[1].decisions = [closing]
    reports = write_all(tmp_path, outcome)
    text = " ".join(reports["text"].split())
    assert "1/2 2/2 asks for the fact “currency” candidate 2: it asked nothing" in text
    assert "1/2 2/2 uses the fact “tax” candidate 2:" in text
    for name in ("page", "markdown"):
        assert "asks for the fact “currency”" in reports[name] and "uses the fact “tax”" in reports[name]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ('facts_asked: ["tax","currency"]', "facts_asked: tax, currency"),
        (
            'artifact_text: {"artifact":"a.md","contains":["x"],"matches":null}',
            "artifact_text: artifact a.md; contains x",
        ),
        ("transcript_matches: [a-z]+", "transcript_matches: [a-z]+"),
        ('Prints: {"a": 1}', 'Prints: {"a": 1}'),
    ],
)
def test_a_checks_name_is_in_words(name, words):
    assert in_words(name) == words


@pytest.mark.parametrize(("baseline", "is_said"), [([], True), ([0], False)])
def test_totals_say_when_they_are_not_of_the_same_cases(tmp_path, baseline, is_said):
    text = write_all(tmp_path, outcome_of({"a": ([1], [0]), "trigger": ([0], baseline)}))["text"]
    assert ("Cases scored" in text, "Cases scored 2 1" in " ".join(text.split())) == (is_said, is_said)


def test_a_forecast_counts_only_the_cases_that_have_run(tmp_path):
    trials = plan_of(2).trials()
    for usd, score in ((0.1, 1), (0.3, 0), (9, None)):
        result = trial("0", "candidate", 1, score, model="live", cost=Cost(usd), duration_ms=60_000)
        CostHistory(tmp_path).add(trials[0], result)
    told = str(CostHistory(tmp_path).forecast(trials, jobs=2))
    assert told == (
        "Likely $1.20 and 3 min for 6 of 12 runs. The other 6 have no earlier trials. "
        "At that rate, all would cost $2.40."
    )
