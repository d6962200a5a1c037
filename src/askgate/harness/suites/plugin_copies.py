"""Copying one version of a plugin, so that the copy is whole by itself and no edit reaches it."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from askgate.harness.runs import interrupts
from askgate.harness.runs.copying import secrets_in
from askgate.harness.runs.git import ignored_files, submodules, tracked_files, untracked_folders
from askgate.harness.runs.hiding import surroundings_of
from askgate.harness.sandbox.view import real
from askgate.harness.snapshots import is_in_no_snapshot, is_record_of_evals
from askgate.support.redaction import is_secrets_file

_MOST_LINKS = 40  # In a row, as in the kernel.


class Version(NamedTuple):
    """A folder that stands for one of the user's working folders. By default it is that folder."""

    folder: Path = Path("/")
    working: Path = Path("/")
    unversioned: Collection[Path] = ()  # In `working`, such as installed packages. Every version gets them.
    is_commit: bool = False
    moved: "Version | None" = None  # A plugin in `folder`, and the other place that it has in `working`.

    def in_working(self, path: Path) -> Path:
        if self.moved and path.is_relative_to(self.moved.folder):
            return self.moved.in_working(path)
        return self.working / path.relative_to(self.folder) if path.is_relative_to(self.folder) else path

    def in_folder(self, path: Path) -> Path:
        """The inverse of `in_working`. One folder can lie in the other, and the inner one decides."""
        if self.moved and path.is_relative_to(self.moved.working) and not path.is_relative_to(self.folder):
            return self.moved.in_folder(path)
        around = [top for top in (self.folder, self.working) if path.is_relative_to(top)]
        is_working = around and max(around, key=lambda top: len(top.parts)) == self.working
        return self.folder / path.relative_to(self.working) if is_working else path


def unversioned_files(folder: Path) -> frozenset[Path]:
    """What no commit can hold of a working folder: what git ignores, and empty folders."""
    empty = (path for path in untracked_folders(folder) if not any(files for _, _, files in os.walk(path)))
    inner = (path for submodule in submodules(folder) for path in unversioned_files(submodule))
    return frozenset((*ignored_files(folder), *empty, *inner))


class PluginCopy:
    """A plugin's files, without its tests, its untracked files of secrets and what is hidden from the agent.

    What it links to in its repository is copied in, as when it is installed. Any other link stays one.
    """

    def __init__(self, plugin: Path, version: Version, target: Path, hidden: Collection[Path]) -> None:
        self.secrets: list[str] = []  # Those that were left out.
        self._version, self._target, plugin = version, target, real(plugin)
        own = [version.in_working(plugin), *([] if version.is_commit else [plugin])]
        self._near = [top for top in map(surroundings_of, own) if not real(Path.home()).is_relative_to(top)]
        self._hidden = set(hidden).difference(*((path, *path.parents) for path in (plugin, *own)))
        shared = ((version.in_folder(path), path) for path in version.unversioned)
        self._shared: Mapping[Path, Path] = {path: source for path, source in shared if not os.path.lexists(path)}
        self._shared_names: dict[Path, list[str]] = {}
        for path in self._shared:
            self._shared_names.setdefault(path.parent, []).append(path.name)
        self._secrets: set[Path] = set()
        self._copies: dict[Path, Path] = {}  # The place of each folder that was copied whole.
        self._copy_whole(plugin, target)

    def _copy_whole(self, folder: Path, copy: Path) -> None:
        self._copies[folder] = copy
        for tree in {self._version.in_working(folder), *([] if self._version.is_commit else [folder])}:
            self._secrets.update(secrets_in(tree, tracked_files(tree)))
        self._copy_folder(folder, copy)

    def _copy_folder(self, folder: Path, copy: Path) -> None:
        interrupts.raise_if_interrupted()
        copy.mkdir(parents=True)
        for name in sorted([*os.listdir(self._source(folder)), *self._shared_names.get(folder, ())]):
            with suppress(PermissionError, FileNotFoundError):  # No run could have read it either.
                self._copy_entry(folder / name, copy / name)

    def _copy_entry(self, path: Path, copy: Path) -> None:
        source = self._source(path)
        if self._is_hidden(path) or is_in_no_snapshot(source) or is_record_of_evals(source):
            return
        if source in self._secrets:
            self.secrets.append(str(copy.relative_to(self._target)))
        elif source.is_symlink():
            self._copy_link(self._end_of(path), copy)
        elif source.is_dir():
            self._copy_folder(path, copy)
        elif source.is_file():
            shutil.copy(source, copy)

    def _copy_link(self, end: Path, copy: Path) -> None:
        source, outside = self._source(end), self._version.in_working(end)
        is_near = any(top in place.parents for top in self._near for place in (end, outside))
        if copied := next((up for up in (end, *end.parents) if up in self._copies), None):
            copy.symlink_to(os.path.relpath(self._copies[copied] / end.relative_to(copied), copy.parent))
        elif not is_near or any(end in folder.parents for folder in self._copies):
            copy.symlink_to(outside)
        elif any(self._is_hidden(up) or up.name == ".git" for up in (end, *end.parents)):
            return
        elif source.is_dir():
            self._copy_whole(end, copy)
        elif is_secrets_file(source):
            self.secrets.append(str(copy.relative_to(self._target)))
        elif source.is_file():
            shutil.copy(source, copy)

    def _end_of(self, link: Path) -> Path:
        """Where a link leads in this version. If that is nowhere, where it would lead from the working folder."""
        for _ in range(_MOST_LINKS):
            if not (source := self._source(link)).is_symlink():
                break
            end = self._version.in_folder(real(source))
            if not os.path.lexists(self._source(end)):
                end = self._version.in_folder(real(self._version.in_working(link).parent / source.readlink()))
            link = end
        return link

    def _source(self, path: Path) -> Path:
        shared = next((up for up in (path, *path.parents) if up in self._shared), None) if self._shared else None
        return self._shared[shared] / path.relative_to(shared) if shared else path

    def _is_hidden(self, path: Path) -> bool:
        return path in self._hidden or self._version.in_working(path) in self._hidden
