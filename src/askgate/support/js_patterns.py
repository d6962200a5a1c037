"""JavaScript's regular expressions, by the `regress` engine.

It has no time limit of its own, so a search runs in a child process, which runs this file by path.
"""

import json
import re
import sys
from itertools import islice

SECONDS = 5
_MOST_MATCHES = 100_000
_SHOWN_CHARS = 200
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_ESCAPE = re.compile(r"\\(?:u[dD]([89a-fA-F][0-9a-fA-F]{2})|.)", re.DOTALL)
_SURROGATE_SHIFT = 0xE000 - 0xD800


def check_pattern(pattern: str, flags: str = "") -> None:
    """Raises `ValueError` where JavaScript would refuse it."""
    import regress

    if not set(flags) <= set("dgimsuvy") or len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
        raise ValueError(f"{flags!r} are not flags of a JavaScript pattern")
    try:
        regress.Regex(_as_read(pattern, flags), flags)
    except regress.RegressError as error:
        raise ValueError(f"/{pattern[:_SHOWN_CHARS]}/ is not a JavaScript pattern: {error}") from None


def find_all(pattern: str, flags: str, text: str) -> list[str]:
    """The start of each match that overlaps no earlier one. Raises `ValueError`, also after `SECONDS`."""
    import subprocess

    check_pattern(pattern, flags)
    if not flags and pattern and re.escape(pattern).replace("\\ ", " ").replace("\\-", "-") == pattern:
        return [pattern] * text.count(pattern)  # Plain text needs no process.
    request = json.dumps([pattern, flags, text.encode("utf-8", "replace").decode()]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-P", __file__], input=request, capture_output=True, timeout=SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise ValueError(f"/{pattern[:_SHOWN_CHARS]}/ takes more than {SECONDS} s or too much memory") from None
    found: list[str] = json.loads(done.stdout)
    return found


def _counts_code_units(flags: str) -> bool:
    return not {"u", "v"} & set(flags)


def _as_code_units(text: str) -> str:
    """The text in UTF-16 units, as JavaScript has it. The engine takes no surrogates, so private ones stand in."""

    def halves(found: re.Match[str]) -> str:
        data = found[0].encode("utf-16-be")
        return "".join(chr(int.from_bytes(half) + _SURROGATE_SHIFT) for half in (data[:2], data[2:]))

    return _ASTRAL.sub(halves, text)


def _as_read(pattern: str, flags: str) -> str:
    def shifted(escape: re.Match[str]) -> str:
        return chr(int(f"d{escape[1]}", 16) + _SURROGATE_SHIFT) if escape[1] else escape[0]

    return _as_code_units(_ESCAPE.sub(shifted, pattern)) if _counts_code_units(flags) else pattern


def _search(pattern: str, flags: str, text: str) -> list[str]:
    import regress

    text = _as_code_units(text) if _counts_code_units(flags) else text
    data, found, end = text.encode(), [], 0
    for match in islice(regress.Regex(_as_read(pattern, flags), flags).find_iter(text) or (), _MOST_MATCHES):
        if "y" in flags and match.range().start != end:
            break
        end = match.range().stop
        found.append(data[match.range()][:_SHOWN_CHARS].decode("utf-8", "ignore"))
    return found


if __name__ == "__main__":
    json.dump(_search(*json.load(sys.stdin)), sys.stdout)
