import json
import signal
import sys
from xml.etree import ElementTree

import pytest

from tests.kit import wait_until
from tests.kit.model import scripted_model, write_script
from tests.kit.runs import DONE, FORMAT, login, processes_in, write_skill
from tests.kit.scenarios import write_scenario

ASKING = [{"ask": FORMAT}, {"say": "It is {{answer:Which format?}}."}]
JSON = "--output-format=json"
# It picks the option whose number is that of the request, so its answers show how many it has served.
COUNTING_HELPER = """
import json, sys
for number, line in enumerate(sys.stdin, 1):
    print(json.dumps({"id": json.loads(line)["id"], "answers": {"Which format?": number}}), flush=True)
"""


@pytest.fixture
def helper(tmp_path):
    (tmp_path / "helper.py").write_text(COUNTING_HELPER)
    return f"{sys.executable} {tmp_path}/helper.py"


def said(done):
    return [result["finalMessage"] for result in done.json["results"]]


@pytest.mark.agent
def test_a_batch_reports_each_scenario_in_order_whatever_happens_to_the_others(askgate, tmp_path):
    write_scenario(tmp_path / "s", "a-slow", [DONE | {"delay_ms": 500}], checks=[{"result": "success"}], lane="local")
    write_scenario(tmp_path / "s", "b-wrong", [{"say": "<b>\x1b[2J"}], checks=[{"transcript_contains": "x"}], lane="x")
    write_scenario(tmp_path / "s", "c-unanswered", ASKING)
    done = askgate("run", "s", "--jobs=3", "--junit=out/junit.xml", "--html=out/report.html", JSON, code=2)

    verdicts = {result["name"]: result["verdict"]["pass"] for result in done.json["results"]}
    assert list(verdicts.items()) == [("a-slow", True), ("b-wrong", False), ("c-unanswered", False)]
    assert done.json["error"]["category"] == "unanswered"
    assert "[3/3]" in done.stderr and "1 of 3 runs passed; failed: b-wrong, c-unanswered" in done.stderr
    assert done.stderr.count("only steer") == 1

    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "2", "0"]
    slow, wrong, unanswered = suite
    assert float(slow.get("time")) > 0.5
    assert r'the agent said "<b>\x1b[2J"' in wrong.find("failure").get("message")
    assert "Which format?" in unanswered.find("failure").text
    assert "c-unanswered" in (tmp_path / "out/report.html").read_text()


@pytest.mark.agent
def test_a_failed_assertion_exits_1_and_stays_in_the_runs_folder(askgate, tmp_path):
    done = askgate("--run-dir=runs", "run", write_scenario(tmp_path, checks=[{"file_exists": "outputs/a"}]), code=1)
    assert done.stdout == ""
    assert "file_exists: outputs/a failed: files made: none" in done.stderr
    (stored,) = tmp_path.glob("runs/*/result.json")
    assert json.loads(stored.read_text())["assertions"][0]["outcome"] == "failed"


@pytest.mark.parametrize(
    ("turn", "waiver"), [({"error": 424}, {"result": "error"}), ({"say": "Which format?"}, {"allow_stall": True})]
)
@pytest.mark.agent
def test_a_scenario_can_expect_an_error_or_a_stall(askgate, tmp_path, turn, waiver):
    write_scenario(tmp_path, "expected", [turn], checks=[waiver])
    write_scenario(tmp_path, "unexpected", [turn])
    results = askgate("run", ".", JSON, code=1).json["results"]
    assert [result["verdict"]["pass"] for result in results] == [True, False]


@pytest.mark.agent
def test_flags_outrank_the_scenarios_script_and_rules(askgate, tmp_path):
    scenario = write_scenario(tmp_path, answers=[{"when_question": "format", "choose": "PDF"}])
    script = write_script(tmp_path, ASKING)
    assert said(askgate("run", scenario, "--model-script", script, "--answer=format=HTML", JSON)) == ["It is HTML."]


@pytest.mark.agent
def test_a_scenarios_on_unanswered_outranks_the_flag(askgate, tmp_path):
    write_scenario(tmp_path, "own", ASKING, on_unanswered="fail")
    write_scenario(tmp_path, "silent", ASKING)
    assert said(askgate("run", ".", "--on-unanswered=first", JSON, code=2)) == ["", "It is Markdown."]


