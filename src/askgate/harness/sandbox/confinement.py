"""Confining a command with the tools of the agent's own sandbox: bubblewrap on Linux, Seatbelt on macOS."""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.harness.sandbox.view import Hidden

# Git would later run what these name, outside any sandbox.
_READ_ONLY = (".git/config", ".git/hooks")
_BUBBLEWRAP = (
    *("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    # Services such as Docker have their sockets here, and a read-only disk does not stop a connection.
    *("--tmpfs", "/run", "--ro-bind-try", "/run/current-system", "/run/current-system"),
)


def confined(command: Sequence[str], workspace: Path, temporary: Path, hidden: Hidden) -> list[str]:
    """It has no network, and can write only to the workspace and the temporary folder."""
    read_only = [path for name in _READ_ONLY if os.path.exists(path := workspace / name) and path.resolve() == path]
    if sys.platform == "darwin":
        return ["/usr/bin/sandbox-exec", "-p", "\n".join(_profile([workspace, temporary], read_only, hidden)), *command]
    program = shutil.which("bwrap") or "bwrap"  # From our own PATH: the run's may start in the workspace.
    mounts = _mounts([workspace, temporary], read_only, hidden)
    return [program, *_BUBBLEWRAP, *mounts, "--chdir", str(workspace), *command]


def _mounts(writable: list[Path], read_only: list[Path], hidden: Hidden) -> Iterator[str]:
    """Outer paths come first, since a later mount covers an earlier one."""
    mounts = {path: ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull) for path in hidden.paths}
    mounts |= {path: ("--ro-bind-try", str(path)) for path in (*hidden.readable, *read_only)}
    mounts |= {path: ("--bind", str(path)) for path in writable}
    for path in sorted(mounts):
        yield from (*mounts[path], str(path))


def _profile(writable: list[Path], read_only: list[Path], hidden: Hidden) -> Iterator[str]:
    """The last rule that matches decides."""

    def rule(verdict: str, path: Path) -> str:
        return f"({verdict} (subpath {json.dumps(str(path), ensure_ascii=False)}))"

    yield from ("(version 1)", "(allow default)", "(deny network*)", "(deny file-write*)")
    yield from (rule("allow file-write*", path) for path in (Path("/dev"), *writable))
    yield from (rule("deny file-write*", path) for path in read_only)
    for path in sorted((*hidden.paths, *hidden.readable)):
        yield rule("deny file-read-data" if path in hidden.paths else "allow file-read-data", path)
