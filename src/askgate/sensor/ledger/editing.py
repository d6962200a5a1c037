"""Setting one question's fields in a ledger's text, and leaving all else as it was."""

import io
import re

from askgate.errors import UsageError
from askgate.sensor.ledger.merging import LAST_KEY
from askgate.sensor.ledger.plain_layout import FIRST_FIELD, Row, has_content, spell

_DASH = re.compile(r" *- +")
_FIELD = re.compile(r"""(\w+): *(?:"(?:[^"\\]|\\.)*"|'[^']*'|.*?)( +#.*)?""")


def add_lines(text: str, last_start: int | None, fields: Row) -> str:
    """With a new question after the one on line `last_start`, if there is one, and in the same indentation."""
    lines = text.removesuffix("\n").split("\n")
    dash = _DASH.match(lines[last_start - 1]) if last_start else None
    first = dash[0] if dash else FIRST_FIELD
    end = _end_of_entry(lines, last_start - 1, len(first)) if last_start else len(lines)
    added = [f"{' ' * len(first) if n else first}{key}: {spell(fields[key])}" for n, key in enumerate(fields)]
    return "\n".join([*lines[:end], *added, *lines[end:], ""])


def change_lines(text: str, start: int, fields: Row) -> str:
    """With `fields` set on the question that starts on line `start`."""
    lines = text.removesuffix("\n").split("\n")
    dash = _DASH.match(lines[start - 1])
    indent = len(dash[0] if dash else FIRST_FIELD)
    own = [n for n in range(start - 1, _end_of_entry(lines, start - 1, indent)) if has_content(lines[n])]
    remaining, after = dict(fields), own[-1] + 1
    for n in own:
        if field := _FIELD.fullmatch(lines[n], indent):
            key, comment = field[1], field[2] or ""
            if key in remaining:
                lines[n] = f"{lines[n][:indent]}{key}: {spell(remaining.pop(key))}{comment}"
            if key == LAST_KEY and n == own[-1] != own[0]:
                after = n
    added = [f"{' ' * indent}{key}: {spell(value)}" for key, value in remaining.items()]
    return "\n".join([*lines[:after], *added, *lines[after:], ""])


def _end_of_entry(lines: list[str], start: int, indent: int) -> int:
    outside = (n for n in range(start + 1, len(lines)) if has_content(lines[n]) and lines[n][:indent].strip())
    return next(outside, len(lines))


def rewrite(text: str, index: int, fields: Row, path: str) -> str:
    """For layouts that are not a field on each line. It takes about a second for every thousand questions."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.resolver import VersionedResolver
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    class AsTyped(VersionedResolver):
        """Keeps times, numbers and booleans as text, or they would be written back in another spelling."""

        def resolve(self, kind: object, value: object, implicit: object) -> object:
            tag = super().resolve(kind, value, implicit)
            is_respelt = str(tag).endswith((":timestamp", ":int", ":float", ":bool"))
            return self.DEFAULT_SCALAR_TAG if is_respelt else tag

    dash = re.search(r"^( *)- +", text, re.MULTILINE)
    yaml = YAML()
    yaml.Resolver = AsTyped
    yaml.preserve_quotes = True
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=len(dash[0]) if dash else 4, offset=len(dash[1]) if dash else 2)
    values = {key: v if spell(v) == v else DoubleQuotedScalarString(v) for key, v in fields.items()}
    prologue = re.match(r"(?:(?: *(?:#.*)?\n)*---(?: +#.*)? *\n)?", text)  # ruamel.yaml would drop it.
    output = io.StringIO()
    start = output.write(prologue[0] if prologue else "")
    try:
        document = yaml.load(text[start:]) or {"version": "1", "questions": []}
        if not document["questions"]:
            document["questions"] = [values]
        elif index == len(document["questions"]):
            document["questions"].append(values)
        else:
            document["questions"][index].update(values)
        yaml.dump(document, output)
    except (YAMLError, ValueError):
        raise too_complex(path) from None
    if not all(note.strip() in output.getvalue() for note in re.findall(r"^ *#.*", text, re.MULTILINE)):
        raise too_complex(path)
    return output.getvalue()


def too_complex(path: str) -> UsageError:
    return UsageError(
        f"{path} cannot be changed without altering something else in it",
        "Write its questions as a plain list, without anchors or tags.",
    )
