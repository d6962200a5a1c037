"""The files and folders that a run starts with: as a run holds them, and as users write them."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from askgate.harness.options import Form, Location, Text, absolute


class Folder(Struct, frozen=True, omit_defaults=True):
    source: str
    read_only: bool = False
    snapshot: str | None = None  # As in `Project`.


class FolderKeys(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A folder that is copied into the workspace under its own name."""

    source: Location = field(name="from")
    mode: Literal["r", "rw", "rwd"] = "rw"


class Project(Struct, frozen=True, omit_defaults=True):
    source: str
    ref: str | None = None  # None takes the folder as it is, with its uncommitted changes.
    snapshot: str | None = None  # A copy that an eval took as it began, which its runs copy in turn.


class ProjectKeys(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A git repository at a commit, with its history. Without `ref`, the folder as it is."""

    source: Location = field(name="from")
    ref: Text | None = None


class PlacedFile(Struct, frozen=True, forbid_unknown_fields=True):
    """A file or folder that is copied to the path `to` in the workspace."""

    source: Location = field(name="from")
    to: Text

    def __post_init__(self) -> None:
        if os.path.normpath(self.to).split("/")[0] in ("", ".", "..") or "\0" in self.to:
            raise ValueError(f"{self.to!r} is not a path inside the workspace")
        if ".git" in self.to.lower().split("/"):  # Its config can name programs, which the agent's git would start.
            raise ValueError(f"{self.to!r} is git's own")


class MockFolder(Struct, frozen=True, forbid_unknown_fields=True):
    """A mock MCP server: a folder with a Markdown file for each tool."""

    source: Location = field(name="from")
    server: Text  # `plugin:PLUGIN:SERVER` for one that a plugin declares.

    @property
    def of_plugin(self) -> bool:
        return self.server.startswith("plugin:")


def _with_source(kind: type[PlacedFile | MockFolder]) -> Form:
    return Form(
        kind,
        lambda placed, base: replace(placed, source=absolute(placed.source, base)),
        lambda placed, base: replace(placed, source=os.path.relpath(placed.source, base)),
        "any",
    )


def _read_folder(written: FolderKeys | str | Path, base: Path) -> Folder:
    keys = written if isinstance(written, FolderKeys) else FolderKeys(os.fspath(written))
    return Folder(absolute(keys.source, base), read_only=keys.mode == "r")


def _write_folder(folder: Folder, base: Path) -> FolderKeys:
    return FolderKeys(os.path.relpath(folder.source, base), "r" if folder.read_only else "rw")


def _read_project(written: ProjectKeys | str | Path, base: Path) -> Project:
    keys = written if isinstance(written, ProjectKeys) else ProjectKeys(os.fspath(written))
    return Project(absolute(keys.source, base), keys.ref)


def _write_project(project: Project, base: Path) -> ProjectKeys | str:
    source = os.path.relpath(project.source, base)
    return ProjectKeys(source, project.ref) if project.ref else source


COPIED_FOLDER = Form(Location | FolderKeys, _read_folder, _write_folder, "folder")
PROJECT = Form(Location | ProjectKeys, _read_project, _write_project, "folder")
PLACED_FILE = _with_source(PlacedFile)
MOCK_FOLDER = _with_source(MockFolder)
