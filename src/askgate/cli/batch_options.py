"""Options for the commands that run many things, and how those commands report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from askgate.cli.options import FILE, F, gathered
from askgate.errors import UsageError
from askgate.support.front_matter import SKILL_FILE
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.cases.scenario import Scenario
    from askgate.harness.checks.evidence import Evidence
    from askgate.harness.runs.result import RunResult
    from askgate.harness.runs.supervisor import Observer
    from askgate.harness.suites.batch import Ended
    from askgate.harness.suites.trials import Trial


class Batch(NamedTuple):
    jobs: int
    shard: str | None
    junit: Path | None
    html: Path | None
    markdown: Path | None

    def write_reports(self, results: "Sequence[RunResult]", replays: "Mapping[str, Evidence] | None" = None) -> None:
        if self.junit:
            from askgate.harness.report.junit import write_junit

            write_junit(results, self.junit)
        if self.html:
            from askgate.harness.report.html import write_report

            write_report(results, self.html, replays=replays)
        if self.markdown:
            from askgate.harness.report.markdown import write_markdown

            write_markdown(results, self.markdown)


def batch_options(function: F) -> F:
    """Gives the command `batch`."""
    return gathered(
        "batch",
        Batch,
        click.Option(["--jobs", "-j"], type=click.IntRange(1), default=1, metavar="N", help="Run N at a time."),
        click.Option(["--shard"], metavar="I/N", help="Run only the Ith of N parts, for a CI matrix."),
        *report_flags(),
    )(function)


def report_flags() -> list[click.Option]:
    helps = {
        "--junit": "Write the results as JUnit XML.",
        "--html": "Write the results as one HTML page.",
        "--markdown": "Write a summary for a pull request.",
    }
    return [click.Option([flag], type=FILE, callback=report_file, help=text) for flag, text in helps.items()]


def load_scenarios(paths: Sequence[Path], given: Mapping[str, Any]) -> "list[Scenario]":
    from askgate.harness.cases.loading import find_scenarios, load_scenario

    return [load_scenario(path).overridden(given) for path in find_scenarios(paths)]


def report_file(_context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Refuses to overwrite an input, as `--junit a.scenario.yaml` would if the user took the flag for a switch."""
    if path is not None:
        flag = option.opts[0]
        is_input = path.suffix in (".yaml", ".yml", ".json") or path.name in (SKILL_FILE, "prompt.md")
        if is_input and os.path.exists(path):
            raise UsageError(f"{flag} would overwrite {path}", f"Put the name of the report after {flag}.")
        check_writable(path, flag)
    return path


def check_writable(path: Path, flag: str) -> None:
    """It is checked before the runs, which would otherwise be wasted."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file", f"Give {flag} the name of a file.")
    existing = next(folder for folder in path.absolute().parents if os.path.exists(folder))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise UsageError(f"cannot write {path}", f"Give {flag} a path in a folder that you can write to.")


def tell_notices(scenarios: "Sequence[Scenario]") -> None:
    tell_each_once((scenario.source, notice) for scenario in scenarios for notice in scenario.notices)


def tell_each_once(notes: Iterable[tuple[str, str]]) -> None:
    """Takes pairs of a source and its note, and prints each note once, however many sources have it."""
    sources: dict[str, list[str]] = {}
    for source, note in notes:
        sources.setdefault(note, []).append(source)
    for note, (first, *others) in sources.items():
        tell(f"note: {first}{f' and {len(others)} more' if others else ''}: {note}")


def observer_for(trial: "Trial", total: int) -> "Observer | None":
    """A single run shows its progress. Each of many only says that it starts."""
    from askgate.harness.report.progress import Progress

    if total == 1:
        return Progress()
    tell(f"running {trial.scenario.name}")
    return None


def collect(ended: "Iterable[Ended]", total: int) -> "list[RunResult]":
    """Show each result as it comes, and then the totals. The list is in the order of the items."""
    from askgate.harness.report.footer import batch_entry, footer, totals

    by_position = {}
    for position, result in ended:
        by_position[position] = result
        tell("\n" + footer(result) if total == 1 else f"[{len(by_position)}/{total}] {batch_entry(result)}")
    results = [by_position[position] for position in range(total)]
    if total != 1:
        tell("\n" + totals(results))
    return results
