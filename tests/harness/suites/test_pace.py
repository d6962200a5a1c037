"""How many trials run at once, and what a rate limit does to that."""

import time
from threading import Barrier, Lock

import pytest

from askgate.cli.app import askgate as group
from askgate.harness import events
from askgate.harness.deciders.fallback import FallbackChoice
from askgate.harness.endpoints import anthropic
from askgate.harness.runs.summary import LogSummary
from askgate.harness.spec import RunSpec
from askgate.harness.suites import pace
from askgate.harness.suites.batch import run_batch
from askgate.harness.suites.summary import summarize
from tests.kit import wait_until
from tests.kit.evals import outcome_of
from tests.kit.model import scripted_model
from tests.kit.runs import DONE, login
from tests.kit.suites import case_files, evaluate, write_files, write_shop


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(pace, "_PAUSE_S", 0)


def ended(failure=None, usd=0.0, retries=0):
    turn = events.TurnEnded(not failure, failure or "", cost_usd=usd)
    return LogSummary([*[events.Notice("failed", retry_in_s=1)] * retries, turn, events.RunEnded()]).result("out")


@pytest.mark.parametrize(
    ("options", "channel", "variables", "jobs"),
    [
        ({}, {}, {}, 4),
        ({"judge_url": "https://models.example/v1"}, {"decider_llm": True}, {}, 4),
        ({"model_script": "/script.yaml"}, {}, {}, 1),
        ({}, {"decider_dir": "D"}, {}, 1),
        ({}, {"decider_cmd": "helper"}, {}, 1),
        ({}, {"decider_url": "http://localhost:11434/v1"}, {}, 1),
        ({"judge_url": "http://[::1]:8080/v1"}, {}, {}, 1),
        ({}, {}, {"ANTHROPIC_BASE_URL": "http://127.0.0.1:11434"}, 1),
        ({}, {}, {"ASKGATE_SANDBOX": "off"}, 1),
        ({"agent": "codex"}, {}, {}, 1),
        ({"mcp_config": "/servers.json"}, {}, {}, 1),
        ({"setup": ["make database"]}, {}, {}, 1),
        ({"plugins": ["served"]}, {}, {}, 1),
        ({"plugins": ["served"], "plugin_servers": False}, {}, {}, 4),
    ],
)
def test_live_trials_go_together_unless_they_may_share_something(
    monkeypatch, tmp_path, options, channel, variables, jobs
):
    monkeypatch.chdir(write_files(tmp_path, {"served/.mcp.json": "{}"}))
    for name in ("ANTHROPIC_BASE_URL", "ASKGATE_SANDBOX"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert pace.jobs_for([RunSpec(name="", prompt="", **options)], FallbackChoice(**channel)) == jobs


def test_the_pace_halves_at_a_refusal_and_recovers():
    now, seen = pace.Pace(), []
    early = time.monotonic()
    for result, started_at in [(ended(retries=1), early), (ended("429"), early), *[(ended(), None)] * 12]:
        now.take(result, started_at or time.monotonic(), now.at_once(4), 4)
        seen.append(now.at_once(4))
    assert seen == [2] * 5 + [3] * 6 + [4] * 3


@pytest.mark.parametrize(("budget", "caps"), [(1.5, [1.5, 1.25, 1.0, 0.75]), (6.25, [6.25, 2, 2, 2])])
def test_a_budget_is_shared_only_once_each_share_is_ample(budget, caps):
    allowed, together = [], Barrier(3, timeout=30)

    def run_one(_item, cap_usd):
        allowed.append(cap_usd)
        if cap_usd == 2:
            together.wait()
        return ended(usd=0.25)

    list(run_batch(range(4), run_one, jobs=4, budget_usd=budget, needs_ample_shares=True))
    assert allowed == caps


def test_a_lost_run_is_made_again_and_paid_for():
    outcomes, dropped = {0: [ended("429 (not your usage limit)", usd=0.5), ended()], 1: [ended()]}, []
    results = dict(run_batch([0, 1], lambda item, _: outcomes[item].pop(0), jobs=2, on_dropped=dropped.append))
    assert (results[0].passed, results[1].passed, [lost.paid_usd for lost in dropped]) == (True, True, [0.5])
    assert "1 lost run cost $0.50" in results[0].warnings[0]
    assert (results[0].lost_usd, results[1].lost_usd) == (0.5, 0)


@pytest.mark.parametrize(("refusal", "most_runs"), [("429: slow down", 12), ("429: your weekly limit is reached", 7)])
def test_a_limit_that_never_lifts_ends_the_batch(refusal, most_runs):
    started = []
    results = list(run_batch(range(50), lambda item, _: (started.append(item), ended(refusal))[1], jobs=4))
    assert any(result.blocker for _, result in results) and len(started) <= most_runs


@pytest.mark.agent
def test_an_eval_of_a_providers_model_runs_its_trials_together_unasked(monkeypatch, tmp_path):
    monkeypatch.setattr(pace, "_is_local", lambda url: False)
    shop, together = write_shop(tmp_path, case_files("one")), Barrier(2, timeout=60)
    with scripted_model({"turns": [DONE]}, tmp_path) as model:
        respond = model.respond
        model.respond = lambda request: (b'"tools"' in request.body and together.wait(), respond(request))[1]
        for name, value in login(model).items():
            monkeypatch.setenv(name, value)
        assert not group.main(["eval", str(shop), "--runs", "2"], standalone_mode=False)


@pytest.mark.agent
def test_an_eval_eases_off_where_the_provider_takes_one_call_at_a_time(askgate):
    write_shop(askgate.cwd, case_files("one"))
    refused, serving = [], Lock()
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        respond = model.respond

        def one_at_a_time(request):
            if b'"tools"' not in request.body:
                return respond(request)
            if not serving.acquire(blocking=False):
                refused.append(request)
                return anthropic.error_response(429, "Too many concurrent requests.")
            try:
                wait_until(lambda: len(refused) >= 2)
                return respond(request)
            finally:
                serving.release()

        model.respond = one_at_a_time
        env = login(model) | {"CLAUDE_CODE_MAX_RETRIES": "0"}
        done = evaluate(askgate, "shop", "--runs", 3, "--jobs", 3, env=env)
        assert [(result["trial"], result["score"]) for result in done.json["results"]] == [(1, 1), (2, 1), (3, 1)]
        assert "going on with 1 at a time" in done.stderr and "run again after a rate limit" in done.stderr
        assert "3 trials kept, 0 to run" in evaluate(askgate, "shop", "--runs", 3, "--resume", env=env).stderr


def test_waiting_for_the_provider_is_not_a_variants_time():
    outcome = outcome_of({"one": ([1, 1], [])}, duration_ms=2000)
    outcome.results[1].duration_ms, outcome.results[1].retried_calls = 90_000, 3
    assert summarize(outcome).candidate.seconds == 2
