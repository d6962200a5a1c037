import json
import subprocess
import sys

import pytest

from askgate.errors import UsageError
from askgate.harness.cases.loading import find_scenarios, load_assertions, load_scenario
from askgate.harness.cases.scenario import assertions_from_data, scenario_from_data, scenario_to_data
from askgate.harness.checks.assertion import Assertion
from askgate.harness.inputs import Folder
from askgate.harness.rules import Rule, load_policy
from askgate.harness.spec import RunSpec
from tests.kit import ROOT

FORMATS = ROOT / "tests/fixtures/formats"
RULES = """\
answers:
  - when_question: Déployer ?
    choose: [Yes, No, Off, 1.10, 2026-01-01, 007, null]
"""
SCENARIO = f"prompt: |\n  Résumé\n  now\n{RULES}assert:\n  - transcript_contains: 1.10\n"
SPELLINGS = {
    "plain": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "document marks": lambda text: f"# Comment\n---\n{text}...\n".encode(),
}


@pytest.fixture
def load(tmp_path):
    def written(text, name="one.scenario.yaml"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load_scenario(tmp_path / name)

    return written


def test_a_version_1_file_opens():
    scenario = load_scenario(FORMATS / "scenario-1.yaml")
    assert scenario.spec == RunSpec(
        name="quarterly",
        prompt="Write the report.",
        plugins=[f"{FORMATS}/office", f"{FORMATS}/report"],
        uploads=[f"{FORMATS}/inputs/costs.csv"],
        folders=[Folder(f"{FORMATS}/project", read_only=True)],
        mcp_config=f"{FORMATS}/mcp.json",
        agent="opencode",
        model="sonnet",
        model_script=f"{FORMATS}/script.yaml",
        effort="low",
        max_turns=30,
        max_budget_usd=1.5,
        timeout_ms=60000,
        permission_mode="acceptEdits",
        ask_permissions=True,
        rules=[
            Rule(when_question="format", choose="PDF"),
            Rule(when_tool="Bash", when_input={"command": "^git "}, decide="allow"),
        ],
        max_replies=2,
        allow_stall=True,
        clarify=True,
    )
    assert (scenario.on_unanswered, scenario.intent) == ("llm", "Keep it short.")
    assert (
        str(scenario.assertions[2]) == 'artifact_json: {"artifact":"outputs/totals.json","path":"rows.0","in":[1,null]}'
    )


def test_a_scenario_survives_being_stored_elsewhere(tmp_path):
    scenario = load_scenario(FORMATS / "scenario-1.yaml")
    stored = scenario_from_data(json.loads(json.dumps(scenario_to_data(scenario, tmp_path))), tmp_path, "a cassette")
    assert (stored.spec, stored.assertions, stored.intent) == (scenario.spec, scenario.assertions, scenario.intent)


def test_defaults_are_left_out_of_stored_scenarios(load, tmp_path):
    scenario = load("prompt: Go\nagent: claude\nclarify: false\nsession: {permission_mode: default}\nassert:\nanswers:")
    assert scenario_to_data(scenario, tmp_path) == {"name": "one", "prompt": "Go"}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files_mean_the_same_however_they_are_saved(load, tmp_path, spelling):
    scenario = load(SPELLINGS[spelling](SCENARIO))
    (tmp_path / "policy.yaml").write_bytes(SPELLINGS[spelling](RULES))
    rule = Rule(when_question="Déployer ?", choose=["Yes", "No", "Off", "1.10", "2026-01-01", "007", "null"])
    assert scenario.spec.rules == load_policy(tmp_path / "policy.yaml") == [rule]
    assert (scenario.spec.prompt, scenario.assertions) == ("Résumé\nnow\n", [Assertion("transcript_contains", "1.10")])


def test_a_session_files_paths_are_relative_to_that_file(load, tmp_path):
    (tmp_path / "sessions").mkdir()
    (tmp_path / "sessions/base.yaml").write_text("uploads: [a.csv]\nfolders: [../project]\n")
    spec = load("prompt: Go\nsession: sessions/base.yaml\nmodel_script: script.yaml").spec
    assert (spec.uploads, spec.folders) == ([f"{tmp_path}/sessions/a.csv"], [Folder(f"{tmp_path}/project")])
    assert spec.model_script == f"{tmp_path}/script.yaml"


def test_a_cowork_harness_scenario_loads_with_one_notice(load, tmp_path):
    (tmp_path / "session.yaml").write_text(
        "permission_parity: cowork\negress: {unrestricted: false}\nmcp: {config: null, enabled: []}\n"
        "plugins: {local_plugins: [p], enabled: [p@local], remote_plugins: [r]}\nskills: {local: []}\nuploads: []\n"
    )
    scenario = load(
        "baseline: latest\nfidelity: protocol\nsession: session.yaml\nprompt: Go\nexpect_denied: []\nskills: []\n"
        "assert:\n  - {result: success, allow_missing_capability: true}\n",
        "smoke.yaml",
    )
    (notice,) = scenario.notices
    assert notice.endswith(": baseline, fidelity, allow_missing_capability, permission_parity, egress, plugins.enabled")
    assert (scenario.name, scenario.spec.plugins) == ("smoke", [f"{tmp_path}/p", f"{tmp_path}/r"])
    assert scenario.assertions == [Assertion("result", "success")]


@pytest.mark.parametrize(
    ("text", "line", "told"),
    [
        ("asserts: []", 2, "unknown key 'asserts'; the nearest is 'assert'"),
        ("prompt: Again", 2, "repeated"),
        ("model: sonnet", 2, "under `session:`"),
        ("skills: {local: [a]}", 2, "under `session:`"),
        ("session:\n  modle: sonnet", 3, "the nearest is 'model'"),
        ("session:\n  skills: [a]", 3, "expected a map"),
        ("session: nowhere.yaml", 2, "nowhere.yaml does not exist"),
        ("timeout_ms: soon", 2, "found 'soon'"),
        ("version: 2\nnew_key: 1", 2, "Upgrade askgate"),
        ("expect_denied: [example.com]", 2, "`expect_denied` needs cowork-harness's emulation"),
        ("answers:\n  - when_tool: Bash\n    allow_if: command.includes('git')", 4, "when_input"),
        ("assert:\n  result: success", 3, "- result: success"),
        ("assert:\n  - no_mcp_error", 3, "a key with a value"),
        ("assert:\n  - result: success\n  - file_exist: a", 4, "the nearest is 'file_exists'"),
        ("assert:\n  - egress_denied: example.com", 3, "`egress_denied` needs"),
        ("assert:\n  - computer_links_resolve: true", 3, "`computer_links_resolve` needs"),
        ("assert:\n  - path_denied: {tool: Read}", 3, "`path_denied` needs"),
        ("assert:\n  - transcript_matches: '(a'", 3, "not a regular expression"),
        ("assert:\n  - transcript_contains:", 3, "a value is missing"),
        ("assert:\n  - transcript_contains: ''", 3, "length"),
        ("assert:\n  - no_mcp_error: false", 3, "can only be true"),
        ("assert:\n  - max_turns: -1", 3, ">= 0"),
        ("assert:\n  - file_absent: ../x", 3, "not a path inside the workspace"),
        ("assert:\n  - file_exists: /etc/hostname", 3, "not a path inside the workspace"),
        ("assert:\n  - artifact_text: {artifact: a}", 3, "give one of"),
        ("assert:\n  - artifact_json: {artifact: a, equal: 1}", 3, "the nearest is 'equals'"),
        ("assert:\n  - question_options: {when_question: a}", 3, "exactly one of"),
        ("assert:\n  - semantic_matches: {rubric: [a], min_pass: 2}", 3, "1 claim"),
        ("assert:\n\t- result: success", 3, "invalid YAML"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_line(load, text, line, told):
    with pytest.raises(UsageError, match=rf"one\.scenario\.yaml:{line}: ") as raised:
        load(f"prompt: Go\n{text}\n")
    assert told in f"{raised.value.message} {raised.value.hint}"


@pytest.mark.parametrize("content", [b"", b"name: x", b"- prompt: Go", "prompt: café".encode("latin-1")])
def test_a_file_that_is_no_scenario_is_refused(load, content):
    with pytest.raises(UsageError, match=r"one\.scenario\.yaml:1: "):
        load(content)


def test_an_alias_bomb_is_refused(load):
    levels = "".join(f"  - &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))
    with pytest.raises(UsageError, match=r"yaml:\d+: .* limit of 4 MiB"):
        load(f"prompt: Go\nassert:\n  - &a0 [x]\n{levels}")


@pytest.mark.parametrize(
    ("items", "told"),
    [([{"egress_allowed": "a"}], "`egress_allowed` needs"), ([{"max_turns": "3"}], "max_turns"), ("x", "not a list")],
)
def test_stored_assertions_are_checked_too(items, told):
    with pytest.raises(UsageError, match=f"^old.json: .*{told}"):
        assertions_from_data(items, "old.json")


def test_fresh_assertions_come_from_a_list_or_a_scenario(tmp_path):
    (tmp_path / "list.yaml").write_text("- result: success")
    (tmp_path / "whole.yaml").write_text(SCENARIO, encoding="utf-8")
    (tmp_path / "none.yaml").write_text("assert: []")
    assert load_assertions(tmp_path / "list.yaml") == ([Assertion("result", "success")], None)
    assert load_assertions(tmp_path / "whole.yaml")[1] == load_scenario(tmp_path / "whole.yaml").spec.rules
    with pytest.raises(UsageError, match="no assertion"):
        load_assertions(tmp_path / "none.yaml")


def test_a_folder_gives_its_scenarios_and_no_other_yaml(tmp_path):
    wanted = {"a.scenario.yml": "", "broken.yaml": "prompt: [", "deep/b.yaml": "prompt: Go"}
    others = {"script.yaml": "turns: [{prompt: x}]", ".venv/c.scenario.yaml": "", "runs/1/work/d.scenario.yaml": ""}
    for name, text in (
        wanted | others | {f"runs/1/{name}": "" for name in ("status.json", "events.jsonl", "gates.jsonl")}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert find_scenarios([tmp_path, tmp_path / "deep/b.yaml"]) == [tmp_path / name for name in wanted]
    with pytest.raises(UsageError, match="no scenario in"):
        find_scenarios([tmp_path / "runs"])


def test_judging_stored_scenarios_imports_nothing_heavy():
    code = "import sys, askgate.harness.cases.scenario, askgate.harness.checks.judging; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"yaml", "rich", "httpx", "psutil", "jinja2", "askgate.harness.runs.live"}.isdisjoint(loaded)
