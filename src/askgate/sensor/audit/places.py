"""Finding transcripts: under the paths that the user names, or where the hosts keep them."""

import os
from collections.abc import Iterable
from pathlib import Path

from askgate.errors import UsageError
from askgate.sensor import hosts
from askgate.sensor.install.host_site import user_folder
from askgate.sensor.ledger.project import find_or_place_project
from askgate.transcripts.reader import transcripts_under


def current_project() -> Path:
    try:
        return Path(find_or_place_project(".").root)
    except UsageError as error:
        raise UsageError(error.message, "Go to a project's folder, or add --all.") from None


def files_at(paths: Iterable[Path]) -> list[Path]:
    """The transcripts at these paths. The oldest comes first, so that a conversation is read before its forks."""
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
