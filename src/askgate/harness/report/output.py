"""Writing a report's file."""

from pathlib import Path

from askgate.errors import UsageError
from askgate.support.files import write_atomic


def write_output(path: Path, content: str | bytes, hint: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}", hint) from None
