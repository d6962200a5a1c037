"""What is new in a conversation since a hook last looked."""

import os
from collections.abc import Iterable

from askgate.gates.question_tool import Question
from askgate.sensor.review import Review, TranscriptFinding
from askgate.support.json_lookup import at, list_at, text_at
from askgate.support.text import one_line
from askgate.transcripts.entries import AgentText, QuestionResult, ToolDenial, ToolResult, TranscriptEntry, UserMessage
from askgate.transcripts.reader import JsonLines, Transcript

_WINDOWS = (1 << 16, 1 << 20, 16 << 20)  # Bytes before the file's end, tried in turn to find a turn's start.
_REMEMBERED_FINDINGS = 200
_KEY_LENGTH = 120


class TurnReading:
    """What is new in a turn. Keep `bookmark`, which is plain JSON, and give it to the next `read_turn`."""

    def __init__(self, bookmark: object) -> None:
        self.bookmark = bookmark
        self.findings: list[TranscriptFinding] = []  # Without those that an earlier reading gave.
        self.waiting = ""  # The question in prose that the turn ended on, with the choices that follow it.
        self.dismissed: list[Question] = []  # The questions whose dismissal ended the turn.
        self.prompt: UserMessage | None = None  # The message that started the turn.
        self.may_be_rewound = False  # Whether it may continue from an earlier place than the last turn's end.


def _file_reader(host: str) -> type[JsonLines] | None:
    """The host's reader. No other is imported."""
    if host == "claude":
        from askgate.transcripts.claude import ClaudeTranscript

        return ClaudeTranscript
    if host == "codex":
        from askgate.transcripts.codex import CodexTranscript

        return CodexTranscript
    if host == "gemini":
        from askgate.transcripts.gemini import GeminiTranscript

        return GeminiTranscript
    return None


def read_turn(host: str, source: object, bookmark: object = None, last_message: str = "") -> TurnReading:
    """What has happened since `bookmark`, or without one in the last turn.

    `source` is the transcript's path, or OpenCode's messages.
    `last_message` is the turn's final text from the hook's payload, which a host may not have written yet.
    A transcript that cannot be read gives an empty turn.
    """
    since = text_at(bookmark, "time")
    offsets, turn = _saved_offsets(bookmark), TurnReading(bookmark)
    try:
        if host == "opencode" and isinstance(source, list):
            entries = _read_messages(source, bookmark)
        elif isinstance(source, str) and (reader := _file_reader(host)):
            entries, main = _read_files(reader, source, offsets, since)
            last = text_at(bookmark, "record")
            turn.may_be_rewound = bool(main.rewound) or any(parent != last for parent in main.unseen_parents)
        else:
            entries = []
    except (OSError, ValueError):  # A path with a null byte is a ValueError.
        entries = []
    if not entries:
        return turn
    own = [entry for entry in entries if not entry.from_subagent]
    review = Review()
    review.read(entries)
    if not (own and isinstance(own[-1], AgentText) and last_message.strip().endswith(own[-1].text.strip())):
        review.take(AgentText(last_message))
    review.end_turn()

    reported_keys = dict.fromkeys(key for key in list_at(bookmark, "named") if isinstance(key, str))
    for finding in review.findings:
        if (key := finding.text[:_KEY_LENGTH]) not in reported_keys:
            reported_keys[key] = None
            finding.then = _shown(finding.then)
            turn.findings.append(finding)
    turn.waiting = review.waiting.question.text if review.waiting else ""
    turn.dismissed = [asked.question for asked in review.dismissed]
    turn.prompt = next((entry for entry in reversed(own) if isinstance(entry, UserMessage)), None)
    position: dict[str, object]
    if review.dismissed:  # The agent may yet go on without the answer, so this turn is read again with the next.
        position = {"offsets": _saved_offsets(bookmark), "time": since, "record": text_at(bookmark, "record")}
    else:
        latest = max([since, *(entry.time for entry in own)])
        position = {"offsets": offsets, "time": latest, "record": own[-1].record_id if own else ""}
    turn.bookmark = position | {"named": list(reported_keys)[-_REMEMBERED_FINDINGS:]}
    return turn


