"""From a YAML tree to typed values, with errors that name the line.

The type decides how a scalar is read: where text is wanted, `Yes` and `1.10` are that text.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
import yaml

from askgate.errors import UsageError
from askgate.support.text import nearest, one_line
from askgate.support.yaml_nodes import Node

T = TypeVar("T")

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SHAPE_NAMES: dict[type, str] = {dict: "a map", list: "a list", str: "a single value"}
_NEEDS_NO_QUOTES = re.compile(r"(?!(?i:null|true|false)$)[^\W\d][\w ./-]*")


def convert(node: Node, kind: type[T]) -> T:
    """`node` as a `msgspec.Struct`, or any type built of structs, lists, maps, unions and scalars.

    A struct refuses unknown keys, and a `ValueError` from its `__post_init__` is reported at its line.
    A field of type `Node` is handed over unread.
    """
    value: T = convert_any(node, kind)
    return value


def convert_any(node: Node, kind: Any) -> Any:
    """As `convert`, for unions and annotated types, which a type checker does not take as `type[T]`."""
    if kind is Node:
        return node
    if kind in (Any, object):
        return node.plain()
    members = _members(kind)
    if node.is_null and NoneType in members:
        return None
    matched = [member for member in members if member is not NoneType and _has_type(node, member)]
    if not matched:
        wanted = " or ".join(dict.fromkeys(_SHAPE_NAMES[_shape(m)] for m in members if m is not NoneType))
        raise node.error(f"expected {wanted}, found {_SHAPE_NAMES[type(node.value)]}", _shape_hint(node, members))
    if isinstance(node.value, str) and matched[0] is not Node:
        return _scalar(node, node.value, matched)
    return _collection(node, matched[0])


def refuse_unknown_keys(node: Node, known: Collection[str]) -> None:
    for key in node.value if isinstance(node.value, dict) else ():
        if key not in known:
            guess = nearest(key, known)
            raise node.error(f"unknown key {key!r}; the nearest is {guess!r}", _listing(known), key=key)


def _listing(known: Collection[str]) -> str:
    return f"The keys here are: {', '.join(known)}."


def _shape_hint(node: Node, members: tuple[Any, ...]) -> str:
    shapes = {_shape(member) for member in members if member is not NoneType}
    if isinstance(node.value, dict) and str in shapes:
        return "Put text that holds `: ` or starts with `{` in quotes, or check the indentation."
    if isinstance(node.value, str) and list in shapes:
        return "Put it in [brackets], or on its own line after a dash."
    if struct := next((_bare(member) for member in members if _is_struct(_bare(member))), None):
        return f"Write it as {{key: value}}. {_listing(_fields(struct))}"
    return "Write it as {key: value}, or check the indentation." if dict in shapes else "Check the indentation."


def _members(kind: Any) -> tuple[Any, ...]:
    if get_origin(kind) is Annotated and get_origin(get_args(kind)[0]) in (Union, UnionType):
        kind = get_args(kind)[0]
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _bare(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) is Annotated else kind


def _shape(kind: Any) -> type:
    origin = get_origin(_bare(kind)) or _bare(kind)
    if origin in (list, tuple):
        return list
    return dict if origin is dict or _is_struct(origin) else str


def _has_type(node: Node, kind: Any) -> bool:
    return kind is Node or _shape(kind) is type(node.value)


def _is_struct(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _collection(node: Node, kind: Any) -> Any:
    bare = _bare(kind)
    if bare is Node:
        return node
    if _is_struct(bare):
        return _struct(node, bare)
    value: Any
    if isinstance(node.value, dict):
        value = {key: convert_any(child, get_args(bare)[1]) for key, child in node.value.items()}
    else:
        assert isinstance(node.value, list)
        value = get_origin(bare)(convert_any(child, get_args(bare)[0]) for child in node.value)
    if not value and any(getattr(meta, "min_length", 0) for meta in get_args(kind)[1:]):
        raise node.error("this must not be empty", "Add an entry, or remove the key.")
    return value


@cache
def _fields(kind: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(kind)}


def _struct(node: Node, kind: type[msgspec.Struct]) -> msgspec.Struct:
    assert isinstance(node.value, dict)
    fields = _fields(kind)
    refuse_unknown_keys(node, fields)
    values = {}
    for key, field in fields.items():
        child = node.value.get(key)
        left_blank = child is not None and child.value == "" and not child.quoted
        if child is not None and not (left_blank and _shape(field.type) is not str):
            values[field.name] = convert_any(child, field.type)
        elif field.required:
            raise node.error(f"the key {key!r} is missing or empty", _listing(fields))
    try:
        return kind(**values)
    except ValueError as error:
        raise node.error(str(error), _listing(fields)) from None
    except UsageError as error:
        raise node.error(error.message, error.hint) from None


def _scalar(node: Node, text: str, members: list[Any]) -> Any:
    if not text and not node.quoted:
        raise node.error("a value is missing", "Write one after the colon; quote it if it starts with `#`.")
    problem = ""
    for member in sorted(members, key=lambda member: _bare(member) is str):  # Text takes anything: try it last.
        bare = _bare(member)
        choices = get_args(bare) if get_origin(bare) is Literal else ()
        reading: object = node.plain()
        if bare is str or text in choices:
            reading = text
        elif bare is bool or any(isinstance(choice, bool) for choice in choices):
            reading = _SWITCHES.get(text.lower(), text)
        if choices and reading in choices:
            return reading
        if choices:
            problem = "expected " + " or ".join(map(str, choices))
            continue
        try:
            return msgspec.convert(reading, member)
        except msgspec.ValidationError as error:
            problem = str(error).partition(", got")[0].replace("Expected", "expected")
    raise node.error(f"{problem}, found {one_line(text, 60)!r}", "Correct the value.")


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        quote = "'" if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if _NEEDS_NO_QUOTES.fullmatch(data) else quote)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(data: object) -> str:
    return yaml.dump(msgspec.to_builtins(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)
