"""JSON from other programs and from people."""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from askgate.errors import UsageError
from askgate.support.files import StrPath, read_text

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
MAX_DEPTH = 200


def parse_json(text: str, *, unique_keys: bool = False) -> Any:
    """Data that can be written out again as UTF-8 JSON. Raises only `ValueError`."""
    try:
        data = json.loads(
            text,
            parse_constant=_refuse_constant,
            parse_float=_finite,
            object_pairs_hook=_unique if unique_keys else None,
        )
    except RecursionError:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(data)
    if _ESCAPED_SURROGATE.search(text):  # JavaScript cuts text in the middle of an emoji.
        data = json.loads(json.dumps(data, ensure_ascii=False).encode("utf-8", "replace"))
    return data


def read_json_object(path: StrPath) -> dict[str, Any] | None:
    """The object in a file; None if the file is missing, unreadable or holds anything else."""
    try:
        data = parse_json(read_text(path)) if os.path.isfile(path) else None
    except (UsageError, ValueError):
        return None
    return data if isinstance(data, dict) else None


def compact_json(data: object) -> str:
    """The text that JavaScript's `JSON.stringify` writes."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def json_line(data: object) -> str:
    """One line, without its end, that is also safe to show in a terminal."""
    line = compact_json(data)
    return line if line.isprintable() else json.dumps(data, separators=(",", ":"))


def map_strings(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data with `change` applied to every string, keys included."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {change(key): map_strings(value, change) for key, value in data.items()}
    return [map_strings(value, change) for value in data] if isinstance(data, list | tuple) else data


def is_cut_short(text: str) -> bool:
    """Whether `text` could be the beginning of a JSON object that is still being written."""
    bare = re.sub(r'"(?:[^"\\]++|\\.?)*+(?:"|\Z)', "", text, flags=re.DOTALL)
    return not text.strip() or (text.lstrip().startswith("{") and bare.count("{") > bare.count("}"))


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for value in level
            if isinstance(value, dict | list)
            for child in (value.values() if isinstance(value, dict) else value)
        ]
        if not level:
            return
    raise ValueError(f"nested deeper than {MAX_DEPTH} levels")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _finite(text: str) -> float:
    if abs(number := float(text)) == float("inf"):
        raise ValueError(f"{text[:30]} is too large a number")
    return number


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r} is repeated")
        data[key] = value
    return data
