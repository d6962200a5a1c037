"""Install, install again and uninstall, on files as people keep them."""

import codecs
import json
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from askgate.sensor import hosts
from askgate.sensor.install import receipts
from askgate.sensor.install.host_site import HostSite
from askgate.sensor.install.installer import install, uninstall
from askgate.support.json_tree import comments_in, parse
from tests.kit import ROOT
from tests.kit.ledgers import files_in

SETTINGS = {
    "model": "opus",
    "env": {"URL": "https://example.com//a", "GREETING": "grüß /* dich */"},
    "permissions": {"allow": ["Bash(npm test:*)"], "deny": ["Bash(askgate clarify open:*)"]},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "askgate clarify-gate --strict"}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard.sh"}]}],
    },
}
PRETTY = json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"
COMMENTED = """\
// Shared with the team.
{
    "model": "opus", // For now.
    "big": 1.10e3,
    "hooks": {
        /* Sounds. */
        "Stop": [
            {"hooks": [{"type": "command", "command": "afplay done.aiff"}]} // Loud.
        ],
    },
}
"""
JSON_FILES = {
    "pretty": PRETTY.encode(),
    "tabs": json.dumps(SETTINGS, indent="\t").encode(),
    "one line": json.dumps(SETTINGS, separators=(",", ":")).encode(),
    "windows": codecs.BOM_UTF8 + PRETTY.replace("\n", "\r\n").encode(),
    "mixed line ends": PRETTY.replace("\n", "\r\n", 5).encode(),
    "utf-16": PRETTY.encode("utf-16"),
    "comments and trailing commas": COMMENTED.encode(),
    "only a comment inside": b"{\n  // Nothing yet.\n}\n",
    "empty parts": b'{\n  "hooks": {"Stop": []},\n  "permissions": {\n    "allow": [],\n    "deny": []\n  }\n}\n',
    "empty object": b"{}",
    "empty": b"",
}
KIMI = """\
# My models.
default_model = "k2"  # The fast one.

[[hooks]]
event = "Stop"
command = "say done"

[providers.k2]
base_url = 'https://example.com'"""
PRE_COMMIT = """\
# See the pre-commit docs.
repos:  # Keep sorted.
# Lint.
-   repo: https://example.com/ruff
    rev: v1.10
    hooks:
    -   id: ruff
fail_fast: true
"""


def site(name, project=None, **options):
    return HostSite(hosts.named(name), project, Path.cwd(), **options)


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def round_trip(wired, path, data):
    """Checks that a second install and the uninstall are exact. Returns the file as it was installed."""
    put(path, data)
    before = files_in(wired.root)
    assert {outcome.action for outcome in install(wired)} == {"created", "updated"}
    installed = path.read_bytes()
    assert {outcome.action for outcome in install(wired)} == {"unchanged"}
    uninstall(wired, [])
    assert files_in(wired.root) == before
    return installed


@pytest.mark.slow
@pytest.mark.parametrize("kind", JSON_FILES)
def test_json_settings_come_back_byte_for_byte(tmp_path, kind):
    wired = site("claude", tmp_path, allow=True)
    installed = round_trip(wired, tmp_path / ".claude/settings.json", JSON_FILES[kind])
    remaining = iter(installed)
    assert all(byte in remaining for byte in JSON_FILES[kind]), "Installing only inserts."
    if b"// " not in installed:
        assert "clarify-gate --hook claude" in json.loads(installed)["hooks"]["Stop"][-1]["hooks"][0]["command"]


_DATA = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)
_GAPS = st.sampled_from(["", " ", "\n", "\n\t", " // a, ]\n", "/* b } */", "\n// c\n  "])


@pytest.mark.slow
@given(_DATA, st.booleans(), st.booleans(), st.data())
def test_no_layout_loses_a_value_or_a_comment(other, has_hooks, trailing_comma, data):
    settings = {"other": other} | ({"hooks": {"Stop": [other]}} if has_hooks else {})
    text = json.dumps(settings, indent=0)
    if trailing_comma:
        text = text.replace("\n}", ",\n}").replace("\n]", ",\n]")
    text = "".join(line + data.draw(_GAPS) for line in text.split("\n"))
    piece = site("claude", Path("/project"), allow=True).pieces[0]
    installed = piece.add(text)
    assert piece.add(installed) == installed
    assert len(parse(installed, "").data["hooks"]["Stop"]) == 1 + has_hooks
    assert parse(piece.remove(installed), "").data == settings
    assert comments_in(piece.remove(installed)) == comments_in(text)


def test_what_the_user_added_since_survives_even_inside_our_entry(tmp_path):
    path = put(tmp_path / ".claude/settings.json", "{}")
    install(site("claude", tmp_path))
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    path.write_text(json.dumps(settings, indent=2).replace('"matcher"', '// Mine.\n"matcher"', 1))
    install(site("claude", tmp_path))
    assert path.read_text().count("clarify-gate") == 1
    uninstall(site("claude", tmp_path), [])
    assert "// Mine." in path.read_text()
    assert parse(path.read_text(), "").data == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
    }


