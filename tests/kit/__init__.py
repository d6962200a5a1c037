"""What tests share: the real command, a clean environment and patient waiting."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from askgate.llm.claude_binary import bundled_claude, clean_environment

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
CLAUDE = bundled_claude() or str(ROOT / "tests/kit/not-installed")  # Only a test that starts it fails without it.
_SYSTEM_PATH = os.environ["PATH"]


def isolated_environment(home):
    return clean_environment(home) | {
        "PATH": f"{BIN}{os.pathsep}{_SYSTEM_PATH}",
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "ASKGATE_CLAUDE_BIN": CLAUDE,
        "CLAUDE_CODE_MAX_RETRIES": "2",  # By default a failing model is waited for three minutes.
    }


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def result(self):
        """The only result in the envelope."""
        (result,) = self.json["results"]
        return result


class Askgate:
    def __init__(self, cwd):
        self.cwd = cwd
        self._started = []

    def start(self, *arguments, env=None, cwd=None, stdin=subprocess.DEVNULL):
        process = subprocess.Popen(
            [BIN / "askgate", *map(str, arguments)],
            cwd=cwd or self.cwd,
            env=os.environ | (env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._started.append(process)
        return process

    def finish(self, process, code=0, input=None):
        """Wait for `process` and check its exit code, unless `code` is None."""
        stdout, stderr = process.communicate(input, timeout=180)
        assert "Traceback" not in stderr, stderr
        assert code is None or process.returncode == code, f"exit {process.returncode}\n{stderr}\n{stdout}"
        return Finished(process.args, process.returncode, stdout, stderr)

    def __call__(self, *arguments, code=0, input=None, **options):
        stdin = subprocess.DEVNULL if input is None else subprocess.PIPE
        return self.finish(self.start(*arguments, stdin=stdin, **options), code, input)

    def stop_all(self):
        for process in self._started:
            if process.poll() is None:
                process.terminate()
                process.communicate(timeout=30)
