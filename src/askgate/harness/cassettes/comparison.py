"""How a rerun differs from its recording.

The recorded model gives its tool calls their recorded ids, so everything is compared call by call.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import unified_diff
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from askgate.gates.describe import describe_call, describe_gate
from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.gates.types import Gate, PermissionGate, QuestionGate
from askgate.harness import events
from askgate.harness.checks.evidence import Artifact, Evidence, in_managed_folder
from askgate.harness.events import Event
from askgate.support.text import one_line

_DIFF_LINES = 24
# After its third number, a date must not take the first digits of an id that follows it.
_UUID_OR_DATE = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+([-_.:]\d+){2}([-_.:]\d+(?![a-z\d]))*")
_WORD_WITH_A_DIGIT = re.compile(r"[A-Za-z0-9]*\d[A-Za-z0-9]*")
# One digit in a name such as q3, mp4 or chapter2 is its author's choice.
_CHOSEN_NAME = re.compile(r"(?!tmp)([A-Z]?[a-z]*|[A-Z]*)\d[a-z]?")
# A random name, as from mktemp, can be all letters. Its mix of upper and lower case tells it from a word.
_RANDOM_LETTERS = re.compile(r"(?=[A-Za-z]{6})[A-Za-z]*[a-z][A-Z][A-Za-z]*")
_EMPTY = sha256().hexdigest()


class RerunComparison:
    """The differences from a recording, which grow as it is given a rerun's events."""

    def __init__(self, recorded: Sequence[Event], scrub: Callable[[str], str]) -> None:
        self.breaks: list[str] = []  # Differences that fail the rerun, in the order in which they happened.
        self.changes: list[str] = []  # Differences that are only shown.
        self.stalled = any(isinstance(event, events.Stalled) for event in recorded)
        self._scrub = scrub
        self._calls = {event.id: event for event in recorded if isinstance(event, events.ToolCalled)}
        self._results = {event.id: event for event in recorded if isinstance(event, events.ToolReturned)}
        self._hooks = [event for event in recorded if isinstance(event, events.HookRan)]
        self._session = next((event for event in recorded if isinstance(event, events.SessionStarted)), None)
        self._opened: dict[str, events.GateOpened] = {}
        self._answers: dict[tuple[str | None, str], deque[tuple[Gate, events.GateAnswered]]] = {}
        opened = {event.request["id"]: event for event in recorded if isinstance(event, events.GateOpened)}
        answered = set()
        for event in recorded:
            if isinstance(event, events.GateAnswered):
                request = opened[event.reply["id"]]
                self._answers.setdefault(self._key(request), deque()).append((request.gate, event))
                answered.add(event.reply["id"])
        last = next(reversed(opened.values()), None)
        stopped_at_last = (
            last and self.stalled and last.request["id"] not in answered and _is_from_question_tool(last.gate)
        )
        self._left_open = last if stopped_at_last else None

    def take(self, event: Event) -> None:
        match event:
            case events.SessionStarted() if self._session:
                self._compare_sessions(self._session, event)
            case events.GateOpened():
                self._opened[event.request["id"]] = event
            case events.ToolReturned() if event.id in self._results:
                self._compare_results(self._results.pop(event.id), event)
            case events.HookRan():
                self._compare_hook(event)

    def claim_answer(self, gate: Gate) -> events.GateAnswered | None:
        """The recorded answer to this gate. Each answer is given out once."""
        waiting = self._answers.get(self._key(self._opened[gate.id]))
        return waiting.popleft()[1] if waiting else None

    def claim_left_open(self, gate: Gate) -> bool:
        """Whether this is the question at which the recording stopped."""
        if self._left_open and self._key(self._left_open) == self._key(self._opened[gate.id]):
            self._left_open = None
            return True
        return False

    def missing(self) -> Iterator[str]:
        """What the recording has and the finished rerun has not."""
        for call_id in self._results:
            yield f"a recorded call did not happen: {self._describe(call_id)}"
        for gate, record in (pair for waiting in self._answers.values() for pair in waiting):
            allowed = isinstance(gate, PermissionGate) and record.reply.get("behavior") == "allow"
            if not allowed:  # An allowed call is the same with or without its request.
                yield f"a recorded gate did not come up: {describe_gate(gate)}"
        if self._left_open:
            yield f"a recorded gate did not come up: {describe_gate(self._left_open.gate)}"
        for hook in self._hooks:
            yield f"a recorded hook did not run: {hook.name}"

    def _key(self, opened: events.GateOpened) -> tuple[str | None, str]:
        """What identifies a gate in both runs: a recorded call's id, or else its tool, prompt or kind.

        Other ids differ in each run, and a form cannot always name its call.
        """
        kind = opened.request["kind"]
        if kind in ("question", "permission") and opened.call_id in self._calls:
            return opened.call_id, f"{kind} {opened.request.get('tool')}"
        return None, self._scrub(opened.request.get("tool") or opened.request.get("prompt") or kind)

    def _compare_sessions(self, old: events.SessionStarted, new: events.SessionStarted) -> None:
        for name, status in (new.mcp_servers or {}).items():
            if status == "failed" and (old.mcp_servers or {}).get(name) != status:
                self.breaks.append(f"the MCP server {name} no longer starts")
        if old.agent_version != new.agent_version:
            self.changes.append(f"the agent was version {old.agent_version} and is {new.agent_version}")

    def _compare_results(self, old: events.ToolReturned, new: events.ToolReturned) -> None:
        """Notes how a result differs. A sub-agent's has fresh ids and timings each time, so it is not shown."""
        text, call = self._scrub(new.text), self._describe(new.id)
        if new.is_error and not old.is_error:
            self.breaks.append(f"a call that worked now fails: {call}\n{changed_lines(old.text, text)}")
        elif text != old.text and not (new.id in self._calls and self._calls[new.id].name in SUBAGENT_TOOLS):
            self.changes.append(f"the output changed of: {call}\n{changed_lines(old.text, text)}")

    def _compare_hook(self, new: events.HookRan) -> None:
        same_name = [hook for hook in self._hooks if hook.name == new.name]
        alike = [hook for hook in same_name if (hook.failed, hook.blocked) == (new.failed, new.blocked)]
        if same_name:
            self._hooks.remove((alike or same_name)[0])
        if not alike and (new.failed or new.blocked or any(hook.blocked for hook in same_name)):
            outcome = "now fails" if new.failed else "now blocks" if new.blocked else "no longer blocks"
            self.breaks.append(f"the hook {new.name} {outcome}: {one_line(self._scrub(new.output), 300)}")

    def _describe(self, call_id: str) -> str:
        call = self._calls.get(call_id)
        return describe_call(call.name, call.input) if call else call_id


