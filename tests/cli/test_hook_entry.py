"""No command that a hook runs can exit with a code that a host takes as "block"."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from askgate.sensor import hosts
from askgate.sensor.install.host_site import HostSite
from askgate.sensor.install.json_hooks import JsonHooks
from askgate.sensor.install.text_hooks import TomlHooks
from tests.kit import BIN
from tests.kit.ledgers import change_path, claude_call, make_project, write_ledger

GATE = "clarify-gate --hook claude"
WITNESS = "clarify-witness --hook claude --when after"
each_command = pytest.mark.parametrize("command", [GATE, WITNESS])


@pytest.fixture
def root(tmp_path):
    write_ledger(change_path(make_project(tmp_path)), "Which auth model?")
    return tmp_path


def shell(command, root, stdin=None, **options):
    stdin = claude_call(root, {"Which?": "This"}).encode() if stdin is None else stdin
    done = subprocess.run(["/bin/sh", "-c", command], cwd=root, input=stdin, capture_output=True, **options)
    assert done.returncode in (0, 1), done.stderr
    assert b"Traceback" not in done.stderr
    return done


@each_command
@pytest.mark.parametrize("flags", ["--frmat json", "--hook", "--hook nobody", "stray", "--format=xml", "--strict=1"])
def test_a_bad_flag_is_explained(root, command, flags):
    done = shell(f"askgate {command} {flags}", root)
    assert done.returncode == 1
    assert done.stderr.startswith(b"clarify-")


@pytest.mark.parametrize("garbage", [b"", b"\xff\xfe\0", b"[]", b"{", b"[" * 100_000], ids=range(5))
def test_garbage_on_stdin_is_reported_and_changes_are_still_read(root, garbage):
    warning = json.loads(shell(f"askgate {GATE}", root, garbage).stdout)["systemMessage"]
    assert "Which auth model?" in warning
    assert "no readable payload" in warning
    assert b"no readable payload" in shell(f"askgate {WITNESS}", root, garbage).stderr


@each_command
@pytest.mark.parametrize("streams", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams(root, command, streams):
    shell(f"askgate {command} {streams}", root)


@pytest.mark.slow
def test_output_that_nobody_reads_and_input_that_never_ends(root):
    gone, output = os.pipe()
    os.close(gone)
    with subprocess.Popen(["askgate", *GATE.split()], cwd=root, stdin=subprocess.PIPE, stdout=output) as hook:
        assert hook.wait(120) == 0
    os.close(output)


@each_command
def test_a_working_folder_that_is_gone(root, command):
    shell(f"mkdir gone && cd gone && rmdir ../gone && askgate {command}", root, b'{"tool_name": "x"}')


@each_command
def test_ledgers_that_cannot_be_read(root, command):
    change_path(root).write_bytes(b"\xff\0")
    (root / ".forge/clarify/sessions/s1.yaml").mkdir(parents=True)
    done = shell(f"askgate {command}", root)
    assert b"s1.yaml" in done.stdout + done.stderr


def test_a_read_only_project_is_still_warned_about(root):
    # Root ignores file modes unless it gives up that right.
    plain_user = "setpriv --bounding-set -dac_override " if os.geteuid() == 0 else ""
    (root / ".forge").chmod(0o555)
    assert b"Which auth model?" in shell(f"{plain_user}askgate {GATE}", root).stdout
    assert b"cannot write" in shell(f"{plain_user}askgate {WITNESS}", root).stderr
    assert shell(f"{plain_user}askgate clarify-witness --hook claude --when prompt", root).returncode == 0


@each_command
@pytest.mark.parametrize("fault", ["ZeroDivisionError", "KeyboardInterrupt", "MemoryError", "SystemExit(2)"])
def test_an_internal_error(root, command, fault):
    (root / "faulty.py").write_text(
        "import askgate.cli, askgate.sensor.ledger.plain_layout\n"
        f"def fail(*_): raise {fault}\n"
        "askgate.sensor.ledger.plain_layout.parse = askgate.sensor.ledger.plain_layout.spell = fail\n"
        "raise SystemExit(askgate.cli.main())\n"
    )
    done = shell(f"'{sys.executable}' faulty.py {command}", root)
    assert done.returncode == 1
    assert b"nothing was checked" in done.stderr


def installed_commands(project, program=None):
    def commands_in(data):
        if isinstance(data, dict) and "command" in data:
            return [data["command"]]
        parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else []
        return [command for part in parts for command in commands_in(part)]

    pieces = [p for host in hosts.every() for p in HostSite(host, project, Path.cwd(), program=program).pieces]
    found = commands_in([p.hooks for p in pieces if isinstance(p, JsonHooks)])
    found += commands_in([p.tables for p in pieces if isinstance(p, TomlHooks)])
    assert len(found) >= 16
    return found


@pytest.mark.parametrize("remains", [None, "#!/gone/python\n", "#!/bin/sh\nexit 2\n", "#!/bin/sh\nkill -9 $$\n"])
def test_no_installed_hook_blocks_once_askgate_is_removed_or_broken(root, remains):
    program = root / "bin/askgate"
    if remains:
        program.parent.mkdir()
        program.write_text(remains)
        program.chmod(0o755)
    for command in installed_commands(None, str(program)):
        assert shell(command, root).returncode == 1
    for command in installed_commands(root):
        done = shell(command, root, env={"PATH": str(program.parent)})
        if not remains:
            assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_users_hook_works_off_the_path_from_a_folder_with_a_space(root):
    program = root / "it's my tools/askgate"
    program.parent.mkdir()
    shutil.copy(BIN / "askgate", program)
    subprocess.run([program, "install", "--host", "claude"], check=True, capture_output=True)
    command = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert "my tools" in command
    assert b"Which auth model?" in shell(command, root, env={"PATH": "/nowhere"}).stdout
