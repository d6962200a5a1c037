"""Only the skill's own doing is scored."""

import os
import shutil

import pytest

from askgate.harness import events
from askgate.harness.endpoints import anthropic
from askgate.harness.runs.summary import LogSummary
from askgate.harness.suites.batch import run_batch
from tests.kit.model import scripted_model, write_script
from tests.kit.runs import DONE, FORMAT, call, login
from tests.kit.scenarios import write_scenario
from tests.kit.suites import case_files, evaluate, write_files, write_shop


def refuse(model, status, message, when=lambda request: True, **headers):
    respond = model.respond

    def refusing(request):
        if not when(request):
            return respond(request)
        response = anthropic.error_response(status, message)
        response.headers.update(headers)
        return response

    model.respond = refusing


@pytest.mark.agent
def test_a_rate_limit_until_the_time_limit_is_an_error_and_is_not_kept(askgate):
    write_shop(askgate.cwd, case_files("one"))
    flags = ("shop", "--runs", 1, "--timeout", 6000, "--resume")
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        refuse(model, 429, "Slow down.", **{"retry-after": "45", "x-should-retry": "true"})
        result = evaluate(askgate, *flags, code=2, env=login(model)).result
        assert (result["score"], "(rate limit)" in result["error"]["message"]) == (None, True)
        assert result["retriedCalls"] >= 1
        del model.respond
        assert evaluate(askgate, *flags, env=login(model)).result["score"] == 1


@pytest.mark.parametrize(
    ("log", "outcome"),
    [
        ([events.AgentSaid("Hm.")], "failed"),
        ([events.Notice("failed", retry_in_s=1), events.AgentSaid("Hm.")], "failed"),
        ([events.Notice("failed", retry_in_s=45), events.AgentSaid("Hm.")], "error"),
        ([events.AgentSaid("Hm."), events.Notice("failed", retry_in_s=1)], "error"),
        ([], "error"),
    ],
)
def test_a_timeout_is_the_skills_only_if_the_model_worked(log, outcome):
    start = events.RunStarted(1, "", "", "claude", "", sandboxed=True, model="live", time=1)
    end = events.RunEnded(events.Fault("runtime", "late"), timed_out=True, time=61)
    assert LogSummary([start, *log, end]).result(None).outcome == outcome


@pytest.mark.agent
@pytest.mark.parametrize(
    ("command", "status", "message", "advice"),
    [
        ("eval", 429, "You have reached your usage limit.", "wait until it resets"),
        ("run", 400, "Your credit balance is too low to access the Anthropic API.", "no credit"),
        ("record", 404, "model: claude-none", "check --model"),
    ],
)
def test_a_lasting_refusal_stops_the_batch(askgate, command, status, message, advice):
    write_files(askgate.cwd, {f"{name}.scenario.yaml": {"prompt": "Go."} for name in "abc"})
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        refuse(model, status, message)
        done = askgate(command, ".", "--output-format", "json", code=None, env=login(model))
    assert (done.returncode > 0, len(done.json["results"])) == (True, 1)
    assert advice in done.stderr and "stopped before" in done.stderr


def test_a_batch_stops_when_any_agent_fails_alike_three_times():
    def run_one(number, _cap):
        log = [events.TurnEnded(False, f"Quota exceeded (request req_{number:08})"), events.RunEnded()]
        return LogSummary(log).result("out")

    assert [bool(result.blocker) for _, result in run_batch(range(9), run_one)] == [False, False, True]


@pytest.mark.agent
def test_a_sub_agent_that_the_provider_refuses_makes_an_error(askgate):
    write_shop(askgate.cwd, case_files("one"))
    turns = [call("Agent", description="Add", prompt="SUB-TASK", subagent_type="general-purpose"), DONE, DONE]
    script = write_script(askgate.cwd, turns, subagents={"SUB-TASK": [{"error": 429}]})
    assert "rate limit" in evaluate(askgate, "shop", "--model-script", script, code=2).result["error"]["message"]


@pytest.mark.agent
def test_a_simulated_user_whose_model_fails_makes_an_error(askgate):
    with scripted_model({"turns": [DONE]}, askgate.cwd) as model:
        refuse(model, 500, "Broken.")
        write_scenario(askgate.cwd, "one", [{"ask": FORMAT}, DONE], user={"persona": "An accountant."})
        result = evaluate(askgate, code=2, env=login(model) | {"CLAUDE_CODE_MAX_RETRIES": "0"}).result
    assert (result["score"], "500" in result["error"]["message"]) == (None, True)


SECCOMP = "apply-seccomp: write /proc/self/setgroups: Permission denied"


@pytest.mark.agent
def test_a_sandbox_that_cannot_nest_is_named_by_doctor_and_by_the_run(askgate, tmp_path):
    refusal = f'case "$*" in *" unshare "*) echo {SECCOMP} >&2; exit 1;; esac'
    stand_in = f'#!/bin/sh\n{refusal}\nexec {shutil.which("bwrap")} "$@"\n'
    (write_files(tmp_path / "bin", {"bwrap": stand_in}) / "bwrap").chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    write_scenario(askgate.cwd, "one", [{"shell": "touch made"}, DONE], checks=[{"file_exists": "made"}])
    done, doctor = evaluate(askgate, code=2, env=env), askgate("doctor", code=None, env=env)
    assert done.result["score"] is None and SECCOMP in done.stderr and "apparmor_parser" in done.stderr
    assert "nested namespace" in doctor.stdout + doctor.stderr


@pytest.mark.agent
def test_a_command_that_dies_in_the_sandbox_makes_an_error(askgate):
    write_scenario(askgate.cwd, "one", [{"shell": f"echo {SECCOMP} >&2; exit 1"}, DONE])
    assert SECCOMP in evaluate(askgate, code=2).result["error"]["message"]
