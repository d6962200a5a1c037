"""Results as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from askgate import __version__
from askgate.harness.report.output import write_output
from askgate.harness.runs.result import RunResult
from askgate.harness.suites.tally import is_error
from askgate.support.text import count, one_line

_SIGNATURE = f"<!-- askgate report {__version__} -->"  # By this a cassette knows that the file is not the skill's.
_MOST_TABLE_CHARS = 15_000  # GitHub takes a comment of 65,536.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def write_markdown(results: Sequence[RunResult], path: Path) -> None:
    passed = sum(result.passed for result in results)
    blocks = [f"## {'✓' if passed == len(results) else '✗'} {passed} of {count(len(results), 'run')} passed"]
    if results:
        rows = [_row(result) for result in sorted(results, key=lambda result: (result.passed, not result.warnings))]
        blocks.append(table(["Run", "Outcome", "Assertions", "Why"], rows))
    write_blocks(blocks, path)


def _row(result: RunResult) -> list[str]:
    outcome = "✓ passed" if result.passed else "! error" if is_error(result) else "✗ failed"
    held = sum(checked.outcome == "passed" for checked in result.assertions)
    remarks = [failure.message for failure in result.verdict.failures] + [f"warning: {one}" for one in result.warnings]
    why = "<br>".join(literal(remark, 200) for remark in remarks[:3])
    return [literal(result.name), outcome, f"{held}/{len(result.assertions)}" if result.assertions else "", why]


def literal(text: str, limit: int = 120) -> str:
    """Someone else's text. Entities keep it from being markup, and GitHub mentions nobody from inside code."""
    return f"<code>{_MARKUP.sub(lambda found: f'&#{ord(found[0])};', one_line(text, limit))}</code>"


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """As many of the rows as fit. The cells are Markdown."""
    return fitted([f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)], _MOST_TABLE_CHARS)


def fitted(lines: Sequence[str], room: int) -> str:
    """As many of the lines as `room` characters hold."""
    for shown, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return "\n".join([*lines[:shown], "", f"And {len(lines) - shown} more."])
    return "\n".join(lines)


def write_blocks(blocks: Iterable[str], path: Path) -> None:
    write_output(path, "\n\n".join([_SIGNATURE, *blocks]) + "\n", "Give --markdown another path.")
