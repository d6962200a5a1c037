"""Facts about a repository, read from `.git` directly: starting `git` would double a hook's time."""

import os


def git_folder(root: str) -> str | None:
    """The git folder of the checkout that `root` is in. A linked worktree has its own."""
    path = os.path.join(root, ".git")
    if os.path.lexists(os.path.join(path, "HEAD")):
        return path
    if pointer := _first_line(path).removeprefix("gitdir: "):
        return os.path.join(root, pointer)
    parent = os.path.dirname(root)
    return git_folder(parent) if parent != root else None


def is_root(folder: str) -> bool:
    """Whether it is a checkout's root. A worktree's `.git` is a file, and a sandbox leaves empty `.git` folders."""
    path = os.path.join(folder, ".git")
    return os.path.isfile(path) or os.path.lexists(os.path.join(path, "HEAD"))


def branch(root: str) -> str:
    """The branch that is checked out, or the commit's short id if none is. Empty outside a repository."""
    folder = git_folder(root)
    head = _first_line(os.path.join(folder, "HEAD")) if folder else ""
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:12]


def tracks_files(root: str) -> bool:
    folder = git_folder(root)
    return folder is not None and os.path.exists(os.path.join(folder, "index"))


def worktrees(root: str) -> list[str]:
    """The checkouts of the repository whose root is `root`, the main one first."""
    folder = git_folder(root) if os.path.lexists(os.path.join(root, ".git")) else None
    if folder is None:
        return []
    common = os.path.realpath(os.path.join(folder, _first_line(os.path.join(folder, "commondir"))))
    linked = os.path.join(common, "worktrees")
    names = sorted(os.listdir(linked)) if os.access(linked + "/", os.R_OK) else []
    paths = [os.path.join(linked, name, _first_line(os.path.join(linked, name, "gitdir"))) for name in names]
    return [os.path.realpath(os.path.dirname(path)) for path in (common, *paths) if path.endswith("/.git")]


def _first_line(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip().replace("\0", "")
