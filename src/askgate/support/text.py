"""Showing other people's text safely."""

import sys
from collections.abc import Iterable

# Terminal controls, and the marks that reorder text around them.
_UNSAFE = (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _UNSAFE if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that it cannot steer a terminal."""
    return text.translate(_ESCAPES).encode("utf-8", "backslashreplace").decode()


def well_formed(text: str) -> str:
    """`text` without the lone surrogates that a shell hands over, or a host leaves where it cuts an emoji in two."""
    return text.encode("utf-8", "replace").decode()


def one_line(text: str, limit: int = 120) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def tell(text: str) -> None:
    """Write a line for people to stderr. A closed stderr is no reason to lose a run."""
    try:
        sys.stderr.write(printable(text) + "\n")
        sys.stderr.flush()
    except (OSError, ValueError):
        pass


def nearest(word: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The entry of `known` that is spelt most like `word`."""
    from difflib import get_close_matches

    by_fold = {entry.casefold(): entry for entry in known}
    found = get_close_matches(word[:200].casefold(), by_fold, n=1, cutoff=cutoff)
    return by_fold[found[0]] if found else None


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def duration(seconds: float) -> str:
    minutes = seconds / 60
    return f"{seconds:.0f} s" if minutes < 2 else f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.1f} h"
