"""Opening a file of any host. Of OpenCode's store only the conversations are read: it also holds accounts."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.support.text import one_line
from askgate.transcripts.claude import ClaudeTranscript
from askgate.transcripts.codex import CodexTranscript
from askgate.transcripts.entries import TranscriptEntry, UserMessage
from askgate.transcripts.gemini import GeminiTranscript
from askgate.transcripts.opencode import OpenCodeTranscript
from askgate.transcripts.reader import JsonLines, Transcript

# The main agent's transcript and then its sub-agents', each with its entries.
Conversation = list[tuple[Transcript, list[TranscriptEntry]]]

READ_ERRORS = (OSError, sqlite3.Error)
_STORE_START = b"SQLite format 3\0"
_LISTED_CONVERSATIONS = 10


def is_store(file: Path) -> bool:
    """Whether the file is a database, which can hold many conversations."""
    return _start_of(file).startswith(_STORE_START)


def is_transcript(file: Path) -> bool:
    """Whether the file is a store, or has a JSON object on each line."""
    is_named_so = file.suffix == ".jsonl" and os.path.isfile(file)
    return is_named_so or is_store(file) or re.match(rb".{0,3}\{.*\}\r?\n\{", _start_of(file)) is not None


def transcripts_in(file: Path, project: Path | None = None) -> Iterator[Transcript]:
    """The file's transcripts; with `project`, only those that took place in it. Raises one of `READ_ERRORS`.

    Read each before asking for the next.
    """
    if is_store(file):
        yield from _stored_transcripts(file, lambda folder: project is None or _is_inside(folder, project))
        return
    reader = _reader_for(_start_of(file).partition(b"\n")[0])
    if project is None or _belongs_to(project, reader(str(file))):
        yield reader(str(file))


def read_conversation(file: Path, conversation_id: str | None = None) -> Conversation:
    """The one conversation in the file, or the one with this id."""
    if not os.path.isfile(file):
        problem = "is not a regular file" if os.path.exists(file) else "does not exist"
        raise UsageError(f"{file} {problem}", "Name a transcript.")
    try:
        chosen = _choose(file, conversation_id)
        parts = [(part, list(part.entries())) for part in transcripts_in(file) if part.conversation_id in ("", chosen)]
        parts.sort(key=lambda part: part[0].is_subagent)
        paths = {str(file)}
        for transcript, _ in parts:  # It grows, since a sub-agent can start others.
            if isinstance(transcript, JsonLines):
                others = [type(transcript)(path) for path in transcript.subagent_paths() if path not in paths]
                paths.update(other.path for other in others)
                parts += [(other, list(other.entries())) for other in others]
    except READ_ERRORS as error:
        raise UsageError(f"cannot read {file}: {reason_of(error)}", "Check the path.") from None
    return parts


def reason_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)


def _choose(file: Path, wanted: str | None) -> str:
    prompts = {}
    for transcript in transcripts_in(file):
        entries = transcript.entries()
        typed = (entry.text for entry in entries if isinstance(entry, UserMessage) and entry.typed)
        # A file names its conversation only by its last line.
        first = next(iter(list(typed)) if isinstance(transcript, JsonLines) else typed, None)
        if first is not None and wanted in (None, transcript.conversation_id):
            prompts[transcript.conversation_id] = first
    if not prompts:
        raise UsageError(
            f"{file} has no message that a person typed" + (f" in {wanted}" if wanted else ""),
            "Name a conversation's own transcript, from Claude Code, Codex, OpenCode or Gemini CLI.",
        )
    if len(prompts) > 1:
        lines = [f"\n    {name}  {one_line(prompt, 60)}" for name, prompt in prompts.items()]
        latest = "".join(lines[-_LISTED_CONVERSATIONS:])
        raise UsageError(f"{file} has {len(prompts)} conversations", f"Choose one with --conversation ID:{latest}")
    return next(iter(prompts))


def _start_of(file: Path) -> bytes:
    """The file's first bytes, or none if it cannot be read. Whoever then reads it says why."""
    with suppress(OSError):
        if file.is_file():  # Opening a pipe would wait.
            with file.open("rb") as stream:
                return stream.read(1 << 16)
    return b""


def _reader_for(first_line: bytes) -> type[JsonLines]:
    if re.search(rb'"type": ?"(?:session_meta|response_item|event_msg|turn_context)"', first_line[:4096]):
        return CodexTranscript
    return GeminiTranscript if b'"projectHash"' in first_line[:4096] else ClaudeTranscript


def _belongs_to(project: Path, transcript: JsonLines) -> bool:
    parents = Path(transcript.path).parents
    if transcript.host == "gemini":
        marks = (parent / ".project_root" for parent in parents[:3])
        return any(_is_inside(mark.read_text(errors="replace").strip(), project) for mark in marks if mark.is_file())
    claude_folder = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    if transcript.host == "claude" and any(parent.name == claude_folder for parent in parents):
        return True
    next(transcript.entries(), None)  # By its first entry, a transcript has named its folder.
    return _is_inside(transcript.folder, project)


def _is_inside(folder: str, project: Path) -> bool:
    return os.path.isabs(folder) and Path(folder).is_relative_to(project)


def _stored_transcripts(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[OpenCodeTranscript]:
    # Without a write-ahead log, OpenCode is not running. `mode=ro` would then leave new files beside the store.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as store:
        sessions = store.execute("SELECT id, parent_id, directory FROM session ORDER BY rowid").fetchall()
        parents = {session: parent for session, parent, _ in sessions}
        for session, parent, folder in sessions:
            if is_wanted(str(folder)):
                transcript = OpenCodeTranscript(_messages(store, session))
                transcript.conversation_id = _root(session, parents)
                transcript.folder = str(folder)
                transcript.is_subagent = bool(parent)
                yield transcript


def _root(session: str, parents: dict[str, str | None]) -> str:
    for _ in parents:  # Bounded, in case the parents in a damaged store form a cycle.
        if not (parent := parents.get(session)):
            break
        session = parent
    return session


def _messages(store: sqlite3.Connection, session: str) -> Iterator[object]:
    """The session's messages, in the shape of the client API."""
    messages = store.execute("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", [session])
    for message, data in messages:
        parts = store.execute("SELECT data FROM part WHERE message_id = ? ORDER BY time_created, id", [message])
        try:
            yield {"info": json.loads(data) | {"id": message}, "parts": [json.loads(part) for (part,) in parts]}
        except (TypeError, ValueError, RecursionError):
            yield None  # The reader counts it as unknown.
