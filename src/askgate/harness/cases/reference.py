"""The JSON Schema for editors, made from the code."""

from typing import Any

import msgspec

from askgate.harness.cases import cowork_keys
from askgate.harness.cases.layout import STRUCTS, CheckKeys, ScenarioKeys
from askgate.harness.checks import KINDS
from askgate.harness.checks.matching import OnlyTrue

_IGNORED = {"deprecated": True, "description": "Ignored: it only steers cowork-harness's emulation."}


def json_schema() -> str:
    value_types = [kind.value_type for kind in KINDS.values()]
    (root, _, *values), definitions = msgspec.json.schema_components([ScenarioKeys, CheckKeys, *value_types])
    assertions = {
        key: ({"const": True} if kind.value_type is OnlyTrue else value) | {"description": kind.meaning}
        for (key, kind), value in zip(KINDS.items(), values, strict=True)
    }
    definitions["ScenarioKeys"]["properties"]["assert"]["items"] = {
        "type": "object",
        "minProperties": 1,
        "properties": assertions | definitions.pop("CheckKeys")["properties"],
        "additionalProperties": False,
    }
    for (place, treatment), keys in cowork_keys.KEYS.items():
        holder = definitions[STRUCTS.get(place, ScenarioKeys).__name__]
        holder = holder["properties"]["assert"]["items"] if place == "assert" else holder
        if treatment != "refused":
            only_empty = {} if treatment == "ignored" else {"type": "array", "maxItems": 0}
            holder["properties"] |= dict.fromkeys(keys, _IGNORED | only_empty)
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}
    return msgspec.json.format(msgspec.json.encode(_as_typed(schema), order="sorted")).decode() + "\n"


def _as_typed(schema: Any) -> Any:
    """The schema with numbers allowed for text, which askgate takes as they were typed: `choose: 1.10`."""
    if isinstance(schema, list):
        return [_as_typed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    loosened = {"type": ["string", "number"]} if schema.get("type") == "string" else {}
    return {key: _as_typed(part) for key, part in schema.items() if key != "title"} | loosened
