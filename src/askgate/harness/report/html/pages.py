"""Gathering what a page shows, and writing it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from askgate.errors import UsageError
from askgate.harness.checks.evidence import Evidence
from askgate.harness.events import Event
from askgate.harness.explore.tree import Exploration
from askgate.harness.report.html.drawing import draw_tree
from askgate.harness.report.html.files import MadeFile, files_made, files_recorded
from askgate.harness.report.html.rendering import render
from askgate.harness.report.output import refuse_to_replace_a_stranger, write_output
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.result import RunResult
from askgate.harness.runs.timeline import Entry, build_timeline
from askgate.support.redaction import declare, secrets_in_data

_MOST_UNFOLDED = 16


class ShownRun(Struct):
    """A run as a page shows it. `timeline` and `files` are None where they are not at hand, which is not empty."""

    result: RunResult
    outcome: str
    timeline: list[Entry] | None = None
    files: list[MadeFile] | None = None
    gaps: list[str] = []  # What could not be read, and why.


def write_report(results: Sequence[RunResult], path: Path, *, replays: Mapping[str, Evidence] | None = None) -> None:
    """The run page for one result, else the suite page. `replays` has the evidence of replays, by run id."""
    runs = [shown_run(result, result.outcome, replays) for result in results]
    if len(runs) == 1:
        write_page(path, render("run.html", run=runs[0]))
    else:
        write_page(path, render("suite.html", runs=runs, outcomes=Counter(run.outcome for run in runs)))


def write_exploration(exploration: Exploration, path: Path, *, replays: Mapping[str, Evidence] | None = None) -> None:
    runs = [shown_run(leaf.result, leaf.outcome, replays) for leaf in exploration.leaves]
    outcomes = Counter(run.outcome for run in runs)
    whole = draw_tree(exploration)
    tree = draw_tree(exploration, fold=True) if len(runs) > _MOST_UNFOLDED else whole
    page = render("exploration.html", exploration=exploration, tree=tree, whole=whole, runs=runs, outcomes=outcomes)
    write_page(path, page)


def tree_svg(exploration: Exploration) -> str:
    """The tree alone. It brings its own background, so it reads on any other."""
    return render("tree.svg", tree=draw_tree(exploration), stand_alone=True) + "\n"


def write_tree(exploration: Exploration, path: Path) -> None:
    write_page(path, tree_svg(exploration))


def shown_run(result: RunResult, outcome: str, replays: Mapping[str, Evidence] | None) -> ShownRun:
    run = ShownRun(result, outcome)
    try:  # A run that was pruned or damaged still has its verdict to show.
        if result.out_dir is not None:
            folder = RunFolder(Path(result.out_dir))
            run.timeline = _timeline(folder.events())
            run.files = files_made(folder)
        elif replays and (evidence := replays.get(result.run_id)):
            run.timeline, run.files = _timeline(evidence.events), files_recorded(evidence)
    except UsageError as error:
        run.gaps.append(error.message)
    except OSError as error:
        run.gaps.append(f"cannot read the run's files: {error}")
    return run


def _timeline(log: Iterable[Event]) -> list[Entry]:
    """The page shows each text by itself, and only the whole log tells that an answer is a password."""
    declare(secrets_in_data(msgspec.to_builtins(log := list(log))))
    return build_timeline(log)


def write_page(path: Path, page: str) -> None:
    refuse_to_replace_a_stranger(path)
    write_output(path, page, "Name another file for the page.")
