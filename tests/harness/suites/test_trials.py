import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from askgate.harness.events import Fault
from askgate.harness.runs.summary import result_without_a_run
from askgate.harness.runs.verdict import Failure
from askgate.harness.suites.tally import Tally
from askgate.harness.suites.trials import interleave
from tests.kit.scenarios import write_scenario


def test_every_case_and_variant_has_a_trial_before_any_has_another():
    trials = interleave([{"new": "a", "old": "a"}, {"new": "b"}], runs=2)
    assert [f"{case} {variant} {number}" for case, variant, number in trials] == [
        *("a new 1", "a old 1", "b new 1"),
        *("a new 2", "a old 2", "b new 2"),
    ]


def test_faults_and_runs_that_never_started_are_counted_apart():
    results = [
        result_without_a_run("a", Fault("runtime", "the agent died")),
        result_without_a_run("a", failure=Failure("budget", "not run")),
        result_without_a_run("a", Fault("unanswered", "no rule answers")),
    ]
    assert Tally.of(results) == Tally(runs=1, passed=0, errors=2)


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
