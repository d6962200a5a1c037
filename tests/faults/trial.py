"""One trial's folder, dice and processes. A trial has a process of its own, whose settings it changes."""

import ctypes
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil

import askgate
from tests.kit import BIN, isolated_environment

INVENTED, RECORD, HANG, TORN, OUTCOME = "invented answer", "record", "hang or leftover", "torn file", "wrong outcome"
LEAK = "held-back case shown"
PATIENCE_S = 60  # Beyond any timeout that is being tried. So long that only a hang, and no busy machine, uses it up.
_PR_SET_CHILD_SUBREAPER = 36


class Violation(Exception):
    pass


def require(condition, invariant, detail):
    if not condition:
        raise Violation(f"{invariant}: {detail}")


def await_true(condition, what, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        require(time.monotonic() < deadline, HANG, f"waited {seconds:g} s for {what}")
        time.sleep(0.01)
    return value


class Trial:
    def __init__(self, seed, folder):
        self.dice = Random(seed)
        self.folder = folder
        self.disk = folder / "disk"  # All that askgate writes and a fault may spoil.
        self.disk.mkdir()
        (folder / "tmp").mkdir()
        self.env = isolated_environment(folder / "home") | {
            "PYTHONPATH": str(Path(askgate.__file__).parents[1]),  # The same source as here, also if it is a copy.
            "TMPDIR": str(folder / "tmp"),
        }
        self.struck = False  # Whether the fault came before the work was over.
        self.answers = 0  # How many the model received.
        if sys.platform == "linux":  # Orphans become our children, so that none can hide.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def start(self, *arguments, under=(), cwd=None, stdin=subprocess.DEVNULL):
        """Start askgate, `under` one of the handicaps if given."""
        return subprocess.Popen(
            [*map(str, (*under, BIN / "askgate", *arguments))],
            cwd=cwd or self.folder,
            env=self.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def finish(self, process, timeout_s=0):
        """Wait for the process alone: one that it left behind may hold its pipes."""
        printed = {process.stdout: b"", process.stderr: b""}

        def has_ended():
            code = process.poll()
            for pipe in printed:  # A full one would stop the process.
                os.set_blocking(pipe.fileno(), False)
                printed[pipe] += pipe.read() or b""
            return code is not None

        with process.stdout, process.stderr:
            await_true(has_ended, f"the end of {process.args}", timeout_s + PATIENCE_S)
        stdout, stderr = (data.decode(errors="replace") for data in printed.values())
        require("Traceback" not in stderr and "a bug in askgate" not in stderr, OUTCOME, stderr)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def succeed(self, *arguments, **options):
        done = self.run(*arguments, **options)
        require(done.returncode == 0, OUTCOME, f"{arguments} exited {done.returncode}: {done.stderr}")
        return done

    def require_no_process_left(self):
        with suppress(Violation):
            await_true(lambda: not self.processes(), "", PATIENCE_S / 2)
        require(not (left := self.processes()), HANG, f"left behind: {left}")

    def processes(self):
        found = psutil.Process().children(recursive=True)
        if sys.platform != "linux":
            found += [p for p in psutil.process_iter(["cwd"]) if Path(p.info["cwd"] or "/").is_relative_to(self.folder)]
        return [process for process in found if _is_alive(process)]

    def clean_up(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()


def _is_alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
