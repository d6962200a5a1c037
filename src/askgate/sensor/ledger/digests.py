"""A ledger stores no answer, only digests: of the answer, and of the other ways in which an agent may quote it."""

import re
from hashlib import sha256

from askgate.gates.question_tool import CODEX_NO_OPTION, CODEX_NOTE
from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.writing import NO_DIGEST, well_formed

_NO_OPTION = f"{CODEX_NO_OPTION}, "


def digest(answer: str) -> str:
    return sha256(well_formed(answer).encode()).hexdigest()[:12]


def as_given(reported: str) -> str:
    """What the user picked or typed, without the words that the host put around it."""
    return reported.removeprefix(_NO_OPTION).replace(CODEX_NOTE, "", 1) if CODEX_NOTE in reported else reported


def other_digests(reported: str) -> list[str]:
    picked, has_note, note = reported.partition(CODEX_NOTE)
    spellings = [reported, as_given(reported)]
    if has_note:
        spellings += [note, CODEX_NOTE + note, picked.removeprefix(_NO_OPTION).removesuffix(", ")]
    spellings += [re.sub(r"(?i) ?\(recommended\)", "", text).strip() for text in spellings]
    return list(dict.fromkeys(digest(text) for text in spellings if text and text != as_given(reported)))


def has_answer(entry: Entry, answer_digest: str) -> bool:
    own = entry.get("answer_digest")
    return own == NO_DIGEST or answer_digest in (own, *entry.get("other_digests", "").split())
