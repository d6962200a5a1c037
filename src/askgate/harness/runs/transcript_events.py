"""A real conversation as the events of a run, so that what reads a run's log can read it too.

A transcript does not tell all that a run's log does: it has no permissions, hooks, files or cost.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import msgspec

from askgate import prose
from askgate.gates.patterns import SUBAGENT_TOOLS
from askgate.gates.types import Json, Pick, Question, QuestionAnswer, QuestionGate, picks_in
from askgate.gates.wire import answer_to_json, gate_to_json
from askgate.harness import events
from askgate.harness.events import Event
from askgate.harness.runs.folder import VERSION
from askgate.support.json_lookup import text_at
from askgate.support.json_text import map_strings
from askgate.support.text import count, well_formed
from askgate.transcripts.entries import (
    AgentText,
    QuestionCall,
    QuestionRefusal,
    QuestionResult,
    ToolCall,
    ToolResult,
    TranscriptEntry,
    UserMessage,
)
from askgate.transcripts.files import Conversation
from askgate.transcripts.reader import looks_typed
from askgate.transcripts.tools import COMMON_NAMES, PATH_KEYS, patch_actions

# A run knows these by their kind, which a transcript does not give.
_MORE_NAMES = {"read": "Read", "read_file": "Read", "edit": "Edit", "replace": "Edit", "spawn_agent": "Agent"}
_AGENT_TYPE_KEYS = ("subagent_type", "agent_type", "agent_name")
_UNANSWERED = {"dismissed": "The user dismissed the question.", "timed_out": "No answer came in time."}


def transcript_events(conversation: Conversation) -> list[Event]:
    """The conversation's log, with tools under Claude Code's names as in a run."""
    main = conversation[0][0]
    log = _Log(conversation)
    # Under the agent's own name, assertions would count on all that it reports in a run.
    agent = f"{main.host} transcript"
    start = events.RunStarted(VERSION, main.conversation_id, main.conversation_id, agent, main.folder, False, "live")
    unknown = sum(transcript.unknown_lines for transcript, _ in conversation)
    gaps = [events.warning(f"skipped {count(unknown, 'unknown line')} of the transcript")] if unknown else []
    whole = msgspec.to_builtins([start, *log.events(), *gaps, events.RunEnded()])
    return msgspec.convert(map_strings(whole, well_formed), list[Event])


class _Log:
    def __init__(self, conversation: Conversation) -> None:
        self._parts = [entries for _, entries in conversation]
        self._ids: dict[TranscriptEntry, str] = {}  # Of each call and its result. A host's own ids can repeat.
        self._results: dict[ToolCall, ToolResult] = {}
        self._received: dict[ToolResult, dict[str, str]] = {}  # By question.
        self._parents: dict[TranscriptEntry, str] = {}
        self._reports: set[TranscriptEntry] = set()  # The sub-agents' last words.
        self._gates = 0
        self._last_words: str | None = None  # Since the main agent's last call. None between turns.
        self._waiting: QuestionGate | None = None
        self._has_prompt = self._was_dismissed = False
        self._pair_calls()
        self._find_parents()

    def events(self) -> Iterator[Event]:
        for entry in heapq.merge(*self._parts, key=lambda entry: entry.time):
            for event in self._events_of(entry):
                event.time = _seconds(entry.time)
                yield event
        yield from self._end_turn()

    def _pair_calls(self) -> None:
        times: Counter[str] = Counter()
        for entries in self._parts:
            running: dict[str, ToolCall] = {}
            for entry in entries:
                if isinstance(entry, ToolCall):
                    running[entry.call_id] = entry
                    times[name := entry.call_id or "call"] += 1
                    self._ids[entry] = name if times[name] == 1 else f"{name}#{times[name]}"
                elif isinstance(entry, ToolResult) and (call := running.pop(entry.call_id, None)):
                    self._results[call], self._ids[entry] = entry, self._ids[call]

    def _find_parents(self) -> None:
        """Give each sub-agent's entries to the call that has its brief, or else to the last one before it."""
        calls = [call for call in self._ids if isinstance(call, ToolCall) and _name(call) in SUBAGENT_TOOLS]
        for number, entries in enumerate(filter(None, self._parts[1:])):
            brief = next((entry.text for entry in entries if isinstance(entry, UserMessage)), "")
            earlier = [call for call in calls if call.time <= entries[0].time and call not in entries]
            briefed = [call for call in earlier if _brief(call) and _brief(call) in brief]
            parent = next(iter(briefed or earlier[-1:]), None)
            calls = [call for call in calls if call is not parent]
            self._parents |= dict.fromkeys(entries, self._ids[parent] if parent else f"sub-agent-{number}")
            self._reports.add(entries[-1])
        # Some hosts put a sub-agent's entries among its parent's, or repeat its report there.
        elsewhere, latest = set(self._parents.values()), "sub-agent"
        for entry in self._parts[0]:
            if entry.from_subagent:
                self._parents[entry] = latest
            elif isinstance(entry, ToolCall) and _name(entry) in SUBAGENT_TOOLS:
                latest = self._ids[entry]
        self._parts[0] = [entry for entry in self._parts[0] if self._parents.get(entry) not in elsewhere]

    def _events_of(self, entry: TranscriptEntry) -> Iterator[Event]:
        parent = self._parents.get(entry)
        match entry:
            case UserMessage() if parent is None:
                yield from self._end_turn()
                if entry.typed or (self._was_dismissed and looks_typed(entry.text)):  # A dismissal can have a reason.
                    yield from self._user_says(entry)
            case AgentText() if entry.text.strip():
                if parent is None:
                    self._last_words = "\n\n".join(filter(None, [self._last_words, entry.text]))
                yield events.AgentSaid(entry.text, parent)
                if parent and entry in self._reports:
                    yield events.SubagentFinished(parent, "completed", entry.text)
            case ToolCall():
                if parent is None:
                    self._last_words, self._waiting = "", None if entry.is_action else self._waiting
                yield from self._call(entry, parent)
            case ToolResult() if entry in self._ids:
                received, is_malformed = self._received.get(entry), isinstance(entry, QuestionRefusal)
                yield events.ToolReturned(self._ids[entry], entry.text, entry.is_error, received, is_malformed)
                if isinstance(entry, QuestionResult) and entry.otherwise in _UNANSWERED:
                    yield events.Notice(_UNANSWERED[entry.otherwise])
        self._was_dismissed = isinstance(entry, QuestionResult) and entry.otherwise == "dismissed"

    def _end_turn(self) -> Iterator[Event]:
        words, self._last_words = self._last_words, None
        if words is not None:
            yield events.TurnEnded(success=True, text=words)
            if question := prose.question_waited_on(words):
                self._waiting = self._gate([Question(question)], in_prose=True)
                yield events.GateOpened(gate_to_json(self._waiting))

    def _user_says(self, message: UserMessage) -> Iterator[Event]:
        gate, self._waiting, text = self._waiting, None, message.text
        is_reply = message.is_reply
        if gate and not (message.is_command or prose.changes_the_subject(gate.questions[0].text, text)):
            is_reply, self._last_words = True, ""  # A turn follows, even if the file ends before it.
            answer = QuestionAnswer({gate.questions[0].text: (Pick(text, own_words=True),)})
            yield events.GateAnswered(answer_to_json(gate, answer), "human")
        yield events.UserSaid(text, is_follow_up=self._has_prompt and not is_reply)
        self._has_prompt = True

    def _call(self, call: ToolCall, parent: str | None) -> Iterator[Event]:
        call_id, result = self._ids[call], self._results.get(call)
        tool_input = _input(call)
        if not isinstance(call, QuestionCall):
            yield events.ToolCalled(call_id, _name(call), tool_input, parent)
            if _name(call) in SUBAGENT_TOOLS and call_id in self._parents.values():
                kind = next(filter(None, (text_at(call.input, key) for key in _AGENT_TYPE_KEYS)), "general-purpose")
                yield events.SubagentStarted(call_id, kind, text_at(tool_input, "description"))
            return
        questions = call.questions
        yield events.ToolCalled(call_id, _name(call), tool_input, parent, [question.text for question in questions])
        if isinstance(result, QuestionRefusal):
            return
        given = zip(questions, result.answers if isinstance(result, QuestionResult) else (), strict=False)
        picks = {asked.text: tuple(picks_in(asked, text)) for asked, text in given if text.strip()}
        distinct = {question.text: question for question in questions}.values()
        # A gate is answered whole or not at all, so the questions that the user skipped get one of their own.
        if result and picks:
            gate = self._gate([question for question in distinct if question.text in picks])
            yield events.GateOpened(gate_to_json(gate), call_id)
            yield events.GateAnswered(answer_to_json(gate, QuestionAnswer(picks)), "human")
            self._received[result] = QuestionAnswer(picks).joined()
        if skipped := [question for question in distinct if question.text not in picks]:
            yield events.GateOpened(gate_to_json(self._gate(skipped)), call_id)

    def _gate(self, questions: list[Question], *, in_prose: bool = False) -> QuestionGate:
        self._gates += 1
        return QuestionGate(f"gate-{self._gates}", tuple(questions), in_prose)


