"""Making a workspace from the user's project, so that nothing in the copy leads back to the original."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from askgate.errors import UsageError
from askgate.harness.inputs import Project
from askgate.harness.runs.copying import Copier
from askgate.harness.runs.git import GitError, git

_NO_PUSH = "/dev/null/askgate-does-not-push"
# askgate and git write to these, so a link among them that leads out would carry the writes out too.
_WRITTEN = (
    *("outputs", "uploads", ".git", ".gitignore", ".forge", "AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"),
    *(".agents", ".claude", ".codex", ".gemini", ".kimi-code", ".opencode", ".qwen"),
)
_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"


class CopiedProject(NamedTuple):
    warnings: list[str]
    changed_links: list[str]  # By their paths from the workspace.


def commit_of(project: Project) -> str:
    """The commit that the project's `ref` names."""
    source = Path(project.source)
    try:
        git(source, "rev-parse", "--git-dir")
    except GitError as error:
        hint = "Name the repository's top folder, or leave out `ref` to copy the folder as it is."
        raise UsageError(f"the project {source} has a `ref`, but {error.message}", hint) from None
    try:
        return git(source, "rev-parse", "--verify", "--end-of-options", f"{project.ref}^{{commit}}")
    except GitError:
        hint = "Name a branch, tag or commit that `git log` knows there. A shallow clone may need `git fetch`."
        raise UsageError(f"the project {source} has no commit {project.ref!r}", hint) from None


def copy_project(project: Project, workspace: Path, copier: Copier) -> CopiedProject:
    source, warnings = Path(os.path.realpath(project.source)), []
    if project.ref:
        warnings = list(_check_out(source, commit_of(project), _branch(source, project.ref), workspace))
        links = [(source / path, workspace / path) for path in _committed(workspace, _LINK_MODE)]
        copier.remove_left_out(source, workspace)
    else:
        copier.copy(source, workspace)
        for original, copy in list(copier.git_entries):
            _detach_repository(original, copy, workspace, copier)
        links = copier.links
    changed = []
    for original, copy in links:  # The list grows where a link gives way to a folder.
        if copy.is_symlink():
            written = os.readlink(copy)
            _redirect(original, copy, source, workspace, copier)
            if not copy.is_symlink() or os.readlink(copy) != written:
                changed.append(str(copy.relative_to(workspace)))
    return CopiedProject(warnings, changed)


def _branch(source: Path, ref: str) -> str:
    name = git(source, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", ref)
    return name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else "main"


def _check_out(source: Path, commit: str, branch: str, target: Path) -> Iterator[str]:
    """A fetch, since a clone would share files with the original, name it as a remote and bring later commits."""
    target.mkdir(parents=True, exist_ok=True)
    git(target, "init", "--quiet", "--template=", f"--initial-branch={branch}")
    (target / ".git/hooks").mkdir()
    flags = ("--quiet", "--update-head-ok", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules")
    git(target, "-c", "core.logAllRefUpdates=false", "fetch", *flags, source, f"{commit}:refs/heads/{branch}")
    git(target, "-c", "core.autocrlf=false", "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
    for path, pinned in _committed(target, _SUBMODULE_MODE).items():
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
    git_dir = _git_dir(copy)
    if not git_dir.is_relative_to(workspace) or not git_dir.is_dir():
        copy.unlink()
        if not ((own := _git_dir(original)) / "HEAD").is_file():
            return
        _copy_repository(own, git_dir := copy, copier)
    config = git_dir / "config"
    if not (git_dir / "HEAD").is_file() or not config.is_file():
        return
    if config.is_symlink():
        config.unlink()
        copier.copy(_git_dir(original) / "config", config)
    shutil.rmtree(git_dir / "worktrees", ignore_errors=True)  # They name the user's other working folders.
    _isolate_config(config, workspace.parent, is_own_folder=git_dir == copy)


def _git_dir(dot_git: Path) -> Path:
    pointer = os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir:").strip() if dot_git.is_file() else ".git"
    return Path(os.path.realpath(dot_git.parent / pointer))


def _copy_repository(own: Path, target: Path, copier: Copier) -> None:
    """A worktree has a few files of its own, and shares the rest with the main one."""
    shared = own / os.fsdecode((own / "commondir").read_bytes()).strip() if (own / "commondir").is_file() else own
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
        if name in ("commit.gpgsign", "tag.gpgsign"):  # The run has no key to sign with.
            edit("--unset-all", name)
        elif name.startswith("remote.") and name.endswith(".url"):
            edit("--replace-all", f"{name.removesuffix('url')}pushurl", _NO_PUSH)


def _redirect(original: Path, link: Path, source: Path, workspace: Path, copier: Copier) -> None:
    """A link into the project leads into its copy. One that leads out still leads to the same file."""
    written = os.readlink(link)
    if not os.path.isabs(written) and Path(os.path.realpath(link)).is_relative_to(workspace):
        return
    end = Path(os.path.realpath(original.parent / written))
    link.unlink()
    if end.is_relative_to(source):
        link.symlink_to(os.path.relpath(workspace / end.relative_to(source), link.parent))
    elif link.relative_to(workspace).parts[0] not in _WRITTEN:
        link.symlink_to(written if os.path.isabs(written) else end)
    elif end.exists() and not any(path.is_relative_to(end) for path in (source, original, workspace)):
        copier.copy(end, link)
