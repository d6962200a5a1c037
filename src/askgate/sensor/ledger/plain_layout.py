"""The small part of YAML that askgate writes ledgers in, read without a YAML parser.

Importing a parser would double the time of a hook. A file in any other layout is not guessed at:
it goes to the real parser.
"""

import json

Row = dict[str, str]  # An entry as it stands in the file, not yet checked.

HEADER = ["version: 1", "questions:"]
FIRST_FIELD = "  - "
NEXT_FIELD = "    "
_NOT_TEXT = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")


def parse(text: str) -> list[tuple[int, Row]] | None:
    """Each question with the line that it starts on, or None if `text` is not in the plain layout."""
    if not text.replace("\n", "").isprintable():
        return None
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if has_content(line)]
    if [line for _, line in lines[:2]] != HEADER:
        return None
    entries: list[tuple[int, Row]] = []
    for number, line in lines[2:]:
        if line.startswith(FIRST_FIELD):
            entries.append((number, {}))
        elif not entries or not line.startswith(NEXT_FIELD):
            return None
        key, _, spelling = line[4:].partition(": ")
        value = _read_value(spelling)
        if value is None or not key.isidentifier() or len(key) > 100 or key in entries[-1][1]:
            return None
        entries[-1][1][key] = value
    return entries


def has_content(line: str) -> bool:
    return line.lstrip(" ")[:1] not in ("", "#")


def _read_value(spelling: str) -> str | None:
    if spelling[:1] == '"' == spelling[-1]:
        return _read_quoted(spelling)
    is_bare_text = spelling[:1].isalnum() and spelling[-1] not in ": " and spelling.lower() != "null"
    return spelling if is_bare_text and ": " not in spelling and " #" not in spelling else None


def _read_quoted(spelling: str) -> str | None:
    if "\\" not in spelling:
        return spelling[1:-1] if spelling.count('"') == 2 else None
    if "\\ud" in spelling.lower():  # JSON has surrogate pairs, and YAML has not.
        return None
    try:
        return str(json.loads(spelling))
    except ValueError:
        return None


def spell(value: str) -> str:
    """`value` in a form that every YAML parser reads back as the same text."""
    is_word = value.isascii() and value[:1].isalpha() and value.replace("-", "_").isidentifier()
    if is_word and value.lower() not in _NOT_TEXT:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in quoted)