@pytest.mark.parametrize("program", ["/opt/bin/askgate", "/it's my tools/askgate"])
def test_a_rule_that_the_user_added_for_their_own_way_to_run_askgate_stays(program):
    path = Path.home() / ".claude/settings.json"
    install(site("claude", program=program, allow=True))
    own = ["Bash(uv run askgate clarify open:*)", "Bash(.venv/bin/askgate clarify list:*)"]
    settings = json.loads(path.read_text())
    settings["permissions"]["allow"] += own
    path.write_text(json.dumps(settings))
    uninstall(site("claude"), [])
    assert json.loads(path.read_text()) == {"permissions": {"allow": own}}


def test_a_pre_commit_config_that_was_changed_since_is_left_with_a_list(tmp_path):
    text = "# Our repos: none yet.\nrepos: []  # Soon.\n"
    path = put(tmp_path / ".pre-commit-config.yaml", text)
    install(site("generic", tmp_path))
    path.write_text(path.read_text() + "fail_fast: true\n")
    uninstall(site("generic", tmp_path), [])
    assert path.read_text() == text + "fail_fast: true\n"


@pytest.mark.parametrize("name", ["claude", "kimi", "opencode"])
def test_an_upgrade_replaces_our_entries(name):
    install(site(name, program="/new/askgate"))
    fresh = files_in(Path.home())
    uninstall(site(name), [])
    install(site(name, program="/old/askgate"))
    install(site(name, program="/new/askgate"))
    assert files_in(Path.home()) == fresh


@pytest.mark.parametrize("text", [KIMI, KIMI + "\n\n", KIMI.replace("\n", "\r\n"), ""], ids=range(4))
def test_toml_comes_back_byte_for_byte(tmp_path, monkeypatch, text):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    installed = round_trip(site("kimi"), Path.home() / ".kimi-code/config.toml", text)
    assert installed.startswith(text.encode())
    events = [hook["event"] for hook in tomllib.loads(installed.decode())["hooks"]]
    assert events[-3:] == ["UserPromptSubmit", "PreToolUse", "PostToolUse"]


@pytest.mark.parametrize("text", [PRE_COMMIT, "repos: []\n", "repos:", "fail_fast: true"], ids=range(4))
def test_the_pre_commit_config_comes_back_byte_for_byte(tmp_path, text):
    installed = round_trip(site("generic", tmp_path), tmp_path / ".pre-commit-config.yaml", text)
    assert yaml.safe_load(installed)["repos"][0]["hooks"][0]["id"] == "askgate-clarify-gate"


@pytest.mark.parametrize("text", ["# Rules\n\nBe brief.\n", "Be brief.", "# Rules", "\n\nBe brief.\r\n"], ids=range(4))
def test_agents_md_comes_back_byte_for_byte(tmp_path, text):
    assert b"Asking the user" in round_trip(site("codex", tmp_path), tmp_path / "AGENTS.md", text)


def test_cursors_version_key_is_neither_lost_nor_left_behind(tmp_path):
    for text in ('{"version": 1, "hooks": {}}', '{"hooks": {"stop": [{"command": "say done"}]}}'):
        installed = round_trip(site("cursor", tmp_path), tmp_path / ".cursor/hooks.json", text)
        assert json.loads(installed)["version"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "file", "text", "reason"),
    [
        ("claude", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "settings.json:3: invalid JSON"),
        ("claude", ".claude/settings.json", "[]", "does not hold a JSON object"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        ("claude", ".claude/settings.json", '{"hooks": {}, "hooks": {}}', "`hooks` is repeated"),
        ("claude", ".claude/settings.json", b'{"a": "\xe9"}', "not UTF-8"),
        ("kimi", ".kimi-code/config.toml", "hooks = []\n", "`[[hooks]]` tables"),
        ("kimi", ".kimi-code/config.toml", "model = \n", "invalid TOML"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_with_a_snippet(askgate, name, file, text, reason):
    path = put(Path.home() / file, text)
    before = path.read_bytes()
    complaint = askgate("install", "--host", name, code=1).stderr
    assert reason in complaint
    assert f"clarify-gate --hook {name}" in complaint
    askgate("uninstall")
    assert path.read_bytes() == before


def test_a_linked_file_stays_a_link_and_keeps_its_mode(tmp_path):
    target = put(tmp_path / "dotfiles/settings.json", PRETTY)
    target.chmod(0o600)
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").symlink_to(target)
    install(site("claude"))
    assert "--hook claude" in target.read_text()
    uninstall(site("claude"), [])
    assert (target.read_text(), target.stat().st_mode & 0o777) == (PRETTY, 0o600)
    assert (Path.home() / ".claude/settings.json").is_symlink()


def test_what_format_1_installed_is_still_recognised(tmp_path):
    fixture = ROOT / "tests/fixtures/formats/installed-1"
    settings = put(tmp_path / ".claude/settings.json", (fixture / "settings.json").read_bytes())
    put(tmp_path / ".claude/rules/askgate.md", (fixture / "rule.md").read_bytes())
    receipts.keep(settings, "", "")
    (receipt,) = Path.home().rglob("receipts/*.json")
    shutil.copy(fixture / "receipt.json", receipt)
    assert {outcome.action for outcome in install(site("claude", tmp_path))} <= {"created", "updated", "unchanged"}
    assert settings.read_text().count("clarify-gate") == 1
    assert settings.read_text().count("--when prompt") == 1
    uninstall(site("claude", tmp_path), [])
    assert files_in(tmp_path) == {
        ".claude": None,
        ".claude/settings.json": b'{\n  "model": "opus",\n  "hooks": {}\n}\n',
    }
