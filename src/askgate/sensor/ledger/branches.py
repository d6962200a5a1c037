"""Which branches were merged into the one that is checked out, or into the main one."""

import os
import re
import subprocess
import time

from askgate.sensor.ledger import git

_SECONDS = 3  # For all calls of git together. What is not known by then counts as not merged.
_MOST_COMMITS = "--max-count=300"
_MERGED_NAME = r"(?m)^Merge (?:(?:remote-tracking )?branch '(?:origin/)?([^']+)'|pull request \S+ from [^/\s]+/(\S+))"
_OWN_WORK = ("commit", "cherry-pick", "revert", "rebase")


class Merges:
    def __init__(self, root: str) -> None:
        self._root = root
        self._deadline = time.monotonic() + _SECONDS
        mains = (f"refs/{place}/{name}" for name in git.main_branches(root) for place in ("heads", "remotes/origin"))
        self._targets = ["HEAD", *self._git("for-each-ref", "--format=%(refname)", *mains).split()]

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def include(self, branch: str, since: str) -> bool:
        """Whether the branch's work is in. A merge that only names the branch must be later than `since`."""
        subjects = self._git("log", "--merges", "--format=%s", f"--since={since[:19]}Z", *self._targets, "--")
        if any(branch in names for names in re.findall(_MERGED_NAME, subjects)):
            return True
        renamed = f"renamed refs/heads/{branch} to "
        if any(renamed in message for _, message in git.reflog(self._root, git.branch(self._root))):
            return True
        tip = self._last_own_commit(branch)
        return bool(tip) and any(self._has(target, tip) for target in self._targets)

    def committed_text(self, path: str) -> str:
        return self._git("show", f"HEAD:./{os.path.relpath(path, self._root)}")

    def _last_own_commit(self, branch: str) -> str:
        """The last commit made on it, if any. A branch without one is an ancestor of the main one, yet not merged."""
        if own := [commit for commit, message in git.reflog(self._root, branch) if message.startswith(_OWN_WORK)]:
            return own[-1]
        last, is_on_it = branch if re.fullmatch("[0-9a-f]{12}", branch) else "", False
        for commit, message in git.reflog(self._root):  # A deleted branch's own log is gone.
            if message.startswith("checkout: moving"):
                is_on_it = message.endswith(f" to {branch}")
            elif is_on_it and message.startswith(_OWN_WORK):
                last = commit
        return last

    def _has(self, target: str, tip: str) -> bool:
        """Whether `target` has the commit, or each of its changes after a rebase, or all in one after a squash."""
        if not (base := self._git("merge-base", target, tip).strip()):
            return False
        if base.startswith(tip):
            return True
        paths = self._git("diff", "--name-only", "--no-renames", "-z", base, tip).split("\0")[:-1]
        if not paths:
            return False
        theirs = self._patch_ids("log", "-p", "--full-diff", _MOST_COMMITS, f"{base}..{target}", "--", *paths[:50])
        ours = (self._patch_ids("diff", base, tip), self._patch_ids("log", "-p", f"{base}..{tip}"))
        return any(ids and ids <= theirs for ids in ours)

    def _patch_ids(self, command: str, *arguments: str) -> set[str]:
        patches = self._git(command, "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", *arguments)
        return {line.split()[0] for line in self._git("patch-id", "--stable", stdin=patches).splitlines()}

    def _git(self, *arguments: str, stdin: str = "") -> str:
        try:
            return subprocess.run(
                ["git", "-C", self._root, *arguments],
                input=stdin,
                capture_output=True,
                errors="surrogateescape",
                env=os.environ | {"GIT_NO_LAZY_FETCH": "1"},
                timeout=self._deadline - time.monotonic(),
                check=False,
            ).stdout
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return ""
