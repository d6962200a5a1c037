"""The manual's reference tables and the JSON Schema for editors, made from the code."""

from typing import Any

import msgspec

from askgate.harness.cases.layout import STRUCTS, CheckKeys, ScenarioKeys
from askgate.harness.checks import FAMILIES, KINDS, foreign
from askgate.harness.checks.matching import OnlyTrue
from askgate.harness.spec import OPTIONS

_IGNORED = {"deprecated": True, "description": "Ignored: it only steers cowork-harness's emulation."}


def markdown() -> str:
    lines = []
    for family in FAMILIES:
        lines += [f"## {family.title}", "", "| Example | Holds when |", "|---|---|"]
        for key, kind in family.kinds.items():
            cells = (f"`{key}: {kind.example}`", kind.meaning)
            lines.append("| {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells)))
        lines.append("")
    return "\n".join(lines)


def options_table() -> str:
    lines = ["| Flag | Scenario key | Python | Meaning |", "|---|---|---|---|"]
    for option in OPTIONS:
        names = (f"`{name}`" if name else "" for name in (option.flag, option.key, option.name))
        lines.append(f"| {' | '.join(names)} | {option.help} |")
    return "\n".join(lines) + "\n"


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
        "properties": assertions
        | definitions.pop("CheckKeys")["properties"]
        | dict.fromkeys(foreign.IGNORED_WAIVERS, _IGNORED),
        "additionalProperties": False,
    }
    for place, keys in foreign.IGNORED_KEYS.items():
        definitions[STRUCTS.get(place, ScenarioKeys).__name__]["properties"] |= dict.fromkeys(keys, _IGNORED)
    definitions["ScenarioKeys"]["properties"]["expect_denied"] = _IGNORED | {"type": "array", "maxItems": 0}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}
    return msgspec.json.format(msgspec.json.encode(_as_typed(schema), order="sorted")).decode() + "\n"


def _as_typed(schema: Any) -> Any:
    """Where askgate wants text, it takes a number as it was typed: `choose: 1.10`."""
    if isinstance(schema, list):
        return [_as_typed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    loosened = {"type": ["string", "number"]} if schema.get("type") == "string" else {}
    return {key: _as_typed(part) for key, part in schema.items() if key != "title"} | loosened
