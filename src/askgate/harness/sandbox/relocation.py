"""Making a path that names one of a run's inputs name its copy."""

import os
import re
import shlex
import stat
from collections.abc import Mapping
from pathlib import Path

from askgate.harness.sandbox.view import real
from askgate.harness.spec import RunSpec
from askgate.support.files import MIB

_LARGEST_TEXT = 4 * MIB


def originals(spec: RunSpec, workspace: Path) -> dict[Path, Path]:
    """The place of the project and of each folder in the workspace, by its source."""
    places = {Path(folder.source): workspace / Path(folder.source).name for folder in spec.folders}
    return places | ({Path(spec.project.source): workspace} if spec.project else {})


def in_this_worktree(spec: RunSpec, path: Path) -> Path:
    """The same path in the project, if that is a worktree and the path lies in its main checkout."""
    if spec.project and (pointer := Path(spec.project.source, ".git")).is_file():
        main = re.match(r"gitdir: (.+)/\.git/worktrees/", os.fsdecode(pointer.read_bytes()))
        project = real(spec.project.source)
        if main and path.is_relative_to(top := real(project / main[1])) and not path.is_relative_to(project):
            return project / path.relative_to(top)
    return path


class Relocation:
    def __init__(self, copies: Mapping[Path, Path]) -> None:
        """`copies` has the place of each copy, by its original."""
        self._copies = {str(spelt): str(copy) for source, copy in copies.items() for spelt in (source, real(source))}
        self._names = [os.fsencode(name) for name in self._copies]
        longest_first = "|".join(map(re.escape, sorted(self._copies, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?<![\w.~@+}})-])(?:{longest_first})(?![\w.~@+-])")

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._copies[found[0]], text)

    def in_file(self, file: Path) -> None:
        """Rewrite a text file that names an original, as a virtual environment's scripts and editable installs do."""
        try:
            status = file.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_TEXT:
            return
        data = file.read_bytes()
        if b"\0" in data or not any(name in data for name in self._names):
            return
        text = os.fsdecode(data)
        if (start := re.match(r"#!(\S+)", text)) and re.search(r"\s", interpreter := self.in_text(start[1])):
            text = f"#!/usr/bin/env -S {shlex.quote(interpreter)}{self.in_text(text[start.end() :])}"
        else:
            text = self.in_text(text)
        file.unlink()  # It may be read-only.
        file.write_bytes(os.fsencode(text))
        file.chmod(status.st_mode)
