"""Runs the steps of action.yml as GitHub's runner would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.kit import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}


class Ended(NamedTuple):
    code: int
    log: str
    summary: str
    outputs: dict


class Runner:
    def __init__(self, folder):
        self.workspace, self.temp = folder / "workspace", folder / "runner temp"
        self.workspace.mkdir()
        self.temp.mkdir()

    def step(self, name, inputs=None, env=None, prefix=()):
        given = {key: one["default"] for key, one in ACTION["inputs"].items()} | (inputs or {})
        known = {f"inputs.{key}": value for key, value in given.items()}
        known["steps.python.outputs.python-path"] = sys.executable
        script, summary, outputs = (self.temp / file for file in ("step.sh", "summary", "outputs"))
        script.write_text(_filled(STEPS[name]["run"], known))
        summary.write_text("")
        outputs.write_text("")
        variables = {
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_ENVIRONMENT": "github-hosted",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
        } | {key: _filled(value, known) for key, value in STEPS[name].get("env", {}).items()}
        done = subprocess.run(
            [*prefix, shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", script],
            cwd=self.workspace,
            env=os.environ | variables | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert "Traceback" not in done.stdout, done.stdout
        written = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        known = {f"steps.{name}.outputs.{key}": value for key, value in written.items()}
        shown = {key: _filled(one["value"], known) for key, one in ACTION["outputs"].items()} if written else {}
        return Ended(done.returncode, done.stdout, summary.read_text(encoding="utf-8"), shown)

    def use_this_environment(self):
        """In place of the step that installs, which needs a package index."""
        (self.temp / "askgate-venv").symlink_to(Path(sys.prefix))


def _filled(text, known):
    return re.sub(r"\$\{\{ *(\S+) *\}\}", lambda found: known[found[1]], text)
