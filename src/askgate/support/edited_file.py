"""A text file of the user's, written back with the encoding and line ends that it had."""

import json
import os
import re
from collections import defaultdict

from askgate.errors import UsageError
from askgate.support.files import MIB, StrPath, decode_text, write_atomic

_LIMIT = 64 * MIB


class EditedFile:
    """A file to edit. Its `text` has `\\n` for line ends, and is empty if the file does not exist."""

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
    """`text` with the line end that each line had in `saved`. A new line ends as the one before it does."""
    parts = re.split(r"(\r\n|\r|\n)", saved)
    ends = defaultdict(list)
    for line, end in reversed(list(zip(parts[::2], parts[1::2], strict=False))):
        ends[line].append(end)
    *lines, last = text.split("\n")
    end = parts[1]
    return "".join(line + (end := ends[line].pop() if ends[line] else end) for line in lines) + last
