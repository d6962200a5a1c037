"""Adding, replacing and removing one value in a JSON text, in the style of its neighbours."""

import json
import re

from askgate.support.json_tree import Value, comments_in


def append(text: str, parent: Value, key: str | None, data: object) -> str:
    label = "" if key is None else f"{json.dumps(key)}: "
    closer = parent.end - 1
    at = len(text[:closer].rstrip())
    last = parent.children[-1] if parent.children else None
    outer = _indent_at(text, parent.start)
    if "\n" in text[parent.start : closer]:
        indent = _indent_at(text, last.item_start) if last else outer + _indent_unit(text)
        addition = f"\n{indent}{label}{_serialized(data, text, indent)}"
    elif last:
        addition = f" {label}{json.dumps(data, ensure_ascii=False)}"
    else:
        indent = outer + _indent_unit(text)
        addition = f"\n{indent}{label}{_serialized(data, text, indent)}\n{outer}"
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{addition}{text[at:]}"
    return f"{text[:at]}{addition}{',' if last else ''}{text[at:]}"


def replace(text: str, old: Value, data: object) -> str:
    indent = _indent_at(text, old.start)
    comments = "".join(f"{comment}\n{indent}" for comment in comments_in(text[old.start : old.end]))
    return f"{text[: old.start]}{comments}{_serialized(data, text, indent)}{text[old.end :]}"


def remove(text: str, parent: Value, child: Value) -> str:
    """The user's comments in `child` stay behind."""
    end = child.end if child.comma is None else child.comma + 1
    head, rest = text[: child.item_start], text[end:]
    indent = _indent_at(text, child.item_start)
    comments = "".join(f"{comment}\n{indent}" for comment in comments_in(text[child.item_start : end]))
    starts_its_line = head.rstrip(" \t").endswith("\n")
    if starts_its_line and not rest.lstrip(" \t").startswith("\n"):
        head, rest = head + comments, rest.lstrip(" \t")  # Or the rest of the line could join a comment.
    else:
        head = (head + comments).rstrip(" \t").removesuffix("\n") if rest[:1] == "\n" else head.rstrip(" \t") + comments
    if child.comma is None and len(parent.children) > 1 and (comma := parent.children[-2].comma):
        head = head[:comma] + head[comma + 1 :]
    return head + rest


def _serialized(data: object, text: str, indent: str) -> str:
    return json.dumps(data, indent=_indent_unit(text), ensure_ascii=False).replace("\n", f"\n{indent}")


def _indent_unit(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]
