"""The files that a run made or changed, with a preview of each."""

import base64
import codecs
from pathlib import Path

from msgspec import Struct

from askgate.harness.checks.evidence import Evidence, deleted_files, in_managed_folder
from askgate.harness.checks.graded_text import image_type
from askgate.harness.runs.fingerprints import files_left
from askgate.harness.runs.folder import RunFolder
from askgate.support.posix import read_regular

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
    before, after = folder.read(folder.inputs, dict[str, str]), files_left(folder)
    paths = [path for path in after if after[path] != before.get(path) and not in_managed_folder(path)]
    made = [MadeFile(path, "changed" if path in before else "new") for path in sorted(paths, key=_outputs_first)]
    for file in made[:_MOST_PREVIEWS]:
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
    elif (text := _as_text(data[:_TEXT_BYTES])) is None:
        file.remark = "binary"
    else:
        file.text = text + (f"\n… {file.size - _TEXT_BYTES} more bytes not shown" if file.size > _TEXT_BYTES else "")


def _as_text(data: bytes) -> str | None:
    try:  # Incremental, because the cut may fall inside a character.
        return None if b"\0" in data else codecs.getincrementaldecoder("utf-8-sig")().decode(data)
    except UnicodeDecodeError:
        return None