@pytest.mark.agent
def test_a_helper_outranks_the_scenario_and_is_started_once_for_a_batch(askgate, tmp_path, helper):
    write_scenario(tmp_path, "a", ASKING, on_unanswered="fail")
    write_scenario(tmp_path, "b", ASKING, on_unanswered="llm")
    assert said(askgate("run", ".", "--decider-cmd", helper, JSON)) == ["It is Markdown.", "It is PDF."]
    assert said(askgate("run", ".", "--decider-cmd", helper, "--jobs=2", JSON)) == ["It is Markdown."] * 2


@pytest.mark.agent
def test_one_directory_serves_a_batch_in_turn(askgate, tmp_path):
    write_scenario(tmp_path, "a", ASKING)
    write_scenario(tmp_path, "b", ASKING)
    run = askgate.start("run", ".", "--decider-dir=D", JSON)
    assert askgate("gates", "D", "--next").json["seq"] == 1
    assert askgate("answer", "D", "--gate=1", "--choose=PDF", "--next").json["seq"] == 2
    assert askgate("answer", "D", "--gate=2", "--choose=HTML", "--next").json == {"done": True}
    assert said(askgate.finish(run)) == ["It is PDF.", "It is HTML."]


@pytest.mark.agent
def test_a_scenario_can_have_a_model_answer_by_its_intent(askgate, tmp_path):
    scenario = write_scenario(tmp_path, turns=ASKING, on_unanswered="llm", intent="I print everything.")
    reply = json.dumps({"answers": {"Which format?": "PDF"}})
    with scripted_model({"side_calls": {"I print everything.": reply}}, tmp_path) as model:
        result = askgate("run", scenario, "--decider-model=my-model", JSON, env=login(model)).result
    assert (result["finalMessage"], result["decisions"][0]["by"]) == ("It is PDF.", "llm")
    assert model.requests[0]["model"] == "my-model"


@pytest.mark.parametrize(("rate", "code"), [(["--min-pass-rate=0.5"], 0), (["--min-pass-rate=0.6"], 1), ([], 1)])
@pytest.mark.agent
def test_repeats_are_judged_by_their_pass_rate(askgate, tmp_path, helper, rate, code):
    scenario = write_scenario(tmp_path, turns=ASKING, checks=[{"transcript_contains": "PDF"}])
    done = askgate("run", scenario, "--repeat=2", *rate, "--decider-cmd", helper, "--junit=j.xml", JSON, code=code)
    assert done.json["passRates"] == [{"name": "one", "runs": 2, "passed": 1, "ok": code == 0}]
    assert [case.get("name") for case in ElementTree.parse(tmp_path / "j.xml").iter("testcase")] == ["one", "one #2"]


@pytest.mark.agent
def test_a_budget_stops_the_run_that_passes_it_and_fails_those_not_begun(askgate, tmp_path):
    write_scenario(tmp_path, "a", [{"shell": "echo hi"}] * 3 + [DONE])
    write_scenario(tmp_path, "b")
    stopped, skipped = askgate("run", ".", "--max-budget-usd=0.001", JSON, code=1).json["results"]
    assert "budget" in stopped["verdict"]["failures"][0]["message"]
    assert (skipped["outDir"], skipped["verdict"]["failures"][0]["code"]) == (None, "budget")


def test_shards_cover_each_scenario_once_and_may_be_empty(askgate, tmp_path):
    for name in "abc":
        write_scenario(tmp_path, name)
    parts = [askgate("run", ".", f"--shard={number}/2", "--dry-run", JSON).json["scenarios"] for number in (1, 2)]
    assert parts == [["a.scenario.yaml", "c.scenario.yaml"], ["b.scenario.yaml"]]
    assert askgate("run", ".", "--shard=4/4", "--junit=j.xml", JSON).json["results"] == []
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("tests") == "0"


