"""Where two runs differ."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from msgspec import Struct

from askgate.gates.describe import describe_answer, describe_gate
from askgate.gates.types import PermissionAnswer, QuestionGate
from askgate.harness.cassettes.comparison import changed_lines, pair_files
from askgate.harness.report.stored import StoredRun
from askgate.harness.runs.timeline import CallRow, Entry, GateRow, MessageRow, build_timeline
from askgate.support.text import count, one_line, printable

Kind = Literal["verdict", "messages", "questions", "answers", "calls", "files", "cost"]
_LABELS = ("A", "B")


class Difference(Struct, omit_defaults=True):
    kind: Kind
    a: str | None  # None where only the other run has it.
    b: str | None
    detail: str | None = None  # The lines that differ, where `a` and `b` do not show it.


class _Item(NamedTuple):
    shown: str
    whole: str  # What is compared.


def differences(a: StoredRun, b: StoredRun) -> list[Difference]:
    """Where `b` differs from `a`. What a transcript does not tell is not compared."""
    a, b = a.portable(), b.portable()
    first, second = (build_timeline(run.evidence.events) for run in (a, b))
    conversation = [
        *_compare("messages", list(_messages(first)), list(_messages(second))),
        *_compare("questions", list(_questions(first)), list(_questions(second))),
        *_compare("answers", list(_answers(first)), list(_answers(second))),
        *_compare("calls", _calls(first), _calls(second)),
    ]
    if a.is_transcript or b.is_transcript:
        return conversation
    verdict, cost = _compare("verdict", [_verdict(a)], [_verdict(b)]), _compare("cost", [_cost(a)], [_cost(b)])
    return [*verdict, *conversation, *_compare_files(a, b), *cost]


def differences_text(found: Sequence[Difference], a: str, b: str, *, of_runs: bool) -> str:
    if not found:
        compared = "verdict, messages, questions, answers, calls, files or cost"
        return f"No difference in the {compared if of_runs else 'prompts, last message, questions, answers or calls'}."
    lines = [f"- {a}", f"+ {b}"]
    for kind, group in groupby(found, lambda difference: difference.kind):
        lines += ["", kind]
        for difference in group:
            sides = (
                [(" ", difference.a)] if difference.a == difference.b else [("-", difference.a), ("+", difference.b)]
            )
            lines += [f"  {sign} {text}" for sign, text in sides if text is not None]
            lines += [f"      {line}" for line in (difference.detail or "").splitlines()]
    return printable("\n".join(lines))


def _compare(kind: Kind, old: Sequence[_Item], new: Sequence[_Item]) -> Iterator[Difference]:
    matcher = SequenceMatcher(None, [item.whole for item in old], [item.whole for item in new])
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change == "equal":
            continue
        for a, b in zip_longest(old[old_start:old_end], new[new_start:new_end]):
            if a and b and a.shown == b.shown and a.whole != b.whole:
                yield Difference(kind, a.shown, b.shown, _without_heading(changed_lines(a.whole, b.whole, _LABELS)))
            elif a != b:
                yield Difference(kind, a and a.shown, b and b.shown)


def _verdict(run: StoredRun) -> _Item:
    failures = run.result.verdict.failures
    codes = ", ".join(dict.fromkeys(failure.code for failure in failures))
    return _Item(f"failed: {one_line(failures[0].message, 200)}" if failures else "passed", codes)


def _messages(timeline: list[Entry]) -> Iterator[_Item]:
    """The user's messages, and the agent's last."""
    said = [entry for entry in timeline if isinstance(entry, MessageRow)]
    users, agents = ([entry for entry in said if entry.kind == kind] for kind in ("user", "agent"))
    for entry in (*users, *agents[-1:]):
        yield _Item(f"{entry.kind}: {one_line(entry.text, 200)}", f"{entry.kind}: {entry.text}")


def _questions(timeline: list[Entry]) -> Iterator[_Item]:
    for row in timeline:
        if not (isinstance(row, GateRow) and isinstance(row.gate, QuestionGate)):
            continue
        for question in row.gate.questions:
            offered = f"  [{' | '.join(question.labels)}]" if question.labels else ""
            yield _Item(one_line(question.text + offered, 300), "\n".join([question.text, *question.labels]))


def _answers(timeline: list[Entry]) -> Iterator[_Item]:
    """The answers, without who gave them. An allowed call is left out: it shows among the calls."""
    for row in (entry for entry in timeline if isinstance(entry, GateRow)):
        answer = row.settled.answer if row.settled else None
        if isinstance(row.gate, QuestionGate) and all(map(row.picks, row.gate.questions)):
            for question in row.gate.questions:
                picks = " + ".join(pick.text for pick in row.picks(question))
                yield _Item(f"{one_line(question.text, 200)} → {one_line(picks)}", picks)
        elif not (isinstance(answer, PermissionAnswer) and answer.allow):
            reply = {key: value for key, value in row.reply.items() if key != "id"}
            shown = f"{describe_gate(row.gate)} → {describe_answer(answer) if answer else 'not answered'}"
            yield _Item(shown, _as_lines(reply))


def _calls(timeline: list[Entry]) -> list[_Item]:
    """The calls, with each sub-agent's together: sub-agents interleave differently in each run."""
    calls = [entry for entry in timeline if isinstance(entry, CallRow) and entry.called.questions is None]
    order = {call.called.id: position for position, call in enumerate(calls)}
    items = []
    for call in sorted(calls, key=lambda call: order.get(call.called.parent or "", -1)):
        outcome = " (no result)" if call.returned is None else " (failed)" if call.returned.is_error else ""
        name = call.called.name
        items.append(
            _Item(f"{name} {call.summary.strip()}{outcome}", f"{name}{outcome}\n{_as_lines(call.called.input)}")
        )
    return items


def _compare_files(a: StoredRun, b: StoredRun) -> Iterator[Difference]:
    for pair in pair_files(a.evidence.artifacts, b.evidence.artifacts):
        old, new = (f"{one_line(file.path, 300)} ({count(file.bytes, 'byte')})" if file else None for file in pair)
        if not (pair.old and pair.new):
            yield Difference("files", old, new)
        elif (change := pair.content_change(_LABELS)) or pair.old.path != pair.new.path:
            yield Difference("files", old, new, change and _without_heading(change))
    deleted = ([_Item(f"{one_line(path, 300)} (deleted)", path) for path in run.deleted] for run in (a, b))
    yield from _compare("files", *deleted)


def _cost(run: StoredRun) -> _Item:
    shown = f"${run.result.cost.usd:.4f}" if run.result.cost else "not available"
    return _Item(shown, shown)


def _as_lines(fields: dict[str, object]) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)}"
        for name, value in sorted(fields.items())
    )


def _without_heading(lines: str) -> str:
    return lines.removeprefix("--- {}\n+++ {}\n".format(*_LABELS))
