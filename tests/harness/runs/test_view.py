"""The agent sees the system, the toolchains and what the test gave it."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.kit import ROOT
from tests.kit.model import write_script
from tests.kit.projects import write_project
from tests.kit.repositories import commit, contents, write_files
from tests.kit.runs import DONE, call, finished_run, write_skill

pytestmark = pytest.mark.agent

SECRETS = (".npmrc", ".pgpass", ".codex/auth.json", ".cargo/credentials.toml", ".local/share/keyrings/a", "notes/tax")
# Each is laid out as its installer does, and prints a file from the part of it that is not on PATH.
TOOLCHAINS = {
    ".pyenv/shims/py": '#!/bin/sh\nexec "{home}/.pyenv/libexec/pyenv"',
    ".pyenv/libexec/pyenv": "#!/bin/sh\ncat {home}/.pyenv/version {home}/.pyenv/versions/3/lib/os",
    ".nvm/versions/node/v22/lib/node_modules/np/bin/cli": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib"',
    ".cargo/bin/cargo": "#!/bin/sh\nmkdir -p ~/.cache/tool && cat ~/.rustup/toolchains/stable/std",
    ".local/share/uv/tools/fmt/bin/fmt2": "#!/bin/sh\n{home}/.local/share/uv/tools/fmt/bin/python",
    ".local/share/uv/python/cpython-3/bin/python3": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/os"',
    ".pyenv/version": "py",
    ".pyenv/versions/3/lib/os": "env ",
    ".nvm/versions/node/v22/lib/node_modules/np/lib": "nvm ",
    ".rustup/toolchains/stable/std": "rustup ",
    ".local/share/uv/python/cpython-3/lib/os": "uv",
}
LINKS = {
    ".nvm/versions/node/v22/bin/np": "../lib/node_modules/np/bin/cli",
    ".local/bin/fmt2": "../share/uv/tools/fmt/bin/fmt2",
    ".local/share/uv/tools/fmt/bin/python": "../../../python/cpython-3/bin/python3",
}
USE_THEM, THEIR_OUTPUT = "py; np; cargo; fmt2", "pyenv nvm rustup uv"


@pytest.fixture
def home(monkeypatch):
    """A home folder with secrets and toolchains in it."""
    home = write_files(Path.home(), {name: f"private-{index}" for index, name in enumerate(SECRETS)})
    for name, text in TOOLCHAINS.items():
        (write_files(home, {name: text.format(home=home)}) / name).chmod(0o755)
    for name, target in LINKS.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).symlink_to(target)
    folders = (".pyenv/shims", ".nvm/versions/node/v22/bin", ".cargo/bin", ".local/bin")
    monkeypatch.setenv("PATH", os.pathsep.join([*(str(home / name) for name in folders), os.environ["PATH"]]))
    monkeypatch.setenv("SHOP_DATABASE", "private-variable")
    return home


def leaks(*texts):
    return set(re.findall(r"private-\w+", json.dumps(texts)))


def test_a_live_agent_has_the_toolchains_and_nothing_else_of_the_users(askgate, home, tmp_path):
    skill = write_skill(commit(tmp_path, {".gitignore": ".env", "plans.md": "private-plans", "lib/sum": "shared"}))
    write_files(skill, {".env": "TOKEN=private-key", "SKILL.md": f"---\ndescription: d\n---\nSee @{home}/.pgpass"})
    (skill / "lib").symlink_to("../lib")
    turns = [
        call("Skill", skill="report"),
        {"shell": f"{USE_THEM}; cat {skill}/lib/sum; env; grep -Rs private- {home} {tmp_path}"},
        *(call("Read", file_path=str(path)) for path in (home / ".npmrc", tmp_path / "plans.md", skill / ".env")),
        call("Write", file_path=str(home / ".bashrc"), content="changed"),
        call("Write", file_path=str(skill / "new.md"), content="changed"),
        {"say": "Read."},
        DONE,
    ]
    (tmp_path / "allow.yaml").write_text("- {when_tool: '*', decide: allow}")
    follow_up = f"/report Also @{home}/notes/tax and @{tmp_path}/plans.md"
    _, model = finished_run(askgate, turns, "--answer-policy", "allow.yaml", "--follow-up", follow_up)
    assert f"{THEIR_OUTPUT}shared" in model.received
    assert leaks(model.requests) == set()
    assert [path for path in (home / ".bashrc", skill / "new.md") if path.exists()] == []


def test_a_recording_and_its_checks_have_the_toolchains_and_no_secret(askgate, home, tmp_path):
    command = f"{USE_THEM}; cat {' '.join(f'{home}/{name} ~/{name}' for name in SECRETS)} || env"
    check = {"command": {"run": command, "contains": THEIR_OUTPUT}}
    turns = [call("Read", file_path=str(home / ".npmrc")), {"shell": command}, {"say": "{{last_result}}"}]
    scenario = write_project(tmp_path, turns, answers=[{"when_tool": "*", "decide": "allow"}], **{"assert": [check]})
    before = contents(home)
    result = askgate("--run-dir", "runs", "record", scenario, "--output-format", "json").result
    assert result["finalMessage"].startswith(THEIR_OUTPUT)
    assert [call.split()[0] for call in result["refusedUnasked"]] == ["Read"]
    askgate("replay", "cassettes")
    assert leaks((tmp_path / "cassettes/report.cassette.json").read_text()) == set()
    assert contents(home) == before


def test_a_command_that_fails_on_a_hidden_path_names_add_dirs(askgate, home, tmp_path):
    turns, checks = [{"shell": f"cat {home}/notes/tax"}, DONE], {"assert": [{"command": {"run": f"ls {home}/notes"}}]}
    result = askgate("run", write_project(tmp_path, turns, **checks), "--output-format", "json", code=1).result
    assert f"{home}/notes/tax is hidden" in result["warnings"][0]
    assert "session.add_dirs" in result["verdict"]["failures"][0]["message"]
    session = {"skills": {"local": ["report"]}, "add_dirs": [str(home / "notes")]}
    scenario = write_project(tmp_path, turns, session=session, **checks)
    assert askgate("run", scenario, "--output-format", "json").result["warnings"] == []


def test_without_a_sandbox_no_command_reads_the_users_files_or_variables(askgate, home):
    commands = (f"cat {home}/.npmrc", "cat ~/.pgpass", "env", "printenv SHOP_DATABASE", "echo $SHOP_DATABASE", "ps eww")
    _, model = finished_run(askgate, [*({"shell": text} for text in commands), DONE], env={"ASKGATE_SANDBOX": "off"})
    assert leaks(model.requests) == set()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--setup", "touch outputs/made"], "a set-up could change your files"),
        (["--answer-policy", "allow.yaml"], "allows shell commands"),
        (["--permission-mode", "bypassPermissions", "--allow-ungated"], "allows shell commands"),
    ],
)
def test_what_would_run_unconfined_is_refused_until_it_is_allowed(askgate, tmp_path, flags, message):
    (tmp_path / "allow.yaml").write_text("- {when_tool: Bash, when_input: {command: touch}, decide: allow}")
    turns, off = [{"shell": "touch outputs/made"}, DONE], {"ASKGATE_SANDBOX": "off", "IS_SANDBOX": "1"}
    done, model = finished_run(askgate, turns, *flags, env=off, code=2)
    assert (message in done.json["error"]["message"], model.requests) == (True, [])
    done, _ = finished_run(askgate, turns, *flags, "--allow-unsandboxed", env=off)
    assert Path(done.result["outDir"], "work/outputs/made").exists()


@pytest.mark.hosts
@pytest.mark.parametrize("agent", ["codex", "opencode", "gemini", "qwen", "kimi"])
def test_another_agent_has_the_same_view(askgate, home, tmp_path, agent):
    # Codex's shell is a login shell, which sets PATH anew.
    probe = f"PATH={os.environ['PATH']}; {USE_THEM}; cat {home}/.npmrc {tmp_path}/plans.md; touch {home}/new; true"
    command = f"sh {write_files(write_skill(tmp_path), {'probe': probe})}/probe"
    script = write_script(
        write_files(tmp_path, {"plans.md": "private-plans"}), [{"shell": command}, {"say": "{{last_result}}"}]
    )
    (tmp_path / "allow.yaml").write_text("- {when_tool: Bash, decide: allow}")
    arguments = ("--run-dir", "runs", "skill", write_skill(tmp_path), "Go.", "--agent", agent, "--model-script", script)
    env, before = {"PATH": f"{ROOT}/.hosts/bin:{os.environ['PATH']}"}, contents(home)
    arguments += ("--answer-policy", "allow.yaml")
    assert "--allow-unsandboxed" in askgate(*arguments, env=env, code=2).stderr
    said = askgate(*arguments, "--allow-unsandboxed", "--output-format", "json", env=env).result["finalMessage"]
    assert (THEIR_OUTPUT in said, leaks(said), contents(home) == before) == (True, set(), True)
