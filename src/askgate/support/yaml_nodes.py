"""YAML or JSON as a tree that remembers each value's line and its spelling.

YAML's is built from parser events, so that size and depth are refused before they cost anything.
"""

from __future__ import annotations

import json
import re
from bisect import bisect

import yaml

from askgate.errors import UsageError
from askgate.support.files import MIB, StrPath, read_text
from askgate.support.json_text import parse_json
from askgate.support.text import well_formed

MAX_BYTES = 4 * MIB
MAX_DEPTH = 64
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = r"[-+]?(0|[1-9][0-9]{0,99})"
_DECIMAL = r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,2})?"


class Node:
    """A scalar (its text as typed), a list or a map."""

    __slots__ = ("depth", "key_lines", "line", "quoted", "size", "source", "value")

    def __init__(self, value: str | list[Node] | dict[str, Node], source: str, line: int) -> None:
        self.value = value
        self.source = source
        self.line = line
        self.quoted = False
        self.key_lines: dict[str, int] = {}
        self.size = 1 + len(value)  # With aliases expanded, as is the depth.
        self.depth = 0

    def error(self, message: str, hint: str | None = None, *, key: str | None = None) -> UsageError:
        """An error at this node, or at one of its keys."""
        line = self.line if key is None else self.key_lines.get(key, self.line)
        return UsageError(f"{self.source}:{line}: {message}", hint)

    @property
    def is_null(self) -> bool:
        return isinstance(self.value, str) and self.plain() is None

    def plain(self) -> object:
        """Python data, by YAML 1.2's rules: `Yes`, `Off` and dates stay text."""
        value = self.value
        if isinstance(value, dict):
            return {key: child.plain() for key, child in value.items()}
        if isinstance(value, list):
            return [child.plain() for child in value]
        if self.quoted:
            return value
        if value.lower() in _CONSTANTS:
            return _CONSTANTS[value.lower()]
        if re.fullmatch(_INTEGER, value):
            return int(value)
        return float(value) if re.fullmatch(_DECIMAL, value) else value


def read_yaml(path: StrPath) -> Node:
    return parse_yaml(read_text(path, MAX_BYTES), str(path))


def parse_yaml(text: str, source: str, *, last_key_wins: bool = False) -> Node:
    """The tree of one YAML document. A repeated key is an error, unless `last_key_wins`."""
    builder = _TreeBuilder(source, last_key_wins)
    try:
        for event in yaml.parse(text, Loader=_LOADER):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can meet its own limit first.
            raise UsageError(f"{source}:{line}: {_TOO_DEEP}", "Flatten it.") from None
        raise UsageError(
            f"{source}:{line}: invalid YAML: {error.problem}",
            "Indent with spaces, and put text that holds `: `, `#` or a backslash in single quotes.",
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{source}:{line}: {error.reason}", "Save the file as plain UTF-8 text.") from None
    except UnicodeError:
        raise UsageError(f"{source}:1: invalid YAML: a broken character", "Save it as UTF-8.") from None
    return builder.root or Node("", source, 1)


def parse_json_nodes(text: str, source: str, *, unique_keys: bool = False) -> Node:
    """The tree of strict JSON, some of which a YAML parser refuses."""
    from askgate.support import json_tree

    try:
        parse_json(text, unique_keys=unique_keys)
    except ValueError as error:
        line, problem = (error.lineno, error.msg) if isinstance(error, json.JSONDecodeError) else (1, error)
        hint = "Look for a missing or extra comma or quote; JSON has no comments."
        if isinstance(error, json.JSONDecodeError) and text[error.pos : error.pos + 1] in tuple("“”„\u2018’'"):
            problem, hint = f"the quote {text[error.pos]} is not a straight double one", 'Replace such quotes with ".'
        raise UsageError(f"{source}:{line}: invalid JSON: {problem}", hint) from None
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def node_of(value: json_tree.Value) -> Node:
        node = Node("", source, bisect(line_starts, value.start))
        if isinstance(value.data, dict):
            keyed = {well_formed(str(child.key)): child for child in value.children}
            node.value = {key: node_of(child) for key, child in keyed.items()}
            node.key_lines = {key: bisect(line_starts, child.item_start) for key, child in keyed.items()}
        elif isinstance(value.data, list):
            node.value = list(map(node_of, value.children))
        else:
            node.quoted = isinstance(value.data, str)
            node.value = well_formed(value.data) if node.quoted else text[value.start : value.end]
        return node

    return node_of(json_tree.parse(text, source))


class _TreeBuilder:
    def __init__(self, source: str, last_key_wins: bool) -> None:
        self.source = source
        self._last_key_wins = last_key_wins
        self.root: Node | None = None
        self._anchors: dict[str, Node] = {}
        self._open: list[tuple[Node, str | None, list[Node]]] = []  # A collection, its anchor, its children.
        self._size = 0

    def take(self, event: yaml.Event) -> None:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value, self.source, line)
            node.quoted = bool(event.style) or event.tag == "tag:yaml.org,2002:str"
            self._admit(node)
            self._place(node, event.anchor)
        elif isinstance(event, yaml.AliasEvent):
            here = Node("", self.source, line)
            if event.anchor not in self._anchors:
                raise here.error(f"unknown alias *{event.anchor}", "Quote text that starts with `*`.")
            self._admit(self._anchors[event.anchor])
            self._place(self._anchors[event.anchor], None)
        elif isinstance(event, yaml.CollectionStartEvent):
            node = Node({} if isinstance(event, yaml.MappingStartEvent) else [], self.source, line)
            node.depth = 1
            self._admit(node)
            self._open.append((node, event.anchor, []))
        elif isinstance(event, yaml.CollectionEndEvent):
            node, anchor, children = self._open.pop()
            _fill(node, children, self._last_key_wins)
            self._place(node, anchor)

    def _admit(self, node: Node) -> None:
        self._size += node.size
        if self._size > MAX_BYTES:
            raise node.error("with its aliases expanded the file passes the limit of 4 MiB", "Use fewer.")
        if len(self._open) + node.depth > MAX_DEPTH:
            raise node.error(_TOO_DEEP, "Flatten it.")

    def _place(self, node: Node, anchor: str | None) -> None:
        if anchor:
            self._anchors[anchor] = node
        if self._open:
            self._open[-1][2].append(node)
        elif self.root is None:
            self.root = node
        elif not node.is_null:
            raise node.error("a second YAML document starts here", "Keep one document in a file.")


def _fill(node: Node, children: list[Node], last_key_wins: bool) -> None:
    for child in children:
        node.size += child.size
        node.depth = max(node.depth, child.depth + 1)
    if isinstance(node.value, list):
        node.value = children
        return
    entries: dict[str, Node] = {}
    merged: dict[str, Node] = {}
    for key, child in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise key.error("a key must be text", "Quote a value that starts with `{` or `[`.")
        if key.value == "<<" and not key.quoted:
            merged = _merged(child) | merged
        elif key.value in entries and not last_key_wins:
            first = node.key_lines[key.value]
            raise key.error(f"the key {key.value!r} is repeated (first on line {first})", "Keep one of them.")
        else:
            entries[key.value] = child
            node.key_lines[key.value] = key.line
    node.value = merged | entries


def _merged(node: Node) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    for part in node.value if isinstance(node.value, list) else [node]:
        if not isinstance(part.value, dict):
            raise part.error("`<<` takes a map or a list of maps", "Point it at an anchored map.")
        merged = part.value | merged
    return merged
