"""Reading an agent's own log while it is being written."""

import json
from pathlib import Path

from askgate.gates.types import Json


def read_log(path: Path, containing: str) -> list[Json]:
    """The JSON lines that hold some text. A last line that is still being written is left out."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1] if containing.encode() in line]
