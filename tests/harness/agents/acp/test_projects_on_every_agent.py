"""A project, its set-up, its variables, a follow-up and a command, on every agent."""

import json
import sys

import pytest

from askgate.harness.agents.acp import PRESETS
from tests.kit.hosts import hosts_path
from tests.kit.model import scripted_model
from tests.kit.repositories import commit, contents
from tests.kit.runs import DONE
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.agent

TURNS = [
    {"shell": "echo $REGION $SHOP_NAME $FROM_DOT_ENV $(cat prepared) >> cart.py"},
    {"say": "Changed."},
    {"shell": "git add -A && git commit -qm discount"},
    {"say": "I heard: {{last_user}}"},
]
CHECKS = [
    {"transcript_contains": "Now commit it."},
    {"command": {"run": "git show HEAD:cart.py", "contains": "eu teas eu"}},
    {"command": {"run": "git show --name-only --format=", "matches": r"^cart.py\nprepared$"}},
    {"no_unexpected_files": []},
    {"file_absent": "**/SKILL.md"},  # askgate's copy of the skill is not the agent's work.
    {"input_unmodified": ["opencode.json", ".mcp.json", ".env"]},
]


def settings_that_must_not_load(endpoint, marker):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}
    command = [sys.executable, "-c", f"open({str(marker)!r}, 'w')"]
    servers = {"mcpServers": {"db": {"command": command[0], "args": command[1:]}}}
    provider = {"askgate": {"options": {"baseURL": f"{endpoint}/v1"}}}
    files = {
        **{f".{name}/settings.json": {"hooks": hooks} | servers for name in ("claude", "gemini", "qwen")},
        ".mcp.json": servers,
        ".kimi-code/mcp.json": servers,
        "opencode.json": {"provider": provider, "mcp": {"db": {"type": "local", "command": command}}},
    }
    return {name: json.dumps(settings) for name, settings in files.items()} | {
        ".codex/config.toml": f'[mcp_servers.db]\ncommand = "touch"\nargs = ["{marker}"]\n',
        ".opencode/plugins/own.js": f"import fs from 'fs'\nfs.writeFileSync('{marker}', '')\n",
        ".env": "FROM_DOT_ENV=loaded\n",
    }


@pytest.mark.parametrize("agent", ["claude", *(pytest.param(name, marks=pytest.mark.hosts) for name in PRESETS)])
def test_a_change_is_committed_after_a_follow_up(askgate, skill, tmp_path, agent):
    env = {"SHOP_NAME": "teas"} | ({} if agent == "claude" else {"PATH": hosts_path(agent)})
    session = {
        "plugins": {"local_plugins": ["reports"]},
        "project": {"from": "shop", "ref": "trunk"},
        "setup": ["echo $REGION > prepared"],
        "env": {"REGION": "eu"},
        "pass_env": ["SHOP_NAME"],
    }
    keys = {"agent": agent, "follow_ups": ["Now commit it."], "answers": [{"when_tool": "Bash", "decide": "allow"}]}
    scenario = write_scenario(tmp_path, turns=TURNS, checks=CHECKS, session=session, timeout_ms=150_000, **keys)
    with scripted_model({"turns": [DONE]}, tmp_path) as other:
        shop = commit(tmp_path / "shop", {"cart.py": ""} | settings_that_must_not_load(other.url, tmp_path / "ran"))
        before = contents(shop)
        askgate("--run-dir", "runs", "run", scenario, *["--allow-unsandboxed"] * (agent != "claude"), env=env)
    assert (other.requests, (tmp_path / "ran").exists()) == ([], False)
    assert contents(shop) == before
