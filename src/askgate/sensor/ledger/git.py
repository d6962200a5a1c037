"""Facts about a repository, read from `.git` directly: starting `git` would double a hook's time."""

import os
import time


class Move:
    """A line of a reflog."""

    def __init__(self, line: str) -> None:
        facts, _, self.message = line.rstrip("\n").partition("\t")
        words = facts.split()
        self.left, self.commit, self._seconds = (words[0], words[1], words[-2]) if len(words) > 3 else ("", "", "")

    @property
    def time(self) -> str:
        """Its time in UTC, to the second. With no zone, it is greater than a timestamp only of an earlier second."""
        is_known = self._seconds.isdecimal() and len(self._seconds) < 12
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(int(self._seconds))) if is_known else ""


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


def main_branches(root: str) -> list[str]:
    """The names that the main branch can have: the remote's default, and the usual ones."""
    folder = git_folder(root)
    default = _first_line(os.path.join(_common_folder(folder), "refs/remotes/origin/HEAD")) if folder else ""
    return list(filter(None, (default.partition("refs/remotes/origin/")[2], "main", "master", "trunk")))


def reflog(root: str, branch: str = "") -> list[Move]:
    """The moves of the branch, or else of this checkout's HEAD. Oldest first."""
    folder = git_folder(root)
    if folder is None or ".." in branch:
        return []
    path = f"{_common_folder(folder)}/logs/refs/heads/{branch}" if branch else f"{folder}/logs/HEAD"
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return []
    with open(path, errors="surrogateescape") as file:
        return [Move(line) for line in file]


def created_at(root: str, branch: str) -> str:
    """When the branch that now has this name was made, as `Move.time` has it. Empty if git does not say."""
    folder = git_folder(root)
    if folder is None or ".." in branch:
        return ""
    first = Move(_first_line(f"{_common_folder(folder)}/logs/refs/heads/{branch}"))
    return first.time if first.message.startswith("branch: Created") else ""


def state_stamp(root: str) -> str:
    """A text that changes when this checkout's HEAD or a main branch moves. Empty if git keeps no log of that."""
    if (folder := git_folder(root)) is None:
        return ""
    logs = os.path.join(_common_folder(folder), "logs/refs")
    mains = [f"{logs}/{place}/{name}" for name in main_branches(root) for place in ("heads", "remotes/origin")]
    return " ".join(str(os.path.getsize(path)) for path in (f"{folder}/logs/HEAD", *mains) if os.path.isfile(path))


def tracks_files(root: str) -> bool:
    folder = git_folder(root)
    return folder is not None and os.path.exists(os.path.join(folder, "index"))


def worktrees(root: str) -> list[str]:
    """The checkouts of the repository whose root is `root`, the main one first."""
    folder = git_folder(root) if os.path.lexists(os.path.join(root, ".git")) else None
    if folder is None:
        return []
    common = _common_folder(folder)
    linked = os.path.join(common, "worktrees")
    names = sorted(os.listdir(linked)) if os.access(linked + "/", os.R_OK) else []
    paths = [os.path.join(linked, name, _first_line(os.path.join(linked, name, "gitdir"))) for name in names]
    return [os.path.realpath(os.path.dirname(path)) for path in (common, *paths) if path.endswith("/.git")]


def _common_folder(folder: str) -> str:
    return os.path.realpath(os.path.join(folder, _first_line(os.path.join(folder, "commondir"))))


def _first_line(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip().replace("\0", "")
