import json

import pytest

from askgate.harness.agents.acp.skills import place_skills
from askgate.harness.plugins import Plugin
from askgate.harness.sandbox.view import View
from tests.kit.plugins import write_plugin
from tests.kit.projects import write_project
from tests.kit.runs import DONE
from tests.kit.suites import loaded

TEXT = "---\ndescription: Does a job.\n---\nDo it.\n"
# The manifest's keys, the Markdown files, and the names of what loads.
LAYOUTS = {
    "listed": (
        {"skills": ["./skills/docs/pdf"]},
        ["skills/docs/pdf/SKILL.md", "skills/docs/unlisted/SKILL.md", "skills/usual/SKILL.md"],
        {"pdf", "usual"},
    ),
    "shelf": ({"skills": "./more/"}, ["more/a/SKILL.md", "more/b/c/SKILL.md", "SKILL.md"], {"a"}),
    "nested": ({"skills": "./more"}, ["more/SKILL.md", "more/a/SKILL.md"], {"more"}),
    "alone": ({}, ["SKILL.md", "commands/go.md", "agents/deep/critic.md"], {"alone", "go", "critic"}),
    "shadowed": ({}, ["SKILL.md", "skills/a/SKILL.md"], {"a"}),
    "dot": ({"skills": ["./"]}, ["SKILL.md", "skills/a/SKILL.md", "b/SKILL.md"], {"dot", "a"}),
    "replaced": (
        {"commands": ["./more", "./go.md"], "agents": ["./critic.md"]},
        ["commands/a.md", "agents/b.md", "more/deep/c.md", "go.md", "critic.md"],
        {"c", "go", "critic"},
    ),
    "mapped": ({"commands": {"go": {"source": "./go.md"}}}, ["go.md", "commands/a.md"], {"go"}),
    "folded": ({}, ["commands/a/SKILL.md", "commands/a/notes.md"], {"a"}),
}


def laid_out(folder, name):
    keys, files, _ = LAYOUTS[name]
    return write_plugin(
        folder, {".claude-plugin/plugin.json": {"name": name, **keys}} | dict.fromkeys(files, TEXT), name
    )


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_plugin_holds_what_its_manifest_says(tmp_path, name):
    plugin = Plugin(laid_out(tmp_path, name))
    held = [skill.name for skill in plugin.skills] + [file.stem for file in plugin.commands + plugin.agents]
    assert sorted(held) == sorted(LAYOUTS[name][2])


@pytest.mark.agent
def test_claude_code_loads_the_same_skills(askgate, tmp_path):
    plugins = [Plugin(laid_out(tmp_path, name)) for name in LAYOUTS]
    session = {"skills": {"local": [str(plugin.root) for plugin in plugins]}}
    scenario = write_project(tmp_path / "project", [DONE], prompt="Go.", session=session)
    result = askgate("--run-dir", "runs", "run", scenario, "--output-format", "json").result
    (log,) = tmp_path.glob("runs/*/events.jsonl")
    (started,) = (event for event in map(json.loads, log.read_text().splitlines()) if event.get("skills"))
    names = {name for name in started["skills"] if name.partition(":")[0] in LAYOUTS}
    expected = {f"{plugin.name}:{skill.name}" for plugin in plugins for skill in plugin.skills}
    assert names == expected
    assert any("did not load" in warning and "shadowed/SKILL.md" in warning for warning in result["warnings"])


def test_hooks_and_servers_come_from_every_place_that_declares_them(tmp_path):
    def hook(command):
        return {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}

    manifest = {"hooks": ["./more.json", hook("inline")], "mcpServers": ["./servers.json", "../out.json", {"c": {}}]}
    (tmp_path / "out.json").write_text('{"outside": {}}')
    files = {
        ".claude-plugin/plugin.json": manifest,
        "hooks/hooks.json": {"hooks": hook("usual")},
        "more.json": {"hooks": hook("listed")},
        "skills/a/SKILL.md": f"---\nhooks: {json.dumps(hook('skill'))}\n---\n",
        ".mcp.json": {"a": {}},
        "servers.json": {"mcpServers": {"b": {}}},
    }
    plugin = Plugin(write_plugin(tmp_path, files))
    assert [hook.handler["command"] for hook in plugin.hooks] == ["usual", "listed", "inline", "skill"]
    assert list(plugin.servers) == ["a", "b", "c"]


@pytest.mark.parametrize("manifest", ["{", "[]", '{"skills": 1, "commands": [null, "\\u0000"], "hooks": [[]]}'])
def test_a_broken_manifest_adds_nothing(tmp_path, manifest):
    plugin = Plugin(write_plugin(tmp_path, {".claude-plugin/plugin.json": manifest, "skills/a/SKILL.md": TEXT}))
    assert (plugin.skill_names, plugin.hooks, plugin.servers) == (["a"], [], {})


def test_other_agents_get_a_listed_skill(tmp_path):
    assert place_skills((laid_out(tmp_path, "listed"),), tmp_path / "work", View()) == ["pdf", "usual"]


@pytest.mark.parametrize("place", ["evals", "skills/docs/pdf/evals"])
def test_the_suite_of_a_listed_skill_runs_with_its_plugin(tmp_path, place):
    plugin = laid_out(tmp_path, "listed")
    (plugin / place).mkdir()
    suite = {"skill_name": "pdf", "evals": [{"prompt": "Go.", "should_trigger": True}]}
    (plugin / place / "evals.json").write_text(json.dumps(suite))
    (case,) = loaded(plugin)
    assert case.scenario.spec.plugins == [str(plugin)]
    assert case.checks[0].assertion.value.skills == ["pdf"]
