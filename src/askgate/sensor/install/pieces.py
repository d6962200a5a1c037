"""askgate's part of a file. Each kind can add itself to a text, and take out what any release added."""

import re
import zlib
from abc import ABC, abstractmethod
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor.prompts import guide

_OUR_COMMAND = re.compile(r" clarify-(gate|witness) --hook \w+ .*--from (user|project)\b")
_STAMP = re.compile(r"^.*Written by askgate \(format \d+, sum (\w{8})\).*\n", re.MULTILINE)
_COMMENTS = {".md": "<!-- {} -->", ".mdc": "<!-- {} -->", ".ts": "// {}"}


class NotOurs(UsageError):
    """A file with a name that askgate uses, which the user wrote or changed."""


class Piece(ABC):
    is_hook = True  # False for text that only the model reads, without which the sensor still works.

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def add(self, text: str) -> str: ...

    @abstractmethod
    def remove(self, text: str) -> str:
        """The text without this piece: empty when nothing else was in the file."""

    def is_in(self, text: str) -> bool:
        return self.remove(text) != text

    def snippet(self) -> str:
        """What the user can paste, where the file cannot be edited."""
        return self.add("")


def is_our_command(command: object) -> bool:
    return isinstance(command, str) and bool(_OUR_COMMAND.search(command))


class OwnFile(Piece):
    """A whole file. Its last line has a checksum, which tells an older release's text from a user's edit."""

    def __init__(self, path: Path, content: str, *, is_hook: bool = False) -> None:
        super().__init__(path)
        self.is_hook = is_hook
        self._content = content + "\n"

    def add(self, text: str) -> str:
        if text and not self.is_in(text):
            raise NotOurs(f"{self.path} was not written by askgate", "Move it away to get askgate's.")
        self._refuse_if_edited(text)
        stamp = f"Written by askgate (format 1, sum {_checksum(self._content)}). Once edited, it is left alone."
        return self._content + _COMMENTS.get(self.path.suffix, "# {}").format(stamp) + "\n"

    def remove(self, text: str) -> str:
        self._refuse_if_edited(text)
        return "" if self.is_in(text) else text

    def is_in(self, text: str) -> bool:
        return bool(_STAMP.search(text))

    def snippet(self) -> str:
        return ""

    def _refuse_if_edited(self, text: str) -> None:
        stamp = _STAMP.search(text)
        if stamp and stamp[1] != _checksum(_STAMP.sub("", text)):
            raise NotOurs(f"{self.path} has your edits", "Delete it if you do not want them.")


class PromptFile(OwnFile):
    """One of the commands, which are installed only on request."""


class HostMark(OwnFile):
    """A note that a project is wired for a host that has no hook there, and so no file of its own."""


class GuideBlock(Piece):
    is_hook = False

    def add(self, text: str) -> str:
        return guide.with_guide(text, str(self.path))

    def remove(self, text: str) -> str:
        return guide.without_guide(text, str(self.path))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"
