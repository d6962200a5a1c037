"""JSON with comments and trailing commas, as a tree that knows where each value is in the text."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from askgate.errors import UsageError

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_GAP = re.compile(rf"(?:[ \t\n]|{_COMMENT})*+")
_SCALAR = re.compile(rf"{_STRING}|true|false|null|-?[0-9][0-9.eE+-]*")
_MAX_DEPTH = 64


@dataclass
class Value:
    start: int
    end: int = 0
    data: Any = None
    children: list[Value] = field(default_factory=list)
    key: str | None = None
    listed_under: str | None = None  # The key of the list that it is in.
    item_start: int = 0  # Where its key starts, or the value itself in a list.
    comma: int | None = None  # Where the comma after it is.


def parse(text: str, source: str) -> Value:
    reader = _Reader(text, source)
    root = reader.value(0)
    if reader.peek():
        raise reader.error("text after the end")
    return root


def comments_in(text: str) -> list[str]:
    return [found[1] for found in re.finditer(rf"{_STRING}|({_COMMENT})", text) if found[1]]


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self._text = text
        self._source = source
        self._at = 0

    def error(self, problem: str) -> UsageError:
        line = self._text.count("\n", 0, self._at) + 1
        return UsageError(f"{self._source}:{line}: invalid JSON: {problem}", "Mend the file.")

    def peek(self) -> str:
        gap = _GAP.match(self._text, self._at)
        self._at = gap.end() if gap else self._at
        return self._text[self._at : self._at + 1]

    def value(self, depth: int) -> Value:
        if depth > _MAX_DEPTH:
            raise self.error("nested too deeply")
        return self._collection(depth) if self.peek() in ("{", "[") else self._scalar()

    def _scalar(self) -> Value:
        found = _SCALAR.match(self._text, self._at)
        spelling = found[0] if found else ""
        try:
            value = Value(self._at, self._at + len(spelling), json.loads(spelling))
        except ValueError:
            raise self.error("expected a value") from None
        self._at = value.end
        return value

    def _collection(self, depth: int) -> Value:
        closer = "}" if self.peek() == "{" else "]"
        whole = Value(self._at)
        self._at += 1
        while self.peek() != closer:
            item_start = self._at
            key = self._key() if closer == "}" else None
            child = self.value(depth + 1)
            child.key, child.item_start = key, item_start
            for item in child.children if isinstance(child.data, list) else ():
                item.listed_under = key
            whole.children.append(child)
            if self.peek() == ",":
                child.comma = self._at
                self._at += 1
            elif self.peek() != closer:
                raise self.error(f"expected `,` or `{closer}`")
        whole.end = self._at = self._at + 1
        items = [(child.key, child.data) for child in whole.children]
        whole.data = dict(items) if closer == "}" else [data for _, data in items]
        return whole

    def _key(self) -> str:
        if self.peek() != '"':
            raise self.error("expected a key in double quotes")
        key: str = self._scalar().data
        if self.peek() != ":":
            raise self.error("expected `:`")
        self._at += 1
        return key
