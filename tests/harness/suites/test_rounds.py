"""`--fail-if worse` and `--runs auto`: the runs that an eval adds, and what they decide."""

from xml.etree import ElementTree

import pytest

from askgate.harness.suites.falls import Retesting
from askgate.harness.suites.results import VariantLabel
from askgate.harness.suites.rounds import run_rounds
from askgate.harness.suites.summary import Evaluation
from tests.kit.evals import MadeUpRunner, outcome_of, plan_of, save
from tests.kit.model import write_script
from tests.kit.runs import DONE
from tests.kit.suites import LOAD, SKILL, case_files, evaluate, write_shop

GATE = ("--fail-if", "worse")


def gated(cases, score, runs=3, shards=1, **fields):
    plan = plan_of(cases, runs, retesting=Retesting(shards), **fields)
    return Evaluation(run_rounds(plan, MadeUpRunner(score)), fail_if_worse=True)


def first_case_scores(low):
    return lambda trial: low if trial.row == 0 and trial.variant.against else 1


@pytest.mark.parametrize("cases", [1, 2, 30])
@pytest.mark.parametrize(("runs", "low", "shards"), [(3, 0, 1), (1, 0, 1), (3, 0.9, 1), (3, 0, 20)])
def test_a_case_that_stops_passing_fails_the_gate(cases, runs, low, shards):
    evaluation = gated(cases, first_case_scores(low), runs, shards)
    assert (evaluation.passed, evaluation.fault) == (False, None)
    assert [fall.case for fall in evaluation.confirmed_falls] == ["0"]
    assert evaluation.summary.candidate.runs == cases * runs
    assert {result.case for result in evaluation.results if result.is_retest} == {"0"}


def test_gains_in_other_cases_do_not_hide_a_fall():
    evaluation = gated(6, lambda trial: int((trial.row == 0) == trial.variant.is_baseline))
    assert (evaluation.summary.comparison.verdict, evaluation.passed) == ("better", False)


def test_only_fresh_runs_confirm_a_fall():
    evaluation = gated(2, lambda trial: first_case_scores(0)(trial) if trial.number <= 3 else 1)
    assert evaluation.passed
    assert [(fall.outcome, fall.runs, fall.score) for fall in evaluation.falls] == [("not confirmed", 5, 1)]


def test_a_fall_in_doubt_gets_ten_fresh_runs_and_no_more():
    evaluation = gated(1, lambda trial: int(trial.variant.is_baseline or trial.number in (4, 5)))
    assert [(fall.outcome, fall.runs) for fall in evaluation.falls] == [("confirmed", 10)]
    assert len(evaluation.results) == 2 * 13


@pytest.mark.parametrize(("score", "passed"), [(lambda _: 1, True), (lambda trial: trial.variant.is_baseline, False)])
def test_nothing_is_added_if_no_case_fell_or_all_did(score, passed):
    evaluation = gated(3, score)
    assert (evaluation.passed, len(evaluation.results)) == (passed, 18)


def test_variants_share_the_fresh_runs_of_the_first():
    labels = [VariantLabel("whole"), VariantLabel("a", "whole"), VariantLabel("b", "whole")]
    plan = plan_of(14, 1, labels, retesting=Retesting())
    outcome = run_rounds(plan, MadeUpRunner(lambda trial: int((trial.variant.name == "whole") == (trial.row < 7))))
    assert [fall.outcome for fall in outcome.falls] == ["confirmed"] * 14
    assert len(outcome.results) == 3 * (14 + 7 * outcome.falls[0].runs)


@pytest.mark.parametrize(
    ("cases", "code"),
    [
        ({"a": ([0] * 3, [1] * 3), "b": ([1] * 3, [1] * 3)}, 2),
        ({"a": ([1] * 3, [1] * 3)}, 2),
        ({"a": ([1] * 3, [1] * 3), "b": ([1] * 3, [1] * 3)}, 0),
        ({"a": ([0] * 5, [1] * 5), "b": ([1] * 5, [0] * 5)}, 1),
    ],
)
def test_saved_runs_pass_the_gate_only_if_it_could_have_failed(askgate, cases, code):
    save(askgate.cwd / "r.json", outcome_of(cases))
    done = askgate("compare", "r.json", *GATE, "--junit", "r.xml", "--output-format", "json", code=code)
    totals = ElementTree.parse(askgate.cwd / "r.xml").getroot()
    assert (int(totals.get("failures")), int(totals.get("errors"))) == (code == 1, code == 2)
    assert ("few runs" in (done.json["error"] or {}).get("message", "")) == (code == 2)


@pytest.mark.agent
def test_one_of_two_cases_goes_from_always_passing_to_never(askgate):
    pennies = {"pennies": {"type": "regex", "pattern": "pennies", "target": "trace"}}
    write_shop(askgate.cwd / "old")
    edit = {"skills/report/SKILL.md": SKILL.replace("pennies", "pounds")}
    write_shop(askgate.cwd, edit | case_files("rounds", graders=pennies) | case_files("steady"))
    flags = ("shop", "--against", "old/shop", *GATE, "--model-script", write_script(askgate.cwd, [LOAD, DONE]))
    assert "at most 10 fresh runs" in evaluate(askgate, *flags, "--dry-run").stderr
    done = evaluate(askgate, *flags, "--runs", 3, "-j", 2, code=1)
    assert "rounds: confirmed (1.00 to 0.00 in 5 fresh runs)" in done.stderr
    assert done.json["summary"]["comparison"]["verdict"] == "unclear"
    first_two = sum(result["cost"]["usd"] for result in done.json["results"][:2])
    short = evaluate(askgate, *flags, "--case", "rounds", "--max-budget-usd", 1.6 * first_two, code=2)
    assert "too few runs" in short.stderr and "is used up" in short.stderr
    (askgate.cwd / "r.json").write_text(done.stdout)
    assert "1 case fell by more than chance" in askgate("compare", "r.json", *GATE, code=1).stderr


@pytest.mark.parametrize(
    ("cases", "score", "budget_usd", "runs", "verdict"),
    [
        (10, lambda trial: not trial.variant.is_baseline, None, 3, "better"),
        (1, lambda trial: trial.variant.is_baseline, None, 6, "worse"),
        (10, lambda trial: 1, None, 6, "unclear"),
        (1, lambda trial: not trial.variant.is_baseline or trial.number % 4 != 1, None, 12, "unclear"),
        (1, lambda trial: trial.variant.is_baseline, 11, 4, "unclear"),
    ],
)
def test_auto_stops_at_a_verdict_when_none_is_in_reach_or_at_a_cap(cases, score, budget_usd, runs, verdict):
    outcome = run_rounds(plan_of(cases, adds_rounds=True), MadeUpRunner(score), budget_usd)
    assert (outcome.stopped_after, len(outcome.results)) == (runs, 2 * cases * runs)
    assert Evaluation(outcome).summary.comparison.verdict == verdict


def test_a_saved_result_keeps_the_wider_interval_of_its_look(askgate):
    outcome = outcome_of({"a": ([1] * 4, [0] * 4)})
    save(askgate.cwd / "r.json", outcome, summary={"variants": outcome.variants, "stoppedAfter": 4})
    assert "Unclear: +100" in askgate("compare", "r.json").stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [("auto", "needs something to compare"), ("auto --against without --shard 1/2", "--shard"), ("many", "not auto")],
)
def test_what_runs_refuses(askgate, flags, words):
    write_shop(askgate.cwd, case_files("one"))
    assert words in askgate("eval", "shop", "--runs", *flags.split(), code=2).stderr
