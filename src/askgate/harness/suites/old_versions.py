"""A plugin as it was at a commit. The user's repository is only read."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.plugins import Plugin, is_plugin, is_skill
from askgate.harness.runs.git import SUBMODULE_MODE, GitError, commit_at, git
from askgate.harness.snapshots import Snapshot
from askgate.harness.suites.plugin_copies import Version, unversioned_files
from askgate.support.front_matter import SKILL_FILE

_LEAST_LIKENESS = 0.7


class OldVersions:
    def __init__(self, ref: str, store: Path) -> None:
        self._ref, self._store = ref, store
        self._copies: dict[Path, tuple[Path, Version] | None] = {}
        self._versions: dict[Path, Version] = {}

    def counterpart(self, plugin: Path) -> tuple[Path, Version] | None:
        """The plugin's copy at the commit. None if it was no plugin or skill then, here or in another place."""
        if plugin not in self._copies:
            hint = "Commit it to a git repository, or use --against without, or --against FOLDER for a copy."
            repository = Path(self._git(plugin, "rev-parse", "--show-toplevel", hint=hint)).resolve()
            if repository not in self._versions:
                self._versions[repository] = self._version_of(repository)
            copy = (version := self._versions[repository]).folder / plugin.resolve().relative_to(repository)
            if not is_plugin(copy) and (former := former_place(plugin, version.folder, repository)):
                copy, version = former, version._replace(moved=Version(former, plugin.resolve()))
            self._copies[plugin] = (copy, version) if is_plugin(copy) else None
        return self._copies[plugin]

    def _version_of(self, repository: Path) -> Version:
        """The whole commit, since a plugin can link to files beside it; under its own name, which skills take."""
        commit = self._commit(repository)
        copy = self._store / commit / repository.name
        self._check_out(repository, commit, copy)
        os.utime(copy.parent)  # For `prune`.
        return Version(copy, repository, unversioned_files(repository), is_commit=True)

    def _check_out(self, repository: Path, commit: str, copy: Path) -> None:
        """Writes a commit's files, with each submodule that the user has checked out as it was then."""
        if not (copy.exists() and any(copy.iterdir())):
            copy.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._store) as scratch:
                index, hint = {"GIT_INDEX_FILE": f"{scratch}/index"}, "Fetch that commit with `git fetch` there."
                self._git(repository, "read-tree", "--no-recurse-submodules", commit, hint=hint, **index)
                self._git(repository, "checkout-index", "--all", f"--prefix={scratch}/files/", **index)
                with suppress(OSError):  # Another shard was first.
                    os.rename(f"{scratch}/files", copy)
        for entry in self._git(repository, "ls-tree", "-rz", commit).split("\0"):
            about, _, name = entry.partition("\t")
            if about.startswith(SUBMODULE_MODE) and os.path.lexists(repository / name / ".git"):
                self._check_out(repository / name, about.split()[2], copy / name)

    def _commit(self, repository: Path) -> str:
        with suppress(GitError):
            return commit_at(repository, self._ref)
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


def former_place(plugin: Path, old: Path, new: Path) -> Path | None:
    """Where in the tree `old` a plugin of the tree `new` was before it was moved.

    That is a plugin that is gone now, and has its name, a skill's name, or nearly its instructions or its suite.
    """
    around = {up for file in old.rglob(SKILL_FILE) for up in file.parents if up.is_relative_to(old)}
    around |= {folder.parent for folder in old.rglob(".claude-plugin")}
    gone = [place for place in sorted(around) if is_plugin(place) and not is_plugin(new / place.relative_to(old))]

    def likeness(place: Path) -> float:
        pairs = zip(_words(place), _words(plugin), strict=True)
        shares = [len(before & after) / len(before | after) for before, after in pairs if before]
        return max(shares, default=0) + bool(_names(place) & _names(plugin))

    alike = [place for place in gone if likeness(place) >= _LEAST_LIKENESS]
    return max(alike, key=lambda place: (is_skill(place) == is_skill(plugin), likeness(place)), default=None)


def _names(folder: Path) -> set[str]:
    plugin = Plugin(folder)
    return {plugin.name, *plugin.skill_names}


def _words(folder: Path) -> list[set[str]]:
    """The words of a plugin's instructions, and those of its tests."""
    plugin, files = Plugin(folder), Snapshot(folder, follow_links=False)
    homes = (folder, *(skill.folder for skill in plugin.skills))
    tests = {file for home in homes for file in home.glob("evals/**/*") if file.is_file()}
    texts = (" ".join(files.text(str(file)) for file in group) for group in (plugin.definitions, tests))
    return [set(re.findall(r"\w+", text)) for text in texts]
