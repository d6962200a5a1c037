"""The values that assertions take, and how they are matched."""

import re
from typing import Annotated

from msgspec import Meta

from askgate.gates.patterns import compiled, composed, search
from askgate.support.text import one_line

Text = Annotated[str, Meta(min_length=1, description="Literal text; case matters.")]
Pattern = Annotated[str, Meta(min_length=1, description="A regular expression that ignores case.")]
Wording = Annotated[str, Meta(min_length=1, description="Plain text or a regular expression; case is ignored.")]
ToolName = Annotated[str, Meta(min_length=1, description="A tool's name, or a glob such as mcp__db__*.")]
FilePath = Annotated[str, Meta(min_length=1, description="A path from the workspace, such as outputs/report.md.")]
Count = Annotated[int, Meta(ge=0)]
OnlyTrue = Annotated[bool, Meta(description="Only true.")]


def check_patterns(*patterns: str | None) -> None:
    for pattern in filter(None, patterns):
        compiled(pattern)


def matching(pattern: str, text: str) -> str | None:
    """The first match with its surroundings."""
    span = search(pattern, text)
    return _excerpt(composed(text), *span) if span else None


def containing(part: str, text: str) -> str | None:
    """The first occurrence with its surroundings."""
    start = (text := composed(text)).find(composed(part))
    return _excerpt(text, start, start + len(part)) if start >= 0 else None


def quoted(text: str, limit: int = 300) -> str:
    return f'"{one_line(text[: limit * 8], limit)}"'


def names_path(glob: str, path: str) -> bool:
    """`*` and `?` stay within a folder, and `**` crosses any number of them."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", composed(glob).removeprefix("./"))
    expression = "".join(wildcards.get(part) or re.escape(part) for part in parts)
    return bool(re.fullmatch(expression + ".*" * glob.endswith("/"), composed(path), re.DOTALL))


def _excerpt(text: str, start: int, end: int) -> str:
    before, after = max(start - 40, 0), end + 40
    return quoted("…" * (before > 0) + text[before:after] + "…" * (after < len(text)))
