"""What a folder stands for, in every command that takes one."""

import json
import subprocess

import pytest
import yaml

from tests.kit import BIN
from tests.kit.plugins import write_plugin
from tests.kit.repositories import commit, write_files

STRAY = "prompt: Go\nsession: {setup: [touch ran]}\nassert: [{result: success}]\n"
OWN = {
    "evals/first.yaml": STRAY,
    "docs/second.scenario.yaml": STRAY,
    ".claude/skills/report/third.scenario.yaml": STRAY,
}
OTHERS = (
    *("notes.yaml", "docs/notes.yaml", "docs/.old/notes.yaml", "evals/fixtures/app/config.yaml"),
    *(f"{folder}/a.scenario.yaml" for folder in (".old", ".claude/worktrees/w", "vendor/lib", "build", "env", "clone")),
    *(f"{folder}/evals/evals.json" for folder in (".old", "third_party/lib", "build")),
)


@pytest.fixture
def shop(tmp_path):
    shop = tmp_path / "shop"
    commit(shop, OWN | {".gitignore": "build/\n"})
    commit(shop / "clone", {"README.md": ""})
    return write_files(shop, dict.fromkeys(OTHERS, STRAY) | {"env/pyvenv.cfg": ""})


def test_a_project_stands_only_for_files_that_are_meant_as_tests(askgate, shop):
    listed = askgate("run", ".", "--dry-run", "--output-format", "json", cwd=shop).json["scenarios"]
    assert sorted(listed) == sorted(OWN)
    cases = askgate("eval", ".", "--dry-run", "--output-format", "json", cwd=shop).json["summary"]["cases"]
    assert sorted(case["name"] for case in cases) == ["first", "second", "third"]
    assert "3 scenarios" in askgate("lint", shop).stderr
    collected = subprocess.run([BIN / "pytest", "--co", "-q"], cwd=shop, capture_output=True, text=True).stdout
    assert [line.partition("::")[0] for line in collected.splitlines() if "::" in line] == ["docs/second.scenario.yaml"]


@pytest.mark.parametrize("named", ["docs/.old", "build", "vendor", "clone", "notes.yaml"])
def test_what_is_named_counts_wherever_it_lies(askgate, shop, named):
    assert "1 scenario" in askgate("lint", named, cwd=shop).stderr


@pytest.mark.parametrize("command", ["run", "eval"])
def test_a_dry_run_lists_all_that_would_run_outside_the_sandbox(askgate, tmp_path, command):
    def hooks(text):
        return {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": text}]}]}}

    def servers(text):
        return {"mcpServers": {"db": {"command": text, "args": ["--all"], "env": {"KEY": "made-up-key"}}}}

    skill = f"---\nname: a\ndescription: A.\n{yaml.safe_dump(hooks('skill-hook'))}---\n"
    files = {"hooks/hooks.json": hooks("plugin-hook"), ".mcp.json": servers("plugin-server"), ".lsp.json": {}}
    write_plugin(tmp_path, files | {"skills/a/SKILL.md": skill})
    write_plugin(tmp_path, {".claude/settings.json": hooks("app-hook"), ".mcp.json": servers("app-server")}, "app")
    session = {"plugins": {"local_plugins": ["../tools"]}, "project": "../app", "project_settings": True}
    session |= {"setup": ["touch set-up"], "mcp": {"config": "../mcp.json"}}
    scenario = {"prompt": "Go", "assert": [{"result": "success"}]}
    scenarios = {"a": {"session": session}, "b": {"agent_cmd": "sh own-agent"}, "c": {"agent": "codex"}}
    write_files(tmp_path, {f"evals/{name}.yaml": yaml.dump(scenario | keys) for name, keys in scenarios.items()})
    write_files(tmp_path, {"mcp.json": json.dumps(servers("own-server"))})
    said = askgate(command, "evals", "--dry-run", "--decider-cmd", "sh own-decider").stderr
    expected = ("skill-hook", "plugin-hook", "plugin-server --all", ".lsp.json", "app-hook", "app-server", "own-server")
    expected += ("touch set-up", "sh own-agent", "every command that codex", "sh own-decider")
    assert [text for text in expected if text not in said.partition("Outside the sandbox:")[2]] == []
    assert "made-up-key" not in said
