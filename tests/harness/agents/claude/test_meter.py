"""A run that ends in the middle of a turn is charged for what it used."""

import psutil
import pytest

from tests.kit.model import write_script
from tests.kit.projects import write_project
from tests.kit.runs import DONE, FORMAT, finished_run, guard_of, live_run

pytestmark = pytest.mark.agent
WORKS_THEN_ASKS = [{"shell": "true"}, {"ask": FORMAT}, DONE]


def is_charged(result):
    return result["cost"]["usd"] > 0 and result["usage"]["input_tokens"] > 0


def test_a_run_that_stops_at_a_gate_uses_up_the_budget(askgate, tmp_path):
    scenario = write_project(tmp_path, [{"ask": FORMAT}, DONE])
    flags = "--repeat", 2, "--max-budget-usd", 0.001, "--output-format", "json"
    first, second = askgate("run", scenario, *flags, code=None).json["results"]
    assert is_charged(first)
    assert [failure["code"] for failure in second["verdict"]["failures"]] == ["budget"]


def test_a_gate_that_times_out(askgate):
    with live_run(askgate, WORKS_THEN_ASKS, env={"COWORK_HARNESS_DECIDER_DIR_TIMEOUT_MS": "200"}) as run:
        assert is_charged(run.finish(2).result)


def test_an_agent_that_is_killed(askgate):
    with live_run(askgate, WORKS_THEN_ASKS) as run:
        run.gate(1)
        guard = guard_of(run.process)
        for child in psutil.Process(run.process.pid).children():
            if child != guard:
                child.kill()
        assert is_charged(run.finish(2).result)


def test_a_script_that_runs_out(askgate, tmp_path):
    done, _ = finished_run(askgate, [DONE], "--model-script", write_script(tmp_path, [{"shell": "true"}]), code=1)
    assert is_charged(done.result)
