"""Deciding which branch to run next, within the limits. All that it knows is in `exploration.json`."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from askgate.errors import RunError, UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes.format import read_cassette
from askgate.harness.explore import tree
from askgate.harness.explore.branch import BranchPlan
from askgate.harness.explore.leaves import run_leaf
from askgate.harness.explore.resuming import resumed
from askgate.harness.explore.tree import Exploration, Fork, Leaf, LeftOut, Selection, Strategy, address, coverage_key
from askgate.harness.suites.batch import Budget, run_pool
from askgate.support.posix import Lock

_COST_MARGIN = 1.25
_LOCK_FILE = ".lock"


class Limits(NamedTuple):
    """An exploration's limits. They count what earlier, interrupted attempts have used."""

    max_branches: int = 64
    max_depth: int = 12
    max_budget_usd: float | None = None
    jobs: int = 1


class _OpenBranch(NamedTuple):
    """A branch that has not finished yet."""

    prefix: list[Fork]
    parent: Leaf | None
    cap_usd: float | None = None

    @property
    def likely_usd(self) -> float:
        """The room that it needs: that of a whole path, since the agent prices the recorded beginning too."""
        return self.parent.result.cost.usd * _COST_MARGIN if self.parent and self.parent.result.cost else 0.0


def explore(
    scenario: Scenario,
    strategy: Strategy,
    limits: Limits,
    out: Path,
    runs_root: Path,
    *,
    patterns: Sequence[re.Pattern[str]] = (),
    on_leaf: Callable[[Leaf, int], None] = lambda leaf, number: None,
) -> Exploration:
    with _locked(out):
        exploration = resumed(scenario, strategy, limits.max_depth, out, patterns)
        tree.write_exploration_index(exploration, out)
        frontier = _Frontier(exploration, limits)

        def run(branch: _OpenBranch) -> Leaf:
            parent = read_cassette(out / branch.parent.cassette) if branch.parent and branch.parent.cassette else None
            plan = BranchPlan(branch.prefix, parent, frontier.choose, limits.max_depth, out, patterns, branch.cap_usd)
            return run_leaf(scenario, plan, runs_root)

        for _, leaf in run_pool(frontier.next_branch, run, limits.jobs):
            exploration.leaves.append(leaf)
            tree.write_exploration_index(exploration, out)
            frontier.blocker = frontier.blocker or leaf.result.blocker
            on_leaf(leaf, len(exploration.leaves))
        exploration.leaves.sort(key=lambda leaf: address(leaf.path))
        exploration.left_out = frontier.left_out()
        tree.write_exploration_index(exploration, out)
        return exploration


class _Frontier:
    """Which branches are still to run."""

    def __init__(self, exploration: Exploration, limits: Limits) -> None:
        self._exploration, self._limits = exploration, limits
        self._lock = threading.Lock()
        self.blocker: str | None = None  # What would make any further branch fail.
        self._claimed: set[object] = set()  # The coverage keys that running branches will cover.

    def next_branch(self, running: list[_OpenBranch]) -> _OpenBranch | None:
        with self._lock:
            if not running:
                self._claimed.clear()
            covered = self._exploration.covered | self._claimed
            for branch in self._untried(running):
                if self._reason_to_skip(branch, running, covered) is None:
                    self._claimed |= {coverage_key(branch.prefix)} if branch.prefix else set()
                    free_jobs = self._limits.jobs - len(running) if branch.parent else 1
                    share = self._budget.share([other.cap_usd for other in running], free_jobs, branch.likely_usd)
                    return branch._replace(cap_usd=share)
        return None

    def choose(self, path: list[Fork]) -> Selection:
        """The selection at a new fork. Under `each` it is one that is still untried, which saves a branch."""
        selections = path[-1].selections
        if self._exploration.strategy == "all":
            return selections[0]
        keys = {way: coverage_key([*path[:-1], msgspec.structs.replace(path[-1], chosen=way)]) for way in selections}
        with self._lock:
            covered = self._exploration.covered | self._claimed
            chosen = next((way for way in selections if keys[way] not in covered), selections[0])
            self._claimed.add(keys[chosen])
        return chosen

    def left_out(self) -> list[LeftOut]:
        covered = self._exploration.covered
        return [LeftOut(branch.prefix, self._reason_to_skip(branch, [], covered) or "") for branch in self._untried([])]

    def _untried(self, running: list[_OpenBranch]) -> list[_OpenBranch]:
        """The branches that nobody has taken, nearest the root first."""
        leaves = self._exploration.leaves
        if not leaves:
            return [] if running else [_OpenBranch([], None)]
        ends = [address(path) for path in (*(leaf.path for leaf in leaves), *(branch.prefix for branch in running))]
        tried = {end[:depth] for end in ends for depth in range(len(end) + 1)}
        branches = {
            address(prefix): _OpenBranch(prefix, leaf)
            for leaf in leaves
            if leaf.cassette
            for prefix in tree.ways_along(leaf.path)
        }
        return [branches[place] for place in sorted(branches.keys() - tried, key=lambda place: (len(place), place))]

    def _reason_to_skip(self, branch: _OpenBranch, running: list[_OpenBranch], covered: set[object]) -> str | None:
        limits = self._limits
        if branch.prefix and self._exploration.strategy == "each" and coverage_key(branch.prefix) in covered:
            return tree.COVERED_ELSEWHERE
        if self.blocker:
            return f"{self.blocker}; then run the same command again"
        if len(self._exploration.leaves) + len(running) >= limits.max_branches:
            return f"the limit of {limits.max_branches} branches is reached (--max-branches)"
        if self._budget.left([other.cap_usd for other in running]) <= branch.likely_usd:
            return f"too little is left of ${limits.max_budget_usd:g} (--max-budget-usd)"
        return None

    @property
    def _budget(self) -> Budget:
        return Budget(self._limits.max_budget_usd, sum(leaf.spent_usd for leaf in self._exploration.leaves))


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    if not (out / tree.INDEX_FILE).exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise UsageError(f"{out} holds other files", "Name a fresh folder with --out.")
    with ExitStack() as held:
        try:
            held.enter_context(Lock(str(out / _LOCK_FILE), seconds=0))
        except RunError:
            raise UsageError(f"another exploration is running in {out}", "Wait for it, or use another --out.") from None
        yield
