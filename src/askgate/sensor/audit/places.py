"""Finding transcripts: under the paths that the user names, or where the hosts keep them."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.install.host_site import user_folder
from askgate.sensor.ledger.project import find_or_place_project
from askgate.transcripts.claude import ClaudeTranscript
from askgate.transcripts.codex import CodexTranscript
from askgate.transcripts.files import is_store, stored_transcripts
from askgate.transcripts.gemini import GeminiTranscript
from askgate.transcripts.reader import JsonLines, Transcript, transcripts_under


def current_project() -> Path:
    try:
        return Path(find_or_place_project(".").root)
    except UsageError as error:
        raise UsageError(error.message, "Go to a project's folder, or add --all.") from None


def files_at(paths: Iterable[Path]) -> list[Path]:
    """Oldest first, so that a conversation is read before its forks."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += filter(Path.is_file, [*map(Path, transcripts_under(str(path))), *path.rglob("opencode*.db")])
        elif path.is_file():
            files.append(path)
        else:
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise UsageError(f"{path} {problem}", "Name a transcript, or a folder of them.")
    return sorted({file.resolve() for file in files}, key=lambda file: (file.stat().st_mtime, file))


def files_of_the_hosts() -> list[Path]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    codex = user_folder(hosts.named("codex"))
    gemini = user_folder(hosts.named("gemini"))
    places = [
        user_folder(hosts.named("claude")) / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        *data.glob("opencode/opencode*.db"),
        *gemini.glob("tmp/*/chats"),
    ]
    return files_at(filter(os.path.exists, places))


def transcripts_in(file: Path, project: Path | None = None) -> Iterator[Transcript]:
    """With `project`, only those of conversations that took place in it. Raises OSError for an unreadable file."""
    with file.open("rb") as stream:
        start = stream.read(4096)
    if is_store(start):
        yield from stored_transcripts(file, lambda folder: project is None or _is_inside(folder, project))
        return
    reader = _reader_for(start.partition(b"\n")[0])
    if project is None or _belongs_to(project, reader(str(file))):
        yield reader(str(file))


def _reader_for(first_line: bytes) -> type[JsonLines]:
    if re.search(rb'"type": ?"(?:session_meta|response_item|event_msg|turn_context)"', first_line):
        return CodexTranscript
    return GeminiTranscript if b'"projectHash"' in first_line else ClaudeTranscript


def _belongs_to(project: Path, transcript: JsonLines) -> bool:
    parents = Path(transcript.path).parents
    if transcript.host == "gemini":
        marks = (parent / ".project_root" for parent in parents[:3])
        return any(_is_inside(mark.read_text(errors="replace").strip(), project) for mark in marks if mark.is_file())
    claude_folder = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    if transcript.host == "claude" and any(parent.name == claude_folder for parent in parents):
        return True
    next(transcript.entries(), None)  # By its first entry, a transcript has named its folder.
    return _is_inside(transcript.folder, project)


def _is_inside(folder: str, project: Path) -> bool:
    return os.path.isabs(folder) and Path(folder).is_relative_to(project)
