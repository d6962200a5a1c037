"""What an exploration has found: `exploration.json`, and the tree that its leaves form."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from askgate import prose
from askgate.errors import UsageError
from askgate.harness.runs.result import RunResult
from askgate.support.files import write_atomic
from askgate.support.redaction import for_sharing

VERSION = 2
INDEX_FILE = "exploration.json"
COVERED_ELSEWHERE = "its option is covered on another branch"

Strategy = Literal["each", "all"]
Selection = tuple[str, ...]


class Fork(Struct, frozen=True, rename="camel"):
    """A question on one path, and what this path chose."""

    question: str
    labels: tuple[str, ...]
    multi_select: bool
    chosen: Selection

    @property
    def selections(self) -> list[Selection]:
        """Each option alone, and for a multi-select all of them together."""
        alone: list[Selection] = [(label,) for label in self.labels]
        return [*alone, self.labels] if self.multi_select and len(alone) > 1 else alone

    @property
    def subject(self) -> tuple[frozenset[str], str]:
        """What it is about. Its labels tell that in any wording, unless they are such as Yes and No."""
        return frozenset(self.labels), self.question if any(map(prose.is_plain_yes, self.labels)) else ""


class Leaf(Struct, rename="camel"):
    """A finished path. `cut`: a limit ended it. `diverged`: its shared beginning did not rerun the same way."""

    name: str
    path: list[Fork]
    outcome: Literal["passed", "failed", "cut", "diverged"]
    result: RunResult
    scenario: str | None = None  # These two are relative to the exploration's folder.
    cassette: str | None = None
    model_calls: int = 0  # Made for this leaf.
    calls_saved: int = 0  # Taken from the recording of the shared beginning.
    spent_usd: float = 0.0


class LeftOut(Struct, rename="camel"):
    path: list[Fork]  # Its last fork holds the selection that was not tried.
    reason: str


class Exploration(Struct, rename="camel"):
    version: int
    name: str
    strategy: Strategy
    fingerprint: str  # Of the scenario and its model script, and in version 1 of the skill too.
    leaves: list[Leaf] = []
    left_out: list[LeftOut] = []

    @property
    def coverage(self) -> tuple[int, int]:
        """The selections that were tried, and those on offer. Forks with the same subject count as one."""
        offered = {coverage_key(way) for leaf in self.leaves for way in ways_along(leaf.path)}
        return len(self.covered), len(offered)

    @property
    def left_out_by_limits(self) -> list[LeftOut]:
        return [way for way in self.left_out if way.reason != COVERED_ELSEWHERE]

    @property
    def covered(self) -> set[object]:
        paths = [leaf.path for leaf in self.leaves if leaf.outcome != "diverged"]
        return {coverage_key(path[:depth]) for path in paths for depth in range(1, len(path) + 1)}


class TreeNode(Struct):
    """A place in the tree. `fork` is the question and choice that lead here; the root has none."""

    fork: Fork | None = None
    children: list["TreeNode"] = []
    leaf: Leaf | None = None
    left_out: str | None = None  # The reason, for a selection that was not tried.

    @property
    def fails(self) -> bool:
        here = self.leaf is not None and self.leaf.outcome in ("failed", "diverged")
        return here or any(child.fails for child in self.children)


def address(path: list[Fork]) -> tuple[int, ...]:
    """A place in the tree, as the number of the selection at each fork. No wording changes it."""
    return tuple(fork.selections.index(fork.chosen) + 1 for fork in path)


def ways_along(path: list[Fork]) -> Iterator[list[Fork]]:
    """Every selection at every fork of `path`, each with the forks that lead to it."""
    for depth, fork in enumerate(path):
        for selection in fork.selections:
            yield [*path[:depth], msgspec.structs.replace(fork, chosen=selection)]


def coverage_key(path: list[Fork]) -> object:
    """Identifies the last fork's selection across branches. On one path, forks with the same subject stay apart."""
    subject = path[-1].subject
    return subject, sum(fork.subject == subject for fork in path), frozenset(path[-1].chosen)


def build_tree(exploration: Exploration) -> TreeNode:
    root = TreeNode()
    for leaf in exploration.leaves:
        _descend(root, leaf.path).leaf = leaf
    for skipped in exploration.left_out:
        _descend(root, skipped.path).left_out = skipped.reason
    return root


def _descend(node: TreeNode, path: list[Fork]) -> TreeNode:
    for fork in path:
        child = next((child for child in node.children if child.fork and child.fork.chosen == fork.chosen), None)
        if child is None:
            node.children.append(child := TreeNode(fork))
            node.children.sort(key=_offered_order)
        node = child
    return node


def _offered_order(node: TreeNode) -> int:
    selections = node.fork.selections if node.fork else []
    return selections.index(node.fork.chosen) if node.fork and node.fork.chosen in selections else len(selections)


def write_exploration_index(exploration: Exploration, folder: Path) -> None:
    data = for_sharing().redact_data(msgspec.to_builtins(exploration))
    write_atomic(folder / INDEX_FILE, msgspec.json.format(msgspec.json.encode(data)) + b"\n")


def read_exploration(folder: Path) -> Exploration:
    path = folder / INDEX_FILE
    try:
        exploration = msgspec.json.decode(path.read_bytes(), type=Exploration)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UsageError(f"cannot read {path}: {error}", "Explore again into a fresh --out folder.") from None
    if exploration.version > VERSION:
        raise UsageError(f"{path} was written by a later askgate", "Upgrade askgate.")
    return exploration
