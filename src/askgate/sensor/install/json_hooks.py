"""askgate's hooks and permission rules in a JSON settings file."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor.install.pieces import Piece, is_our_command
from askgate.support.json_tree import Value, comments_in, parse

Keys = tuple[str, ...]

_OUR_RULE = re.compile(r"\w+\((askgate|/\S*/askgate|'/.*/askgate') clarify (open|answer|list)(:\*| \*)?\)")
_HOOK_SETTINGS = ("matcher", "version", "name", "trigger")  # They mean nothing once the hook beside them is gone.


class JsonHooks(Piece):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.hooks: dict[Keys, object] = {}  # The keys of a list, and askgate's one hook in it.
        self.rules: list[tuple[Keys, str]] = []
        self.version: object = None

    def add(self, text: str) -> str:
        text = text if text.strip() else "{}\n"
        if self.version is not None and "version" not in self._root(text).data:
            text = _append(text, self._root(text), "version", self.version)
        for keys, hook in self.hooks.items():
            text = self._put(text, keys, hook, lambda item: _is_all_ours(item, _is_hook))
        for keys, rule in self.rules:
            text = self._put(text, keys, rule, lambda item: False)
        while found := self._outdated(text):
            text = _remove(text, *found)
        return text

    def remove(self, text: str) -> str:
        if not text.strip():
            return text
        if _is_all_ours(self._root(text), _is_hook_or_rule) and not comments_in(text):
            return ""
        while found := _first_to_drop(self._root(text), _is_hook_or_rule):
            text = _remove(text, *found)
        return text

    def is_in(self, text: str) -> bool:
        return bool(text.strip()) and _first_to_drop(self._root(text), _is_hook) is not None

    def _root(self, text: str) -> Value:
        root = parse(text, str(self.path))
        if not isinstance(root.data, dict):
            raise UsageError(f"{self.path} does not hold a JSON object", "Mend the file.")
        return root

    def _descend(self, root: Value, keys: Keys) -> tuple[Value, Keys]:
        """The deepest value on the way to the list under `keys`, and the keys that are missing below it."""
        value = root
        for depth, key in enumerate(keys, 1):
            found = [child for child in value.children if child.key == key]
            if not found:
                return value, keys[depth - 1 :]
            value, kind = found[0], list if depth == len(keys) else dict
            if len(found) > 1 or not isinstance(value.data, kind):
                problem = "is repeated" if len(found) > 1 else f"is not {'a list' if kind is list else 'an object'}"
                raise UsageError(f"{self.path}: `{'.'.join(keys[:depth])}` {problem}", "Mend the file.")
        return value, ()

    def _put(self, text: str, keys: Keys, item: object, is_older: Callable[[Value], bool]) -> str:
        parent, missing = self._descend(self._root(text), keys)
        if missing:
            data: object = [item]
            for key in reversed(missing[1:]):
                data = {key: data}
            return _append(text, parent, missing[0], data)
        if item in parent.data:
            return text
        if older := next(filter(is_older, parent.children), None):
            return _replace(text, older, item)  # In place: Codex keeps its trust by position.
        return _append(text, parent, None, item)

    def _outdated(self, text: str) -> tuple[Value, Value] | None:
        """A hook of ours under an event that we no longer use, or a second copy of one."""
        root = self._root(text)
        lists = [(self._descend(root, keys)[0], hook) for keys, hook in self.hooks.items()]
        current = [found.children[found.data.index(hook)] for found, hook in lists]
        return _first_to_drop(
            root, lambda value: _is_hook(value) and not any(c.start <= value.start < c.end for c in current)
        )


def _is_hook(value: Value) -> bool:
    return isinstance(value.data, dict) and is_our_command(value.data.get("command"))


def _is_hook_or_rule(value: Value) -> bool:
    is_allowed = value.listed_under == "allow" and isinstance(value.data, str)
    return _is_hook(value) or (is_allowed and bool(_OUR_RULE.fullmatch(value.data)))


def _is_all_ours(value: Value, is_ours: Callable[[Value], bool]) -> bool:
    contents = [child for child in value.children if child.key not in _HOOK_SETTINGS]
    return is_ours(value) or (bool(contents) and all(_is_all_ours(child, is_ours) for child in contents))


def _first_to_drop(parent: Value, is_ours: Callable[[Value], bool]) -> tuple[Value, Value] | None:
    for child in parent.children:
        if found := (parent, child) if _is_all_ours(child, is_ours) else _first_to_drop(child, is_ours):
            return found
    return None


def _append(text: str, parent: Value, key: str | None, data: object) -> str:
    """The text with one more value in `parent`, in the style of its neighbours."""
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


def _replace(text: str, old: Value, data: object) -> str:
    indent = _indent_at(text, old.start)
    comments = "".join(f"{comment}\n{indent}" for comment in comments_in(text[old.start : old.end]))
    return f"{text[: old.start]}{comments}{_serialized(data, text, indent)}{text[old.end :]}"


def _remove(text: str, parent: Value, child: Value) -> str:
    """The text without `child`. The user's comments in it stay behind."""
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
