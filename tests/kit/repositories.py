"""Projects and git repositories as a user has them."""

import os
import subprocess
from pathlib import Path

from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.workspace import Workspace
from askgate.harness.spec import RunSpec

_AS_A_USER = ("-c", "user.name=A", "-c", "user.email=a@example.test", "-c", "protocol.file.allow=always")


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", "-C", folder, *_AS_A_USER, *arguments], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return (done.stdout if check else done.stdout + done.stderr).strip()


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def commit(folder, files, message="start"):
    """It makes the repository if need be."""
    write_files(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "trunk")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return folder


def contents(*folders):
    """Every byte below them, git's own too."""
    paths = (Path(top, name) for folder in folders for top, _, names in os.walk(folder) for name in names)
    return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in paths}


def prepared(runs_root, **options):
    """A run's folder and workspace, as they are when the agent would start."""
    folder = RunFolder.create(runs_root, "one")
    workspace = Workspace(folder, RunSpec(name="one", prompt="Go.", **options))
    workspace.prepare()
    return folder, workspace
