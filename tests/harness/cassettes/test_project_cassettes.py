"""A project, its set-up, its variables and its commands, through every command that runs a scenario."""

import json

import pytest
import yaml

import askgate as package
from askgate.harness.runs.folder import default_runs_root
from tests.kit.repositories import write_files
from tests.kit.runs import DONE, FORMAT, write_skill
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent

JSON = ("--output-format", "json")
CASSETTE = "cassettes/one.cassette.json"
LOG = {"command": {"run": "git log -1 --format=%s; echo $SHOP_NAME", "matches": "^discount in eu"}}


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_NAME", "made-up-teas")
    write_skill(tmp_path), write_files(tmp_path / "shop", {"cart.py": ""})
    session = {
        "skills": {"local": ["report"]},
        "project": "shop",
        "setup": ["git init -q && git add -A && git commit -qm start", "touch .git/set-up"],
        "env": {"REGION": "eu"},
        "pass_env": ["SHOP_NAME"],
    }
    turns = [
        {"ask": FORMAT},
        {"shell": "echo $SHOP_NAME | tee cart.py"},
        {"say": "It has {{last_result}}."},
        {"shell": 'git commit -qam "discount in $REGION"'},
        DONE,
    ]
    keys = {"follow_ups": ["Now commit it."], "answers": [{"when_question": "format", "choose": "PDF"}]}
    return write_scenario(tmp_path, turns=turns, checks=[LOG, {"no_unexpected_files": []}], session=session, **keys)


def edit(scenario, **keys):
    scenario.write_text(yaml.safe_dump(yaml.safe_load(scenario.read_text()) | keys))


def setups():
    return len(list(default_runs_root().glob("*/work/.git/set-up")))


def outcomes(done):
    return [one["outcome"] for one in done.result["assertions"]]


def test_a_replay_executes_nothing_and_a_rerun_everything(askgate, scenario, tmp_path, monkeypatch):
    run = askgate("record", scenario, *JSON).result["outDir"]
    stored = (tmp_path / CASSETTE).read_text()
    assert "made-up-teas" not in stored + (tmp_path / run / "spec.json").read_text()
    assert [artifact["path"] for artifact in json.loads(stored)["artifacts"]] == ["cart.py"]
    monkeypatch.setenv("SHOP_NAME", "another-name")
    askgate("replay", "--rerun", "--strict", CASSETTE)
    assert setups() == 2

    monkeypatch.delenv("SHOP_NAME")
    askgate("replay", "--strict", CASSETTE)
    assert "not set: SHOP_NAME" in askgate("replay", "--rerun", CASSETTE, code=2).stderr
    edit(scenario, **{"assert": [{"command": LOG["command"] | {"matches": "refund"}}, {"command": {"run": "true"}}]})
    assert outcomes(askgate("replay", CASSETTE, *JSON, code=1)) == ["failed", "not checked"]
    assert setups() == 2
    monkeypatch.setenv("SHOP_NAME", "another-name")
    assert outcomes(askgate("replay", "--rerun", CASSETTE, *JSON, code=1)) == ["failed", "passed"]

    edit(scenario, **{"assert": [LOG, {"command": {"run": "cat cart.py", "matches": "."}}]})
    askgate("replay", CASSETTE, code=1)
    askgate("replay", "--rerun", "--accept", CASSETTE)
    askgate("replay", "--strict", CASSETTE)
    assert "another-name" not in (tmp_path / CASSETTE).read_text()


def test_a_passed_value_is_seen_by_checks_but_stored_nowhere(askgate, scenario, tmp_path):
    edit(scenario, **{"assert": [{"transcript_not_contains": "made-up-"}, LOG]})
    done = askgate("--run-dir", "runs", "run", scenario, "--junit", "runs/junit.xml", *JSON, code=1)
    assert outcomes(done) == ["failed", "passed"]
    stored = (path for path in (tmp_path / "runs").glob("**/*") if path.is_file())
    assert [path.name for path in stored if b"made-up-teas" in path.read_bytes()] == ["cart.py"]
    assert "made-up-teas" not in done.stdout + done.stderr
    assert "It has redacted-" in askgate("show", "runs").stdout


def test_a_cassette_alone_starts_no_command(askgate, scenario, tmp_path):
    askgate("record", scenario)
    path, recorded = tmp_path / CASSETTE, json.loads((tmp_path / CASSETTE).read_text())
    path.write_text(json.dumps(recorded | {"flags": {"setup": ["true"]}}))
    assert "`setup`" in askgate("replay", "--rerun", CASSETTE, code=2).stderr
    path.write_text(json.dumps(recorded | {"flags": {"env": {"BASH_ENV": "start.sh"}}}))
    assert "BASH_ENV" in askgate("replay", "--rerun", CASSETTE, code=2).stderr
    scenario.unlink()
    path.write_text(json.dumps(recorded))
    assert "`setup`" in askgate("replay", "--rerun", CASSETTE, code=2).stderr
    assert setups() == 1
    del recorded["scenario"]["session"]["setup"]
    path.write_text(json.dumps(recorded))
    assert outcomes(askgate("replay", "--rerun", CASSETTE, *JSON, code=1))[0] == "not checked"


def test_every_branch_of_an_exploration_gets_the_project_and_the_follow_up(askgate, scenario, tmp_path):
    edit(scenario, answers=[])
    for _ in "first", "resumed":
        askgate("explore", scenario, "--out", "tree", "--env", "API_TOKEN=made-up-token")
    assert not any("made-up-t" in file.read_text() for file in (tmp_path / "tree").rglob("*.*") if file.is_file())
    cassettes = list((tmp_path / "tree/cassettes").iterdir())
    assert len(cassettes) == 3
    assert not any("made-up-teas" in path.read_text() for path in (tmp_path / "tree").glob("**/*.*"))
    askgate("replay", "--rerun", "--strict", cassettes[-1], env={"API_TOKEN": "another-token"})


def test_scaffold_writes_the_keys_of_a_run_from_python(askgate, scenario, tmp_path):
    result = package.run_scenario(scenario, runs_root=tmp_path / "runs", project_settings=True)
    assert result.passed, result.verdict
    assert "made-up-teas" in result.assertions[0].evidence
    written, own = askgate("scaffold", result.out_dir, *JSON).json["scenario"], yaml.safe_load(scenario.read_text())
    assert written["session"] == own["session"] | {"project_settings": True}
    assert written["follow_ups"] == own["follow_ups"]
