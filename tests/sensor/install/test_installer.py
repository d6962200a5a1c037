import json
import os
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.install.checks import host_checks
from askgate.sensor.install.installer import prepare_workspace
from askgate.sensor.prompts.commands import COMMANDS, SKILLS
from askgate.sensor.prompts.guide import callout
from tests.kit import BIN
from tests.kit.ledgers import files_in, make_project

EVERY_HOST = [f"--host={name}" for name in hosts.NAMES]


@pytest.fixture
def bare_machine(monkeypatch):
    monkeypatch.setenv("PATH", str(BIN))
    monkeypatch.delenv("ASKGATE_CLAUDE_BIN")


@pytest.mark.slow
@pytest.mark.parametrize("level", [(), ("--project",)], ids=["user", "project"])
def test_every_host_installs_once_and_uninstalls_without_a_trace(askgate, tmp_path, level):
    root = tmp_path if level else Path.home()
    askgate("install", *EVERY_HOST, *level, "--dry-run")
    assert files_in(root) == {}
    askgate("install", *EVERY_HOST, *level, "--allow-clarify", "--commands")
    installed = files_in(root)
    askgate("install", *EVERY_HOST, *level)
    askgate("uninstall", *level, "--dry-run")
    assert files_in(root) == installed
    askgate("uninstall", *level)
    left = {name.split("/")[0] for name in files_in(root)}
    assert left == ({".forge"} if level else set())


def test_a_project_install_holds_no_path_of_this_machine(askgate, tmp_path):
    askgate("init", *EVERY_HOST, "--allow-clarify", "--commands")
    everything = b"".join(filter(None, files_in(tmp_path).values())).decode()
    assert "clarify-gate" in everything
    assert not any(str(path) in everything for path in (BIN, tmp_path, Path.home()))


@pytest.mark.slow
@pytest.mark.parametrize("name", hosts.NAMES)
def test_every_prompt_carries_the_callout_and_opens_a_marker(askgate, name):
    askgate("install", "--host", name, "--commands")
    files = [path for path in Path.home().rglob("*") if path.is_file()]
    for prompt in (*COMMANDS, *SKILLS):
        (path,) = (path for path in files if f"--asked-in {prompt.name} " in path.read_text())
        text = path.read_text()
        fields = tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text.split("---\n")[1])
        assert fields["description"] == prompt.description
        assert callout() in fields.get("prompt", text)
        in_session = prompt.name in ("brand", "constitution", "infra", "brainstorm")
        assert f"clarify open {'--session current' if in_session else '--change CHANGE'} --asked-in" in text
        assert "{" not in text


def test_without_a_name_the_hosts_that_are_found_are_wired(askgate, tmp_path, bare_machine):
    assert "--host" in askgate("install", code=2).stderr
    assert askgate("init").stdout.startswith("generic (project)")
    (Path.home() / ".qwen").mkdir()
    assert askgate("install").stdout.startswith("qwen (user)")
    askgate("uninstall")
    assert list((Path.home() / ".qwen").iterdir()) == []


def test_a_hosts_own_variable_moves_its_folder(askgate, tmp_path):
    moved = {"CLAUDE_CONFIG_DIR": str(tmp_path / "work"), "XDG_CONFIG_HOME": str(tmp_path / "config")}
    askgate("install", "--host", "claude", "--host", "opencode", env=moved)
    assert (tmp_path / "work/settings.json").exists()
    assert (tmp_path / "config/opencode/plugins/clarify-gate.ts").exists()


def test_gemini_is_wired_under_the_home_that_it_is_given(askgate, tmp_path):
    askgate("install", "--host", "gemini", env={"GEMINI_CLI_HOME": str(tmp_path / "work")})
    assert (tmp_path / "work/.gemini/settings.json").exists()
    assert not (Path.home() / ".gemini").exists()


def test_the_permission_rule_is_offered_and_added_only_on_request(askgate, tmp_path):
    settings = tmp_path / ".claude/settings.json"
    assert "--allow-clarify" in askgate("init", "--host", "claude").stdout
    assert "permissions" not in settings.read_text()
    askgate("init", "--host", "claude", "--allow-clarify")
    assert json.loads(settings.read_text())["permissions"] == {
        "allow": [f"Bash(askgate clarify {name}:*)" for name in ("open", "answer", "list")]
    }


def test_a_file_that_two_hosts_share_stays_until_the_last_is_gone(askgate, tmp_path):
    askgate("init", "--host", "codex", "--host", "kimi")
    askgate("uninstall", "--project", "--host", "codex")
    assert (tmp_path / "AGENTS.md").read_text() == callout()
    askgate("uninstall", "--project", "--host", "kimi")
    assert sorted(os.listdir(tmp_path)) == [".forge", ".git"]


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_uninstall_names_only_the_host_that_was_installed(askgate, flags):
    askgate("init", "--host", "generic")
    printed = askgate("uninstall", "--project", *flags).stdout
    assert [line.split()[0] for line in printed.splitlines() if not line.startswith(" ")] == ["generic"]


def test_a_prompt_that_the_user_wrote_or_edited_is_kept(askgate, tmp_path):
    own = tmp_path / ".claude/skills/sdd-propose/SKILL.md"
    own.parent.mkdir(parents=True)
    own.write_text("Mine.\n")
    assert "not written by askgate" in askgate("init", "--host", "claude", "--commands").stderr
    edited = tmp_path / ".claude/commands/askgate/brand.md"
    edited.write_text(edited.read_text() + "Also mine.\n")
    assert "has your edits" in askgate("init", "--host", "claude").stderr
    askgate("uninstall", "--project")
    assert own.read_text() == "Mine.\n"
    assert edited.read_text().endswith("Also mine.\n")


