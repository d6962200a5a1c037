"""The files and folders that a run keeps from its agent."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from askgate.gates.types import Json
from askgate.harness.sandbox.variables import git_folder
from askgate.harness.spec import RunSpec

_SEARCHING_TOOLS = ("Grep", "Glob")
_PATH_ARGUMENTS = ("file_path", "notebook_path", "path")


class Hidden(NamedTuple):
    """All paths are real ones, without links."""

    paths: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()  # Folders inside hidden ones that the agent needs, such as its workspace.

    @property
    def partly_hidden(self) -> list[Path]:
        """The hidden folders that hold a readable one."""
        above = {up for folder in self.readable for up in folder.parents}
        return [path for path in self.paths if path in above]

    def covers(self, path: Path) -> bool:
        """Whether the path is hidden. Its nearest parent in `paths` or `readable` decides."""
        real = Path(os.path.realpath(path))
        listed = (one for one in (real, *real.parents) if one in self.paths or one in self.readable)
        return next(listed, None) in self.paths

    def reached_by(self, tool: str, tool_input: Json, workspace: Path) -> bool:
        """Whether a file tool's call names a hidden path, or searches from above a partly hidden folder."""
        named = [tool_input[key] for key in _PATH_ARGUMENTS if isinstance(tool_input.get(key), str)]
        if tool == "Glob":
            named = [os.path.join(*named, os.path.expanduser(_fixed_start(str(tool_input.get("pattern")))))]
        paths = [Path(os.path.realpath(workspace / os.path.expanduser(one))) for one in named if "\0" not in one]
        searched = paths if tool in _SEARCHING_TOOLS else []
        above = any(path in folder.parents for path in searched for folder in self.partly_hidden)
        return above or any(map(self.covers, paths))


NOTHING_HIDDEN = Hidden()


def hidden_from(spec: RunSpec, workspace: Path, private_dir: Path, *, also: Iterable[str] = ()) -> Hidden:
    needed = (workspace, private_dir / "home", git_folder(private_dir), *map(Path, spec.plugins + spec.add_dirs))
    keep = {Path(os.path.realpath(folder)) for folder in needed}
    hide = sorted({Path(os.path.realpath(path)) for path in (*spec.hidden, *also) if os.path.exists(path)} - keep)
    readable = tuple(folder for folder in sorted(keep) if any(path in folder.parents for path in hide))
    everything = Hidden(tuple(hide), readable)
    # What lies in another hidden folder needs no entry of its own.
    return Hidden(tuple(path for path in hide if not everything.covers(path.parent)), readable)


def _fixed_start(glob: str) -> str:
    """The folders before its first wildcard."""
    first = next((index for index, character in enumerate(glob) if character in "*?[{"), None)
    return glob if first is None else os.path.dirname(glob[:first])
