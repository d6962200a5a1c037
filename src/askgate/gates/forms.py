"""Checking a form's content against the schema that came with it."""

from askgate.gates.labels import InvalidReply
from askgate.gates.types import Json
from askgate.support.text import nearest, one_line


def check_content(schema: Json, content: Json) -> None:
    from jsonschema import Draft202012Validator, FormatChecker
    from referencing import Registry

    fields = schema.get("properties")
    if isinstance(fields, dict) and not schema.get("additionalProperties"):
        for name in content:
            if name not in fields:
                raise InvalidReply(f"the form has no field {name!r}; the nearest is {nearest(name, fields)!r}")
    # An empty registry keeps a `$ref` in the server's schema from being fetched.
    validator = Draft202012Validator(schema, registry=Registry(), format_checker=FormatChecker())
    try:
        error = next(validator.iter_errors(content), None)
    except Exception as fault:  # The schema comes from a server, and a broken one can raise anything.
        reason = one_line(str(fault))
        raise InvalidReply(f"the form's own schema is broken: {reason}", "Decline or cancel it.") from None
    if error is not None:
        place = "".join(f".{part}" for part in error.absolute_path)
        raise InvalidReply(f"content{place}: {one_line(error.message, 200)}")
