"""Paths and globs in a workspace."""

import posixpath
import re
from functools import lru_cache

from askgate.gates.patterns import composed, escaped, is_expression

WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_SPECIAL = re.compile(r"(\*\*/|\*\*|\*|\?|\[[^\]/]+\]|\{[^{}]*,[^{}]*\})")


def check_path(path: str) -> None:
    if posixpath.normpath(path).split("/")[0] in ("", ".", "..", "~") or "\0" in path:
        raise ValueError(f"{path!r} is not a path inside the workspace, such as outputs/report.md")


def is_glob(path: str) -> bool:
    return bool(_SPECIAL.search(path))


def names_path(glob: str, path: str) -> bool:
    """`*` and `?` stay within a folder, and `**` crosses any number of them. `[0-9]` and `{md,txt}` give choices."""
    return bool(_expression(glob).fullmatch(composed(path)))


@lru_cache(maxsize=1024)
def _expression(glob: str) -> re.Pattern[str]:
    return re.compile(_translated(composed(glob).removeprefix("./")) + ".*" * glob.endswith("/"), re.DOTALL)


def _translated(glob: str) -> str:
    parts = _SPECIAL.split(glob)
    return "".join(_special(part) if position % 2 else escaped(part) for position, part in enumerate(parts))


def _special(part: str) -> str:
    """Brackets and braces also match themselves, as in app/[id]/page.tsx."""
    if part in WILDCARDS:
        return WILDCARDS[part]
    if part.startswith("{"):
        choices = [_translated(choice) for choice in part[1:-1].split(",")]
    else:
        members = re.escape(part[1:-1].lstrip("!^")).replace(r"\-", "-")
        choices = list(filter(is_expression, [f"[^/{members}]" if part[1] in "!^" else f"[{members}]"]))
    return f"(?:{'|'.join([escaped(part), *choices])})"
