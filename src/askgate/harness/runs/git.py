"""Calling git, and making it work in a workspace with no set-up.

There it is called only before the agent starts. After that the repository's config could name any program.
"""

import os
import re
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.sandbox.variables import git_folder, outside_any_repository
from askgate.support.text import one_line

_CONFIG = """\
[user]
\tname = askgate
\temail = askgate@example.invalid
[init]
\tdefaultBranch = main
\ttemplateDir = "{template}"
[gc]
\tauto = 0
"""
SUBMODULE_MODE = "160000"
_NO_PROGRAMS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false")


class GitError(UsageError):
    def __init__(self, command: str, folder: Path, said: str) -> None:
        super().__init__(f"`git {command}` failed in {folder}: {said}", "Check the project with `git status`.")
        self.said = said


def git(folder: Path, *arguments: str | Path, input: str = "", **variables: str) -> str:
    """What it printed. It looks for no repository above `folder`, unless `variables` say so."""
    ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(os.path.realpath(folder))}
    try:
        done = subprocess.run(
            ["git", "-C", folder, "--literal-pathspecs", *_NO_PROGRAMS, *arguments],
            env=outside_any_repository(os.environ) | ceiling | variables,
            input=os.fsencode(input),
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise UsageError(f"this needs git, which does not start: {error.strerror}", "Install git.") from None
    if done.returncode:
        raise GitError(str(arguments[0]), folder, one_line(done.stderr.decode(errors="replace"), 400))
    return os.fsdecode(done.stdout).removesuffix("\n")


def commit_at(repository: Path, ref: str) -> str:
    """The commit that a branch, a tag or any other name stands for. Raises `GitError` if there is none."""
    return git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")


def committed_files(repository: Path, ref: str) -> dict[str, str]:
    """The digests of a commit's files, and the commit itself, since the model can read its history."""
    try:
        commit = commit_at(repository, ref)
        entries = [entry.partition("\t") for entry in git(repository, "ls-tree", "-rz", commit).split("\0") if entry]
    except (UsageError, ValueError):
        return {"its commit": "missing"}
    return {"its commit": commit} | {name: about.split()[2][:16] for about, _, name in entries}


def configure_git(private_dir: Path) -> None:
    """Give an author, and a template that carries what is to be ignored into a repository that is made later."""
    template = git_folder(private_dir) / "template"
    (template / "hooks").mkdir(parents=True)
    quoted = str(template).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    template.with_name("config").write_bytes(os.fsencode(_CONFIG.format(template=quoted)))


def ignore(workspace: Path, private_dir: Path, paths: Iterable[str], *, folders_too: bool = True) -> None:
    """Have the workspace's repository ignore these paths, also if it is made later."""
    patterns = ["/" + re.sub(r"[*?\[\\ ]", r"\\\g<0>", path) for path in paths]
    patterns += [] if folders_too else [f"!{pattern}/" for pattern in patterns]
    for git_dir in (git_folder(private_dir) / "template", *([workspace / ".git"] if _is_repository(workspace) else [])):
        (git_dir / "info").mkdir(exist_ok=True)
        with (git_dir / "info/exclude").open("ab") as file:
            file.write(os.fsencode("".join(f"\n{pattern}\n" for pattern in patterns)))


def keep_from_git(workspace: Path, private_dir: Path, paths: Collection[str]) -> list[str]:
    """Have git overlook what askgate did to these paths. Returns the files among them that it tracks."""
    ignore(workspace, private_dir, paths)
    return _overlook(workspace, paths) if _is_repository(workspace) else []


def _overlook(workspace: Path, paths: Collection[str]) -> list[str]:
    if tracked := _tracked_among(workspace, paths):
        git(workspace, "update-index", "-z", "--skip-worktree", "--stdin", input="\0".join(tracked))
    return tracked


def forget(top: Path, paths: Collection[Path]) -> None:
    """Rewrite each repository in a copy as if it had never held these paths. Every commit stays, with its message."""
    rewritten: list[Path] = []
    for folder in sorted({up for path in paths for up in path.parents if up.is_relative_to(top)}, reverse=True):
        own = git_dir_of(folder / ".git")
        if own.is_relative_to(os.path.realpath(top)) and (own / "HEAD").is_file():
            is_rewritten = _forget(folder, _below(folder, paths))
            _overlook(folder, _below(folder, rewritten))  # A submodule's commit is no longer the one that it names.
            rewritten += [folder] * is_rewritten


def git_dir_of(dot_git: Path) -> Path:
    """The folder that a `.git` is, or points to."""
    pointer = os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir:").strip() if dot_git.is_file() else ".git"
    return Path(os.path.realpath(dot_git.parent / pointer))


def _below(folder: Path, paths: Iterable[Path]) -> list[str]:
    return [str(path.relative_to(folder)) for path in paths if folder in path.parents]


def _forget(copy: Path, paths: Collection[str]) -> bool:
    """Whether the repository held any of the paths."""
    if not (_tracked_among(copy, paths) or git(copy, "log", "--all", "-1", "--format=%H", "--", *paths)):
        return False
    others = [".", *(f":(exclude,literal){path}" for path in paths)]
    flags = ("--all", "--no-data", "--full-history", "--sparse", "--reencode=no", "--signed-tags=strip")
    history = git(copy, "--no-literal-pathspecs", "fast-export", *flags, "--", *others)
    git(copy, "fast-import", "--force", "--quiet", input=f"{history}\n")
    git(copy, "rm", "-rqf", "--cached", "--ignore-unmatch", "--", *paths)
    git(copy, "reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git(copy, "gc", "--quiet", "--prune=now")
    return True


def _tracked_among(workspace: Path, paths: Collection[str]) -> list[str]:
    """Git's files that are these paths, or lie below them."""
    if not paths:
        return []
    # Not as arguments: a project can have more links than a command line holds.
    named = set(paths)
    tracked = git(workspace, "ls-files", "-z").split("\0")[:-1]
    folders = tuple(f"{path}/" for path in named if not (workspace / path).is_symlink())
    return [path for path in tracked if path in named or path.startswith(folders)]


def _is_repository(workspace: Path) -> bool:
    return (workspace / ".git/HEAD").is_file() and not (workspace / ".git").is_symlink()


def _ask(folder: Path, *arguments: str) -> list[str]:
    """The entries that git lists for one of the user's folders. Outside a repository there are none."""
    if not any(os.path.lexists(up / ".git") for up in (folder, *folder.parents)):
        return []
    try:
        return git(folder, *arguments, GIT_CEILING_DIRECTORIES="").split("\0")[:-1]
    except UsageError:
        return []


def tracked_files(folder: Path) -> frozenset[Path]:
    return frozenset(folder / name for name in _ask(folder, "ls-files", "-z", "--recurse-submodules"))


def ignored_files(folder: Path) -> set[Path]:
    """The files and whole folders below `folder` that git ignores."""
    names = _ask(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {folder / name for name in names}


def untracked_folders(folder: Path) -> list[Path]:
    return [folder / name for name in _ask(folder, "ls-files", "-z", "--others", "--directory") if name.endswith("/")]


def submodules(folder: Path) -> list[Path]:
    """Those below `folder` that are checked out."""
    entries = (entry.partition("\t") for entry in _ask(folder, "ls-files", "-z", "--stage"))
    paths = (folder / name for about, _, name in entries if about.startswith(SUBMODULE_MODE))
    return [path for path in paths if (path / ".git").exists()]


def working_trees(folder: Path) -> list[Path]:
    """The top folders of the repository that `folder` lies in: its main one, and its worktrees."""
    entries = _ask(folder, "worktree", "list", "--porcelain", "-z")
    trees = [Path(entry.removeprefix("worktree ")) for entry in entries if entry.startswith("worktree ")]
    return [tree for tree in trees if not Path.home().is_relative_to(tree)]  # Some keep their home folder in git.
