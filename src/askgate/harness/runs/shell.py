"""Running one of the author's shell commands to its end."""

import os
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from askgate.harness.runs import interrupts
from askgate.support.files import MIB
from askgate.support.posix import wait_ready
from askgate.support.process_tree import ProcessTree

MAX_OUTPUT = MIB
_ONE_STREAM_NO_INPUT = ("/bin/sh", "-c", 'exec "$@" 2>&1 </dev/null', "sh")
_EXIT_CHECK_S = 0.05


class CommandResult(NamedTuple):
    exit_code: int | None  # None if its time ran out.
    output: str  # Both streams together.
    is_cut: bool  # Only the last `MAX_OUTPUT` bytes are kept.


def shell_command(text: str) -> list[str]:
    return [shutil.which("bash") or "/bin/sh", "-c", text]


def run_to_end(command: Sequence[str], environment: Mapping[str, str], folder: Path, seconds: float) -> CommandResult:
    """Whatever it leaves running is stopped."""
    tree = ProcessTree([*_ONE_STREAM_NO_INPUT, *command], env=environment, cwd=folder)
    deadline, output, is_cut = time.monotonic() + seconds, bytearray(), False
    code = None
    try:
        while (left := deadline - time.monotonic()) > 0:
            interrupts.raise_if_interrupted()
            exited = tree.exited.is_set()  # A process in the background can keep the pipe open.
            ready = wait_ready(0 if exited else min(left, _EXIT_CHECK_S), [tree.stdout.fileno()])
            if chunk := os.read(tree.stdout.fileno(), MAX_OUTPUT) if ready else b"":
                output += chunk
                is_cut |= len(output) > MAX_OUTPUT
                del output[:-MAX_OUTPUT]
            if exited:  # All that it wrote was in the pipe, and one read empties that.
                code = tree.process.returncode
                break
            if ready and not chunk:
                tree.exited.wait(_EXIT_CHECK_S)
    finally:
        tree.stop()
        tree.stdout.close()
    return CommandResult(128 - code if code and code < 0 else code, output.decode(errors="replace"), is_cut)
