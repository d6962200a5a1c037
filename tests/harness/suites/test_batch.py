from threading import Barrier

import pytest

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.runs.summary import LogSummary
from askgate.harness.runs.verdict import Findings
from askgate.harness.suites.batch import run_batch
from askgate.llm.spending import Spending


def costing(usd):
    return LogSummary([events.TurnEnded(True, cost_usd=usd), events.RunEnded()]).result("out")


def results_of(items, run_one, **options):
    return [result for _, result in sorted(run_batch(items, run_one, **options), key=lambda ended: ended[0])]


def test_jobs_run_at_the_same_time():
    together = Barrier(3, timeout=30)
    results = results_of([1, 2, 3], lambda usd, _cap: (together.wait(), costing(usd))[1], jobs=3)
    assert [result.cost.usd for result in results] == [1, 2, 3]


def test_an_expected_error_fails_only_its_own_item():
    def run_one(item, _cap):
        if item == "bad":
            raise UsageError("it is damaged")
        return costing(0)

    bad, good = results_of(["bad", "good"], run_one)
    assert (bad.name, bad.passed, bad.error.message, good.passed) == ("bad", False, "it is damaged", True)


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_runs_that_spend_all_they_may_stay_within_the_budget(jobs):
    results = results_of(range(8), lambda _, cap: costing(cap), jobs=jobs, budget_usd=1.0)
    assert 0 < sum(result.cost.usd for result in results if result.cost) <= 1 + 1e-9


@pytest.mark.parametrize(("jobs", "is_default"), [(4, False), (4, True), (1, False)])
@pytest.mark.parametrize(("dear_usd", "passes"), [(2.5, True), (9, False)])
def test_a_run_fails_for_want_of_money_only_if_the_budget_is_short(jobs, is_default, dear_usd, passes):
    def run_one(usd, cap_usd):
        turn = events.TurnEnded(usd < cap_usd, "", cost_usd=min(usd, cap_usd))
        spent.append(turn.cost_usd)
        return LogSummary([turn, events.RunEnded()]).result("out")

    spent, needs = [], [0.125, dear_usd, 0.125, 0.125, 0.125]
    results = results_of(needs, run_one, jobs=jobs, budget_usd=6.0, needs_ample_shares=is_default)
    assert (len(results), results[1].passed) == (5, passes) and sum(spent) <= 6 + 1e-9
    if jobs > 1:
        assert [result.passed for result in results] == [True, passes, True, True, True]
        assert "after it had used up its share of the budget; 1 lost run cost $1." in results[1].warnings[0]


def test_what_a_run_leaves_goes_to_the_next():
    allowed = []
    results_of(range(3), lambda _, usd: (allowed.append(usd), costing(0.25))[1], budget_usd=1.0)
    assert allowed == [1.0, 0.75, 0.5]


def test_what_other_models_spend_is_summed_by_role_and_counts_against_the_budget():
    def run_one(_item, cap_usd):
        allowed.append(cap_usd)
        result, judged = costing(0.25), Spending("judge", events.Usage(10, 2), 0.125)
        result.add(Findings(spent=[judged, Spending("user"), judged]))
        return result

    allowed = []
    first, _ = results_of(range(2), run_one, budget_usd=1.0)
    assert allowed == [1.0, 0.5]
    assert first.other_models == [Spending("judge", events.Usage(20, 4), 0.25, calls=2), Spending("user")]


def test_a_run_of_unknown_cost_says_that_the_budget_missed_it():
    (result,) = results_of([1], lambda *_: costing(None), budget_usd=1.0)
    assert "does not count against the budget" in result.warnings[0]
