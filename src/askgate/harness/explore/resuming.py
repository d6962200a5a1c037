"""Taking up an earlier exploration, unless its leaves have gone stale."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from askgate.errors import UsageError
from askgate.harness.cases.scaffold import shareable
from askgate.harness.cases.scenario import Scenario, scenario_to_data
from askgate.harness.cassettes import version_1
from askgate.harness.cassettes.format import read_cassette
from askgate.harness.cassettes.staleness import Staleness
from askgate.harness.explore import tree
from askgate.harness.explore.tree import Exploration, Leaf, Strategy
from askgate.harness.snapshots import portable_digest, short_digest
from askgate.support.redaction import Redactor


def resumed(
    scenario: Scenario, strategy: Strategy, max_depth: int, out: Path, patterns: Sequence[re.Pattern[str]]
) -> Exploration:
    """A new exploration, with the finished leaves that `out` already holds."""
    exploration = Exploration(tree.VERSION, scenario.name, strategy, _fingerprint(scenario, out, tree.VERSION))
    if not (out / tree.INDEX_FILE).exists():
        return exploration
    earlier = tree.read_exploration(out)
    if change := next(_changes(earlier, scenario, out, patterns), None):
        raise UsageError(
            f"the scenario or its files changed since the exploration in {out}: {change}",
            "Name a fresh folder with --out, or delete this one to start again.",
        )
    for leaf in earlier.leaves:
        if _is_finished(leaf, max_depth, out):
            exploration.leaves.append(leaf)
        else:
            for name in filter(None, (leaf.scenario, leaf.cassette)):
                (out / name).unlink(missing_ok=True)
    return exploration


def _fingerprint(scenario: Scenario, out: Path, version: int) -> str:
    spec = scenario.spec
    skill = [version_1.skill_fingerprint(spec.plugins)] if version == 1 else []
    parts = [scenario_to_data(scenario, out), *skill, spec.model_script and portable_digest(spec.model_script)]
    return short_digest(msgspec.json.encode(parts))


def _changes(earlier: Exploration, scenario: Scenario, out: Path, patterns: Sequence[re.Pattern[str]]) -> Iterator[str]:
    """A sentence for each change. Each leaf's cassette knows the files that its path has seen."""
    paths, staleness = [out / leaf.cassette for leaf in earlier.leaves if leaf.cassette], Staleness()
    for path in filter(Path.is_file, paths):
        cassette = read_cassette(path)
        if list(staleness.changes(cassette, path, scenario, None)):  # A leaf's scenario has no secrets.
            yield from staleness.changes(cassette, path, shareable(scenario, Redactor(patterns)), None)
        yield from version_1.changed_inputs(cassette, scenario.spec)
    if paths and earlier.fingerprint != _fingerprint(scenario, out, earlier.version):
        yield "a key of the scenario, a flag or the model script is not as it was"


def _is_finished(leaf: Leaf, max_depth: int, out: Path) -> bool:
    """Whether a leaf is kept. It is not if a fault ended it, or a limit that may since have been raised."""
    if leaf.outcome == "diverged":
        return True
    if leaf.cassette is None or not (out / leaf.cassette).is_file():
        return False
    if leaf.outcome == "cut":
        return len(leaf.path) >= max_depth
    return all(failure.code != "agent" for failure in leaf.result.verdict.failures)
