"""Changing a ledger under a lock. Each edit is read back, and refused if it would alter anything else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from askgate.errors import UsageError
from askgate.sensor.ledger import editing
from askgate.sensor.ledger.entry import Entry, Fields
from askgate.sensor.ledger.merging import repaired
from askgate.sensor.ledger.plain_layout import HEADER, has_content
from askgate.sensor.ledger.project import Project, Scope
from askgate.sensor.ledger.reading import locate_rows, parse_ledger
from askgate.support.edited_file import EditedFile
from askgate.support.posix import Lock

NO_DIGEST = "f" * 12  # Stands for any answer. With a password's own digest, anyone could try out guesses.
_DIGESTS = ("answer_digest", "other_digests", "claimed_digest")
_FREE_TEXT = ("question", "asked_as", "reason")


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """Hold this from reading a ledger until it is written."""
    try:
        with Lock(project.lock_file()):
            yield
    except OSError as error:
        raise UsageError(f"cannot write in {project.local}: {error.strerror}", "Make it writable.") from None


def free_id(prefix: str, entries: list[Entry], suffix: str = "") -> str:
    taken = {name for entry in entries for name in (entry["id"], entry["id"].rpartition("-")[0])}
    return next(f"{prefix}{n}{suffix}" for n in range(1, len(taken) + 2) if f"{prefix}{n}" not in taken)


def well_formed(text: str) -> str:
    """`text` without the lone surrogates that a shell or a host can hand over."""
    return text.encode("utf-8", "replace").decode()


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
        edited = editing.change_lines(text, starts[index], fields)
    else:
        expected = [*entries, {**fields}]
        edited = editing.add_lines(text, starts[-1] if starts else None, fields)
    written = None
    with suppress(UsageError):
        written = parse_ledger(edited, file.path)
    if written is None or written != expected:
        edited = editing.rewrite(text, index, fields, file.path)
        written = parse_ledger(edited, file.path)
    if written != expected:
        raise editing.too_complex(file.path)
    file.write(edited)
    return written[index]
