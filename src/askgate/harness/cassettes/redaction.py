"""The one redactor: known key shapes, the values of secret variables, and the user's own patterns."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from askgate.errors import UsageError
from askgate.support.files import read_text

PATTERN_FILE = ".askgate-redact"
_KEY_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)"
    r"|(?:(?<![A-Za-z0-9])|(?<=\\n))(?:"
    r"sk-ant-[\w-]{8,}|sk-(?=[\w-]{0,80}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|hf_[A-Za-z0-9]{30,}"
    r"|xox[abeprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|ya29\.[\w-]{20,}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*)"
    r"|(?<=[Bb]earer )(?=[\w.~+/-]{0,80}\d)[\w.~+/-]{16,}=*"
    r"|(?<=://)[^\s/:@]{1,100}:[^\s/@]{1,200}(?=@)"
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|CUSTOM_HEADERS", re.IGNORECASE)
_SHORTEST_SECRET = 8  # Shorter values, such as `dummy` or `1`, would take ordinary words with them.


class Redactor:
    def __init__(self, patterns: Sequence[re.Pattern[str]] = ()) -> None:
        values = {
            value.strip()
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value.strip()) >= _SHORTEST_SECRET and not os.path.exists(value)
        }
        literals = [re.compile(re.escape(value)) for value in sorted(values, key=len, reverse=True)]
        self._patterns = [*literals, _KEY_SHAPES, *patterns]

    def redact(self, text: str) -> str:
        """Overlapping finds become one, so that no pattern leaves a part of another's secret."""
        spans = sorted(found.span() for pattern in self._patterns for found in pattern.finditer(text) if found[0])
        merged: list[list[int]] = []
        for start, end in spans:
            if merged and start < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        pieces, position = [], 0
        for start, end in merged:
            pieces += [text[position:start], _marker(text[start:end])]
            position = end
        return "".join([*pieces, text[position:]])


def user_patterns(flags: Sequence[str], folder: Path) -> list[re.Pattern[str]]:
    patterns = []
    for source, pattern in [*(("--redact", flag) for flag in flags), *_filed_patterns(folder)]:
        try:
            patterns.append(re.compile(pattern))
        except re.error as error:  # The pattern itself may be the secret, so it is not shown.
            raise UsageError(f"{source}: not a regular expression: {error}", "Escape its punctuation.") from None
    return patterns


def _filed_patterns(folder: Path) -> Iterator[tuple[str, str]]:
    for parent in (folder, *folder.parents):
        if (path := parent / PATTERN_FILE).is_file():
            for number, line in enumerate(read_text(path).split("\n"), 1):
                if line.strip() and not line.lstrip().startswith("#"):
                    yield f"{path}:{number}", line.strip()
        if (parent / ".git").exists():
            return


def _marker(secret: str) -> str:
    """The same wherever the secret stood, so that an answer still matches its rule. 16 bits give nothing away."""
    return f"<redacted-{hashlib.sha256(secret.encode()).hexdigest()[:4]}>"
