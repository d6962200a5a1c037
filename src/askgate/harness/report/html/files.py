"""The files that a run made or changed, with a preview of each."""

import base64
import codecs
from pathlib import Path

from msgspec import Struct

from askgate.harness.checks.evidence import Evidence, deleted_files, in_managed_folder
from askgate.harness.checks.graded_text import image_type
from askgate.harness.runs.fingerprints import files_left
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.passed_values import redacted_files
from askgate.support.posix import read_regular
from askgate.support.redaction import for_sharing

_MOST_PREVIEWS = 100
_TEXT_BYTES = 16_000
_IMAGE_BYTES = 500_000


class MadeFile(Struct):
    path: str
    change: str  # new, changed or deleted
    size: int | None = None
    text: str | None = None
    image: str | None = None  # As a `data:` URL.
    remark: str = ""


def files_made(folder: RunFolder) -> list[MadeFile]:
    if not folder.inputs.exists():  # The run ended before its workspace was ready.
        return []
    before, after = folder.read_inputs(), files_left(folder)
    paths = [path for path in after if after[path] != before.get(path) and not in_managed_folder(path)]
    made = [MadeFile(path, "changed" if path in before else "new") for path in sorted(paths, key=_outputs_first)]
    redacted = redacted_files(folder)
    for position, file in enumerate(made):
        if redacted is None:
            file.remark = "not shown: it may hold a value of `pass_env`, which is not set now"
        elif file.path in redacted:
            file.path, text = redacted[file.path]
            file.text, file.remark = _start_of(text), "redacted"
        elif position < _MOST_PREVIEWS:
            _add_preview(file, folder.workspace / file.path)
    return made + [MadeFile(path, "deleted") for path in before if path not in after and not in_managed_folder(path)]


def files_recorded(evidence: Evidence) -> list[MadeFile]:
    before = evidence.inputs or {}
    made = [
        MadeFile(
            artifact.path,
            "changed" if artifact.path in before else "new",
            artifact.bytes,
            artifact.body,
            remark="content not recorded" if artifact.body is None else "",
        )
        for artifact in sorted(evidence.artifacts, key=lambda artifact: _outputs_first(artifact.path))
    ]
    return made + [MadeFile(path, "deleted") for path in deleted_files(evidence)]


def _outputs_first(path: str) -> tuple[bool, str]:
    return not path.startswith("outputs/"), path


def _add_preview(file: MadeFile, path: Path) -> None:
    try:
        if path.is_symlink():  # It could lead to anything on this machine, and pages get passed around.
            file.remark = f"link to {path.readlink()}"
            return
        file.size = path.stat().st_size
        data = read_regular(str(path), _IMAGE_BYTES)
    except OSError as error:
        file.remark = f"unreadable: {error.strerror}"
        return
    if (media_type := image_type(data)) and file.size <= _IMAGE_BYTES:
        file.image = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
    elif (text := _as_text(data[: 2 * _TEXT_BYTES])) is None:
        file.remark = "binary"
    else:
        file.text = _start_of(text, file.size)


def _start_of(text: str, size: int = 0) -> str:
    """Redacted before it is cut, since half a secret might not be recognised."""
    rest = max(size, len(text.encode())) - _TEXT_BYTES
    text = for_sharing().redact(text[: 2 * _TEXT_BYTES])
    return f"{text.encode()[:_TEXT_BYTES].decode(errors='ignore')}\n… {rest} more bytes not shown" if rest > 0 else text


def _as_text(data: bytes) -> str | None:
    try:  # Incremental, because the cut may fall inside a character.
        return None if b"\0" in data else codecs.getincrementaldecoder("utf-8-sig")().decode(data)
    except UnicodeDecodeError:
        return None
