"""A plugin as it was at a commit. The user's repository is only read."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.importers.plugins import is_plugin
from askgate.harness.runs.git import GitError, git


class OldVersions:
    def __init__(self, ref: str, store: Path) -> None:
        self._ref, self._store = ref, store
        self._copies: dict[Path, Path] = {}

    def counterpart(self, plugin: Path) -> Path:
        if plugin not in self._copies:
            repository = Path(self._git(plugin, "rev-parse", "--show-toplevel"))
            copy = self._check_out(repository) / plugin.resolve().relative_to(repository.resolve())
            if not is_plugin(copy):
                raise UsageError(f"{plugin} was no plugin or skill at {self._ref}", "Use --against without.")
            self._copies[plugin] = copy
        return self._copies[plugin]

    def _check_out(self, repository: Path) -> Path:
        """The whole commit, since a plugin can link to files beside it; under its own name, which skills take."""
        commit = self._git(repository, "rev-parse", "--verify", "--end-of-options", f"{self._ref}^{{commit}}")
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

    def _git(self, folder: Path, *arguments: str, **variables: str) -> str:
        try:
            return git(folder, *arguments, GIT_CEILING_DIRECTORIES="", **variables)
        except GitError as error:
            hint = "Name a commit that is there. In CI, fetch it first, as with `fetch-depth: 0`."
            raise UsageError(f"cannot read {self._ref} in {folder}: {error.said}", hint) from None
