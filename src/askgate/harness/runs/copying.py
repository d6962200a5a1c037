"""Copying inputs into a workspace. Each file is read once, for its copy and its digest together."""

import fcntl
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.runs import interrupts
from askgate.harness.runs.fingerprints import Digests, Stamp, stamp_of
from askgate.support.files import MIB

_FICLONE = 0x40049409  # Linux; `fcntl` names it from Python 3.12 on.


class Copier:
    def __init__(self, workspace: Path, left_out: Iterable[Path]) -> None:
        self.digests: Digests = {}
        self.links: list[tuple[Path, Path]] = []  # Each original, and its copy.
        self.git_entries: list[tuple[Path, Path]] = []  # The same, for all that is named `.git`.
        self.omitted: list[Path] = []  # Where the copies of what was left out would be.
        self._prefix_length = len(f"{workspace}/")
        self._left_out = {os.path.realpath(path) for path in left_out}
        self._can_clone = True
        self._replacing = False  # The target was there before, so a copy may meet a file or a link.

    def copy(self, source: Path, target: Path) -> None:
        """Files keep their modes and times. A link is followed only if it is `source` itself."""
        real = os.path.realpath(source)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            self._replacing = target.is_file() or (target.is_dir() and any(target.iterdir()))
            if os.path.isdir(real):
                self._copy_folder(real, str(target))
            elif real not in self._left_out:
                self._make_way(str(target))
                self._copy_file(real, str(target))
        except OSError as error:
            hint = "Check that it is readable, and holds only files, folders and links."
            raise UsageError(f"cannot copy {source} into the workspace: {error}", hint) from None

    def remove_left_out(self, source: Path, target: Path) -> None:
        """For a copy that git has made."""
        for path in (Path(one) for one in sorted(self._left_out) if source in Path(one).parents):
            copy = target / path.relative_to(source)
            if os.path.realpath(copy) == str(copy) and copy.exists():
                (shutil.rmtree if copy.is_dir() else os.unlink)(copy)
                self.omitted.append(copy)

    def _copy_folder(self, source: str, target: str) -> None:
        interrupts.raise_if_interrupted()
        os.makedirs(target, exist_ok=True)
        with os.scandir(source) as listing:
            entries = list(listing)
        for entry in entries:
            copy = f"{target}/{entry.name}"
            if entry.path in self._left_out:
                self.omitted.append(Path(copy))
                continue
            self._make_way(copy)
            if entry.name == ".git":
                self.git_entries.append((Path(entry), Path(copy)))
            if entry.is_symlink():
                os.symlink(os.readlink(entry), copy)
                self.links.append((Path(entry), Path(copy)))
            elif entry.is_dir():
                self._copy_folder(entry.path, copy)
            elif entry.is_file():
                self._copy_file(entry.path, copy)
            elif not stat.S_ISSOCK(mode := entry.stat().st_mode):  # A socket is left by a server, and holds nothing.
                raise OSError(f"`{entry.path}` is a {'named pipe' if stat.S_ISFIFO(mode) else 'device'}")
        os.chmod(target, stat.S_IMODE(os.stat(source).st_mode) | stat.S_IRWXU)

    def _make_way(self, target: str) -> None:
        if self._replacing and (os.path.islink(target) or os.path.isfile(target)):
            os.unlink(target)

    def _copy_file(self, source: str, target: str) -> None:
        reader = os.open(source, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(reader)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(f"`{source}` is not a regular file")
            self._can_clone = self._can_clone and _clone(reader, target)
            digest = _read_and_copy(reader, status, target, is_cloned=self._can_clone)
        finally:
            os.close(reader)
        self.digests[target[self._prefix_length :]] = digest


def _read_and_copy(reader: int, status: os.stat_result, target: str, *, is_cloned: bool) -> tuple[Stamp, str]:
    # Plain descriptors, since Python's file objects would double the time for small files.
    writer = os.open(target, os.O_RDONLY if is_cloned else os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        digest = hashlib.sha256()
        while chunk := os.read(reader, min(status.st_size + 1, MIB)):
            digest.update(chunk)
            while chunk and not is_cloned:
                chunk = chunk[os.write(writer, chunk) :]
        os.fchmod(writer, status.st_mode & 0o777)
        os.utime(writer, ns=(status.st_atime_ns, status.st_mtime_ns))
        return stamp_of(os.fstat(writer)), digest.hexdigest()
    finally:
        os.close(writer)


def _clone(reader: int, target: str) -> bool:
    """Whether the file system made `target` share the blocks of the open file, as Btrfs, XFS and APFS can."""
    if sys.platform == "darwin":
        import ctypes

        at_current_folder = -2
        return bool(ctypes.CDLL(None).fclonefileat(reader, at_current_folder, os.fsencode(target), 0) == 0)
    with open(target, "xb", buffering=0) as copy:
        try:
            fcntl.ioctl(copy, _FICLONE, reader)
        except OSError:
            os.unlink(target)
            return False
    return True
