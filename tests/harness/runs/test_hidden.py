"""Files that a run keeps from its agent."""

import re
from pathlib import Path

import pytest

from askgate.harness.deciders.fallback import Fail
from askgate.harness.rules import Rule
from askgate.harness.runs.live import run_live
from askgate.harness.runs.supervisor import ModelEndpoint, Supervisor
from askgate.harness.spec import RunSpec
from tests.kit.model import scripted_model
from tests.kit.repositories import commit, write_files
from tests.kit.runs import DONE, call, write_skill
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent


def run_with_hidden(root, turns, **options):
    """Every call is allowed, so only the hiding stands in the way."""
    skill = write_skill(root / "suite")
    secret = {"suite/report/evals/key.md": "mark-1", "suite/report/a [1].yaml": "mark-2", "runs/old/spec": "mark-3"}
    write_files(root, secret | {"suite/report/guide.md": "mark-sibling", "notes.md": "mark-outside"})
    (skill / "link").symlink_to("a [1].yaml")
    hidden = [str(path) for path in (skill / "evals", skill / "a [1].yaml", root / "runs", root / "missing")]
    rules = [Rule(when_tool="*", decide="allow"), Rule(when_question="mark-4", choose="unused")]
    spec = RunSpec(name="one", prompt="Go.", plugins=[str(skill)], hidden=hidden, rules=rules, **options)
    with scripted_model({"turns": [*turns, DONE]}, root) as model:
        supervisor = Supervisor(Fail(), endpoint=lambda spec, workspace: ModelEndpoint(model, "scripted"))
        result = run_live(spec, supervisor, root / "runs").result
    assert result.passed, result.verdict
    return result, model.received


@pytest.fixture(params=["plain", "My (own) work [2]"])
def root(request, tmp_path):
    return tmp_path / request.param


def test_no_command_reads_a_hidden_file(root):
    turns = [{"shell": f"echo mark-own > outputs/own; grep -Rho 'mark-[0-9a-z]*' '{root}'"}]
    result, received = run_with_hidden(root, turns)
    assert set(re.findall(r"mark-\w+", received)) == {"mark-sibling", "mark-own"}
    assert Path(result.out_dir, "work/outputs/own").exists()
    assert not any("hidden" in warning for warning in result.warnings)


def test_no_file_tool_reads_a_hidden_file(root):
    skill, content = root / "suite/report", {"pattern": "mark-", "output_mode": "content"}
    files = [skill / "evals/key.md", skill / "a [1].yaml", skill / "link", root / "runs/old/spec", "../spec.json"]
    turns = [
        call("Write", file_path="outputs/own", content="mark-own"),
        *(call("Read", file_path=str(file)) for file in [*files, root / "notes.md"]),
        *(call("Grep", path=str(folder), **content) for folder in (skill, root, root / "runs", "..", ".")),
        call("Glob", pattern="../../**/spec*"),
    ]
    _, received = run_with_hidden(root, turns, disallowed_tools=["Bash"])  # Grep and Glob take its place.
    assert set(re.findall(r"mark-\w+", received)) == {"mark-sibling", "mark-own"}
    assert "old/spec\n" not in received


def test_without_a_sandbox_the_run_warns(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKGATE_SANDBOX", "off")
    result, received = run_with_hidden(
        tmp_path, [call("Read", file_path=str(tmp_path / "runs/old/spec"))], allow_unsandboxed=True
    )
    assert "mark-3" not in received
    assert any("no sandbox" in warning and "hidden" in warning for warning in result.warnings)


def test_the_tests_that_a_skill_carries_are_hidden_also_in_a_copy_of_its_project(askgate, tmp_path):
    skill = write_skill(tmp_path / "project")
    carried = {
        "tests/other.yaml": "prompt: Go.\nassert: [{transcript_contains: mark-1}]",
        "tests/cassettes/old.cassette.json": "mark-2",
        "result.json": '{"tool": "askgate", "results": "mark-3"}',
        "settings.yaml": "prompt: mark-settings",
        "samples/given.scenario.yaml": "mark-given",
    }
    write_files(skill, carried)
    marks = r"mark-\w\+"
    search = f"for top in {skill} report uploads; do grep -rho '{marks}' $top | sort | xargs; done > outputs/found"
    checks = [{"name": "mark-4", "file_exists": "outputs/found"}]
    session = {"skills": {"local": [".."]}, "project": "../..", "uploads": ["../samples/given.scenario.yaml"]}
    scenario = write_scenario(skill / "tests", turns=[{"shell": search}, DONE], checks=checks, session=session)
    result = askgate("run", scenario, "--output-format", "json").result
    found = Path(result["outDir"], "work/outputs/found").read_text().splitlines()
    assert found == ["mark-given mark-settings", "mark-given mark-settings", "mark-given"]


def test_a_scenario_and_its_cassette_are_hidden_in_the_project_that_holds_them(askgate, tmp_path):
    project = tmp_path / "project"
    search = r"{ grep -rhos 'mark-[0-9]' tests; git log -p | grep -o 'mark-[0-9]'; } | sort -u > outputs/found"
    checks = [{"name": "mark-1", "file_exists": "outputs/found"}]
    written = write_scenario(
        project / "tests", turns=[{"shell": search}, DONE], checks=checks, session={"project": ".."}
    )
    scenario = written.rename(project / "tests/one.yml")
    commit(project, {"tests/cassettes/http.yaml": "mark-2"})
    cassette = project / "tests/cassettes/one.cassette.json"
    for command in (["record", scenario], ["run", scenario], ["replay", cassette, "--rerun", "--strict"]):
        result = askgate(*command, "--output-format", "json").result
        assert Path(result["outDir"], "work/outputs/found").read_text() == "mark-2\n", command
        assert result["verdict"]["pass"]
