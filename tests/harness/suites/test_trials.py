import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from askgate.harness.cases.scenario import Case, Scenario
from askgate.harness.events import Fault
from askgate.harness.report.terminal import totals
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.runs.verdict import Failure
from askgate.harness.spec import RunSpec
from askgate.harness.suites.planning import Plan
from askgate.harness.suites.results import VariantLabel
from askgate.harness.suites.variants import Cell, Variant
from tests.kit.scenarios import write_scenario


def test_every_case_and_variant_has_a_trial_before_any_has_another():
    cases = [Case(scenario=Scenario(spec=RunSpec(name=name, prompt="Go.")), origin=name) for name in "ab"]
    only_a = Variant(VariantLabel("old"), lambda case: Cell(case if case.name == "a" else None))
    trials = Plan.of(cases, [Variant(VariantLabel("new")), only_a], runs=2).trials()
    assert [f"{trial.case.name} {trial.variant.name} {trial.number}" for trial in trials] == [
        *("a new 1", "a old 1", "b new 1"),
        *("a new 2", "a old 2", "b new 2"),
    ]


def test_faults_and_runs_that_never_started_are_counted_apart():
    results = [
        result_without_a_run("a", Fault("runtime", "the agent died")),
        result_without_a_run("a", failure=Failure("budget", "not run")),
        result_without_a_run("a", Fault("unanswered", "no rule answers")),
    ]
    assert [result.outcome for result in results] == ["error", "error", "failed"]
    assert totals(results) == "0 of 1 run passed; failed: a; 2 errors: a"


@pytest.mark.agent
def test_repeats_take_turns_and_carry_their_times(askgate, tmp_path):
    before = datetime.now(UTC).replace(microsecond=0)
    paths = [write_scenario(tmp_path, name) for name in "ab"]
    results = askgate("run", *paths, "--repeat", 2, "--output-format", "json").json["results"]
    assert [result["name"] for result in results] == list("aabb")
    assert [result["name"] for result in sorted(results, key=lambda one: one["startedAt"])] == list("abab")
    first = results[0]
    times = [json.loads(line)["time"] for line in Path(first["outDir"], "events.jsonl").read_text().splitlines()]
    assert before <= datetime.fromisoformat(first["startedAt"]) <= datetime.now(UTC)
    assert times == sorted(times)
    assert first["durationMs"] == round((times[-1] - times[0]) * 1000) > 0
