"""What the hosts' readers share."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from askgate.gates.question_tool import Option, Question
from askgate.support.json_lookup import at, list_at, text_at
from askgate.transcripts.entries import TranscriptEntry, UserMessage

Record = dict[str, Any]

SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.zst")  # Codex compresses its older conversations.
LINE_LIMIT = 8 << 20  # A longer line holds an image or a file, and is skipped unparsed to bound the memory.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)
_INJECTED = (
    *("<task-notification>", "<subagent_notification>", "<teammate-message", "<agent-message", "<system-reminder>"),
    *("<local-command-", "<command-name>", "<bash-", "<user_shell_command>", "<turn_aborted>", "[Request interrupted"),
    *("<session_context>", "<hook_context>", "<environment_context>", "<user_instructions>", "<skill>", "<ide_"),
    *("# AGENTS.md instructions", "Stop hook feedback:", "System: Please continue."),
    "This session is being continued from a previous conversation",
)


def looks_typed(text: str) -> bool:
    """Whether a message in the user's role was typed, and not written by the host."""
    return bool(text.strip()) and not text.lstrip().startswith(_INJECTED)


def typed_words(prompt: str) -> str:
    """The prompt without the context that Codex's editor extension and app put before it."""
    for heading in ("## My request for Codex:", "## My request:"):
        if prompt.lstrip().startswith(("# ", "## My request")) and heading in prompt:
            return prompt.partition(heading)[2].strip()
    return prompt


def parse_line(line: bytes) -> Any:
    """The JSON on a line, even if the line has a BOM or is not all UTF-8."""
    return json.loads(line.decode("utf-8", "replace").removeprefix("\ufeff"))


class UnknownRecord(ValueError):
    pass


class Transcript:
    """One conversation, or one sub-agent's part in it. Reading fills in the attributes."""

    host: str
    conversation_id = ""  # A sub-agent has its parent's.
    folder = ""  # Where the agent worked.
    is_subagent = False
    unknown_lines = 0
    rewound: tuple[range, ...] = ()  # The lines that the user took back.

    def entries(self) -> Iterator[TranscriptEntry]:
        raise NotImplementedError

    def kept(self, entries: Iterable[TranscriptEntry]) -> list[TranscriptEntry]:
        """Those of its `entries` that no rewind took back, which is known only after the last."""
        read = list(entries)
        dropped = {line for lines in self.rewound for line in lines}
        return [entry for entry in read if entry.line not in dropped]


class JsonLines(Transcript):
    """A file with a record on each line. `offset` moves past each whole line that was read."""

    def __init__(self, path: str, offset: int = 0) -> None:
        self.path = path
        self.parse: Callable[[bytes], Any] = parse_line
        self.offset = offset
        self.line = 0  # Counted from the first `offset`.
        self.unseen_parents: list[str] = []  # The ids of records before `offset` that a typed message continues from.
        self._prompt_lines: list[int] = []  # Of the typed messages that still stand.

    def decode(self, record: Record) -> Iterable[TranscriptEntry]:
        """The record's entries. One of another shape than expected may raise any of `MALFORMED`."""
        raise NotImplementedError

    def subagent_paths(self) -> list[str]:
        """The files of the sub-agents that are known so far."""
        raise NotImplementedError

    def _rewind_to(self, prompts: int) -> None:
        """Take back all that followed the first so many typed messages and their turns."""
        if prompts < len(self._prompt_lines):
            self.rewound += (range(self._prompt_lines[prompts], self.line),)
            del self._prompt_lines[prompts:]

    def entries(self) -> Iterator[TranscriptEntry]:
        """The entries from `offset` on. A malformed line is only counted. Raises OSError for an unreadable file."""
        with open_transcript(self.path) as file:
            is_line_start = True
            if self.offset:
                file.seek(self.offset - 1)
                is_line_start = file.read(1) == b"\n"
            while line := file.readline(LINE_LIMIT):
                is_whole = line.endswith(b"\n")
                self.line += is_line_start
                if is_line_start and not line.isspace():
                    try:
                        for entry in self.decode(self.parse(line)):
                            entry.line = self.line
                            if isinstance(entry, UserMessage) and entry.typed:
                                self._prompt_lines.append(self.line)
                            yield entry
                    except MALFORMED:
                        self.unknown_lines += 1
                        if not is_whole and len(line) < LINE_LIMIT:
                            return  # The host may still be writing it, so the next reading starts here.
                self.offset += len(line)
                is_line_start = is_whole


def open_transcript(path: str) -> io.BufferedIOBase:
    if path.endswith((".gz", ".zst")):
        from askgate.transcripts.compressed import open_compressed

        return open_compressed(path)
    return io.BufferedReader(io.FileIO(path), 1 << 16)


def stamped(
    entries: list[TranscriptEntry], record_id: object, time: object, from_subagent: bool
) -> list[TranscriptEntry]:
    for entry in entries:
        entry.record_id = record_id if isinstance(record_id, str) else ""
        entry.time = time if isinstance(time, str) else ""
        entry.from_subagent |= from_subagent
    return entries


def questions_of_call(arguments: object) -> list[Question]:
    """The questions in a call. The four hosts' question tools take nearly the same arguments."""
    return [
        Question(
            text_at(question, "question"),
            text_at(question, "header"),
            tuple(
                Option(option if isinstance(option, str) else text_at(option, "label"), text_at(option, "description"))
                for option in list_at(question, "options")
            ),
            bool(at(question, "multiSelect") or at(question, "multiple")),
        )
        for question in list_at(arguments, "questions")
    ]


def texts_in(content: object) -> list[str]:
    """The texts in a message's content, which is a text or a list of parts."""
    if isinstance(content, str):
        return [content]
    return [text for part in content if (text := text_at(part, "text"))] if isinstance(content, list) else []


def between(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].partition(end)[0].strip()


def files_under(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """The files in a folder, also behind links. A folder that several lead to is read once."""
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
        else:
            visited.add(real)
            yield from (os.path.join(parent, name) for name in names)


def transcripts_under(folder: str) -> list[str]:
    return sorted(path for path in files_under(folder) if path.endswith(SUFFIXES))