@pytest.mark.agent
def test_ctrl_c_ends_every_parallel_run_and_starts_no_more(askgate, tmp_path):
    for name in "abc":
        write_scenario(tmp_path, name, [DONE | {"delay_ms": 60_000}])
    run = askgate.start("--run-dir=runs", "run", ".", "--jobs=2")
    wait_until(lambda: sum("session_started" in log.read_text() for log in tmp_path.glob("runs/*/events.jsonl")) == 2)
    run.send_signal(signal.SIGINT)
    askgate.finish(run, 130)
    assert [json.loads(file.read_text())["state"] for file in tmp_path.glob("runs/*/status.json")] == [
        "interrupted"
    ] * 2
    assert processes_in(tmp_path / "runs") == []


TWO_TERMINALS = [
    (["--decider-dir=D", "--decider-cmd=cat"], "Keep one"),
    (["--decider-dir=D", "--on-unanswered=fail"], "Keep one"),
    (["--decider-cmd=cat", "--on-unanswered=first"], "Keep one"),
    (["--on-unanswered=llm"], "on_unanswered: llm"),
]


def refused(askgate, *arguments):
    """The error of a command that must have started nothing."""
    error = askgate("--run-dir=runs", *arguments, JSON, code=2).json["error"]
    assert error["category"] == "usage"
    assert not (askgate.cwd / "runs").exists() and not (askgate.cwd / "D").exists()
    return f"{error['message']} {error['hint']}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "way_out"),
    [
        *TWO_TERMINALS,
        (["--decider-llm"], "on_unanswered: llm"),
        (["--intent=x"], "on_unanswered: llm"),
        (["--decider-url=http://127.0.0.1:1/v1"], "on_unanswered: llm"),
        (["--on-unanswered=prompt"], "--decider-dir"),
        (["--on-unanswered=frist"], "first"),
        (["--decider-dir=D", "--jobs=2"], "Leave out --jobs"),
        (["--decider-dir=D", "--repeat=2"], "Leave out --repeat"),
        (["--min-pass-rate=0.5"], "--repeat"),
        (["--repeat=2", "--min-pass-rate=80"], "range"),
        (["--shard=0/2"], "--shard 1/4"),
        (["--agent=nobody"], "--agent-cmd"),
        (["--agent=codex", "--agent-cmd=cat"], "Keep one"),
        (["--model-script=missing.yaml"], "missing.yaml"),
        (["--junit=one.scenario.yaml/junit.xml"], "--junit"),
        (["missing.scenario.yaml"], "does not exist"),
    ],
)
def test_run_refuses_flags_before_anything_starts(askgate, tmp_path, flags, way_out):
    assert way_out in refused(askgate, "run", write_scenario(tmp_path), *flags)


@pytest.mark.parametrize(
    ("keys", "way_out"),
    [
        ({"on_unanswered": "prompt"}, "fail, first or llm"),
        ({"session": {"permission_mode": "bypassPermissions"}}, "--allow-ungated"),
        ({"session": {"uploads": ["missing.csv"]}}, "missing.csv does not exist"),
        ({"checks": [{"egress_denied": "example.com"}]}, "egress_denied"),
    ],
)
def test_one_bad_scenario_stops_a_batch_before_anything_starts(askgate, tmp_path, keys, way_out):
    write_scenario(tmp_path, "a-good")
    write_scenario(tmp_path, "b-bad", **keys)
    told = refused(askgate, "run", ".", "--decider-dir=D")
    assert "b-bad.scenario.yaml" in told and way_out in told


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "way_out"),
    [
        *TWO_TERMINALS,
        *(([flag], "askgate skill --decider-llm") for flag in ("--decider-llm", "--intent=x", "--decider-model=x")),
        (["--decider-url=http://127.0.0.1:1/v1"], "askgate skill --decider-llm"),
        (["--on-unanswered=prompt"], "needs a terminal"),
        (["--permission-mode=dontAsk"], "--allow-ungated"),
        (["--expect-write="], "review.md"),
    ],
)
def test_probe_dispatch_refuses_flags_before_anything_starts(askgate, tmp_path, flags, way_out):
    assert way_out in refused(askgate, "probe-dispatch", write_skill(tmp_path), "Go", *flags)
