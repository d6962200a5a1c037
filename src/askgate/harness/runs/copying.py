"""Copying inputs into a workspace, so that the copy is whole by itself and nothing in it leads back."""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.runs import interrupts
from askgate.harness.runs.git import ignored_files, tracked_files, working_trees
from askgate.harness.sandbox.relocation import Relocation
from askgate.harness.sandbox.toolchains import is_program
from askgate.harness.sandbox.view import View, real, users_folders
from askgate.support.files import MIB
from askgate.support.redaction import is_secrets_file

_MOST_LINKED_BYTES = 2048 * MIB
# Installed packages bring certificates and keys for their own tests.
_INSTALLED = (".git", "node_modules", "site-packages", "vendor", "target")


class Copier:
    def __init__(self, workspace: Path, left_out: Iterable[Path], add_dirs: Iterable[Path] = ()) -> None:
        self.git_entries: list[tuple[Path, Path]] = []  # Each original that is named `.git`, and its copy.
        self.omitted: list[Path] = []  # Where the copies of what was left out would be.
        self.changed_links: list[Path] = []
        self._secrets: list[Path] = []  # Like `omitted`.
        self._cut_links: list[Path] = []
        self._workspace = workspace
        self._left_out = set(map(real, left_out))
        self._private = View(frozenset(users_folders())).showing(map(real, add_dirs))
        self._copies: dict[Path, Path] = {}  # The place of each folder's copy, by its original.
        self._other_trees: dict[Path, Path] = {}  # The same for the other working trees of a repository.
        self._working_trees = cache(working_trees)
        self._generated: list[Path] = []  # Copies of files that git does not track.

    def copy(self, source: Path, target: Path) -> None:
        """Copy a file or a folder, with its modes and times."""
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                self._copy_tree(source, target)
            elif real(source) not in self._left_out:
                _copy_file(source, target, source.stat().st_mode)
        except OSError as error:
            hint = "Check that it is readable, and holds only files, folders and links."
            raise UsageError(f"cannot copy {source} into the workspace: {error}", hint) from None

    def adopt(self, source: Path, target: Path, links: Iterable[str]) -> None:
        """Treat a copy that git has made like one of our own. `links` are paths from its top."""
        self._copies[source] = target
        for path in sorted(path for path in self._left_out if source in path.parents):
            copy = target / path.relative_to(source)
            if real(copy) == copy and copy.exists():
                (shutil.rmtree if copy.is_dir() else os.unlink)(copy)
                self.omitted.append(copy)
        for name in links:
            if (copy := target / name).is_symlink():
                written = os.readlink(copy)
                copy.unlink()
                self._copy_link(source / name, written, copy, source)

    def finish(self) -> Iterator[str]:
        """Have generated files name the copies in place of the originals. Yields what the user should know."""
        relocation = Relocation(self._other_trees | self._copies)
        for file in self._generated:
            relocation.in_file(file)
        if missing := self._missing(self._secrets):
            yield f"left out of the workspace, as files of secrets: {missing}; to copy one, list it in `session.files`"
        if missing := self._missing(self._cut_links):
            advice = "to keep one, list its target in `session.add_dirs`"
            yield f"left out of the workspace, as links to your other files: {missing}; {advice}"

    def _missing(self, copies: list[Path]) -> str:
        return ", ".join(sorted(str(copy.relative_to(self._workspace)) for copy in copies if not copy.exists()))

    def _copy_tree(self, source: Path, target: Path) -> None:
        top = real(source)
        self._copies |= {source: target, top: target}
        if (top / ".git").is_file():
            self._other_trees |= dict.fromkeys(self._working_trees(top), target)
        tracked = tracked_files(top)
        secrets, links = set(secrets_in(top, tracked)), []
        for folder, names, files in os.walk(top, onerror=_raise):
            interrupts.raise_if_interrupted()
            here, place = Path(folder), target / os.path.relpath(folder, top)
            if place.is_symlink() or place.is_file():
                place.unlink()
            place.mkdir(exist_ok=True)
            place.chmod(stat.S_IMODE(os.stat(folder).st_mode) | stat.S_IRWXU)
            for name in (*names, *files):
                path, copy = here / name, place / name
                if path in self._left_out or path in secrets:
                    (self._secrets if path in secrets else self.omitted).append(copy)
                    names[:] = [other for other in names if other != name]
                    continue
                if name == ".git":
                    self.git_entries.append((path, copy))
                if stat.S_ISLNK(mode := path.lstat().st_mode):
                    links.append((path, copy))
                elif not stat.S_ISDIR(mode) and not stat.S_ISSOCK(mode):  # A server's socket holds nothing.
                    _copy_file(path, copy, mode)
                    if path not in tracked and name != ".git":
                        self._generated.append(copy)
        for path, copy in links:
            copy.unlink(missing_ok=True)
            self._copy_link(path, os.readlink(path), copy, top)

    def _copy_link(self, link: Path, written: str, copy: Path, top: Path) -> None:
        """Copy a link as one to a copy, as one to the system or a program, as what it leads to, or not at all."""
        if os.path.normpath(link.parent.relative_to(top) / written).split("/")[0] not in ("", ".."):
            copy.symlink_to(written)  # It stays inside. A link further on is dealt with in its own turn.
            return
        end = real(link.parent / written)
        copied = next((up for up in (end, *end.parents) if up in self._copies), None)
        is_near = any(end.is_relative_to(tree) for tree in self._working_trees(top))
        if copied:
            copy.symlink_to(os.path.relpath(self._copies[copied] / end.relative_to(copied), copy.parent))
        elif end.exists() and not is_near and self._may_lead_out(copy, end):
            copy.symlink_to(written if os.path.isabs(written) else end)
        elif self._may_be_copied(end, is_near):
            _check_size(link, end)
            self.copy(end, copy)
        elif end.exists():
            self._cut_links.append(copy)
        if not copy.is_symlink() or os.readlink(copy) != written:
            self.changed_links.append(copy)

    def _may_lead_out(self, copy: Path, end: Path) -> bool:
        # askgate and git write to the workspace's own dot folders, guides and outputs.
        is_written = re.match(r"outputs|uploads|\.(?!venv)|[A-Z]+\.md", str(copy.relative_to(self._workspace)))
        return (is_program(end) and end.parent.name == "bin") or not (is_written or self._private.hides(end))

    def _may_be_copied(self, end: Path, is_near: bool) -> bool:
        """A link that came with a stranger's project must not bring the user's own files in."""
        holds_us = any(path.is_relative_to(end) for path in (*self._copies, self._workspace, real(Path.home())))
        if not end.exists() or holds_us or is_secrets_file(end) or any(up in self._left_out for up in end.parents):
            return False
        is_given = is_near or not self._private.hides(end) or (end / "pyvenv.cfg").exists()
        return is_given or not end.is_relative_to(real(Path.home()))


