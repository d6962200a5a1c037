"""Filling in an MCP server's form, field by field. Its schema is untrusted, so it may hold anything."""

from typing import Any, NamedTuple

from askgate.gates.labels import InvalidReply
from askgate.gates.replies import validate
from askgate.gates.types import ElicitGate, Json, Option
from askgate.harness.deciders.picker.screen import Screen
from askgate.harness.deciders.picker.widgets import as_text, choose, choose_several, json_or_text, type_text
from askgate.support.text import one_line

_REFUSALS = [Option("Decline", "Say no to this request"), Option("Cancel", "Dismiss it without deciding")]
_LEFT_OUT = object()


class _Field(NamedTuple):
    name: str
    schema: Json
    required: bool


def ask_form(screen: Screen, gate: ElicitGate) -> Json:
    screen.say(f"Form from {one_line(gate.server)}", "accent")
    screen.quote(gate.prompt, "title")
    if gate.url:
        screen.say("Open this address yourself, then accept:")
        screen.link(gate.url)
    fields = _fields(gate.schema)
    content: Json = {}
    steps = ["Fill it in"] if fields else ["Accept"]
    while True:
        options = [*map(Option, steps), *_REFUSALS]
        match options[choose(screen, options, start=0 if steps == ["Fill it in"] else None)].label:
            case "Decline" | "Cancel" as refusal:
                return {"action": refusal.lower()}
            case "Fill it in" | "Change it":
                content, steps = _fill(screen, gate, fields, content), ["Send it", "Change it"]
            case _ if problem := _problem(gate, content):
                screen.say(problem, "problem")
            case _:
                return {"action": "accept", "content": content}


def _fields(schema: Json) -> list[_Field]:
    required = _of_type(schema.get("required"), list)
    properties = _of_type(schema.get("properties"), dict)
    return [_Field(name, _of_type(field, dict), name in required) for name, field in properties.items()]


def _fill(screen: Screen, gate: ElicitGate, fields: list[_Field], before: Json) -> Json:
    content = {}
    for field in fields:
        title = one_line(str(field.schema.get("title") or field.name))
        screen.say(f"{title} ({'required' if field.required else 'optional'})", "title")
        if description := field.schema.get("description"):
            screen.quote(str(description), "aside")
        value = _ask_field(screen, gate, field, before.get(field.name, field.schema.get("default")))
        screen.say("→ left out" if value is _LEFT_OUT else f"→ {one_line(as_text(value))}")
        if value is not _LEFT_OUT:
            content[field.name] = value
    return content


def _ask_field(screen: Screen, gate: ElicitGate, field: _Field, start: Any) -> Any:
    if choices := _choices(field.schema):
        choices += [] if field.required else [("Leave it out", _LEFT_OUT)]
        values = [value for _, value in choices]
        cursor = values.index(start) if start in values else None
        return values[choose(screen, [Option(label) for label, _ in choices], cursor)]
    if choices := _choices(_of_type(field.schema.get("items"), dict)):
        ticked = [position for position, (_, value) in enumerate(choices) if value in _of_type(start, list)]
        chosen = choose_several(screen, [Option(label) for label, _ in choices], ticked, fewest=0)
        return [choices[position][1] for position in chosen] if chosen or field.required else _LEFT_OUT
    return _type_field(screen, gate, field, start)


def _type_field(screen: Screen, gate: ElicitGate, field: _Field, start: Any) -> Any:
    alone = gate._replace(schema={"properties": {field.name: field.schema}, "$defs": gate.schema.get("$defs", {})})

    def value_of(text: str) -> Any:
        return text if field.schema.get("type") == "string" else json_or_text(text)

    kind = one_line(str(field.schema.get("format") or field.schema.get("type") or "text"), 40)
    text = type_text(
        screen,
        f"{kind} · Enter goes on · an empty line leaves it out",
        "" if start is None else as_text(start),
        lambda text: _problem(alone, {field.name: value_of(text)}) if text else None,
    )
    return value_of(text) if text else _LEFT_OUT


def _choices(schema: Json) -> list[tuple[str, Any]]:
    """Labels and values, for each of the ways in which MCP spells a choice."""
    if schema.get("type") == "boolean":
        return [("Yes", True), ("No", False)]
    if values := _of_type(schema.get("enum"), list):
        names = _of_type(schema.get("enumNames"), list)
        return list(zip(map(as_text, names if len(names) == len(values) else values), values, strict=True))
    variants = _of_type(schema.get("oneOf") or schema.get("anyOf"), list)
    if all(isinstance(variant, dict) and "const" in variant for variant in variants):
        return [(as_text(variant.get("title", variant["const"])), variant["const"]) for variant in variants]
    return []


def _problem(gate: ElicitGate, content: Json) -> str | None:
    try:
        validate(gate, {"id": gate.id, "action": "accept", "content": content})
    except InvalidReply as error:
        return error.message.removeprefix("content").lstrip(".: ")
    return None


def _of_type(value: object, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()
