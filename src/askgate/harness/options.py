"""How an option of a run is declared. Its flag, its scenario key and its Python argument all come from that."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

Text = Annotated[str, Meta(min_length=1)]
Location = Annotated[str, Meta(min_length=1, description="A path, relative to this file.")]
Positive = Annotated[int, Meta(ge=1)]


class Form(NamedTuple):
    """How users write one value. `read` turns it into what a run holds, and `write` turns it back.

    Both get the folder that relative paths start from.
    """

    type: Any
    read: Callable[[Any, Path], Any] = lambda value, base: value
    write: Callable[[Any, Path], Any] = lambda value, base: value
    path: Literal["file", "folder", "any"] | None = None
    is_read_in: bool = False  # The run holds what the file says, not its path.


class RunOption(NamedTuple):
    key: str | None  # In a scenario, with dots between its levels.
    form: Form
    help: str
    flag: str | None = ""  # By default `--` and the name.
    metavar: str | None = None
    name: str = ""  # In Python. By default the field's.
    other_keys: tuple[str, ...] = ()  # More lists in a scenario, which are joined to the one at `key`.
    is_recorded: bool = True  # A cassette keeps its flag, and gives it to whoever replays.
    # These come from the field that the option annotates.
    field: str = ""
    default: Any = None

    @property
    def is_list(self) -> bool:
        return isinstance(self.default, list)

    @property
    def holds_paths(self) -> bool:
        return self.form.path is not None and not self.form.is_read_in

    @property
    def written_type(self) -> Any:
        return list[self.form.type] if self.is_list else self.form.type  # type: ignore[name-defined]

    def read(self, written: Any, base: Path) -> Any:
        return [self.form.read(item, base) for item in written] if self.is_list else self.form.read(written, base)

    def write(self, value: Any, base: Path) -> Any:
        return [self.form.write(item, base) for item in value] if self.is_list else self.form.write(value, base)


def absolute(location: str | Path, base: Path) -> str:
    return os.path.abspath(base / os.path.expanduser(location))


TEXT = Form(Text)
SWITCH = Form(bool)
POSITIVE = Form(Positive)
COUNT = Form(Annotated[int, Meta(ge=0)])
USD = Form(Annotated[float, Meta(gt=0)])
FILE = Form(Location, absolute, os.path.relpath, "file")
FOLDER = FILE._replace(path="folder")
ANY_PATH = FILE._replace(path="any")
