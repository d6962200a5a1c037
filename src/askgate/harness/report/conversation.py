"""What `show` prints: a run's conversation, its files and its verdict."""

from collections.abc import Iterator

from msgspec import convert, to_builtins

from askgate.harness.events import Event
from askgate.harness.report.stored import StoredRun
from askgate.harness.report.terminal import headline, problems
from askgate.harness.runs.conversation import conversation_text, labelled
from askgate.support.redaction import for_sharing
from askgate.support.text import count, one_line, printable

_MOST_FILES = 50


def run_text(run: StoredRun) -> str:
    log = run.evidence.events
    if run.is_transcript:  # A run's log was redacted as it was written.
        log = convert(for_sharing().redact_data(to_builtins(log)), list[Event])
    lines = conversation_text(log, "overview").splitlines()
    if run.is_transcript:
        ending = [one_line(f"{run.result.agent}: {run.result.run_id}".removesuffix(": "))]
    else:
        ending = [headline(run.result), *(f"  {line}" for line in problems(run.result))]
    if run.folder:
        ending.append(f"  files: {run.folder.path}")
    return printable("\n\n".join("\n".join(part) for part in (lines, list(_files(run)), ending) if part))


def _files(run: StoredRun) -> Iterator[str]:
    before = run.evidence.inputs or {}
    lines = [
        f"{one_line(file.path, 300)} ({'changed' if file.path in before else 'new'}, {count(file.bytes, 'byte')})"
        for file in run.evidence.artifacts
    ]
    lines += [f"{one_line(path, 300)} (deleted)" for path in run.deleted]
    more = [f"and {len(lines) - _MOST_FILES} more"] if lines[_MOST_FILES:] else []
    yield from labelled("files", lines[:_MOST_FILES] + more)
