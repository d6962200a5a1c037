"""The scripted model under each of the other real hosts, run headlessly."""

import subprocess

import pytest

from tests.kit.hosts import HOSTS, host_environment
from tests.kit.model import scripted_model

pytestmark = pytest.mark.hosts

HEADLESS = {
    "opencode": "opencode run",
    "codex": "codex exec --skip-git-repo-check --sandbox danger-full-access",
    "gemini": "gemini --yolo -p",
    "qwen": "qwen --yolo -p",
    "kimi": "kimi -p",
    "hermes": "hermes -z",
}


def run(host, script, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    with scripted_model(script, project) as model:
        finished = subprocess.run(
            [*HEADLESS[host].split(), "Go"],
            cwd=project,
            env=host_environment(host, tmp_path / "home", project, model.url),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
    return model, finished


@pytest.mark.parametrize("host", HOSTS)
def test_a_shell_turn_runs_and_its_result_comes_back(host, tmp_path):
    turns = [{"say": "Working.", "shell": "echo $((6 * 7))x"}, {"say": "{{last_user}} got {{last_result}}"}]
    model, finished = run(host, {"turns": turns}, tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert "Go got" in finished.stdout
    assert "42x" in finished.stdout
    assert (model.calls, model.failure) == (2, None)


@pytest.mark.parametrize("host", HOSTS)
def test_a_script_that_runs_out_is_not_asked_again(host, tmp_path):
    model, _ = run(host, {"turns": [{"shell": "echo hi"}]}, tmp_path)
    assert "has no turn 2" in model.failure
    assert sum(len(each.exchanges) == 2 for each in model.conversations if each.tools) == 1
