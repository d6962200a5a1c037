"""However a run ends, its record tells the truth and nothing is left behind."""

import json
import signal

import pytest

from tests.kit import wait_until
from tests.kit.inside import PASSED_BY_A_LEAP, leap_ahead, once_it_exists
from tests.kit.model import replies_held, scripted_model, write_script
from tests.kit.runs import DONE, FORMAT, LiveRun, call, finished_run, live_run, processes_in, slow_guard
from tests.kit.stand_in import write_stand_in

DAEMON_THEN_GATE = [call("Bash", command="setsid sleep 600 >/dev/null 2>&1 &"), {"ask": FORMAT}, DONE]
UNSANDBOXED = {"ASKGATE_SANDBOX": "off"}  # The sandbox would end the daemon by itself.


@pytest.mark.parametrize(
    ("number", "code", "state", "status_code"),
    [(signal.SIGINT, 130, "interrupted", 1), (signal.SIGTERM, 143, "interrupted", 1), (signal.SIGKILL, -9, "gone", 3)],
)
@pytest.mark.agent
def test_a_signal_at_a_gate(askgate, number, code, state, status_code):
    with live_run(askgate, DAEMON_THEN_GATE, env=UNSANDBOXED) as run:
        follower = askgate.start("gates", "D", "--follow")
        run.gate(1)
        run.answer(1, "--allow", "--next")
        wait_until(lambda: ["sleep", "600"] in [process["cmdline"] for process in processes_in(run.runs)])
        (status,) = run.runs.glob("*/status.json")
        wait_until(lambda: FORMAT["question"] in status.read_text())  # It is written just after the request.
        waiting = askgate("status", run.runs, "--output-format", "json").result
        assert (waiting["state"], waiting["pendingGate"]["kind"]) == ("waiting", "question")
        run.process.send_signal(number)
        run.finish(code)
        last = json.loads(askgate.finish(follower, code=int(state == "gone")).stdout.splitlines()[-1])
        assert last["done"]
        assert ("error" in last) == (state == "gone")
        assert askgate("status", run.runs, "--output-format", "json", code=status_code).result["state"] == state
        assert "cannot be answered" in run.answer(2, "--choose", "PDF", code=2).stderr
        wait_until(lambda: not processes_in(run.runs))
    assert run.model.calls == 2
    assert bool(list(run.runs.glob("*/result.json"))) == (state != "gone")


@pytest.mark.agent
def test_the_model_hears_nothing_of_a_gate_that_opens_after_the_run_was_killed(askgate, tmp_path):
    with scripted_model({"turns": [{"ask": FORMAT}, DONE]}, tmp_path) as model, replies_held(model) as release:
        run = LiveRun(askgate, model, (), {})
        wait_until(lambda: model.calls)
        with slow_guard(run.process):
            run.process.kill()
            run.process.wait()
            release()
        wait_until(lambda: not processes_in(run.runs))
    assert model.calls == 1


def test_the_run_times_out_at_a_gate(askgate, tmp_path):
    env = write_stand_in(tmp_path, "ask('c', 'Why?'); receive()") | once_it_exists(tmp_path / "late", leap_ahead)
    with live_run(askgate, [DONE], *PASSED_BY_A_LEAP, env=env) as run:
        run.gate(1)
        (tmp_path / "late").touch()
        error = run.finish(2).json["error"]
    assert (error["category"], "Why?" in error["message"]) == ("unanswered", True)
    assert askgate("gates", "D", "--follow").stdout == '{"done":true}\n'
    assert "the run has ended" in run.answer(1, "--choose", "A", code=2).stderr
    assert askgate("status", run.runs, "--output-format", "json", code=1).result["state"] == "error"
    assert not processes_in(run.runs)


