"""How a pattern matches a question or a tool's name, the same in a rule and in an assertion."""

import re
import unicodedata
import warnings
from fnmatch import fnmatchcase
from functools import lru_cache

from askgate.gates.labels import fold
from askgate.support.json_text import json_line
from askgate.support.text import one_line

# Claude Code lists this tool under its old name and calls it by the new one.
SUBAGENT_TOOLS = ("Agent", "Task")


def matches(pattern: str | None, text: str) -> bool:
    """As plain text or as a regular expression, so that a pasted question always matches itself."""
    if pattern is None:
        return False
    expression = _expression(pattern)
    return fold(pattern) in fold(text) or bool(expression and expression.search(composed(text)))


def names_tool(pattern: str, tool: str) -> bool:
    """As a glob or a regular expression. The whole name must match: `Write` is not `mcp__db__write_row`."""
    expression = _expression(pattern)
    return any(
        fnmatchcase(name.lower(), pattern.lower()) or (expression and expression.fullmatch(name))
        for name in (SUBAGENT_TOOLS if tool in SUBAGENT_TOOLS else (tool,))
    )


def input_text(value: object) -> str:
    """A field of a tool's input, as patterns see it."""
    return value if isinstance(value, str) else json_line(value)


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(composed(pattern), re.IGNORECASE)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"`{one_line(pattern)}` is not a regular expression: {error}") from None


def composed(text: str) -> str:
    """An accent can be typed in two ways."""
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=4096)
def _expression(pattern: str) -> re.Pattern[str] | None:
    try:
        return compiled(pattern)
    except ValueError:
        return None
