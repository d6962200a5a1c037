"""Finding and reading the files of a run, in its workspace or in what a cassette keeps of them."""

import json
import os
import posixpath
from itertools import accumulate

from askgate.gates.patterns import composed
from askgate.harness.checks.documents import document_text, is_document
from askgate.harness.checks.evidence import Artifact, in_managed_folder, is_written_by_host, read_inside
from askgate.harness.checks.kinds import NotChecked, Observation, known, listing
from askgate.harness.checks.matching import is_glob, names_path
from askgate.harness.checks.run_view import RunView
from askgate.support.files import MIB

_MAX_READ = 64 * MIB
_MAX_KEPT = 16 * MIB


class MissingReader(NotChecked):
    """A document's text is unknown only because a library is not installed."""


class UnknownEncoding(NotChecked):
    """A file looks like text, but is in no encoding of Unicode."""


def find(run: RunView, glob: str, *, in_folders: bool = False) -> list[str]:
    """The files at a path or glob, as the evidence spells them. `in_folders` adds those in a folder that it names."""
    wanted = composed(posixpath.normpath(glob))
    paths = list(dict.fromkeys((*(run.evidence.files or ()), *(artifact.path for artifact in run.evidence.artifacts))))
    exact = [path for path in paths if f"{composed(path)}/".startswith(f"{wanted}/")]
    if exact and not in_folders and composed(exact[0]) != wanted:
        raise NotChecked(f"{glob} is a folder")
    if exact or not is_glob(wanted):
        return exact
    matched = (path for path in paths if names_path(wanted, path) or (in_folders and names_path(f"{wanted}/", path)))
    return [path for path in matched if in_managed_folder(wanted) or not _is_not_the_skills_work(run, path)]


def none_found(run: RunView) -> Observation:
    known(run.evidence.files, "the workspace's files")
    return Observation(False, listing("files made", (artifact.path for artifact in run.evidence.artifacts)))


def link_on_the_way(run: RunView, path: str) -> str | None:
    """A message if the path leads through a link. Links are not followed, so nothing is known of what lies behind."""
    folders = accumulate(posixpath.normpath(path).split("/")[:-1], posixpath.join)
    link = next((folder for folder in folders if folder in (run.evidence.files or ())), None)
    return link and f"{link} is a link or a file, not a folder"


def text_of(run: RunView, path: str) -> str:
    """The file's text, without a BOM and with its line ends unchanged. Of a document, the words in it."""
    bodies = (record.body for record in _records(run, path) if record.body is not None)
    kept = next((body for body in bodies if not is_document(path, body[:8].encode())), None)
    if kept is not None:
        return kept.removeprefix("\ufeff")
    if run.evidence.workspace is None:
        raise NotChecked(f"the text of {path} was not kept: it is unchanged, binary, large or a link")
    data = read_inside(run.evidence.workspace, path, _MAX_READ)
    if data is None:
        raise NotChecked(f"{path} is above {_MAX_READ // MIB} MiB, or a link to no file of the workspace")
    text = _words_of(path, data) if is_document(path, data) else _decoded(path, data)
    if len(text) <= _MAX_KEPT:
        _note_consulted(run, path, len(data), text)
    return text


def _decoded(path: str, data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:  # Without a BOM, a guess of the byte order would turn binary data into text in which nothing is found.
        return data.decode("utf-8" if encoding.endswith(("-le", "-be")) else encoding)
    except UnicodeDecodeError:
        if b"\0" in data:
            raise NotChecked(f"{path} is not text") from None
        raise UnknownEncoding(f"{path} is not text in UTF-8") from None


def _words_of(path: str, data: bytes) -> str:
    try:
        return document_text(path, data)
    except ImportError:
        raise MissingReader(
            f"reading {path} needs askgate's `documents` extra. In its clone: pip install '.[documents]'"
        ) from None
    except ValueError as error:
        raise NotChecked(f"{path} cannot be read: {error}") from None


def plain_text_of(run: RunView, path: str) -> str:
    if is_encoded(text := text_of(run, path)):
        raise NotChecked(f"{path} is not text")
    return text


def is_encoded(text: str) -> bool:
    """Whether it is binary or a PDF, in which a search can miss words that the document has."""
    return "\0" in text or text.startswith("%PDF-")


def size_of(run: RunView, path: str) -> int:
    """The file's size in bytes; for a link, that of the file that it leads to."""
    if kept := next((record for record in _records(run, path) if not record.link), None):
        return kept.bytes
    workspace = run.evidence.workspace
    if workspace is None:
        raise NotChecked(f"the size of {path} was not kept: it is unchanged or a link")
    file = os.path.realpath(workspace / path)
    if not (file.startswith(os.path.realpath(workspace) + os.sep) and os.path.isfile(file)):
        raise NotChecked(f"{path} is a link to no file of the workspace")
    _note_consulted(run, path, size := os.path.getsize(file))
    return size


def _records(run: RunView, path: str) -> list[Artifact]:
    return [record for record in (*run.evidence.artifacts, *run.evidence.consulted) if record.path == path]


def _note_consulted(run: RunView, path: str, size: int, text: str | None = None) -> None:
    run.evidence.consulted.append(Artifact(path, size, (run.evidence.files or {}).get(path, ""), text))


def _is_not_the_skills_work(run: RunView, path: str) -> bool:
    """Whether the host or askgate put the file there, so that a user who writes `**/*.md` does not mean it."""
    before, after = run.evidence.inputs or {}, run.evidence.files or {}
    return is_written_by_host(path) or (in_managed_folder(path) and path in before and before[path] == after.get(path))
