"""Making a workspace from the user's project, so that nothing in the copy leads back to the original."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.inputs import Project
from askgate.harness.runs.copying import Copier
from askgate.harness.runs.git import SUBMODULE_MODE, GitError, commit_at, git, git_dir_of

_NO_PUSH = "/dev/null/askgate-does-not-push"
_NEEDS_A_LOGIN = (
    r"(?:commit|tag)\.gpgsign|credential\..+|http\.(?:.+\.)?extraheader|include(?:if\..+)?\.path"
    r"|.+\.\w*(?:token|pass)\w*"
)
_LINK_MODE = "120000"


def commit_of(project: Project) -> str:
    """The commit that the project's `ref` names."""
    source = Path(project.source)
    try:
        git(source, "rev-parse", "--git-dir")
    except GitError as error:
        hint = "Name the repository's top folder, or leave out `ref` to copy the folder as it is."
        raise UsageError(f"the project {source} has a `ref`, but {error.message}", hint) from None
    try:
        return commit_at(source, str(project.ref))
    except GitError:
        hint = "Name a branch, tag or commit that `git log` knows there. A shallow clone may need `git fetch`."
        raise UsageError(f"the project {source} has no commit {project.ref!r}", hint) from None


def copy_project(project: Project, workspace: Path, copier: Copier) -> list[str]:
    """Copy the project as it is, or check out its `ref`. Returns the warnings."""
    if project.snapshot or not project.ref:
        copier.copy(Path(project.snapshot or project.source), workspace)
        return []
    source = Path(os.path.realpath(project.source))
    warnings = list(_check_out(source, commit_of(project), _branch(source, project.ref), workspace))
    copier.adopt(source, workspace, _committed(workspace, _LINK_MODE))
    return warnings


def detach_repositories(workspace: Path, copier: Copier) -> None:
    """Make each repository that was copied one of its own."""
    while copier.git_entries:
        original, copy = copier.git_entries.pop(0)
        if os.path.lexists(copy):
            _detach_repository(original, copy, workspace, copier)


def _branch(source: Path, ref: str) -> str:
    name = git(source, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", ref)
    return name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else "main"


def _check_out(source: Path, commit: str, branch: str, target: Path) -> Iterator[str]:
    """Checks a commit out by a fetch: a clone would share files, name the original and bring later commits."""
    target.mkdir(parents=True, exist_ok=True)
    git(target, "init", "--quiet", "--template=", f"--initial-branch={branch}")
    (target / ".git/hooks").mkdir()
    flags = ("--quiet", "--update-head-ok", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules")
    git(target, "-c", "core.logAllRefUpdates=false", "fetch", *flags, source, f"{commit}:refs/heads/{branch}")
    git(target, "-c", "core.autocrlf=false", "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
    for path, pinned in _committed(target, SUBMODULE_MODE).items():
        try:
            git(source / path, "cat-file", "-e", pinned)
        except GitError:
            yield f"the submodule {path} is empty, since {source / path} lacks its commit; run `git submodule update`"
        else:
            yield from _check_out(source / path, pinned, "main", target / path)


def _committed(repository: Path, mode: str) -> dict[str, str]:
    """The object of each entry with this mode, by its path."""
    entries = (line.split("\t", 1) for line in git(repository, "ls-files", "--stage", "-z").split("\0")[:-1])
    return {path: about.split()[1] for about, path in entries if about.startswith(mode)}


def _detach_repository(original: Path, copy: Path, workspace: Path, copier: Copier) -> None:
    """A worktree's or a submodule's `.git` only points to its repository. If that is outside, it is copied in."""
    git_dir = git_dir_of(copy)
    if not git_dir.is_relative_to(workspace) or not git_dir.is_dir():
        copy.unlink()
        if not ((own := git_dir_of(original)) / "HEAD").is_file():
            return
        _copy_repository(own, git_dir := copy, copier)
    config = git_dir / "config"
    if not (git_dir / "HEAD").is_file() or not config.is_file():
        return
    if config.is_symlink():
        config.unlink()
        copier.copy(git_dir_of(original) / "config", config)
    _copy_borrowed_objects(_shared_dir(git_dir_of(original)) / "objects", git_dir / "objects", copier)
    shutil.rmtree(git_dir / "worktrees", ignore_errors=True)  # They name the user's other working folders.
    _isolate_config(config, workspace.parent, is_own_folder=git_dir == copy)


def _shared_dir(own: Path) -> Path:
    """Where the repository lies. A worktree has only a few files of its own."""
    return own / os.fsdecode((own / "commondir").read_bytes()).strip() if (own / "commondir").is_file() else own


def _copy_borrowed_objects(objects: Path, target: Path, copier: Copier) -> None:
    """A clone that was made with `--shared` or `--reference` reads another repository's objects."""
    if (alternates := objects / "info/alternates").is_file():
        for lender in (objects / line for line in os.fsdecode(alternates.read_bytes()).splitlines()):
            if (lender / "pack").is_dir():
                copier.copy(lender, target)
                _copy_borrowed_objects(lender, target, copier)
        (target / "info/alternates").unlink(missing_ok=True)


def _copy_repository(own: Path, target: Path, copier: Copier) -> None:
    shared = _shared_dir(own)
    names = ("objects", "refs", "packed-refs", "reftable", "config", "hooks", "info", "shallow", "lfs")
    for name in names:
        if (shared / name).exists():
            copier.copy(shared / name, target / name)
    for path in (own / "HEAD", own / "index", *own.glob("sharedindex.*")):
        if path.exists():
            copier.copy(path, target / path.name)


def _isolate_config(config: Path, neutral_folder: Path, *, is_own_folder: bool) -> None:
    def edit(*arguments: str) -> str:
        # Inside the repository, git would first look for the working folder that the config still names.
        return git(neutral_folder, "config", "--file", config, *arguments)

    names = set(edit("--list", "--name-only").splitlines())
    if is_own_folder:
        edit("core.bare", "false")
        if "core.worktree" in names:
            edit("--unset-all", "core.worktree")
    for name in names:
        if re.fullmatch(_NEEDS_A_LOGIN, name):
            edit("--unset-all", name)
        elif name.startswith("remote.") and name.endswith(".url"):
            edit("--replace-all", f"{name.removesuffix('url')}pushurl", _NO_PUSH)
    config.write_bytes(re.sub(rb"(https?://)[^/\s]+@", rb"\1", config.read_bytes()))  # A token in an address.