@pytest.mark.agent
def test_a_gate_has_its_own_timeout(askgate):
    with live_run(askgate, [{"ask": FORMAT}, DONE], env={"COWORK_HARNESS_DECIDER_DIR_TIMEOUT_MS": "200"}) as run:
        assert "no answer within 0.2 s" in run.finish(2).json["error"]["message"]
    assert run.model.calls == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "cause"), [("open(late, 'w'); time.sleep(600)", "limit of 300000 ms"), ("sys.exit(0)", "code 0")]
)
def test_a_grandchild_that_keeps_stdout_open_holds_nothing_up(askgate, tmp_path, then, cause):
    late = str(tmp_path / "late")
    body = f"late = {late!r}; subprocess.Popen(['sleep', '600'], start_new_session=True); {then}"
    env = write_stand_in(tmp_path, body) | once_it_exists(late, leap_ahead)
    done, _ = finished_run(askgate, [DONE], *PASSED_BY_A_LEAP, env=env, code=2)
    assert cause in done.json["error"]["message"]
    assert done.result["result"] == "error"
    assert not processes_in(tmp_path / "runs")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("print('no licence', file=sys.stderr); sys.exit(7)", "exited with code 7 before it had finished: no licence"),
        ('print(\'{"type": "control_req\', flush=True); receive()', "cannot read the agent's output"),
        ("print('x' * (65 << 20), flush=True); receive()", "limit of 64 MiB"),
    ],
)
def test_a_broken_agent_is_a_runtime_fault(askgate, tmp_path, body, cause):
    error = finished_run(askgate, [DONE], env=write_stand_in(tmp_path, body), code=2)[0].json["error"]
    assert error["category"] == "runtime"
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("call_question('c', 'Why?'); tool_result('c', answers={})", "unasked"),
        ("r = ask('c', 'Why?'); response(); tool_result('c', answers={'Why?': 'B'})", "undelivered"),
        ("r = ask('c', 'Why?'); response(); tool_result('c', answers={'Why?': 'A'}, afkTimeoutMs=9)", "undelivered"),
        ("r = ask('c', 'Why?'); response()", "undelivered"),
    ],
)
def test_an_answer_that_did_not_arrive_fails_the_verdict(askgate, tmp_path, body, code):
    agent = write_stand_in(tmp_path, f"{body}; finish()")
    done, _ = finished_run(askgate, [DONE], "--answer", "why=A", env=agent, code=1)
    (failure,) = done.result["verdict"]["failures"]
    assert (failure["code"], "Why?" in failure["message"]) == (code, True)


@pytest.mark.parametrize(("result", "code"), [("is_error=True", 0), ("answers={}, afkTimeoutMs=60000", 1)])
def test_a_cancelled_request_is_withdrawn_and_the_next_gate_works(askgate, tmp_path, result, code):
    agent = write_stand_in(
        tmp_path,
        f"""
        first = ask('c1', 'Why?')
        while not os.path.exists({str(tmp_path / "cancel")!r}): time.sleep(0.02)
        send(type='control_cancel_request', request_id=first)
        tool_result('c1', {result})
        ask('c2', 'When?')
        tool_result('c2', answers=response()['updatedInput']['answers'])
        finish()
        """,
    )
    with live_run(askgate, [DONE], env=agent) as run:
        run.gate(1)
        (tmp_path / "cancel").touch()
        run.gate(2)
        assert "withdrawn" in run.answer(1, "--choose", "A", code=2).stderr
        run.answer(2, "--choose", "B")
        done = run.finish(code)
    assert [decision["detail"] for decision in done.result["decisions"]] == [{"When?": "B"}]
    assert ("without askgate: Why?" in done.stderr) == bool(code)


@pytest.mark.agent
def test_a_model_error_fails_the_run(askgate, tmp_path):
    script = write_script(tmp_path, [{"shell": "true"}])
    done, _ = finished_run(askgate, [DONE], "--model-script", script, code=1)
    assert done.result["result"] == "error"
    assert "has no turn 2" in done.stderr


@pytest.mark.agent
def test_the_budget_stops_the_agent(askgate):
    done, _ = finished_run(askgate, [{"shell": "true"}] * 3 + [DONE], "--max-budget-usd", 0.0001, code=1)
    assert "budget" in done.result["verdict"]["failures"][0]["message"]


@pytest.mark.agent
def test_an_agent_that_is_not_logged_in_says_so(askgate):
    done, _ = finished_run(askgate, [DONE], env={"ANTHROPIC_API_KEY": ""}, code=1)
    assert "Not logged in" in done.stderr


def test_a_missing_agent_still_ends_the_drivers(askgate):
    with live_run(askgate, [DONE], env={"ASKGATE_CLAUDE_BIN": "no-such-agent"}) as run:
        assert "no-such-agent" in run.finish(2).json["error"]["message"]
    assert askgate("gates", "D", "--follow").stdout == '{"done":true}\n'


@pytest.mark.agent
def test_status_follows_a_run_that_has_yet_to_start(askgate):
    follower = askgate.start("status", "runs", "--follow")
    with live_run(askgate, [{"ask": FORMAT}, DONE]) as run:
        while json.loads(follower.stdout.readline())["state"] != "waiting":
            pass
        run.answer(1, "--choose", "PDF")
        run_id = run.finish().result["runId"]
    assert json.loads(askgate.finish(follower).stdout.splitlines()[-1])["state"] == "passed"
    assert "passed, 1 gate answered" in askgate("--run-dir", "runs", "status", run_id).stderr
