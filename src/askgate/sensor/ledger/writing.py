"""Changing a ledger under a lock. Each edit is read back, and refused if it would alter anything else."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from askgate.errors import UsageError
from askgate.sensor.ledger.entry import Entry, Fields
from askgate.sensor.ledger.merging import LAST_KEY, repaired
from askgate.sensor.ledger.plain_layout import FIRST_FIELD, HEADER, Row, has_content, spell
from askgate.sensor.ledger.project import Project, Scope
from askgate.sensor.ledger.reading import locate_rows, parse_ledger
from askgate.support.edited_file import EditedFile
from askgate.support.posix import Lock
from askgate.support.text import well_formed

NO_DIGEST = "f" * 12  # Stands for any answer. With a password's own digest, anyone could try out guesses.
_DIGESTS = ("answer_digest", "other_digests", "claimed_digest")
_FREE_TEXT = ("question", "asked_as", "reason")
_DASH = re.compile(r" *- +")
_FIELD = re.compile(r"""(\w+): *(?:"(?:[^"\\]|\\.)*"|'[^']*'|.*?)( +#.*)?""")


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """The project's lock. Hold it from reading a ledger until it is written."""
    try:
        with Lock(project.lock_file()):
            yield
    except OSError as error:
        raise UsageError(f"cannot write in {project.local}: {error.strerror}", "Make it writable.") from None


def free_id(prefix: str, entries: list[Entry], suffix: str = "") -> str:
    taken = {name for entry in entries for name in (entry["id"], entry["id"].rpartition("-")[0])}
    return next(f"{prefix}{n}{suffix}" for n in range(1, len(taken) + 2) if f"{prefix}{n}" not in taken)


@lru_cache
def storable(text: str) -> str:
    """A question or a reason as a ledger has it. Ledgers are committed, so it holds no secret."""
    from askgate.support.redaction import Redactor  # Most hooks write no question.

    return Redactor(scanner=False).redact(well_formed(text))


def save(scope: Scope, entry_id: str, changes: Fields) -> Entry:
    """Set `changes` on the question with this id, or add it. Returns the whole question."""
    from askgate.support.named_secrets import asks_for_a_secret

    given = {"id": entry_id, **changes}
    fields = {key: (storable if key in _FREE_TEXT else well_formed)(str(value)) for key, value in given.items()}
    file = EditedFile(scope.path)
    text = repaired(file.text)
    if not any(map(has_content, text.split("\n"))):
        text = "\n".join([*text.splitlines(), *HEADER, ""])
    entries = parse_ledger(text, file.path)
    starts = [line for line, _ in locate_rows(text, file.path)]
    index = next((n for n, entry in enumerate(entries) if entry["id"] == fields["id"]), len(entries))
    question = entries[index]["question"] if index < len(entries) else fields.get("question", "")
    if (digests := fields.keys() & _DIGESTS) and asks_for_a_secret(question):
        fields |= dict.fromkeys(digests, NO_DIGEST)
    if index < len(entries):
        expected = [*entries[:index], {**entries[index], **fields}, *entries[index + 1 :]]
        fields = {key: value for key, value in fields.items() if entries[index].get(key) != value}
        edited = _change_lines(text, starts[index], fields)
    else:
        expected = [*entries, {**fields}]
        edited = _add_lines(text, starts[-1] if starts else None, fields)
    written = None
    with suppress(UsageError):
        written = parse_ledger(edited, file.path)
    if written is None or written != expected:
        edited = _rewrite(text, index, fields, file.path)
        written = parse_ledger(edited, file.path)
    if written != expected:
        raise _too_complex(file.path)
    file.write(edited)
    return written[index]


def _add_lines(text: str, last_start: int | None, fields: Row) -> str:
    """`text` with a new question after the one on line `last_start`, if there is one, and in the same indentation."""
    lines = text.removesuffix("\n").split("\n")
    dash = _DASH.match(lines[last_start - 1]) if last_start else None
    first = dash[0] if dash else FIRST_FIELD
    end = _end_of_entry(lines, last_start - 1, len(first)) if last_start else len(lines)
    added = [f"{' ' * len(first) if n else first}{key}: {spell(fields[key])}" for n, key in enumerate(fields)]
    return "\n".join([*lines[:end], *added, *lines[end:], ""])


def _change_lines(text: str, start: int, fields: Row) -> str:
    """`text` with `fields` set on the question that starts on line `start`."""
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


def _rewrite(text: str, index: int, fields: Row, path: str) -> str:
    """`text` with `fields` set, in a layout that is not a field on each line. A thousand questions take a second."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.resolver import VersionedResolver
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    class TextResolver(VersionedResolver):
        """Keeps times, numbers and booleans as text, or they would be written back in another spelling."""

        def resolve(self, kind: object, value: object, implicit: object) -> object:
            tag = super().resolve(kind, value, implicit)
            is_respelt = str(tag).endswith((":timestamp", ":int", ":float", ":bool"))
            return self.DEFAULT_SCALAR_TAG if is_respelt else tag

    dash = re.search(r"^( *)- +", text, re.MULTILINE)
    yaml = YAML()
    yaml.Resolver = TextResolver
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
