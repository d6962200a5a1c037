"""The keys of a scenario file, and their JSON Schema. The loader and cassettes read this one definition."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, defstruct, field

from askgate.harness.cases import cowork_keys
from askgate.harness.checks import KINDS
from askgate.harness.checks.matching import OnlyTrue
from askgate.harness.options import Location, Positive, RunOption, Text
from askgate.harness.spec import OPTIONS

VERSION = 1

OnUnanswered = Literal["fail", "first", "llm", "prompt"]
Arm = Literal["with-only", "both"]  # The author's word on whether a run with no skill can pass a check too.
_IGNORED = {"deprecated": True, "description": "Ignored: it only steers cowork-harness's emulation."}


class Keys(Struct, omit_defaults=True, forbid_unknown_fields=True):
    def at(self, key: str) -> Any:
        """The value of a dotted key, or None."""
        first, _, rest = key.partition(".")
        value = getattr(self, first)
        return value.at(rest) if rest and value else value


class CheckKeys(Keys):
    """The keys that can stand beside an assertion."""

    name: Text | None = None
    weight: Annotated[float, Meta(gt=0, le=1e300)] = 1.0
    arm: Arm | None = None


CHECK_KEYS = CheckKeys.__struct_fields__


class OwnKeys(Keys, kw_only=True):
    """The keys that are no option of a run."""

    version: Positive = VERSION
    name: Text | None = None
    prompt: Text
    on_unanswered: OnUnanswered | None = None
    intent: Text | None = None
    ends_on_question: bool | None = None  # Short for the assertion of that name.
    runs: Annotated[int, Meta(ge=1, le=1000)] | None = None
    tags: list[str] = []
    assertions: list[dict[str, Any]] = field(name="assert", default=[])


def _struct(name: str, options: Mapping[str, RunOption], base: type[Keys] = Keys) -> Any:
    """A struct with a field for each option, and a struct within for each level of its dotted key."""
    fields: dict[str, Any] = {}
    for key, option in options.items():
        first, _, rest = key.partition(".")
        if not rest:
            fields[first] = option.written_type
        elif first not in fields:
            below = {key.partition(".")[2]: inner for key, inner in options.items() if key.startswith(f"{first}.")}
            STRUCTS[first] = _struct(f"{first.title()}Keys", below)
            fields[first] = Location | STRUCTS[first] if first == "session" else STRUCTS[first]
    return defstruct(name, [(key, kind | None, None) for key, kind in fields.items()], bases=(base,), kw_only=True)


STRUCTS: dict[str, type[Keys]] = {}  # By the key that holds them.
_BY_KEY = {key: option for option in OPTIONS if option.key for key in (option.key, *option.other_keys)}
ScenarioKeys: type[OwnKeys] = _struct("ScenarioKeys", _BY_KEY, OwnKeys)
ScenarioKeys.__doc__ = "An askgate scenario: a prompt, the answers to its gates, and what must hold afterwards."
SessionKeys = STRUCTS["session"]


def json_schema() -> str:
    """The schema for editors."""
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
