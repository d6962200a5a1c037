"""One question in a ledger. At run time it is a plain dict, which also keeps the keys that a user added."""

import time
from typing import Literal, TypedDict

CHAT = "chat"  # The `tool` of a reply that came through no question tool.


Status = Literal["open", "answered", "waived"]


class _OptionalFields(TypedDict, total=False):
    asked_in: str
    opened_at: str
    answered_at: str
    waived_at: str
    tool: str
    answer_digest: str
    other_digests: str
    claimed_digest: str
    asked_as: str
    replied_by: str
    evidence: Literal["witnessed", "claimed"]
    source: str
    waived_by: str
    reason: str
    reopened: str
    opened_by: Literal["hook", "harness"]
    call_id: str
    backs: str


class Entry(_OptionalFields):
    id: str
    question: str
    status: Status


class Fields(_OptionalFields, total=False):
    """Some of an entry's fields, to be written."""

    question: str
    status: Status


def now() -> str:
    return timestamp(time.time())


def timestamp(seconds: float) -> str:
    """The time as text, in UTC and to the millisecond. Two of these compare as their times do."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


def is_witnessed(entry: Entry) -> bool:
    return entry["status"] == "answered" and entry.get("evidence") == "witnessed"


def is_claimed(entry: Entry) -> bool:
    return entry["status"] == "answered" and entry.get("evidence") != "witnessed"


def is_observed(entry: Entry) -> bool:
    """Whether a hook or the harness made this entry on seeing a question, rather than the agent."""
    return entry.get("opened_by") in ("hook", "harness")
