"""What of the disk a run's agent and its commands can see."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from askgate.gates.patterns import READING_TOOLS, WRITING_TOOLS
from askgate.gates.types import Json

# The folders below `/` that hold the system and its programs. All others are taken for somebody's files.
_SYSTEM = r"s?bin|lib\w*|usr|etc|opt|var|nix|gnu|snap|dev|proc|sys|System|Library|Applications|private"
_PATH_ARGUMENTS = ("file_path", "notebook_path", "path")
_PATH_IN_TEXT = r"""(?<=')[~/][^'\n]+(?=')|(?<=")[~/][^"\n]+(?=")|(?<![\w./])(?:~|\$HOME)?/[^\s'"`:;,()<>|]+"""


# What is withheld raises no gate. What is protected is denied. No broad rule opens the rest.
Bar = Literal["withheld", "protected", "hidden"]


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def users_folders() -> list[Path]:
    """The home folder, the shared temporary ones, and each folder below `/` that is not the system's."""
    tops = [top for top in Path("/").iterdir() if not re.fullmatch(_SYSTEM, top.name) and os.path.isdir(top)]
    others = (Path.home(), Path("/tmp"), Path("/var/tmp"), Path(tempfile.gettempdir()))
    return sorted({real(path) for path in (*tops, *others) if os.path.isdir(path)} - {Path("/")})


class View(NamedTuple):
    """The hidden paths, and the readable ones inside them. For any path, the nearest of these above it decides."""

    hidden: frozenset[Path] = frozenset()
    readable: frozenset[Path] = frozenset()
    withheld: frozenset[Path] = frozenset()  # Hidden on purpose, such as a grader or the original of a copy.
    protected: frozenset[Path] = frozenset()  # No file tool may change it, or read what is hidden in it.
    writable: frozenset[Path] = frozenset()  # The run's own folders.
    scratch: frozenset[Path] = frozenset()  # Hidden folders that take writes, and forget them.

    def showing(self, paths: Iterable[Path], *, writable: bool = False) -> "View":
        shown = frozenset(paths)
        return self._replace(
            readable=self.readable | shown, writable=self.writable | shown if writable else self.writable
        )

    def hides(self, path: Path) -> bool:
        return self._hides(real(path))

    def hides_all_of(self, path: Path) -> bool:
        return self.hides(path) and not any(real(path) in shown.parents for shown in self.readable)

    def _hides(self, path: Path) -> bool:
        nearest = next((up for up in (path, *path.parents) if up in self.readable or up in self.hidden), None)
        return nearest is not None and nearest not in self.readable

    def boundaries(self) -> tuple[list[Path], list[Path]]:
        """The hidden and the readable paths whose parent folder is not alike. A sandbox needs only these."""
        return (
            sorted(path for path in self.hidden - self.readable if not self._hides(path.parent)),
            sorted(path for path in self.readable if self._hides(path.parent)),
        )

    def hidden_in_readable(self) -> list[Path]:
        """The hidden paths that a search of a readable folder would meet, if nothing in them is readable."""
        return [path for path in self.boundaries()[0] if _is_below(path, self.readable) and self.hides_all_of(path)]

    def bar_to(self, tool: str, tool_input: Json, workspace: Path) -> Bar | None:
        """What stands in the way of a file tool's call, if anything does."""
        named = [tool_input[key] for key in _PATH_ARGUMENTS if isinstance(tool_input.get(key), str)]
        if tool == "Glob":
            named = [os.path.join(*named, os.path.expanduser(_fixed_start(str(tool_input.get("pattern")))))]
        paths = [real(workspace / os.path.expanduser(name)) for name in named if "\0" not in name]
        if tool in WRITING_TOOLS:
            outside = [path for path in paths if not _is_below(path, self.writable)]
            return "protected" if any(_is_below(path, self.protected) for path in outside) else None
        if tool not in READING_TOOLS:
            return None
        # A search from above would enter these. The agent's own rules keep it out of `hidden_in_readable`.
        partly_hidden = {up for path in self.readable for up in path.parents if up in self.hidden - self.readable}
        reached = [
            *filter(self._hides, paths),
            *(up for up in partly_hidden if any(path in up.parents for path in paths)),
        ]
        bars: dict[Bar, frozenset[Path]] = {"withheld": self.withheld, "protected": self.protected}
        for bar, places in bars.items():
            if any(_is_below(path, places) or any(path in place.parents for place in places) for path in reached):
                return bar
        return "hidden" if reached else None

    def explain_failure(self, text: str) -> str | None:
        """What to say if a failed command, or its output, names a path that exists and is hidden."""
        for written in re.findall(_PATH_IN_TEXT, text[:20_000].replace("\0", "")):
            path = Path(os.path.abspath(os.path.expanduser(written.replace("$HOME", "~"))))
            if os.path.exists(path) and self.hides_all_of(path) and not _is_below(real(path), self.withheld):
                return f"{path} is hidden from the run; if the skill needs it, list its folder in `session.add_dirs`"
        return None


def _is_below(path: Path, folders: frozenset[Path]) -> bool:
    return any(up in folders for up in (path, *path.parents))


def _fixed_start(glob: str) -> str:
    """The folders before its first wildcard."""
    first = next((index for index, character in enumerate(glob) if character in "*?[{"), None)
    return glob if first is None else os.path.dirname(glob[:first])
