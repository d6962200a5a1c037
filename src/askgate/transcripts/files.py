"""Opening a file of any host."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from askgate.errors import UsageError
from askgate.support.text import one_line
from askgate.transcripts.claude import ClaudeTranscript
from askgate.transcripts.codex import CodexTranscript
from askgate.transcripts.compressed import DAMAGE_ERRORS
from askgate.transcripts.entries import TranscriptEntry, UserMessage
from askgate.transcripts.gemini import GeminiTranscript
from askgate.transcripts.opencode_store import stored_transcripts
from askgate.transcripts.reader import SUFFIXES, JsonLines, Transcript, open_transcript, parse_line

# The main agent's transcript and then its sub-agents', each with its entries.
Conversation = list[tuple[Transcript, list[TranscriptEntry]]]

READ_ERRORS = (OSError, sqlite3.Error, *DAMAGE_ERRORS)
_STORE_START = b"SQLite format 3\0"
_LISTED_CONVERSATIONS = 10


def is_store(file: Path) -> bool:
    """Whether the file is a database, which can hold many conversations."""
    return _start_of(file).startswith(_STORE_START)


def is_transcript(file: Path) -> bool:
    """Whether the file is a store, or has a JSON object on each line."""
    is_named_so = file.name.endswith(SUFFIXES) and os.path.isfile(file)
    return is_named_so or is_store(file) or re.match(rb".{0,3}\{.*\}\r?\n\{", _start_of(file)) is not None


def transcripts_in(file: Path, roots: Sequence[Path] = ()) -> Iterator[Transcript]:
    """The file's transcripts; with `roots`, only those that took place in one. Raises one of `READ_ERRORS`.

    Read each before asking for the next.
    """
    if is_store(file):
        yield from stored_transcripts(file, lambda folder: not roots or _is_inside(folder, roots))
        return
    reader = _reader_for(_start_of(file).partition(b"\n")[0])
    if not roots or _belongs_to(roots, reader(str(file))):
        (transcript := reader(str(file))).parse = _parse_quickly
        yield transcript


def _parse_quickly(line: bytes) -> object:
    """As `parse_line`, in a third of the time. Hooks do without, since msgspec's import would cost them more."""
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeError):
        return parse_line(line)


def read_conversation(file: Path, conversation_id: str | None = None) -> Conversation:
    """The one conversation in the file, or the one with this id."""
    if not os.path.isfile(file):
        problem = "is not a regular file" if os.path.exists(file) else "does not exist"
        raise UsageError(f"{file} {problem}", "Name a transcript.")
    try:
        chosen = _choose(file, conversation_id)
        own = (part for part in transcripts_in(file) if part.conversation_id in ("", chosen))
        parts = [(part, part.kept(part.entries())) for part in own]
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
    with suppress(*READ_ERRORS):
        if file.is_file():  # Opening a pipe would wait.
            with open_transcript(str(file)) as stream:
                return stream.read(1 << 16)
    return b""


def _reader_for(first_line: bytes) -> type[JsonLines]:
    if re.search(rb'"type": ?"(?:session_meta|response_item|event_msg|turn_context)"', first_line[:4096]):
        return CodexTranscript
    return GeminiTranscript if b'"projectHash"' in first_line[:4096] else ClaudeTranscript


def _belongs_to(roots: Sequence[Path], transcript: JsonLines) -> bool:
    parents = Path(transcript.path).parents
    if transcript.host == "gemini":
        marks = (parent / ".project_root" for parent in parents[:3])
        return any(_is_inside(mark.read_text(errors="replace").strip(), roots) for mark in marks if mark.is_file())
    next(transcript.entries(), None)  # By its first entry, a transcript has named its folder.
    if _is_inside(transcript.folder, roots):
        return True
    # One that moved to the project is filed under the project's name. But so is one from a folder that shares the name.
    names, folder = set(map(_claude_name, roots)), Path(transcript.folder)
    is_filed_here = transcript.host == "claude" and any(parent.name in names for parent in parents)
    return is_filed_here and names.isdisjoint(map(_claude_name, (folder, *folder.parents)))


def _claude_name(folder: Path) -> str:
    """The name under which Claude Code files a folder's conversations."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def _is_inside(folder: str, roots: Sequence[Path]) -> bool:
    """Whether the folder lies in one of the roots, whichever links lead there."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    real = Path(os.path.realpath(folder.encode(errors="replace").decode()))
    return any(real.is_relative_to(root.resolve()) for root in roots)
