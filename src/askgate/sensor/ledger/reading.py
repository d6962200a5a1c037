"""Reading a ledger. A file that cannot be understood in full is an error, never an empty list."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import cast

from askgate import __version__
from askgate.errors import UsageError
from askgate.sensor.ledger import plain_layout
from askgate.sensor.ledger.entry import Entry
from askgate.sensor.ledger.merging import rename_merged_ids, repaired
from askgate.sensor.ledger.plain_layout import Row
from askgate.sensor.ledger.project import Project, Scope
from askgate.support.edited_file import EditedFile

STATUSES = ("open", "answered", "waived")
_SHAPE = "A ledger is `version: 1` and `questions:`, a list with an `id`, a `question` and a `status` each."


def read_ledger(path: str) -> list[Entry]:
    return parse_ledger(EditedFile(path).text, path)


def read_ledger_cached(project: Project, scope: Scope) -> list[Entry]:
    """The ledger's entries, for hooks: one that needs the YAML parser is parsed once for each edit.

    The cache holds the ledger's whole text, so it cannot be taken for that of a ledger which has changed.
    """
    text = EditedFile(scope.path).text
    if (located := plain_layout.parse(text) if text else []) is not None:
        return _checked(located, scope.path)
    name = f"parsed/{scope.kind}-{scope.name}"
    try:
        cached = json.loads(project.read_local(name))
        if (cached["askgate"], cached["text"]) == (__version__, text):
            return _checked(cached["entries"], scope.path)
    except (OSError, ValueError, LookupError, TypeError):
        pass
    located = parse_any_layout(text, scope.path)
    with suppress(OSError):
        project.write_local(name, json.dumps({"askgate": __version__, "text": text, "entries": located}))
    return _checked(located, scope.path)


def parse_ledger(text: str, path: str) -> list[Entry]:
    return _checked([(line, dict(row)) for line, row in locate_rows(text, path)], path)


@lru_cache(maxsize=4)  # A write reads the same text several times.
def locate_rows(text: str, path: str) -> list[tuple[int, Row]]:
    """Each question with the line that it starts on."""
    located = plain_layout.parse(text) if text else []
    return parse_any_layout(text, path) if located is None else located


def _checked(located: list[tuple[int, Row]], path: str) -> list[Entry]:
    rename_merged_ids([row for _, row in located])
    first_lines: dict[str, int] = {}
    for line, entry in located:
        entry["status"] = entry.get("status", "").lower()
        if problem := _problem(entry, first_lines):
            raise UsageError(f"{path}:{line}: {problem}", _SHAPE)
        first_lines[entry["id"]] = line
    return cast("list[Entry]", [entry for _, entry in located])


def parse_any_layout(text: str, path: str) -> list[tuple[int, Row]]:
    from askgate.support.yaml_nodes import parse_yaml

    root = parse_yaml(repaired(text), path)
    if root.is_null:
        return []
    if not isinstance(root.value, dict) or "questions" not in root.value:
        raise root.error("there is no `questions:` list", _SHAPE)
    version, questions = root.value.get("version"), root.value["questions"]
    if version and version.value not in ("1", "1.0"):
        raise version.error("this askgate reads ledgers of version 1 only", "Upgrade askgate.")
    if questions.is_null:
        return []
    if not isinstance(questions.value, list):
        raise questions.error("`questions` is not a list", _SHAPE)
    located = []
    for item in questions.value:
        if not isinstance(item.value, dict):
            raise item.error("this question is not a map", _SHAPE)
        entry = {
            key: node.value
            for key, node in item.value.items()
            if isinstance(node.value, str) and (node.quoted or node.value.lower() not in ("", "~", "null"))
        }
        located.append((item.line, entry))
    return located


def _problem(entry: Row, first_lines: dict[str, int]) -> str | None:
    for key in ("id", "question", "status"):
        if not entry.get(key):
            return f"this question has no `{key}`"
    if entry["status"] not in STATUSES:
        return f"the status of {entry['id']} is {entry['status']!r}, not open, answered or waived"
    if entry["id"] in first_lines:
        return f"the id {entry['id']!r} is repeated (first on line {first_lines[entry['id']]})"
    return None
