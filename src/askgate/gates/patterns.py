"""How a user's pattern matches a text or a tool's name, the same in a rule and in an assertion."""

import re
import unicodedata
import warnings
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from askgate.errors import UsageError
from askgate.gates.labels import fold
from askgate.support.json_text import json_line
from askgate.support.text import one_line

if TYPE_CHECKING:
    import regex

# Claude Code lists this tool under its old name and calls it by the new one.
SUBAGENT_TOOLS = ("Agent", "Task")
# The file tools, each with the field of its input that holds the path.
READING_TOOLS = {"Read": "file_path", "Glob": "path", "Grep": "path"}
WRITING_TOOLS = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
_SYNTAX = frozenset(r"\.^$*+?{}[]|()")
_CACHED = 20_000  # Rules are tried in turn, so a cache that cannot hold them all is of no use.
_LIMIT_S = 2.0  # For one search, and as much again for each 10 MB of text.
_ESCAPE_OR_CLASS = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_BAR = re.compile(rf"{_ESCAPE_OR_CLASS}|(\|)", re.DOTALL)
_PASTED_BAR = re.compile(r"(?:^\^?|[(|]|\(\?:)\s*\||\|\s*(?:\)|\$?$)|\s\|\s")
_BAR_IN_AN_ARGUMENT = re.compile(r"""\s(['"])[^'"|(]*\|[^'"]*\1(?:\s|$)|\d>&\d\|""")  # As in `grep -E 'a|b'`.
_INTO_A_FILTER = re.compile(  # As in `curl URL|sh`, whose second alternative is in half of all commands.
    r"\A[^|(]+ [^|(]*(?:\|&? ?(?:(?:ba)?sh|head|tail|wc|sort|uniq|tee|xargs|grep|sed|awk|jq|less|tr|cut)\b[^|]*)+\Z|>\|"
)
_ON_PURPOSE = re.compile(r"^\.$|^\^|\$$|\.[*+]|\\[A-Za-z]|\(\?|\[[^\]]*\w-\w")
_QUESTION_MARK = re.compile(r"(?<=[^\Ws])\?$")  # Or `Why?` would match "Which". In `files?` it is meant.
_OPTIONAL_OR_ANY = re.compile(r"\([^()]*\)[?*]|\[[^\]]*\]+[?*+]?|.[?*]|\.")


def matches(pattern: str | None, text: str, *, widely: bool = False) -> bool:
    """Whether the pattern is in `text`, as plain text or as a regular expression. Pasted text always matches itself.

    Pasted text that happens to be a regular expression which matches anything, such as `[y/N]`, is read as plain text.
    `widely` turns that off, for where a match is the safe outcome: a denial, or a check that something is absent.
    """
    if pattern is None:
        return False
    is_anchored = pattern.startswith("^") and is_expression(pattern)
    if widely or (fold(pattern) and not is_anchored):
        if fold(pattern) in fold(text):
            return True
    elif fold(pattern) == fold(text):
        return True
    expression = pattern if widely else _as_meant(pattern)
    return expression is not None and is_expression(expression) and search(expression, text) is not None


def search(pattern: str, text: str, *, per_line: bool = False) -> tuple[int, int] | None:
    """Where a regular expression first matches `composed(text)`, in any case.

    With `per_line`, `^` and `$` match at each line.
    """
    text = composed(text)
    if _SYNTAX.isdisjoint(pattern):  # It cannot be slow, and `regex` takes long to import.
        plain = compiled(pattern).search(text)
        return plain.span() if plain else None
    found = search_within_limit(_interruptible(pattern, per_line), text, pattern)
    return found.span() if found else None


def search_within_limit(expression: "regex.Pattern[str]", text: str, written: str) -> "regex.Match[str] | None":
    """The first match, within a time limit. `written` is the pattern as the user wrote it."""
    try:
        return expression.search(text, timeout=_LIMIT_S * (1 + len(text) / 1e7), concurrent=True)
    except TimeoutError:
        raise UsageError(
            f"the pattern `{one_line(written)}` takes too long on: {one_line(text, 80)}",
            "Simplify it. A repeat within a repeat, such as (a+)+, is the usual cause.",
        ) from None


