"""Taking up an earlier exploration, unless its leaves have gone stale."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from askgate.errors import UsageError
from askgate.harness.cases.scaffold import shareable
from askgate.harness.cases.scenario import Scenario, scenario_to_data
from askgate.harness.cassettes.fingerprint import digest, skill_fingerprint
from askgate.harness.cassettes.format import Cassette, read_cassette
from askgate.harness.cassettes.seen import changed
from askgate.harness.cassettes.source import Current
from askgate.harness.cassettes.staleness import Staleness
from askgate.harness.explore import tree
from askgate.harness.explore.tree import Exploration, Leaf, Strategy
from askgate.harness.runs.fingerprints import fingerprint_files
from askgate.harness.snapshots import short_digest
from askgate.harness.spec import RunSpec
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
    skill = [skill_fingerprint(spec.plugins)] if version == 1 else []
    parts = [scenario_to_data(scenario, out), *skill, spec.model_script and digest(spec.model_script)]
    return short_digest(msgspec.json.encode(parts))


def _changes(earlier: Exploration, scenario: Scenario, out: Path, patterns: Sequence[re.Pattern[str]]) -> Iterator[str]:
    """Each leaf's cassette knows the files that its path has seen."""
    paths, staleness = [out / leaf.cassette for leaf in earlier.leaves if leaf.cassette], Staleness()
    for path in filter(Path.is_file, paths):
        cassette = read_cassette(path)
        if list(staleness.changes(cassette, path, Current(scenario))):  # A leaf's scenario has no secrets.
            yield from staleness.changes(cassette, path, Current(shareable(scenario, Redactor(patterns))))
        if cassette.seen is None and (names := _changed_inputs_of_version_1(cassette, scenario.spec)):
            yield changed("an input", names)
    if paths and earlier.fingerprint != _fingerprint(scenario, out, earlier.version):
        yield "a key of the scenario, a flag or the model script is not as it was"


def _changed_inputs_of_version_1(cassette: Cassette, spec: RunSpec) -> list[str]:
    """That version has digests only of their copies in the workspace."""
    copies = {f"uploads/{path.name}": path for path in map(Path, spec.uploads)}
    copies |= {Path(folder.source).name: Path(folder.source) for folder in spec.folders}
    recorded, names = cassette.inputs or {}, set[str]()
    for copy, source in copies.items():
        old = {(name, sha) for name, sha in recorded.items() if f"{name}/".startswith(f"{copy}/")}
        if source.is_dir():
            new = {(f"{copy}/{name}", sha) for name, sha in fingerprint_files(source).items()}
        else:
            new = {(copy, hashlib.sha256(source.read_bytes()).hexdigest())}
        names |= {name for name, _ in old ^ new if ".git" not in name.split("/")}
    return sorted(names)


def _is_finished(leaf: Leaf, max_depth: int, out: Path) -> bool:
    """False for a leaf that must run again: a fault ended it, or a limit that may since have been raised."""
    if leaf.outcome == "diverged":
        return True
    if leaf.cassette is None or not (out / leaf.cassette).is_file():
        return False
    if leaf.outcome == "cut":
        return len(leaf.path) >= max_depth
    return all(failure.code != "agent" for failure in leaf.result.verdict.failures)
