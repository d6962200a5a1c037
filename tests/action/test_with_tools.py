"""What needs a package index or actionlint."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.kit import ROOT
from tests.kit.action import ACTION, Runner

pytestmark = pytest.mark.action

_OWN_ENVIRONMENT = dict(os.environ)  # It says how pip reaches its index.


@pytest.mark.timeout(900)
def test_it_installs_askgate_and_an_agent_that_reruns_a_cassette(tmp_path):
    runner = Runner(tmp_path)
    (runner.workspace / "venv.py").write_text("raise SystemExit('the checkout was imported')")
    own = {name: value for name, value in _OWN_ENVIRONMENT.items() if not name.startswith(("GITHUB_", "RUNNER_"))}
    installed = runner.step("install", env=own)
    assert installed.code == 0, installed.log
    shutil.copytree(ROOT / "examples", runner.workspace / "examples")
    cassette = min(runner.workspace.rglob("*.cassette.json"))
    offline = ["env", "-u", "ASKGATE_CLAUDE_BIN", "sh", ROOT / "scripts/loopback-only.sh"]
    ended = runner.step("run", {"paths": str(cassette), "args": "--rerun --strict"}, prefix=offline)
    assert (ended.code, "✓ 1 of 1 run passed" in ended.summary) == (0, True), ended.log


def actionlint(folder, workflow):
    """What it finds in a workflow that lies beside action.yml."""
    assert shutil.which("actionlint") and shutil.which("shellcheck"), "Run these tests with `make test-action`."
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    shutil.copy(ROOT / "action.yml", folder)
    (folder / ".github/workflows").mkdir(parents=True, exist_ok=True)
    (folder / ".github/workflows/test.yml").write_text(workflow)
    done = subprocess.run(["actionlint"], cwd=folder, capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stdout), done.stderr
    return done.stdout


def test_actionlint_passes_the_steps(tmp_path):
    """It reads steps only in a workflow, so they are put into one."""
    inputs = {name: one | {"type": "string"} for name, one in ACTION["inputs"].items()}
    outputs = {name: one["value"] for name, one in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, width=1000)
    assert actionlint(tmp_path, workflow) == ""
    assert "pathz" in actionlint(tmp_path, workflow.replace("inputs.paths", "inputs.pathz"))
    assert "shellcheck" in actionlint(tmp_path, workflow.replace("$RUNNER_OS", "$(echo $RUNNER_OS)"))


def test_actionlint_passes_the_projects_workflow_and_those_in_the_manual(tmp_path):
    assert actionlint(tmp_path, (ROOT / ".github/workflows/ci.yml").read_text()) == ""
    manual = (ROOT / "docs/ci.md").read_text().replace("OWNER/askgate@REF", "./")
    workflows = re.findall(r"^```yaml\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    assert {actionlint(tmp_path, workflow) for workflow in workflows} == {""}
    assert 'input "pathz" is not defined' in actionlint(tmp_path, workflows[0].replace("paths:", "pathz:"))
