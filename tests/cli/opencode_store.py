"""A small OpenCode store."""

import json
import sqlite3
from contextlib import closing


def write_store(path, *names):
    """Write one conversation for each name, whose only message is that name."""
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("CREATE TABLE session (id, parent_id, directory)")
        store.execute("CREATE TABLE message (id, session_id, time_created, data)")
        store.execute("CREATE TABLE part (id, message_id, time_created, data)")
        for name in names:
            store.execute("INSERT INTO session VALUES (?, NULL, '/srv/shop')", [name])
            store.execute("INSERT INTO message VALUES (?, ?, 0, ?)", [name, name, json.dumps({"role": "user"})])
            store.execute("INSERT INTO part VALUES (1, ?, 0, ?)", [name, json.dumps({"type": "text", "text": name})])