def names_tool(pattern: str, tool: str) -> bool:
    """Whether the glob or regular expression matches the whole name: `Write` is not `mcp__db__write_row`."""
    may_be_expression = not _SYNTAX.isdisjoint(pattern) and is_expression(pattern)
    return any(
        fnmatchcase(name.lower(), pattern.lower())
        or (may_be_expression and search(rf"\A(?:{pattern})\Z", name) is not None)
        for name in (SUBAGENT_TOOLS if tool in SUBAGENT_TOOLS else (tool,))
    )


def exactly(text: str) -> str:
    """A pattern for this text and no other."""
    return f"^{escaped(text)}$"


def escaped(text: str) -> str:
    """`text` as a pattern. Unlike `re.escape`, it leaves spaces and dashes readable."""
    return "".join(f"\\{char}" if char in _SYNTAX else char for char in text)


def input_text(value: object) -> str:
    """A field of a tool's input, as patterns see it."""
    return value if isinstance(value, str) else json_line(value)


@lru_cache(maxsize=_CACHED)
def compiled(pattern: str) -> re.Pattern[str]:
    """The pattern, if it has Python's syntax. Match through `search`, which has a time limit."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(composed(pattern), re.IGNORECASE)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"`{one_line(pattern)}` is not a regular expression: {error}") from None


@lru_cache(maxsize=_CACHED)
def is_expression(pattern: str) -> bool:
    try:
        compiled(pattern)
    except ValueError:
        return False
    return True


def composed(text: str) -> str:
    """`text` in one Unicode form, since an accent can be typed in two ways."""
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=_CACHED)
def _as_meant(pattern: str) -> str | None:
    """The regular expression that its author can have meant. None if it can only be plain text."""
    if _SYNTAX.isdisjoint(pattern):
        return None
    if _has_pasted_bar(pattern):
        if not pattern.startswith("^"):
            return None
        pattern = _BAR.sub(lambda found: r"\|" if found[1] else found[0], pattern)
    if _ON_PURPOSE.search(pattern):
        return pattern
    pattern = _QUESTION_MARK.sub("", pattern)
    if pattern.endswith((" *", "/*")):  # A shell's wildcard. As a repeat, `ls *` would match `false`.
        pattern = pattern[:-1]
    return None if any(map(_needs_no_letter, _alternatives(pattern))) else pattern


def _has_pasted_bar(pattern: str) -> bool:
    """Whether it has a shell's pipe, or a table's border."""
    syntax = re.sub(_ESCAPE_OR_CLASS, "x", pattern)
    if _PASTED_BAR.search(syntax):
        return True
    in_lines = "|" in syntax and "\n" in syntax.strip()
    in_a_command = _BAR_IN_AN_ARGUMENT.search(syntax) or _INTO_A_FILTER.search(syntax)
    return bool(in_lines or in_a_command) and not _ON_PURPOSE.search(pattern)


def _alternatives(pattern: str) -> list[str]:
    return _BAR.sub(lambda found: "\0" if found[1] else found[0], pattern).split("\0")


def _needs_no_letter(alternative: str) -> bool:
    """Whether it would match almost any text, as `[y/N]` and `(optional)?` would."""
    return not _OPTIONAL_OR_ANY.sub("", re.sub(r"\\.", "x", alternative)).strip("() \n")


@lru_cache(maxsize=_CACHED)
def _interruptible(pattern: str, per_line: bool) -> "regex.Pattern[str]":
    import regex

    # `regex` would read `{e}` and the like as fuzzy matching, where Python reads plain text.
    text = re.sub(r"(\\N\{|\\.|\{[\d,]*\})|\{", lambda found: found[1] or r"\{", composed(pattern), flags=re.DOTALL)
    try:
        return regex.compile(text, regex.IGNORECASE | (regex.MULTILINE if per_line else 0))
    except (regex.error, RecursionError) as error:
        raise UsageError(f"cannot use the pattern `{one_line(pattern)}`: {error}", "Simplify it.") from None
