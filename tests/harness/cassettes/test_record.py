import json
import os
import shutil

import pytest

from tests.kit import ROOT
from tests.kit.model import scripted_model
from tests.kit.projects import failures, write_project
from tests.kit.runs import DONE, FORMAT, login

pytestmark = pytest.mark.agent

TOKEN = "sk-ant-api03-" + "MadeUp0" * 6
PDF = [{"when_question": "format", "choose": "PDF"}]


def test_secrets_are_in_no_recording_and_every_recording_replays(record, replay, project):
    project.mkdir()
    (project / ".askgate-redact").write_text("# Customer numbers\r\nCUST-\\d+\r\n", encoding="utf-16")
    script = f"echo {TOKEN} CUST-4711 from-the-environment ticket-99 | tee outputs/log.txt"
    turns = [{"shell": "sh {{skill_dir}}/total.sh"}, {"ask": FORMAT}, {"say": "Using {{answer:Which format?}}"}]
    keys = {
        "answers": [{"when_question": "format", "answer": f"use {TOKEN}"}],
        "assert": [{"transcript_contains": TOKEN}],
    }
    recordings = []
    for _ in range(2):
        env = {"SERVICE_TOKEN": "from-the-environment"}
        cassette = record(turns, "--redact", r"ticket-\d+", script=script, env=env, **keys)
        recordings.append(text := cassette.read_text())
        assert not [secret for secret in ("MadeUp0", "4711", "from-the-environment", "ticket-99") if secret in text]
        assert replay(cassette).json["ok"]
        assert replay(cassette, "--rerun").json["ok"]
    assert recordings[0] == recordings[1]


def test_the_proxy_keeps_responses_and_nothing_of_the_login_or_the_machine(askgate, project, replay, tmp_path):
    turns = [{"shell": "echo $HOME; pwd"}, {"ask": FORMAT}, DONE]
    scenario = write_project(project, turns, model_script=None, answers=PDF)
    with scripted_model({"turns": turns}, project) as model:
        askgate("record", scenario, env=login(model) | {"ANTHROPIC_API_KEY": "made-up-key"})
    text = (project / "cassettes/report.cassette.json").read_text()
    assert len(json.loads(text)["responses"]) == model.calls == 3
    system_prompt = model.requests[0]["system"][-1]["text"].strip()[:60]
    assert not [part for part in ("made-up-key", os.environ["HOME"], str(tmp_path), system_prompt) if part in text]
    assert replay(project, "--rerun").result["model"] == "recorded"


def test_a_failed_recording_leaves_the_old_cassette(record, replay):
    old = record([DONE]).read_text()
    failing = {"assert": [{"transcript_contains": "never said"}]}
    assert record([DONE], code=1, **failing).read_text() == old
    cassette = record([DONE], "--allow-failing", code=1, **failing)
    assert failures(replay(cassette, code=1))[0][0] == "assertion"


def test_a_batchs_budget_holds_and_stays_out_of_the_cassette(record):
    assert not record([{"shell": "true"}, DONE], "--max-budget-usd", 0.0001, code=1).exists()
    assert "max_budget_usd" not in record([DONE], "--max-budget-usd", 5).read_text()


def test_a_recording_that_redaction_would_break_is_not_written(record):
    keys = {"assert": [{"transcript_matches": "sk-ant-\\w+"}]}
    assert not record([{"say": f"It is {TOKEN}."}], code=1, **keys).exists()


def test_a_judges_verdict_is_kept(askgate, record, replay, project):
    verdict = json.dumps({"verdicts": [{"met": True, "reason": "It does."}]})
    with scripted_model({"turns": [DONE], "side_calls": {"claims": verdict}}, project) as judge:
        keys = {"assert": [{"semantic_matches": {"rubric": "Names a folder"}}]}
        cassette = record([{"say": "I read {{skill_dir}}."}], env=login(judge), **keys)
    for flags in ([], ["--rerun"]):
        assert replay(cassette, *flags).result["assertions"][0]["outcome"] == "passed"


def test_a_provider_that_cannot_be_proxied_is_named(monkeypatch):
    from askgate.harness.cassettes.record import why_no_rerun
    from askgate.harness.spec import RunSpec

    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert "CLAUDE_CODE_USE_BEDROCK" in why_no_rerun(RunSpec(name="a", prompt="b"))
    assert why_no_rerun(RunSpec(name="a", prompt="b", model_script="script.yaml")) is None


@pytest.mark.parametrize(
    ("flags", "keys", "way_out"),
    [
        (["--decider-cmd", "cat"], {}, "--decider-dir"),
        (["--on-unanswered", "prompt"], {}, "--decider-dir"),
        (["--on-unanswered", "llm"], {}, "--decider-llm"),
        ([], {"on_unanswered": "prompt"}, "fail, first or llm"),
        (["--decider-dir", "D", "--decider-llm"], {}, "Keep one"),
        (["--decider-dir", "D", "--jobs", "2"], {}, "Leave out --jobs"),
        (["--decider-dir", "D", "other.scenario.yaml"], {}, "one at a time"),
        (["--out", "one.json", "other.scenario.yaml"], {}, "a folder"),
        (["--redact", "("], {}, "Escape"),
    ],
)
def test_refusals_come_before_the_agent_starts(askgate, project, tmp_path, flags, keys, way_out):
    (tmp_path / "other.scenario.yaml").write_text("prompt: Go")
    assert (
        way_out in askgate("--run-dir", "runs", "record", write_project(project, [DONE], **keys), *flags, code=2).stderr
    )
    assert not (tmp_path / "runs").exists()
    assert not (tmp_path / "D").exists()


def test_the_example_with_a_subagent_records_the_same_bytes_again(askgate, tmp_path):
    example = shutil.copytree(ROOT / "examples/contract-review", tmp_path / "example")
    recordings = set()
    for _ in range(2):
        askgate("record", example)
        recordings.add((example / "cassettes/customer.cassette.json").read_bytes())
    assert len(recordings) == 1
