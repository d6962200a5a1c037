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
        self._moves = git.reflog(root)
        self._included: dict[tuple[str, ...], bool] = {}

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def include(self, branch: str, since: str) -> bool:
        """Whether the work is in of the branch that had this name at the time `since`."""
        tip, until = self._life_of(branch, since)
        key = (branch, since[:10], tip, until)
        if key not in self._included:
            self._included[key] = self._is_named(branch, since, until) or (
                bool(tip) and any(self._has(target, tip) for target in self._targets)
            )
        return self._included[key]

    def committed_text(self, path: str) -> str:
        return self._git("show", f"HEAD:./{os.path.relpath(path, self._root)}")

    def _is_named(self, branch: str, since: str, until: str) -> bool:
        """Whether a merge in that period names the branch, or this one had its name."""
        period = [f"--since={since[:19]}Z", *([f"--until={until}Z"] if until else [])]
        subjects = self._git("log", "--merges", "--format=%s", *period, *self._targets, "--")
        if any(branch in names for names in re.findall(_MERGED_NAME, subjects)):
            return True
        renamed = f"renamed refs/heads/{branch} to "
        return not until and any(renamed in move.message for move in git.reflog(self._root, git.branch(self._root)))

    def _life_of(self, branch: str, since: str) -> tuple[str, str]:
        """The last commit made on it, and when another branch took its name. Either may be empty.

        A branch without a commit of its own is an ancestor of the main one, yet not merged.
        """
        until = created if (created := git.created_at(self._root, branch)) > since else ""
        own = [move.commit for move in git.reflog(self._root, branch) if move.message.startswith(_OWN_WORK)]
        if own and not until:
            return own[-1], ""
        last, left_at, is_on_it = branch if re.fullmatch("[0-9a-f]{12}", branch) else "", "", False
        for move in self._moves:  # A deleted branch's own log is gone.
            if move.message.startswith("checkout: moving"):
                left_at = move.left if is_on_it else left_at
                is_on_it = move.message.endswith(f" to {branch}")
                if is_on_it and not created and left_at not in ("", move.commit):  # It is not where it was left.
                    if move.time > since:
                        return last, move.time
                    last = ""
            elif is_on_it and move.message.startswith(_OWN_WORK) and not (until and move.time >= until):
                last = move.commit
        return last, until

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
