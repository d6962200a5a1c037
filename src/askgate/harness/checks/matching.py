"""The values that assertions take, and how they are matched."""

import posixpath
import re
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from askgate.gates.patterns import compiled, composed, escaped, is_expression, matches, search
from askgate.support.text import one_line

# lint finds a value's mistakes by these types, in whichever field they stand.
LiteralText = Annotated[str, Meta(min_length=1, description="Literal text; case matters.")]
Pattern = Annotated[str, Meta(min_length=1, description="A regular expression that ignores case, and works by line.")]
NamePattern = Annotated[str, Meta(min_length=1, description="A regular expression that ignores case.")]
SkillName = Annotated[str, Meta(min_length=1, description="A regular expression for a skill's name.")]
Wording = Annotated[str, Meta(min_length=1, description="Plain text or a regular expression; case is ignored.")]
ToolName = Annotated[str, Meta(min_length=1, description="A tool's name, or a glob such as mcp__db__*.")]
HookName = Annotated[str, Meta(min_length=1, description="The name of a tool, or of a hook's event.")]
FilePath = Annotated[str, Meta(min_length=1, description="A path or a glob from the workspace, such as outputs/*.md.")]
Glob = Annotated[str, Meta(min_length=1, description="A path from the workspace, in which ** crosses folders.")]
Count = Annotated[int, Meta(ge=0)]
OnlyTrue = Annotated[bool, Meta(description="Only true.")]
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_SPECIAL = re.compile(r"(\*\*/|\*\*|\*|\?|\[[^\]/]+\]|\{[^{}]*,[^{}]*\})")


def check_patterns(*patterns: str | None) -> None:
    for pattern in filter(None, patterns):
        compiled(pattern)


def matching(pattern: str, text: str) -> str | None:
    """The first match with its surroundings. `^` and `$` match at each line."""
    for form in _forms(text):
        if span := search(pattern, form, per_line=True):
            return _excerpt(form, *span)
    return None


def containing(part: str, text: str) -> str | None:
    """The first occurrence with its surroundings."""
    for form in _forms(text):
        if (start := form.find(composed(part))) >= 0:
            return _excerpt(form, start, start + len(part))
    return None


def matches_wording(wording: str, text: str, *, widely: bool = False) -> bool:
    """Whether the text or one of its lines matches as for a rule. `widely` matches more, for a check of absence."""
    widely = widely and not matches_anything(wording)  # A pasted `||` would otherwise fail every run.
    parts = {text, *filter(None, text.splitlines())}
    return any(matches(wording, part, widely=widely) for part in parts)


def missing_from(text: str, parts: str | list[str], pattern: str | None) -> list[str]:
    """Those of the literal parts and the pattern that the text lacks, quoted for a message."""
    missing = [quoted(part) for part in listed(parts) if not containing(part, text)]
    return [*missing, f"/{pattern}/"] if pattern and not matching(pattern, text) else missing


def first_found(text: str, parts: str | list[str], pattern: str | None) -> str | None:
    """The first of the literal parts and the pattern that the text has, with its surroundings."""
    found = next(filter(None, (containing(part, text) for part in listed(parts))), None)
    return found or (matching(pattern, text) if pattern else None)


def matches_anything(pattern: str) -> bool:
    matches_empty_text = is_expression(pattern) and compiled(pattern).search("")  # Few patterns do; it is quick.
    return bool(matches_empty_text) and all(search(pattern, text) for text in ("q", "7 %"))


def listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def quoted(text: str, limit: int = 300) -> str:
    return f'"{one_line(text[: limit * 8], limit)}"'


def _forms(text: str) -> list[str]:
    """The text with plain line ends and without colour codes, and then the text as it is."""
    text = composed(text)
    plain = re.sub(r"\x1b\[[0-9;]*[mK]", "", text).replace("\r\n", "\n").replace("\r", "\n")
    return [text] if plain == text else [plain, text]


def _excerpt(text: str, start: int, end: int) -> str:
    before, after = max(start - 40, 0), end + 40
    return quoted("…" * (before > 0) + text[before:after] + "…" * (after < len(text)))


def check_path(path: str) -> None:
    if posixpath.normpath(path).split("/")[0] in ("", ".", "..", "~") or "\0" in path:
        raise ValueError(f"{path!r} is not a path inside the workspace, such as outputs/report.md")


def is_glob(path: str) -> bool:
    return bool(_SPECIAL.search(path))


def names_path(glob: str, path: str) -> bool:
    """Whether the glob matches. `*` and `?` stay in a folder, `**` does not, and `[0-9]` and `{a,b}` give choices."""
    return bool(_expression(glob).fullmatch(composed(path)))


@lru_cache(maxsize=1024)
def _expression(glob: str) -> re.Pattern[str]:
    return re.compile(_translated(composed(glob).removeprefix("./")) + ".*" * glob.endswith("/"), re.DOTALL)


def _translated(glob: str) -> str:
    parts = _SPECIAL.split(glob)
    return "".join(_special(part) if position % 2 else escaped(part) for position, part in enumerate(parts))


def _special(part: str) -> str:
    """The expression for a wildcard. Brackets and braces also match themselves, as in app/[id]/page.tsx."""
    if part in WILDCARDS:
        return WILDCARDS[part]
    if part.startswith("{"):
        choices = [_translated(choice) for choice in part[1:-1].split(",")]
    else:
        members = re.escape(part[1:-1].lstrip("!^")).replace(r"\-", "-")
        choices = list(filter(is_expression, [f"[^/{members}]" if part[1] in "!^" else f"[{members}]"]))
    return f"(?:{'|'.join([escaped(part), *choices])})"
