"""OpenCode's SQLite store. Only its sessions, messages and parts are read: the file also holds accounts."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from askgate.transcripts.opencode import OpenCodeTranscript


def is_store(start: bytes) -> bool:
    return start.startswith(b"SQLite format 3\0")


def stored_transcripts(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[OpenCodeTranscript]:
    """Those whose folder `is_wanted`. Read each before asking for the next. Raises `sqlite3.Error`."""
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
    """In the shape of the client API."""
    messages = store.execute("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", [session])
    for message, data in messages:
        parts = store.execute("SELECT data FROM part WHERE message_id = ? ORDER BY time_created, id", [message])
        try:
            yield {"info": json.loads(data) | {"id": message}, "parts": [json.loads(part) for (part,) in parts]}
        except (TypeError, ValueError, RecursionError):
            yield None  # The reader counts it as unknown.
