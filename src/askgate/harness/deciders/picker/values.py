"""JSON values as a person reads and types them: a string needs no quotes."""

import json
from typing import Any

from askgate.support.json_text import parse_json


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def json_or_text(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return text
