"""Options for the commands that run many things, and how those commands report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from askgate.cli.options import FILE, F, gathered
from askgate.errors import UsageError
from askgate.harness.report.formats import Reports
from askgate.support.front_matter import SKILL_FILE
from askgate.support.text import tell

if TYPE_CHECKING:
    from askgate.harness.cases.scenario import Scenario
    from askgate.harness.runs.result import RunResult
    from askgate.harness.runs.supervisor import Observer
    from askgate.harness.suites.trials import Execution, Trial


class Batch(NamedTuple):
    jobs: int | None
    shard: str | None
    reports: Reports


def batch_options(function: F) -> F:
    """Gives the command `batch`."""
    return gathered(
        "batch",
        lambda jobs, shard, **files: Batch(jobs, shard, Reports(**files)),
        _jobs_flag(),
        click.Option(["--shard"], metavar="I/N", help="Run only the Ith of N parts, for a CI matrix."),
        *report_flags(),
    )(function)


def jobs_option(function: F) -> F:
    """Gives the command `jobs`."""
    return gathered("jobs", lambda jobs: jobs, _jobs_flag())(function)


def _jobs_flag() -> click.Option:
    text = "Run at most N at a time. Default: 1, but 4 for the live trials of an eval, if they share nothing."
    return click.Option(["--jobs", "-j"], type=click.IntRange(1), metavar="N", help=text)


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
        if os.path.exists(path):
            from askgate.harness.report.output import refuse_to_replace_a_stranger

            refuse_to_replace_a_stranger(path, flag)
    return path


def check_writable(path: Path, flag: str) -> None:
    """Refuse a path that cannot be written, before the runs that would be wasted."""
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


def shown_one_by_one(execution: "Execution", total: int) -> "Execution":
    """The execution of `run` and `record`. A single run shows its progress; each of many only says that it starts."""
    from askgate.harness.report.terminal import Progress
    from askgate.harness.suites.progress import Meter

    def on_start(trial: "Trial") -> "Observer | None":
        if total == 1:
            return Progress()
        tell(f"running {trial.case.name}")
        return None

    meter = None if total == 1 else Meter(tell)
    return execution._replace(for_scores=False, on_start=on_start, on_result=tell_result, meter=meter)


def tell_result(result: "RunResult", number: int, total: int) -> None:
    from askgate.harness.report.terminal import batch_entry, footer

    tell("\n" + footer(result) if total == 1 else f"[{number}/{total}] {batch_entry(result)}")


def tell_totals(results: "Sequence[RunResult]", total: int) -> None:
    from askgate.harness.report.terminal import totals

    if total != 1:
        tell("\n" + totals(results))
