"""JSON as the tree that `yaml_nodes` builds, so that errors name a line. A YAML parser refuses some valid JSON."""

import json
import re
from collections.abc import Iterator

from askgate.errors import UsageError
from askgate.support.json_text import parse_json
from askgate.support.yaml_nodes import Node

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}"]+')


def parse_json_nodes(text: str, source: str) -> Node:
    try:
        parse_json(text)
    except ValueError as error:
        line, problem = (error.lineno, error.msg) if isinstance(error, json.JSONDecodeError) else (1, error)
        hint = "Look for a missing or extra comma or quote; JSON has no comments."
        raise UsageError(f"{source}:{line}: invalid JSON: {problem}", hint) from None
    tokens = _tokens(text)
    return _node(*next(tokens), tokens, source)


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        else:
            yield token, line


def _node(token: str, line: int, rest: Iterator[tuple[str, int]], source: str) -> Node:
    if token not in ("[", "{"):
        node = Node(parse_json(token) if token[0] == '"' else token, source, line)
        node.quoted = token[0] == '"'
        return node
    children = []
    while (following := next(rest))[0] not in ("]", "}"):
        children.append(_node(*following, rest, source))
    if token == "[":
        return Node(children, source, line)
    node = Node({str(key.value): value for key, value in zip(children[::2], children[1::2], strict=True)}, source, line)
    node.key_lines = {str(key.value): key.line for key in children[::2]}
    return node
