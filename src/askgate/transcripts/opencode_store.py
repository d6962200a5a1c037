"""OpenCode's database, of version 1 or 2. Only the conversations are read: it also holds accounts."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any

from askgate.support.json_lookup import at, text_at
from askgate.transcripts.opencode import OpenCodeTranscript
from askgate.transcripts.reader import MALFORMED, Record, texts_in


def stored_transcripts(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[OpenCodeTranscript]:
    """The transcripts of the sessions whose folder is wanted, oldest first."""
    # Without a write-ahead log, OpenCode is not running. `mode=ro` would then leave new files beside the store.
    mode = "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as store:
        store.row_factory = sqlite3.Row
        sessions = _sessions(store)
        for session in sessions.values():
            if is_wanted(folder := str(session.get("directory"))):
                transcript = OpenCodeTranscript(_messages(store, session))
                transcript.conversation_id = _root(session, sessions)
                transcript.folder = folder
                transcript.is_subagent = bool(session.get("parent_id"))
                yield transcript


def _sessions(store: sqlite3.Connection) -> dict[str, Record]:
    """By id. An upgraded store can have a session in both tables, and then the later one counts."""
    tables = {name for (name,) in store.execute("SELECT name FROM sqlite_master")}
    if not tables & {"session", "session_v2"}:
        raise sqlite3.DatabaseError("it has the sessions of neither OpenCode 1 nor OpenCode 2")
    return {
        str(row["id"]): dict(row, table=table)
        for table in sorted(tables & {"session", "session_v2"})
        for row in store.execute(f"SELECT * FROM {table} ORDER BY rowid")
    }


def _root(session: Record, sessions: dict[str, Record]) -> str:
    for _ in sessions:  # Bounded, in case the parents in a damaged store form a cycle.
        if not (parent := session.get("parent_id")):
            break
        session = sessions.get(parent, {"id": parent})
    return str(session["id"])


def _messages(store: sqlite3.Connection, session: Record) -> Iterator[object]:
    """The session's messages in the shape of version 1's client API, up to the one that the user has undone."""
    is_second = session["table"] == "session_v2"
    table, order = ("session_message", "seq") if is_second else ("message", "time_created, id")
    rows = store.execute(f"SELECT * FROM {table} WHERE session_id = ? ORDER BY {order}", [session["id"]])
    undone = text_at(session.get("revert"), "messageID")
    for row in takewhile(lambda row: row["id"] != undone, rows):
        try:
            info = json.loads(row["data"]) | {"id": row["id"]}
            if not is_second:
                parts = store.execute(
                    "SELECT data FROM part WHERE message_id = ? ORDER BY time_created, id", [row["id"]]
                )
                yield {"info": info, "parts": [json.loads(part) for (part,) in parts]}
            elif row["type"] in ("user", "assistant"):
                content = info.get("content") or [{"type": "text", "text": info.get("text")}]
                yield {"info": info | {"role": row["type"]}, "parts": list(map(_in_first_shape, content))}
        except MALFORMED:
            yield None  # The reader counts it as unknown.


def _in_first_shape(part: Any) -> object:
    if part["type"] != "tool":
        return part
    state = part["state"]
    result = {"output": "\n".join(texts_in(state.get("content"))), "error": at(state, "error", "message")}
    return {"type": "tool", "tool": part["name"], "callID": part["id"], "state": state | result}
