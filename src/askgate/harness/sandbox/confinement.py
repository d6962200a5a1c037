"""Confining a process with the tools of the agent's own sandbox: bubblewrap on Linux, Seatbelt on macOS."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from askgate.harness.sandbox.view import View, real

NO_NESTING = "bubblewrap starts, but may not make the nested namespace that each command's `apply-seccomp` needs"
_ALLOW_NESTING = (
    "On Ubuntu 25.04 and later, AppArmor forbids it. Run: sudo apparmor_parser -R /etc/apparmor.d/bwrap-userns-restrict"
    " && sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
)
_INSTALL = (
    "Install bubblewrap and socat, and allow user namespaces. "
    "On Ubuntu, run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
)
# Git would later run what these name, outside any sandbox.
_READ_ONLY = (".git/config", ".git/hooks")
_BUBBLEWRAP = (
    *("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)


def why_no_sandbox() -> str | None:
    """What keeps the sandbox from working, or None if it works."""
    if os.environ.get("ASKGATE_SANDBOX") == "off":
        return "ASKGATE_SANDBOX is off"
    if sys.platform == "darwin":
        return None if shutil.which("sandbox-exec") else "sandbox-exec is missing"
    if missing := [name for name in ("bwrap", "socat") if not shutil.which(name)]:
        return f"{' and '.join(missing)} not found"
    return _try_bubblewrap()


def how_to_mend(problem: str) -> str:
    """What to do about a problem that `why_no_sandbox` names."""
    return _ALLOW_NESTING if problem.startswith(NO_NESTING) else _INSTALL


def why_agents_are_unconfined() -> str | None:
    """What keeps askgate from confining a whole agent, or None if it can."""
    return "macOS cannot put one sandbox inside another" if sys.platform == "darwin" else why_no_sandbox()


@cache
def _try_bubblewrap() -> str | None:
    """Why bubblewrap cannot confine a command. Containers and some distributions forbid the namespaces it needs."""

    def failure(*command: str) -> str | None:
        line = ["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", *command]
        tried = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        return None if tried.returncode == 0 else tried.stderr.strip() or f"exit code {tried.returncode}"

    # Claude Code's `apply-seccomp` makes a second namespace inside the first, for each command.
    nested = ["unshare", "-Urm"] if shutil.which("unshare") else []
    if not (said := failure(*nested, "true")):
        return None
    return f"bubblewrap cannot start: {said}" if failure("true") else f"{NO_NESTING}: {said}"


def git_programs(workspace: Path) -> list[Path]:
    """The paths by which the workspace's repository names programs."""
    return [path for name in _READ_ONLY if os.path.exists(path := workspace / name) and real(path) == path]


def confined(
    command: Sequence[str], view: View, folder: Path, *, read_only: Sequence[Path] = (), network: bool = False
) -> list[str]:
    """The command line that runs `command` in `folder`, where it can change only what the view has as writable."""
    if network:  # The resolver's file often lies in /run.
        view = view.showing([real("/etc/resolv.conf")])
    if sys.platform == "darwin":
        return ["/usr/bin/sandbox-exec", "-p", "\n".join(_profile(view, read_only, network)), *command]
    program = shutil.which("bwrap") or "bwrap"  # From our own PATH: the run's may start in the workspace.
    shared = ["--share-net"] if network else []
    return [program, *_BUBBLEWRAP, *shared, *_mounts(view, read_only), "--chdir", str(folder), *command]


def _mounts(view: View, read_only: Sequence[Path]) -> Iterator[str]:
    """Bubblewrap's arguments. Outer paths come first, since a later mount covers an earlier one."""
    hidden, readable = view.boundaries()
    mounts = {path: ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull) for path in hidden}
    if view.hides(home := real(Path.home())):  # Programs expect it to be there, even if it is empty.
        mounts.setdefault(home, ("--dir",))
    mounts |= {path: ("--ro-bind-try", str(path)) for path in (*readable, *read_only)}
    mounts |= {path: ("--bind-try", str(path)) for path in view.writable}
    for path in sorted(mounts):
        yield from (*mounts[path], str(path))
    for path in hidden:
        if mounts[path] == ("--tmpfs",) and path not in view.scratch:
            yield from ("--remount-ro", str(path))


def _profile(view: View, read_only: Sequence[Path], network: bool) -> Iterator[str]:
    """Seatbelt's rules. The last that matches decides."""

    def rule(action: str, path: Path) -> str:
        return f"({action} (subpath {json.dumps(str(path), ensure_ascii=False)}))"

    yield from ("(version 1)", "(allow default)", "(deny file-write*)", *([] if network else ["(deny network*)"]))
    yield from (rule("allow file-write*", path) for path in (Path("/dev"), *view.writable))
    yield from (rule("deny file-write*", path) for path in read_only)
    hidden, readable = view.boundaries()
    for path in sorted((*hidden, *readable)):
        yield rule("deny file-read-data" if path in hidden else "allow file-read-data", path)


if __name__ == "__main__":
    found = why_no_sandbox()
    sys.exit(found and f"There is no sandbox: {found}\n{how_to_mend(found)}")
