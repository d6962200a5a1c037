"""Claude Code shows the model only a part of a large output. Assertions need all of it, or to know that."""

import re
from contextlib import suppress
from typing import Any

from askgate.support.files import MIB

_MOST_BYTES = MIB
_CUT = re.compile(
    r"\A<persisted-output>|\[\d+ (?:characters|lines) truncated\]|^\[OUTPUT TRUNCATED"
    r"|\AError: result \(.{1,80}\) exceeds maximum allowed tokens",
    re.MULTILINE,
)


def whole_output(shown: str, tool_use_result: Any) -> tuple[str, bool]:
    """The text for the log, and whether it is partial. The path is never taken from text that a tool printed."""
    match tool_use_result:
        case {"persistedOutputPath": str(path), "persistedOutputSize": int(size)} if size <= _MOST_BYTES:
            with suppress(OSError), open(path, "rb") as file:
                if len(data := file.read(size + 1)) == size:
                    # The path stays in the text: a rerun learns from it where the file now lies.
                    return f"{data.decode(errors='replace')}\nFull output saved to: {path}", False
    return shown, bool(_CUT.search(shown))
