"""From the paths that `askgate report` is given to what they hold."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.cassettes.api import Replayer
from askgate.harness.cassettes.format import SUFFIX, find_cassettes
from askgate.harness.explore.tree import INDEX_FILE, Exploration, read_exploration
from askgate.harness.report.stored import stored_result
from askgate.harness.runs.folder import RunFolder, find_run, list_runs
from askgate.harness.runs.result import RunResult
from askgate.harness.snapshots import is_run_folder


def load(references: Sequence[str], runs_root: Path, replayer: Replayer) -> Exploration | list[RunResult]:
    """The exploration or the results. Cassettes go through `replayer`, which keeps their evidence for the page."""
    explorations = [reference for reference in references if os.path.isfile(os.path.join(reference, INDEX_FILE))]
    if explorations and len(references) > 1:
        raise UsageError(f"{explorations[0]} is an exploration, which needs a page of its own", "Report it alone.")
    if explorations:
        return _exploration(Path(explorations[0]), replayer)
    places = {place.resolve(): place for reference in references for place in _places(reference, runs_root)}
    return [
        stored_result(RunFolder(real)) if real.is_dir() else replayer.replay(place) for real, place in places.items()
    ]


def _places(reference: str, runs_root: Path) -> Iterator[Path]:
    """Run folders and cassette files."""
    path = Path(reference)
    if os.path.isfile(path):
        yield path
    elif os.path.isdir(path) and not is_run_folder(path) and (runs := list_runs(path)):
        yield from (run.path for run in runs)
    elif run := find_run(reference, runs_root):
        yield run.path
    elif os.path.isdir(path) and any(path.rglob(f"*{SUFFIX}")):
        yield from find_cassettes([path])
    else:
        raise UsageError(
            f"no run, cassette or exploration found at {reference}",
            f"Give a run's id or folder, a folder of runs such as {runs_root}, a cassette, or explore's --out folder.",
        )


def _exploration(folder: Path, replayer: Replayer) -> Exploration:
    """The exploration in a folder. Where a leaf's run folder is gone, its cassette is shown instead."""
    exploration = read_exploration(folder)
    for leaf in exploration.leaves:
        if leaf.cassette and not os.path.isdir(leaf.result.out_dir or "") and (folder / leaf.cassette).is_file():
            try:
                leaf.result.out_dir, leaf.result.run_id = None, replayer.replay(folder / leaf.cassette).run_id
            except UsageError as error:  # Its verdict and its answers can still be shown.
                leaf.result.warnings.append(error.message)
    return exploration