def _is_from_question_tool(gate: Gate) -> bool:
    return isinstance(gate, QuestionGate) and not gate.prose


def changed_lines(old: str, new: str, labels: tuple[str, str] = ("recorded", "now")) -> str:
    before, after = (re.split(r"\r?\n", text)[:2000] for text in (old, new))
    lines = unified_diff(before, after, *labels, lineterm="", n=1)
    return "\n".join(line[:200] for line in islice(lines, _DIFF_LINES) if line != " " and not line.startswith("@@"))


class FilePair(NamedTuple):
    """A file as two runs made it."""

    old: Artifact | None
    new: Artifact | None

    @property
    def path(self) -> str:
        return next(file.path for file in self if file)

    def content_change(self, labels: tuple[str, str] = ("recorded", "now")) -> str | None:
        old, new = self
        if old is None or new is None or old.sha256 == new.sha256:
            return None
        if old.body is None or new.body is None:
            return f"{old.bytes:,} bytes, then {new.bytes:,}"
        if old.body == new.body:  # They differ only in a secret or in the run's own path.
            return None
        return changed_lines(old.body, new.body, labels) or "the difference is not in the lines that were compared"


def pair_files(old: Sequence[Artifact], new: Sequence[Artifact]) -> list[FilePair]:
    """Pairs files with the same path, then those whose paths differ only in dates and ids, which change in each run."""
    before, after = ({file.path: file for file in files if "__pycache__/" not in file.path} for files in (old, new))
    unpaired: dict[str, list[Artifact]] = {}
    for file in after.values():
        if file.path not in before:
            unpaired.setdefault(_without_ids(file.path), []).append(file)
    pairs = []
    for path, file in before.items():
        alike = unpaired.get(_without_ids(path))
        pairs.append(FilePair(file, after[path] if path in after else alike.pop(0) if alike else None))
    return pairs + [FilePair(None, file) for files in unpaired.values() for file in files]


def lost_files(pairs: Sequence[FilePair], present: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each recorded file that is missing or empty. `present` has every file that the rerun left."""
    for old, new in pairs:
        if old and not new and old.path not in present:
            yield f"a recorded file was not made: {old.path}"
        elif old and old.bytes and (not new.bytes if new else present[old.path] == _EMPTY):
            yield f"a recorded file is now empty: {(new or old).path}"


def other_differences(pairs: Sequence[FilePair], present: Mapping[str, str]) -> Iterator[str]:
    for pair in pairs:
        old, new = pair
        if old is None:
            yield f"a file that the recording does not have: {pair.path}"
        elif new is None:
            yield from [f"a file is no longer changed: {old.path}"] if old.path in present else []
        elif new.bytes and (change := pair.content_change()):
            yield f"the content changed of: {new.path}\n{change}"
        elif new.path != old.path:
            yield f"a file has another name: {old.path} is now {new.path}"


def other_deletions(recorded: Evidence, now: Evidence) -> Iterator[str]:
    """A sentence for each file that both runs started with, and only one deleted."""
    if recorded.files is None or now.files is None:
        return
    for path in sorted((recorded.inputs or {}).keys() & (now.inputs or {}).keys()):
        if (path in recorded.files) != (path in now.files) and not in_managed_folder(path):
            yield f"a file is {'no longer' if path in now.files else 'now'} deleted: {path}"


def _without_ids(path: str) -> str:
    path = _UUID_OR_DATE.sub("#", path)
    path = _WORD_WITH_A_DIGIT.sub(lambda word: word[0] if _CHOSEN_NAME.fullmatch(word[0]) else "#", path)
    return _RANDOM_LETTERS.sub("#", path)
