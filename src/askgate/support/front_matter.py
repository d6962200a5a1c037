"""The YAML block at the top of a Markdown file, such as a skill's or a sub-agent's."""

import re
from typing import TYPE_CHECKING

from askgate.errors import UsageError
from askgate.support.files import StrPath, read_text

if TYPE_CHECKING:
    from askgate.support.yaml_nodes import Node

SKILL_FILE = "SKILL.md"

_BLOCK = re.compile(r"---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_UNQUOTED_VALUE = r"""(?m)^([\w-]+:) +([^\s"'|>].*)$"""


def split_front_matter(text: str) -> tuple[str | None, str]:
    """The YAML between the dashes, or None if there is no block; and the text after it."""
    found = _BLOCK.match(text)
    return (found[1] or "", text[found.end() :]) if found else (None, text)


def read_front_matter(path: StrPath) -> "tuple[Node | None, str]":
    """A file's block, whose lines count from the file's start, and its trimmed body."""
    from askgate.support.yaml_nodes import parse_yaml

    text = read_text(path)
    block, body = split_front_matter(rest := text.lstrip())
    above = "\n" * text.removesuffix(rest).count("\n")
    return None if block is None else parse_yaml(f"{above}\n{block}", str(path)), body.strip()


def front_matter_value(text: str, key: str) -> object:
    """One key's value; None if it is missing or unreadable. The rest is not parsed: hosts accept invalid YAML there."""
    from askgate.support.yaml_nodes import parse_yaml

    entry = re.search(rf"^{re.escape(key)}:.*(?:\n[ \t-].*)*", split_front_matter(text)[0] or "", re.MULTILINE)
    try:
        fields = parse_yaml(entry[0], key).plain() if entry else None
    except UsageError:
        return None
    return fields.get(key) if isinstance(fields, dict) else None


def front_matter_problem(file: StrPath, *, lenient: bool) -> str | None:
    """What is wrong with a file's block. `lenient` accepts, as agents do, `description: Use when: asked`."""
    from json import dumps
    from pathlib import Path

    from askgate.support.yaml_nodes import parse_yaml

    file = Path(file)
    try:
        text = read_text(file)
        fields, _ = split_front_matter(text)
        if not text.strip() or b"\0" in file.read_bytes():
            return "the file is empty, or is not UTF-8"
        if fields is None:
            return "`---` must be the first line, and must close it too" if text.lstrip().startswith("---") else None
        if lenient:
            fields = re.sub(_UNQUOTED_VALUE, lambda found: f"{found[1]} {dumps(found[2])}", fields)
        parse_yaml(f"\n{fields}", file.name)  # The empty line keeps the numbers of the file's lines.
    except UsageError as error:
        return error.message
    return None


def with_front_matter(fields: str, body: str) -> str:
    return f"---\n{fields}\n---\n\n{body}" if fields else body
