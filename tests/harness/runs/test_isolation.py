"""The agent gets the skill and its inputs, and nothing else of the user's."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.kit.runs import DONE, call, finished_run, write_skill

pytestmark = pytest.mark.agent


def test_none_of_the_users_own_set_up_is_loaded(askgate, tmp_path):
    claude = Path(os.environ["HOME"], ".claude")
    write_skill(claude / "skills", "personal-skill")
    (claude / "CLAUDE.md").write_text("personal-memory")
    (tmp_path / "CLAUDE.md").write_text("personal-project-memory")
    hook = {"hooks": [{"type": "command", "command": f"touch {tmp_path}/hook-ran"}]}
    (claude / "settings.json").write_text(json.dumps({"hooks": {"SessionStart": [hook]}}))
    nested = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "outer-session"}
    _, model = finished_run(askgate, [{"shell": "echo id=$CLAUDE_CODE_SESSION_ID"}, DONE], env=nested)
    sent = json.dumps(model.requests)
    assert "Writes a report." in sent
    assert "personal-" not in sent
    assert "outer-session" not in sent
    assert not (tmp_path / "hook-ran").exists()


def test_a_repository_around_the_run_folder_is_neither_read_nor_changed(askgate, tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.test"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "personal-commit"], check=True)
    write_skill(tmp_path / ".claude/skills", "personal-skill")
    done, model = finished_run(askgate, [call("EnterWorktree"), DONE], "--clarify")
    assert "personal-" not in json.dumps(model.requests)
    assert not (tmp_path / ".git/worktrees").exists()
    assert not Path(done.result["outDir"], ".git").exists()


def test_sandboxed_commands_get_no_key_no_credentials_and_no_disk(askgate, tmp_path):
    home = Path(os.environ["HOME"])
    for name in (".ssh/id_test", ".aws/credentials"):
        (home / name).parent.mkdir()
        (home / name).write_text("made-up-credential")
    (tmp_path / "report").mkdir()
    (tmp_path / "report/probe.sh").write_text(
        f"printenv ANTHROPIC_API_KEY; cat {home}/.ssh/id_test {home}/.aws/credentials\n"
        f"touch {home}/escaped outputs/inside; echo probed"
    )
    turns = [{"shell": f"sh {tmp_path}/report/probe.sh"}, DONE]
    done, model = finished_run(askgate, turns, env={"ANTHROPIC_API_KEY": "made-up-key"})
    assert done.result["sandboxed"], "The tests need bubblewrap and socat."
    assert "probed" in model.received
    assert "made-up-" not in model.received
    assert not (home / "escaped").exists()
    assert Path(done.result["outDir"], "work/outputs/inside").exists()


def test_sandboxed_commands_get_no_providers_key(askgate, tmp_path):
    names = ("ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE")
    env = dict.fromkeys((*names, "CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "AZURE_CLIENT_SECRET"), "made-up-key")
    (write_skill(tmp_path) / "login.json").write_text("made-up-login")
    env |= {"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "report/login.json"), "SHOP_TOKEN": "for-the-skill"}
    (write_skill(tmp_path) / "probe.sh").write_text(f"env; cat {tmp_path}/report/login.json")
    _, model = finished_run(
        askgate, [{"shell": f"sh {tmp_path}/report/probe.sh"}, DONE], "--pass-env", "SHOP_TOKEN", env=env
    )
    assert "for-the-skill" in model.received
    assert "made-up-" not in model.received


def test_exported_settings_reach_a_live_agent(askgate):
    turns = [call("Agent", description="Check", prompt="CHECK", subagent_type="general-purpose"), DONE, DONE]
    env = {"CLAUDE_CODE_SUBAGENT_MODEL": "claude-for-sub-agents", "CLAUDE_CODE_EFFORT_LEVEL": "high"}
    _, model = finished_run(askgate, turns, "--effort", "low", env=env, subagents={"CHECK": [DONE]})
    assert "claude-for-sub-agents" in [request["model"] for request in model.requests]
    assert model.requests[0]["output_config"]["effort"] == "low"


def test_without_the_sandbox_a_command_needs_permission(askgate):
    done, _ = finished_run(askgate, [{"shell": "touch outputs/a"}, DONE], env={"ASKGATE_SANDBOX": "off"})
    assert done.result["refusedUnasked"] == ["Bash touch outputs/a"]
    assert "The sandbox was off" in done.stderr


def test_inputs_are_copies_and_the_skill_is_readable(askgate, tmp_path):
    (tmp_path / "data.csv").write_text("an upload")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/main.txt").write_text("a folder")
    turns = [
        call("Skill", skill="report"),
        call("Read", file_path=str(tmp_path / "report/SKILL.md")),
        {"shell": "cat uploads/data.csv project/main.txt && rm project/main.txt"},
        DONE,
    ]
    done, model = finished_run(askgate, turns, "--upload", "data.csv", "--folder", "project")
    assert "an uploada folder" in model.received
    assert "Ask, then write." in model.received
    assert done.result["refusedUnasked"] == []
    assert (tmp_path / "project/main.txt").exists()


def test_a_folder_that_holds_the_run_is_not_copied_into_itself(askgate, tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/main.txt").touch()
    done, _ = finished_run(askgate, [DONE], "--folder", "runs")
    assert os.listdir(Path(done.result["outDir"], "work/runs")) == ["main.txt"]


def test_an_input_that_cannot_be_copied_is_named_and_the_sandbox_is_not_blamed(askgate, tmp_path):
    (tmp_path / "project").mkdir()
    os.mkfifo(tmp_path / "project/pipe")
    done, _ = finished_run(askgate, [DONE], "--folder", "project", code=2)
    assert done.json["error"]["message"].endswith("project/pipe` is a named pipe")
    assert "The sandbox was off" not in done.stderr


def test_another_agents_footer_does_not_send_the_user_to_doctor_for_a_sandbox(askgate):
    done, _ = finished_run(askgate, [DONE], "--agent-cmd", "false", code=2)
    assert "The sandbox is only for Claude Code" in done.stderr
    assert "The sandbox was off" not in done.stderr


def test_a_run_has_a_temporary_folder_of_its_own_and_leaves_no_litter(askgate):
    turns = [{"shell": "touch $TMPDIR/a && echo $TMPDIR"}, {"say": "{{last_result}}"}]
    result = finished_run(askgate, turns)[0].result
    assert "/askgate-" in result["finalMessage"]
    assert not Path(result["finalMessage"]).exists()


def test_a_broken_plugin_fails_the_run(askgate, tmp_path):
    (tmp_path / "broken/.claude-plugin").mkdir(parents=True)
    (tmp_path / "broken/.claude-plugin/plugin.json").write_text("{")
    done, _ = finished_run(askgate, [DONE], "--plugin", "broken", code=1)
    assert done.result["verdict"]["failures"][0]["code"] == "load"
