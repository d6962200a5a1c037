"""Reading files as people save them, and writing files whole or not at all."""

import errno
import json
import os

from askgate.errors import UsageError

StrPath = str | os.PathLike[str]

MIB = 1024 * 1024


def decode_text(data: bytes, source: str) -> str:
    """The text of UTF-8, UTF-16 or UTF-32 data, without a BOM and with `\\n` for line ends."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{source}:{line}: this is not UTF-8 text", "Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath, limit: int = 4 * MIB) -> str:
    return decode_text(read_bytes(path, limit), os.fspath(path))


def read_bytes(path: StrPath, limit: int) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}", "Check the path.") from None
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit // MIB} MiB", "Make the file smaller.")
    return data


def read_tail(path: StrPath, size: int) -> str:
    """The end of a log of any length."""
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read(size).decode("utf-8", "replace")


def write_atomic(path: StrPath, data: str | bytes, *, mode: int | None = None, durable: bool = False) -> None:
    """Replace `path` in one step. An existing file keeps its mode, and a symbolic link stays one.

    `durable` also survives a power cut, at the price of a disk flush.
    """
    target = os.path.realpath(path)
    if os.path.exists(target):
        if not os.path.isfile(target):  # A device or a pipe would be lost.
            raise OSError(errno.EINVAL, "it is not a regular file", os.fspath(path))
        if mode is None:
            mode = os.stat(target).st_mode & 0o7777
    temporary = _write_beside(target, data, mode, durable)
    try:
        os.replace(temporary, target)
    except OSError:
        os.unlink(temporary)
        raise


def write_once(path: StrPath, data: str | bytes, *, mode: int | None = None) -> None:
    """Create `path` whole. Of several racing writers one wins, and the others get `FileExistsError`."""
    temporary = _write_beside(os.fspath(path), data, mode, durable=False)
    try:
        os.link(temporary, path)
    finally:
        os.unlink(temporary)


def remove_leftovers(path: StrPath) -> None:
    """Removes the temporary files that a kill amid a write of `path` has left. No such write may be under way."""
    from glob import escape, glob

    folder, name = os.path.split(os.path.realpath(path))
    for leftover in glob(escape(os.path.join(folder, f".{name[:100]}.")) + "[0-9a-f]" * 12 + ".tmp"):
        os.unlink(leftover)


def _write_beside(target: str, data: str | bytes, mode: int | None, durable: bool) -> str:
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            if durable:
                file.flush()
                os.fsync(descriptor)
        if mode is not None:
            os.chmod(temporary, mode)
    except BaseException:
        os.unlink(temporary)
        raise
    return temporary
