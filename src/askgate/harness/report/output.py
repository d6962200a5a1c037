"""Writing a report's file."""

import os
import re
from pathlib import Path

from askgate.errors import UsageError
from askgate.support.files import write_atomic

# How each kind of report starts, by the flag that writes it.
_PAGE = rb'(?s).*<meta name="generator" content="askgate |\s*<svg xmlns="[^"]*" class="tree"'
_STARTS = {"--html": _PAGE, "--junit": rb"(?s).*<testsuite", "--out": rb"diff --git |--- "}


def refuse_to_replace_a_stranger(path: Path, flag: str = "--html") -> None:
    """Refuse a file that holds something other than a report of the kind that `flag` writes."""
    if flag in _STARTS and os.path.isfile(path) and os.access(path, os.R_OK):
        with path.open("rb") as file:
            start = file.read(4096)
        if start.strip() and not re.match(_STARTS[flag], start):
            raise UsageError(
                f"that would overwrite {path}, which is no such report", "Name another file, or remove it."
            )


def write_output(path: Path, content: str | bytes, hint: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}", hint) from None
