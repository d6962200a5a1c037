"""What the importers of eval suites share: the limits on a suite that may be a stranger's."""

import os
from pathlib import Path
from typing import NamedTuple

from askgate.support.yaml_nodes import Node

TIMEOUT_S = 300  # As in `claude plugin eval`.


class Trust(NamedTuple):
    suite: bool = False  # --trust-suite
    scaffold: bool = False  # --scaffold


class SuiteLocation(NamedTuple):
    """Where a suite lies. Paths are absolute."""

    given: Path  # What the user named.
    repository: Path
    eval_folder: Path | None
    trust: Trust

    def holds(self, path: str | Path) -> bool:
        real = os.path.realpath(path) if "\0" not in str(path) else ""
        top = os.path.join(self.repository, "")
        return f"{real}/".startswith(top) and ".git" not in real[len(top) :].split("/")

    def require(self, path: str | Path, node: Node) -> None:
        """Refuses a path that leads out of the repository, links included."""
        if not self.holds(path):
            raise node.error(
                f"{path} is outside the repository {self.repository}", "Move it there: a suite reads nothing else."
            )

    def require_all(self, path: str | Path, node: Node) -> None:
        """As `require`, and also for each link in a folder."""
        self.require(path, node)
        for folder, folders, files in os.walk(path):
            for link in filter(os.path.islink, (os.path.join(folder, name) for name in folders + files)):
                self.require(link, node)

    def readable(self, file: Path) -> Path:
        """A file of the suite itself, which must be a regular file in the repository."""
        self.require(file, start_of(file))
        if not file.is_file():
            raise start_of(file).error("this is not a regular file", "Replace it with one.")
        return file


def start_of(file: Path) -> Node:
    """The node for an error about a file as a whole."""
    return Node({}, str(file), 1)


def entries(node: Node, what: str) -> dict[str, Node]:
    if isinstance(node.value, dict):
        return node.value
    if node.is_null:
        return {}
    raise node.error(f"{what} is a map of keys and values", "See docs/evals.md for an example.")
