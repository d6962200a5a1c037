"""A text file of the user's, written back with the encoding and line ends that it had."""

import json
import os

from askgate.errors import UsageError
from askgate.support.files import MIB, StrPath, decode_text, write_atomic

_LIMIT = 64 * MIB


class EditedFile:
    """`text` has `\\n` for line ends, and is empty if the file does not exist."""

    def __init__(self, path: StrPath) -> None:
        self.path = os.fspath(path)
        data = _read(self.path)
        self.exists = data is not None
        self._data = data or b""
        self.text = decode_text(self._data, self.path)

    def write(self, text: str) -> None:
        encoding: str = json.detect_encoding(self._data)
        saved, mark = self._data.decode(encoding), ""
        if not self._data.startswith("".encode(encoding)):  # Python would write its own byte order.
            encoding, mark = f"{encoding}-be", "\ufeff"
        if "\r" in saved:
            text = _with_line_ends_of(saved, text)
        try:
            if self.exists and not os.access(self.path, os.W_OK):
                raise PermissionError(0, "the file is read-only")
            os.makedirs(os.path.dirname(os.path.abspath(self.path)), exist_ok=True)
            write_atomic(self.path, (mark + text).encode(encoding), durable=True)
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}", "Make it writable.") from None


def _read(path: str) -> bytes | None:
    try:
        size = os.stat(path).st_size
        if size > _LIMIT or not os.path.isfile(path):  # Opening a pipe would never return.
            raise UsageError(f"{path} is not a text file of at most 64 MiB", "Move it out of the way.")
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.path.islink(path):
            return None
        raise UsageError(f"cannot read {path}: {error.strerror}", "Check the path and its rights.") from None


def _with_line_ends_of(saved: str, text: str) -> str:
    """In a file that mixes line ends, each line keeps its own and a new one follows its neighbours."""
    lines = saved.encode().splitlines(keepends=True)
    bodies = [line.rstrip(b"\r\n") for line in lines]
    ends = [line[len(body) :] for line, body in zip(lines, bodies, strict=True)]
    *new_bodies, last = text.encode().split(b"\n")
    new_ends = [ends[0]] * len(new_bodies)
    if len(set(ends) - {b""}) > 1:
        from difflib import SequenceMatcher

        for _, old, _, start, stop in SequenceMatcher(None, bodies, new_bodies).get_opcodes():
            new_ends[start:stop] = [ends[min(old + n, len(ends) - 1)] or ends[0] for n in range(stop - start)]
    return (b"".join(body + end for body, end in zip(new_bodies, new_ends, strict=True)) + last).decode()