def test_a_workspace_names_this_askgate_and_never_writes_through_a_link(tmp_path):
    prepare_workspace(make_project(tmp_path / "one"), "claude")
    assert f"{BIN}/askgate clarify-gate" in (tmp_path / "one/.claude/settings.json").read_text()
    (tmp_path / "elsewhere").mkdir()
    (make_project(tmp_path / "two") / ".claude").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UsageError, match="outside the project"):
        prepare_workspace(tmp_path / "two", "claude")
    assert files_in(tmp_path / "elsewhere") == {}


def test_doctor_tells_found_from_wired_from_broken(askgate, tmp_path, bare_machine):
    assert host_checks(tmp_path) == []
    (Path.home() / ".claude").mkdir()
    assert host_checks(tmp_path) == [("claude", True, "found, not wired", "askgate install --host claude")]
    askgate("install")
    askgate("init")
    assert host_checks(tmp_path) == [("claude", True, "wired for the user and this project", None)]
    shutil.rmtree(tmp_path / ".claude/rules")
    (check,) = host_checks(tmp_path)
    assert (check.ok, check.mend) == (False, "askgate install --host claude --project")


def test_doctor_says_where_the_hooks_would_not_act(askgate, tmp_path, bare_machine):
    (below := tmp_path / "web").mkdir()
    askgate("install", "--host", "claude")
    assert "idle here" in host_checks(below)[0].detail
    askgate("init", "--host", "claude")
    assert host_checks(below) == [("claude", True, "wired for the user and this project", None)]
    askgate("uninstall")
    (check,) = host_checks(below)
    assert not check.ok
    assert f"Start Claude Code in {tmp_path}," in check.mend
    assert host_checks(tmp_path)[0].ok


@pytest.mark.parametrize(
    ("name", "asked", "file", "consent"),
    [
        (
            "codex",
            "trust askgate's hooks",
            "config.toml",
            '[hooks.state."HOME/.codex/hooks.json:stop:0:0"]\ntrusted_hash = "x"',
        ),
        ("gemini", "Trust the project's folder", "trustedFolders.json", '{"PROJECT": "TRUST_FOLDER"}'),
        ("hermes", "hermes plugins enable askgate", "config.yaml", "plugins: {enabled: [askgate]}"),
    ],
)
def test_consent_is_left_to_the_user_and_doctor_waits_for_it(
    askgate, tmp_path, bare_machine, name, asked, file, consent
):
    assert asked in askgate("install", "--host", name).stdout
    (check,) = host_checks(tmp_path)
    assert not check.ok
    assert asked in check.mend
    with (Path.home() / f".{name}" / file).open("x") as config:
        config.write(consent.replace("HOME", str(Path.home())).replace("PROJECT", str(tmp_path)))
    assert host_checks(tmp_path)[0].ok


@pytest.mark.slow
@pytest.mark.parametrize("name", hosts.NAMES)
def test_the_default_install_has_no_command_and_is_whole(askgate, tmp_path, name):
    askgate("install", "--host", name)
    everything = b"".join(filter(None, files_in(Path.home()).values()))
    assert b"--asked-in" not in everything
    assert name == "cursor" or callout().encode() in everything
    assert not any("missing" in check.detail for check in host_checks(tmp_path))


@pytest.mark.parametrize(("name", "records_answers"), [("claude", False), ("cursor", True)])
def test_prompts_record_answers_only_where_no_hook_does(askgate, tmp_path, name, records_answers):
    askgate("init", "--host", name, "--commands")
    everything = b"".join(filter(None, files_in(tmp_path).values()))
    assert (b"clarify answer" in everything) == (b"clarify list" in everything) == records_answers


def test_init_and_doctor_name_the_setting_that_codex_needs_to_ask(askgate, tmp_path, bare_machine):
    setting = "default_mode_request_user_input = true"
    assert setting in askgate("init", "--host", "codex").stdout
    assert setting in host_checks(tmp_path)[0].mend
    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/config.toml").write_text(f"[features]\n{setting}\n")
    assert setting not in askgate("init", "--host", "codex").stdout + host_checks(tmp_path)[0].mend


def test_init_wires_the_hosts_that_the_project_shows_signs_of(askgate, tmp_path, bare_machine):
    for folder in (".qwen", ".gemini", ".codex"):
        (Path.home() / folder).mkdir()
    (tmp_path / "CLAUDE.md").touch()
    askgate("init")
    written = {name for name, content in files_in(tmp_path).items() if content and not name.startswith(".forge")}
    assert written == {".claude/settings.json", ".claude/rules/askgate.md"}


@pytest.mark.parametrize("first", [("--host=claude", "--minimal"), ("--host=claude", "--commands"), ("--host=kimi",)])
def test_init_again_changes_only_what_its_flags_name(askgate, tmp_path, first):
    askgate("init", *first)
    (tmp_path / ".cursor").mkdir()
    before = files_in(tmp_path)
    askgate("init", "--no-decisions")
    changed = {name for name, _ in files_in(tmp_path).items() ^ before.items()}
    assert changed == {".forge/decisions/settings.json"}