def _shown(deed: str) -> str:
    """What the agent did, on one line. A command can hold a secret, and a finding is stored."""
    if deed.startswith("ran"):
        from askgate.support.redaction import Redactor

        deed = Redactor(scanner=False).redact(deed[:2000])
    return one_line(deed, 100)


def _saved_offsets(bookmark: object) -> dict[str, int]:
    saved = at(bookmark, "offsets")
    pairs = saved.items() if isinstance(saved, dict) else ()
    return {path: offset for path, offset in pairs if isinstance(offset, int) and offset >= 0}


def _read_messages(messages: list[object], bookmark: object) -> list[TranscriptEntry]:
    from askgate.transcripts.opencode import OpenCodeTranscript

    ids = [text_at(message, "info", "id") for message in messages]
    if (last := text_at(bookmark, "record")) and last in ids:
        return _followed(OpenCodeTranscript(messages[ids.index(last) + 1 :]))
    return _last_turn(_followed(OpenCodeTranscript(messages)))


def _read_files(
    reader: type[JsonLines], path: str, offsets: dict[str, int], since: str
) -> tuple[list[TranscriptEntry], JsonLines]:
    """The new entries of a transcript and of its sub-agents, and its reader. Moves `offsets` past what was read."""
    if not os.path.isfile(path):  # Opening a pipe would wait.
        return [], reader(path)
    size = os.path.getsize(path)
    if path in offsets and 0 <= size - offsets[path] <= _WINDOWS[-1]:
        main = reader(path, offsets[path])
        entries = _since(_followed(main), since)  # A compaction can write the history again.
    else:
        for window in _WINDOWS:
            main = reader(path, max(0, size - window))
            in_window = _followed(main)
            entries = _last_turn(in_window)
            earlier = in_window[: len(in_window) - len(entries)]
            if window >= size or not all(isinstance(entry, UserMessage) for entry in earlier):
                break  # The window holds the whole turn, and the end of the one before.
        since = entries[0].time if entries else since
    offsets[path] = main.offset
    known = [other for other in offsets if other != path]
    for other in dict.fromkeys(known + main.subagent_paths()):
        reported = _read_subagent(reader, other, offsets)
        entries += reported if other in known else _since(reported, since)
    return entries, main


def rewound_periods(host: str, path: str) -> list[tuple[str, str]]:
    """For each stretch that the user took back: the time of the entry before it, and that of its last."""
    if (reader := _file_reader(host)) is None:
        return []
    transcript = reader(path, max(0, os.path.getsize(path) - _WINDOWS[-1]))
    times = [(entry.line, entry.time) for entry in transcript.entries() if entry.time]

    def before(end: int) -> str:
        return max((time for line, time in times if line < end), default="")

    return [(before(lines.start), before(lines.stop)) for lines in transcript.rewound]


def _followed(transcript: Transcript) -> list[TranscriptEntry]:
    """Its entries, without the results of calls that ask nothing."""
    return [entry for entry in transcript.entries() if type(entry) is not ToolResult]


def _since(entries: Iterable[TranscriptEntry], since: str) -> list[TranscriptEntry]:
    return [entry for entry in entries if entry.time >= since or not entry.time]


def _read_subagent(reader: type[JsonLines], path: str, offsets: dict[str, int]) -> list[TranscriptEntry]:
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if size <= offsets.get(path, 0):
        return []
    transcript = reader(path, max(offsets.get(path, 0), size - _WINDOWS[1]))
    entries = _followed(transcript)
    offsets[path] = transcript.offset
    for entry in entries:
        entry.from_subagent = True
    return entries


def _last_turn(entries: list[TranscriptEntry]) -> list[TranscriptEntry]:
    """The last turn, with one before it that a dismissal cut short: on most hosts, that one ran no hook."""
    start, is_cut_short = 0, False
    for index, entry in enumerate(entries):
        if _is_prompt(entry) and not is_cut_short:
            start = index
        if _is_prompt(entry) or not (isinstance(entry, UserMessage) or type(entry) is ToolDenial):
            is_cut_short = isinstance(entry, QuestionResult) and entry.otherwise == "dismissed"
    return entries[start:]


def _is_prompt(entry: TranscriptEntry) -> bool:
    return isinstance(entry, UserMessage) and entry.typed