def secrets_in(folder: Path, tracked: frozenset[Path]) -> list[Path]:
    """The files of secrets below a folder that were never meant to be shared: ignored ones, and an untracked `.env`."""
    found: list[Path] = []
    for top, names, files in os.walk(folder):
        if os.path.basename(top) in _INSTALLED or "pyvenv.cfg" in files:
            names.clear()
        else:
            found += (path for path in map(Path(top).joinpath, files) if path not in tracked and is_secrets_file(path))
    ignored = ignored_files(folder) if found else set()
    return [
        path
        for path in found
        if path.name.startswith(".env") or ignored.intersection((path, *path.parents)) or _is_in_gitignore(path, folder)
    ]


def _is_in_gitignore(file: Path, top: Path) -> bool:
    """Whether a `.gitignore` names it. Git itself would not tell outside a repository, or inside a nested one."""
    from pathspec import GitIgnoreSpec

    for folder in (up for up in file.parents if up.is_relative_to(top)):
        with suppress(OSError, ValueError):
            lines = os.fsdecode((folder / ".gitignore").read_bytes()).splitlines()
            if GitIgnoreSpec.from_lines(lines).match_file(file.relative_to(folder)):
                return True
    return False


def _copy_file(source: Path, target: Path, mode: int) -> None:
    if not stat.S_ISREG(mode):
        raise OSError(f"`{source}` is a {'named pipe' if stat.S_ISFIFO(mode) else 'device'}")
    target.unlink(missing_ok=True)  # Or the copy would be written through a link.
    shutil.copy2(source, target)


def _check_size(link: Path, end: Path) -> None:
    size = os.path.getsize(end)
    for top, _, files in os.walk(end):
        size += sum(os.lstat(os.path.join(top, name)).st_size for name in files)
        if size > _MOST_LINKED_BYTES:
            break
    if size > _MOST_LINKED_BYTES:
        hint = f"List {end} in `session.add_dirs`, and the run reads it where it lies."
        raise UsageError(f"the link {link} leads to more than 2 GiB, which each run would copy", hint)


def _raise(error: OSError) -> None:
    raise error