def _name(call: ToolCall) -> str:
    if isinstance(call, QuestionCall):
        return "AskUserQuestion"
    if call.command:
        return "Bash"
    if actions := _patch_actions(call):
        return "Write" if all(action == "Add File" for action, _ in actions) else "Edit"
    return COMMON_NAMES.get(call.name) or _MORE_NAMES.get(call.name, call.name)


def _input(call: ToolCall) -> Json:
    """The call's input, with the fields that Claude Code's tool of that name has."""
    match _name(call):
        case "Bash":
            return call.input | {"command": call.command}
        case "Read" | "Write" | "Edit":
            paths = [path.strip() for _, path in _patch_actions(call)] or list(
                filter(None, map(call.input.get, PATH_KEYS))
            )
            return (
                call.input | ({"file_path": paths[0]} if paths else {}) | ({"file_paths": paths} if paths[1:] else {})
            )
        case "Agent":
            return {"description": _brief(call)} | call.input
        case "Skill":
            return {"skill": call.input.get("name")} | call.input
    return call.input


def _patch_actions(call: ToolCall) -> list[tuple[str, str]]:
    """What the call does as a patch. Codex may have it in a script, as a string of JavaScript."""
    if call.name == "exec":
        return patch_actions(text_at(call.input, "input").replace("\\n", "\n"))
    return (
        patch_actions(text_at(call.input, "input") or text_at(call.input, "patchText"))
        if call.name == "apply_patch"
        else []
    )


def _brief(call: ToolCall) -> str:
    return text_at(call.input, "prompt") or text_at(call.input, "message")


def _seconds(time: str) -> float | None:
    try:
        return datetime.fromisoformat(time).timestamp()
    except (ValueError, OverflowError):
        return None
