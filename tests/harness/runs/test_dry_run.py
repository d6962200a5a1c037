"""`--dry-run` refuses what the run refuses at its start."""

import pytest

from tests.kit.runs import write_skill
from tests.kit.scenarios import write_scenario

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "flags", "env", "words"),
    [
        ("run", "--agent opencode --max-budget-usd 1", {}, "`max_budget_usd` is not available"),
        ("skill", "--agent opencode --max-budget-usd 1", {}, "`max_budget_usd` is not available"),
        ("skill", "--agent codex --max-turns 3", {}, "`session.agent_max_turns` is not available"),
        ("skill", "--agent codex --plugin other/report", {}, "both named 'report'"),
        ("skill", "--agent-cmd 'acp", {}, "No closing quotation"),
        ("skill", "--agent kimi --mcp-config file", {}, "mcpServers"),
        ("skill", "--mcp-config file", {}, "mcpServers"),
        ("skill", "--decider-dir used", {}, "holds gate files"),
        ("run", "--decider-dir file/gates", {}, "cannot use"),
        ("run", "--decider-dir new", {"ASKGATE_DECIDER_DIR_TIMEOUT_MS": "soon"}, "is 'soon'"),
        ("skill", "--decider-cmd cat", {"ASKGATE_DECIDER_CMD_TIMEOUT_MS": "soon"}, "is 'soon'"),
        ("skill", "", {"ASKGATE_BACKGROUND_WAIT_MS": "soon"}, "is 'soon'"),
    ],
)
def test_both_refuse(askgate, tmp_path, command, flags, env, words):
    write_skill(tmp_path / "other")
    (tmp_path / "file").write_text("{}")
    (tmp_path / "used").mkdir()
    (tmp_path / "used/req-1.json").touch()
    arguments = [write_scenario(tmp_path)] if command == "run" else [write_skill(tmp_path), "Go."]
    for dry in ([], ["--dry-run"]):
        assert words in askgate(command, *arguments, *flags.split(), *dry, env=env, code=2).stderr


def test_a_missing_agent_is_named_and_nothing_is_made(askgate, tmp_path):
    flags = ("--agent-cmd", "no-such-agent", "--decider-dir", "gates", "--dry-run")
    done = askgate("--run-dir", "runs", "skill", write_skill(tmp_path), "Go.", *flags)
    assert "the run would fail: no-such-agent was not found" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["report"]
