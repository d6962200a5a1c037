"""Changing a ledger, and leaving all else in the file as it was."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from askgate.errors import UsageError
from askgate.sensor.ledger import plain_layout
from askgate.sensor.ledger.entry import Entry, Fields
from askgate.sensor.ledger.plain_layout import FIRST_FIELD, HEADER, NEXT_FIELD, Row, has_content, spell
from askgate.sensor.ledger.project import Project, Scope
from askgate.sensor.ledger.reading import parse_ledger
from askgate.support.edited_file import EditedFile
from askgate.support.locks import Lock


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """Hold this from reading a ledger until it is written."""
    try:
        with Lock(project.lock_file()):
            yield
    except OSError as error:
        raise UsageError(f"cannot write in {project.local}: {error.strerror}", "Make it writable.") from None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def free_id(prefix: str, entries: list[Entry]) -> str:
    taken = {entry["id"] for entry in entries}
    return next(f"{prefix}{n}" for n in range(1, len(taken) + 2) if f"{prefix}{n}" not in taken)


def well_formed(text: str) -> str:
    """`text` without the lone surrogates that a shell or a host can hand over."""
    return text.encode("utf-8", "replace").decode()


def save(scope: Scope, entry_id: str, changes: Fields) -> Entry:
    """Set `changes` on the question with this id, or add it. Returns the whole question."""
    fields = {key: well_formed(str(value)) for key, value in {"id": entry_id, **changes}.items()}
    file = EditedFile(scope.path)
    entries = parse_ledger(file.text, file.path)
    index = next((n for n, entry in enumerate(entries) if entry["id"] == fields["id"]), len(entries))
    text = file.text
    if index < len(entries):
        fields = {key: value for key, value in fields.items() if entries[index].get(key) != value}
    expected = [*entries[:index], {**(entries[index] if index < len(entries) else {}), **fields}, *entries[index + 1 :]]
    if not any(map(has_content, text.split("\n"))):
        text = "\n".join([*text.splitlines(), *HEADER, ""])
    located = plain_layout.parse(text)
    if located is None:
        text = _edit_any_layout(text, index, fields, file.path)
    else:
        text = _edit_plain_layout(text, [line - 1 for line, _ in located[index : index + 2]], fields)
    written = parse_ledger(text, file.path)
    if written != expected:
        raise _too_complex(file.path)
    file.write(text)
    return written[index]


def _edit_plain_layout(text: str, starts: list[int], fields: Row) -> str:
    """`starts` has the first line of the question to change, if it exists, and of the one after it."""
    lines = text.removesuffix("\n").split("\n")
    start, end, *_ = *starts, len(lines), len(lines)
    rows = {lines[n][4:].partition(":")[0]: n for n in range(start, end) if has_content(lines[n])}
    added: list[str] = []
    for key, value in fields.items():
        if key in rows:
            lines[rows[key]] = f"{lines[rows[key]][:4]}{key}: {spell(value)}"
        else:
            added.append(f"{NEXT_FIELD if rows or added else FIRST_FIELD}{key}: {spell(value)}")
    after = max(rows.values(), default=len(lines) - 1) + 1
    return "\n".join([*lines[:after], *added, *lines[after:], ""])


def _edit_any_layout(text: str, index: int, fields: Row, path: str) -> str:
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
        raise _too_complex(path) from None
    if not all(note.strip() in output.getvalue() for note in re.findall(r"^ *#.*", text, re.MULTILINE)):
        raise _too_complex(path)
    return output.getvalue()


def _too_complex(path: str) -> UsageError:
    return UsageError(
        f"{path} cannot be changed without altering something else in it",
        "Write its questions as a plain list, without anchors or tags.",
    )
