"""Looking into JSON of unknown shape. What is missing or has another type counts as empty. Hooks import this."""

import json


def at(value: object, *keys: str) -> object:
    """The value under `keys`, or None. A string on the way is parsed as JSON, since some programs nest it so."""
    for key in keys:
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                return None
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def list_at(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []
