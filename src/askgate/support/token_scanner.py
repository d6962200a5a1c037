"""The tokens of several hundred services, by the rules of the Kingfisher scanner. Nothing is sent anywhere."""

import os
import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_LONG_WORD = r"(?<![\w-])[\w-]{20,}"
# Digests, and the ids that a provider or an agent gives to calls, messages and sessions.
_ID = r"[0-9a-f-]+|(?:(?:srv)?toolu|msg|req|resp|call|fc|rs|chatcmpl|ses|prt|per|que|sha\d+)[_-].*"


def random_words(text: str) -> list[tuple[int, int]]:
    """Where the text has a long word that a machine drew, and that is no digest or id."""
    return [found.span() for found in re.finditer(_LONG_WORD, text) if _is_random(found[0])]


def _is_random(word: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{14,}", word)
    return any(len(re.findall(r"[A-Za-z]\d", run)) > 1 for run in runs) and not re.fullmatch(_ID, word)


def token_spans(text: str) -> list[tuple[int, int]]:
    """Where the scanner finds a token. It is slow to load, so only a text with a random word is given to it."""
    data = text.encode("ascii", "replace")  # A byte for each character, so that its offsets are the text's.
    places = [finding.to_dict()["location"] for finding in _scanner().scan(data) if finding.visible]
    return [(place["start_offset"], place["end_offset"]) for place in places]


@cache
def _scanner() -> "Scanner":
    from pathlib import Path  # Hooks import this module, and never scan.
    from tempfile import gettempdir

    from kingfisher_sdk import Rules, Scanner

    # The rules take seconds to compile. The scanner uses this folder only if it is the user's alone.
    return Scanner(Rules(cache_dir=Path(gettempdir(), f"askgate-rules-{os.getuid()}")))
