"""Each option of a run is declared once, and every way to start a run takes it."""

import inspect
from pathlib import Path

import msgspec
import pytest
import yaml

import askgate as package
from askgate import api
from askgate.cli import explore, record, run, skill
from askgate.harness.cases.loading import load_scenario
from askgate.harness.cases.scenario import scenario_from_data, scenario_to_data
from askgate.harness.spec import OPTIONS, RunSpec
from tests.kit.model import write_script
from tests.kit.runs import DONE, write_skill

FLAGS = [
    *("--model", "m", "--effort", "low", "--max-turns", "3", "--permission-mode", "plan", "--upload", "a.txt"),
    *("--folder", "data", "--plugin", "other", "--mcp-config", "a.txt", "--model-script", "model-script.yaml"),
    *("--timeout", "9", "--max-budget-usd", "2", "--max-replies", "0", "--permissions", "ask", "--clarify"),
    *("--allow-stall", "--answer", "format=PDF", "--project", "data", "--project-settings", "--setup", "true"),
    *("--env", "QUERY=a=b", "--pass-env", "PATH", "--follow-up", "Commit it."),
]
ARGUMENTS = {
    "model": "m",
    "effort": "low",
    "max_turns": 3,
    "permission_mode": "plan",
    "uploads": [Path("a.txt")],
    "folders": ["data"],
    "plugins": "other",
    "mcp_config": Path("a.txt"),
    "model_script": "model-script.yaml",
    "timeout_ms": 9,
    "max_budget_usd": 2,
    "max_replies": 0,
    "permissions": "ask",
    "clarify": True,
    "allow_stall": True,
    "answers": {"format": "PDF"},
    "project": Path("data"),
    "project_settings": True,
    "setup": "true",
    "env": {"QUERY": "a=b"},
    "pass_env": ["PATH"],
    "follow_ups": ["Commit it."],
}


@pytest.mark.parametrize("module", [skill, run, record, explore])
def test_every_command_has_every_flag(module):
    flags = [flag for parameter in module.command.params for flag in parameter.opts]
    assert {option.flag for option in OPTIONS if option.flag} <= set(flags)
    assert len(flags) == len(set(flags))


@pytest.mark.parametrize("function", [package.run_skill, package.run_scenario])
def test_every_function_has_every_argument(function):
    assert {option.name for option in OPTIONS} <= inspect.signature(function).parameters.keys()
    with pytest.raises(TypeError, match="the nearest is 'effort'"):
        api.skill_scenario("report", "Go.", [], {"efort": "low"})


def test_flags_arguments_and_keys_describe_the_same_run(askgate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_skill(tmp_path), write_skill(tmp_path, "other"), write_script(tmp_path, [DONE])
    (tmp_path / "a.txt").write_text('{"mcpServers": {}}')
    (tmp_path / "data").mkdir()
    plan = askgate("skill", "report", "Go.", *FLAGS, "--dry-run", "--output-format", "json").json["plan"]
    scenario = api.skill_scenario("report", "Go.", [], ARGUMENTS)
    assert msgspec.convert(plan["run"], RunSpec) == scenario.spec
    assert (scenario.spec.max_replies, scenario.spec.ask_permissions, len(scenario.spec.plugins)) == (0, True, 2)
    data = scenario_to_data(scenario, tmp_path)
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(data))
    assert load_scenario("a.yaml").spec == scenario_from_data(data, tmp_path, "data").spec == scenario.spec


def test_what_is_given_replaces_a_value_and_adds_to_a_list():
    own = RunSpec(name="a", prompt="b", model="old", uploads=["/own"], agent_cmd="hermes acp")
    changed = own.overridden({"model": "new", "uploads": ["/given"], "agent": "codex"})
    assert (changed.model, changed.uploads, changed.agent_name) == ("new", ["/own", "/given"], "codex")
