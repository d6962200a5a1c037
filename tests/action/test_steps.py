import json
import re
import shutil
from pathlib import Path

import pytest

from tests.kit import ROOT
from tests.kit.action import STEPS, Runner

CODE = "$(touch made) `touch made`; touch made <b>"


@pytest.fixture
def runner(tmp_path):
    runner = Runner(tmp_path)
    runner.use_this_environment()
    shutil.copytree(ROOT / "tests/fixtures/formats/harness-2", runner.workspace, dirs_exist_ok=True)
    return runner


def test_no_script_holds_an_expression():
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []


def test_a_replay_passes_or_fails_the_job_and_writes_its_summary(runner):
    (runner.workspace / "askgate.py").write_text("raise SystemExit('the checkout was imported')")
    before = set(runner.workspace.rglob("*"))
    passed = runner.step("run", {"paths": "\n cassettes\n"})
    assert (passed.code, passed.outputs["verdict"]) == (0, ""), passed.log
    assert "## ✓ 1 of 1 run passed" in passed.summary
    reports = sorted(path.name for path in Path(passed.outputs["reports"]).iterdir())
    assert reports == ["junit.xml", "report.html", "result.json", "summary.md"]
    assert set(runner.workspace.rglob("*")) == before

    with (runner.workspace / "total.scenario.yaml").open("a") as scenario:
        scenario.write("  - transcript_contains: '##[error]never'\n")
    failed = runner.step("run", {"paths": "cassettes"})
    assert (failed.code, "✗ 0 of 1 run passed" in failed.summary) == (1, True)
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*##\[error\]never.*\n::\1::\n", failed.log, re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"command": CODE}, CODE),
        ({"paths": CODE}, CODE),
        ({"paths": "--help"}, "--help"),
        ({"paths": "*"}, "*"),
        ({"paths": " \n"}, "is empty"),
        ({"command": "eval", "paths": "total.scenario.yaml", "against": CODE}, CODE),
        ({"against": "without"}, "only for eval"),
        ({"args": f"--jobs '{CODE}'"}, CODE),
        ({"args": CODE}, "$(touch"),
        ({"args": "--shard"}, "--shard"),
        ({"args": "'open"}, "Check its quotes"),
        ({"args": "--help"}, "printed no result"),
    ],
)
def test_an_input_stays_text_and_a_bad_one_fails_the_job(runner, inputs, message):
    ended = runner.step("run", inputs)
    assert (ended.code, message in ended.log) == (2, True), ended.log
    assert re.search("^## ✗ .*<code>", ended.summary, re.MULTILINE | re.DOTALL)
    assert "<b>" not in ended.summary
    assert not (runner.workspace / "made").exists()


@pytest.mark.agent
def test_an_eval_that_is_worse_fails_the_job(runner):
    skill = runner.workspace / "my skill"
    (skill / "evals").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: greet\ndescription: Greets.\n---\nGreet.")
    (skill / "evals/model.yaml").write_text("turns: [{say: Goodbye.}]")
    scenario = "prompt: Greet.\nmodel_script: model.yaml\nassert: [{transcript_contains: Hello}]"
    (skill / "evals/greet.scenario.yaml").write_text(scenario)
    first = runner.step("run", {"command": "eval", "paths": "my skill"})
    assert (first.code, "0 of 1 case passed" in first.summary) == (1, True), first.log

    # One failure in 51 runs is more than chance, so one real run is enough.
    saved = json.loads(Path(first.outputs["reports"], "result.json").read_text())
    saved["results"] = [saved["results"][0] | {"score": 1, "trial": number} for number in range(1, 51)]
    (runner.workspace / "before.json").write_text(json.dumps(saved))
    inputs = {"command": "eval", "paths": "my skill", "against": "before.json", "args": "--fail-if worse"}
    second = runner.step("run", inputs)
    assert (second.code, second.outputs["verdict"]) == (1, "worse"), second.log
    assert "## Worse: -100 points against <code>before.json</code>" in second.summary


APT = ["apt-get update -qq", "apt-get install -y -qq bubblewrap socat"]
PROFILE = ["apparmor_parser -R /etc/apparmor.d/bwrap-userns-restrict"]
NO_NESTING = 'case "$*" in *" unshare "*) test -e "$0.mended";; esac'
SYSCTL = ["sysctl kernel.apparmor_restrict_unprivileged_userns=0"]


@pytest.mark.parametrize(
    ("programs", "env", "as_root"),
    [
        ({"sysctl": "echo 1"}, {}, APT + SYSCTL),
        ({"sysctl": "echo 0", "bwrap": NO_NESTING, "socat": "", "unshare": ""}, {}, PROFILE),
        ({"sysctl": "exit 1", "bwrap": ""}, {}, APT),
        ({"sysctl": "echo 1", "bwrap": "", "socat": ""}, {"RUNNER_ENVIRONMENT": "self-hosted"}, []),
        ({}, {"RUNNER_OS": "macOS"}, []),
    ],
)
def test_the_sandbox_step_changes_only_what_it_must(runner, tmp_path, programs, env, as_root):
    sudo = f"""echo "$@"; case "$*" in
        *install*) for name in bwrap socat; do {shutil.which("ln")} -sf {shutil.which("true")} "$PATH/$name"; done;;
        apparmor_parser*) : > "$PATH/bwrap.mended";;
    esac"""
    for name, script in (programs | {"sudo": sudo}).items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    ended = runner.step("sandbox", env=env | {"PATH": str(tmp_path)})
    assert (ended.code, ended.log.splitlines()) == (0, as_root)
