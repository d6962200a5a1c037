"""A run's conversation, for a terminal."""

from collections.abc import Iterator

from askgate.gates.describe import describe_answer, describe_gate, describe_source
from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.gates.types import QuestionGate
from askgate.harness.report.footer import headline, problems
from askgate.harness.report.stored import StoredRun
from askgate.harness.runs.timeline import CallRow, Entry, GateRow, MessageRow, build_timeline
from askgate.support.text import count, one_line, printable

_MARGIN = 7
_SPEAKERS = {"subagent": "sub", "problem": "✗"}
_OUTPUT_LINES = 4
_FAILED_OUTPUT_LINES = 20
_LINE_CHARS = 200
_MOST_FILES = 50


def conversation_text(run: StoredRun) -> str:
    """Others' text is always indented, so it cannot pose as an entry."""
    lines = [line for entry in build_timeline(run.evidence.events) for line in _entry(entry)]
    ending = [headline(run.result), *(f"  {line}" for line in problems(run.result))]
    if run.folder:
        ending.append(f"  files: {run.folder.path}")
    return printable("\n\n".join("\n".join(part) for part in (lines, list(_files(run)), ending) if part))


def _answer(row: GateRow) -> str:
    """The answer and who gave it."""
    if row.settled is None:
        return "withdrawn by the agent" if row.withdrawn else "not answered"
    record = row.settled.record
    source = describe_source(record.by) + " and rules" * bool(record.by_rule)
    remarks = ", with nobody to ask" * record.unasked + ", not delivered" * (not row.settled.delivered)
    return f"{describe_answer(row.settled.answer)} (by {source}{remarks})"


def _entry(entry: Entry) -> Iterator[str]:
    match entry:
        case MessageRow():
            yield from _labelled(_SPEAKERS.get(entry.kind, entry.kind), entry.text.strip().split("\n"))
        case GateRow():
            yield from _labelled("gate", [*_asked(entry), f"→ {_answer(entry)}"])
        case CallRow():
            label = "sub" if entry.called.parent else "call"
            yield from _labelled(label, [f"{entry.called.name} {entry.summary.strip()}", *_output(entry)])


def _labelled(label: str, lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"{'' if number else label:<{_MARGIN}}{line}".rstrip()


def _asked(row: GateRow) -> Iterator[str]:
    if not isinstance(row.gate, QuestionGate):
        yield f"{row.gate_kind}: {describe_gate(row.gate)}"
        return
    for question in row.gate.questions:
        offered = f"  [{' | '.join(one_line(label, 60) for label in question.labels)}]" if question.labels else ""
        yield one_line(question.text, 500) + offered


def _output(call: CallRow) -> Iterator[str]:
    """The beginning; but of a failure mostly the end, where programs say what went wrong."""
    if call.returned is None:
        yield "  (no result)"
        return
    lines = call.returned.text.strip().splitlines()
    if not call.returned.is_error:
        if call.called.name in SUBAGENT_TOOLS and lines[:1] and lines[0].startswith("Async agent launched"):
            return  # The host's instructions to the model.
        yield from (f"│ {_start_of(line)}" for line in lines[:_OUTPUT_LINES])
        if more := len(lines[_OUTPUT_LINES:]):
            yield f"│ … {count(more, 'more line')}"
        return
    if (skipped := len(lines) - _FAILED_OUTPUT_LINES - 1) > 1:
        lines = [lines[0], f"… {count(skipped, 'line')} left out", *lines[-_FAILED_OUTPUT_LINES:]]
    yield from (f"✗ {_both_ends_of(line)}" for line in lines or ["failed"])


def _start_of(line: str) -> str:
    return line if len(line) <= _LINE_CHARS else f"{line[:_LINE_CHARS]}…"


def _both_ends_of(line: str) -> str:
    return line if len(line) <= 2 * _LINE_CHARS else f"{line[:_LINE_CHARS]}…{line[-_LINE_CHARS:]}"


def _files(run: StoredRun) -> Iterator[str]:
    before = run.evidence.inputs or {}
    lines = [
        f"{one_line(file.path, 300)} ({'changed' if file.path in before else 'new'}, {count(file.bytes, 'byte')})"
        for file in run.evidence.artifacts
    ]
    lines += [f"{one_line(path, 300)} (deleted)" for path in run.deleted]
    more = [f"and {len(lines) - _MOST_FILES} more"] if lines[_MOST_FILES:] else []
    yield from _labelled("files", lines[:_MOST_FILES] + more)
