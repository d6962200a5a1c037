import msgspec
import pytest

from askgate.harness.runs.result import Cost
from askgate.harness.suites.summary import Evaluation, summarize
from askgate.llm.spending import Spending
from tests.kit.evals import asking_for, outcome_of, with_load_error

WORSE = {"a": ([0] * 5, [1] * 5)}


def test_errors_are_counted_apart():
    summary = msgspec.to_builtins(summarize(outcome_of({"export": ([1, 1, 0.5, None, 1, 1], [0, None])})))
    (case,) = summary["cases"]
    assert case["candidate"].items() >= {"runs": 5, "passed": 4, "errors": 1, "score": 0.9}.items()
    assert case["candidate"]["interval"] == pytest.approx([0.38, 0.96], abs=0.005)
    assert (case["name"], case["flaky"], summary["comparison"]["difference"]) == ("export", True, 0.9)
    rates = {"candidate": {"passed": 4, "runs": 5}, "baseline": {"passed": 0, "runs": 1}}
    assert case["checks"][1] == {"name": "has a total", "scored": True, "variants": rates} | rates


def test_only_cases_with_a_score_in_both_variants_are_compared():
    summary = summarize(outcome_of({"both": ([1], [0.5]), "alone": ([0], []), "broken": ([0], [None])}))
    assert (summary.comparison.cases, summary.comparison.difference) == (1, 0.5)
    assert summarize(outcome_of({"broken": ([None], [1])})).comparison is None


def test_pass_k_is_the_chance_that_k_runs_all_pass():
    summary = summarize(outcome_of({"a": ([1, 1, 1, 0], []), "b": ([1, 1], [])}))
    assert (summary.k, summary.cases[0].candidate.pass_k, summary.candidate.pass_k) == (2, 0.5, 0.75)


@pytest.mark.parametrize(("against", "named"), [("without", ["says done"]), ("git:main", [])])
def test_a_check_that_passes_without_the_skill_is_named(against, named):
    assert summarize(outcome_of({"a": ([1, 1], [1, 0])}, against)).cases[0].pass_without_skill == named


def test_a_check_does_not_pass_without_the_skill_in_a_run_that_timed_out():
    outcome = outcome_of({"a": ([1, 1], [1, 0])}, "without")
    outcome.results[-1].checks = []
    assert summarize(outcome).cases[0].pass_without_skill == []


@pytest.mark.parametrize(("model", "cost"), [("live", 0.75), ("scripted", 0.15)])
def test_the_cost_has_errors_and_judges_but_no_scripted_model(model, cost):
    spent = {"cost": Cost(0.2), "other_models": [Spending("judge", usd=0.05)], "model": model}
    asking = asking_for("format")
    figures = summarize(outcome_of({"a": ([1, 0, None], [])}, turns=4, duration_ms=1500, asking=asking, **spent))
    assert msgspec.structs.astuple(figures.candidate)[-4:] == (1, 4, 1.5, cost)


def test_the_cost_has_the_runs_that_were_dropped_and_made_again():
    assert (
        summarize(outcome_of({"a": ([1, 1], [])}, cost=Cost(0.2), model="live", lost_usd=0.1)).candidate.cost_usd == 0.6
    )


@pytest.mark.parametrize(
    ("outcome", "options", "ok"),
    [
        (outcome_of({"a": ([1], [0])}), {}, True),
        (outcome_of({"a": ([1, 0.4], [0])}), {"threshold": 0.7}, True),
        (outcome_of({"a": ([1, 0.4], [0])}), {"threshold": 0.71}, False),
        (outcome_of(WORSE), {"threshold": 0}, True),
        (outcome_of(WORSE), {"threshold": 0, "fail_if_worse": True}, False),
        (outcome_of({"a": ([0], [1])}), {"fail_if_worse": True}, False),
        (outcome_of({"a": ([0, 1, 1, 1], [1] * 4)}), {"fail_if_worse": True}, True),
        (outcome_of({"a": ([1], [None])}), {"fail_if_worse": True}, False),
        (with_load_error(outcome_of({"a": ([1], [0])})), {"fail_if_worse": True}, False),
    ],
)
def test_what_passes(outcome, options, ok):
    assert Evaluation(outcome, **options).passed == ok
