"""A plugin as it was at a commit. The user's repository is only read."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.plugins import is_plugin
from askgate.harness.runs.git import GitError, git


class OldVersions:
    def __init__(self, ref: str, store: Path) -> None:
        self._ref, self._store = ref, store
        self._copies: dict[Path, Path] = {}

    def counterpart(self, plugin: Path) -> Path:
        if plugin not in self._copies:
            hint = "Commit it to a git repository, or use --against without, or --against FOLDER for a copy."
            repository = Path(self._git(plugin, "rev-parse", "--show-toplevel", hint=hint))
            copy = self._check_out(repository) / plugin.resolve().relative_to(repository.resolve())
            if not is_plugin(copy):
                raise UsageError(f"{plugin} was no plugin or skill at {self._ref}", "Use --against without.")
            self._copies[plugin] = copy
        return self._copies[plugin]

    def _check_out(self, repository: Path) -> Path:
        """The whole commit, since a plugin can link to files beside it; under its own name, which skills take."""
        commit = self._commit(repository)
        copy = self._store / commit / repository.name
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
                index = {"GIT_INDEX_FILE": f"{scratch}/index"}
                self._git(repository, "read-tree", commit, **index)
                self._git(repository, "checkout-index", "--all", f"--prefix={scratch}/files/", **index)
                with suppress(OSError):  # Another shard was first.
                    os.rename(f"{scratch}/files", copy)
        return copy

    def _commit(self, repository: Path) -> str:
        with suppress(GitError):
            return git(repository, "rev-parse", "--verify", "--end-of-options", f"{self._ref}^{{commit}}")
        if not self._git(repository, "rev-list", "--all", "--max-count=1"):
            raise UsageError(f"{repository} has no commit yet", "Commit the version to compare with, then edit it.")
        newest = ("--sort=-committerdate", "--count=5", "--format=git:%(refname:short)", "refs/heads", "refs/remotes")
        known = ", ".join(["git:HEAD", *self._git(repository, "for-each-ref", *newest).split()])
        hint = f"It has {known}. In CI, fetch the commit first, as with `fetch-depth: 0`."
        raise UsageError(f"{repository} has no branch, tag or commit {self._ref!r}", hint)

    def _git(self, folder: Path, *arguments: str, hint: str | None = None, **variables: str) -> str:
        try:
            return git(folder, *arguments, GIT_CEILING_DIRECTORIES="", **variables)
        except GitError as error:
            raise UsageError(f"cannot read {self._ref} in {folder}: {error.said}", hint or error.hint) from None
