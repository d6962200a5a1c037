"""The one redactor: known key shapes, the values of secret variables, and the user's own patterns.

Hooks use it, so it imports little, and compiles nothing until a `Redactor` is made.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right

from askgate.errors import UsageError
from askgate.support.files import StrPath, read_text
from askgate.support.key_shapes import KEY_SHAPES

TYPE_CHECKING = False  # Importing `typing` for this would slow every hook.
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from pathlib import Path

PATTERN_FILE = ".askgate-redact"
MARKER = r"redacted-[0-9a-f]{4}"  # It means nothing to a shell, a regular expression or a URL.
_SECRET_NAME = r"(?i)KEY|TOKEN(?!S)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|CUSTOM_HEADERS|_(?:PASS|PWD|AUTH)$"
_SHORTEST_SECRET = 8  # Shorter values, such as `dummy` or `1`, would take ordinary words with them.
_SHORTEST_DECLARED = 6  # For a value that the user has declared a secret.
_SECRETS_FILE = (
    r"(?i)\.env(?:[.-].+)?|.+\.env|\.dev\.vars|[._]netrc|\.(?:pypirc|npmrc|pgpass|htpasswd|git-credentials|vault-token)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|.+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfvars|tfvars\.json)"
    r"|.+\.tfstate(?:\.backup)?|kubeconfig|(?:.*[._-])?(?:credentials?|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?"
    r"|(?:client_secret|service[_-]?account).*\.json"
)
_SAMPLE_FILE = r"(?i)(?:^|[._-])(?:examples?|samples?|template|tmpl|tpl|dist|defaults|schema)(?:$|[._-])"
_SETTINGS_FILE = r"(?i)\.?[^.]+|.+\.(?:json|ya?ml|toml|ini|cfg|cnf|conf|config|properties|xml|txt|local)"
_LARGEST_SETTINGS = 32 * 1024
_REGEX_SYNTAX = r"\\[dwsb]|\.[*+]|\[\w-\w|\(\?"
_DECORATION = (
    r"(?m)(?P<line_end>\\n)|\r(?=\n)|\\r(?=\\n)"  # Line ends, also as JSON writes them.
    r"|(?:\x1b|\\(?:e|033|x1[bB]|u001[bB]))(?:\[[0-9;:]*[A-Za-z]|\(B)"  # Colour codes, also spelt out.
    r"|^ *\d+[\t→]|^(?:[^\s:]{1,300}:)?\d+:"  # Line numbers, as from `Read` and `grep -n`,
    r"|^(?:\S{1,300}?-)?\d+-(?=[A-Za-z0-9+/]{64})"  # and from `grep -A` in a key.
    r"|\\(?=/)"  # JSON may escape a slash.
)


class Redactor:
    def __init__(
        self, patterns: Sequence[re.Pattern[str]] = (), secrets: Iterable[str] = (), *, bracketed: bool = False
    ) -> None:
        """`secrets` are values to hide besides the environment's. `bracketed` gives older cassettes' `<marker>`."""
        named = (value for name, value in os.environ.items() if is_secret_name(name) and not os.path.exists(value))
        values = {*_long_parts(named, _SHORTEST_SECRET), *_long_parts(secrets, _SHORTEST_DECLARED)}
        literals = map(re.escape, values)
        self._patterns = [*map(re.compile, (*literals, *KEY_SHAPES)), *patterns]
        self._bracketed = bracketed

    @classmethod
    def of_only(cls, secrets: Iterable[str]) -> Redactor:
        """One that hides these values, and nothing else."""
        redactor = cls.__new__(cls)
        redactor._patterns = [re.compile(re.escape(value)) for value in set(_long_parts(secrets, _SHORTEST_DECLARED))]
        redactor._bracketed = False
        return redactor

    def redact(self, text: str) -> str:
        """Overlapping matches are merged, so that no pattern leaves a part of another's secret."""
        merged: list[list[int]] = []
        for start, end in sorted(self._finds(text)):
            if merged and start < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        pieces, position = [], 0
        for start, end in merged:
            pieces += [text[position:start], self._marker(text[start:end])]
            position = end
        return "".join([*pieces, text[position:]])

    def _finds(self, text: str) -> Iterator[tuple[int, int]]:
        yield from self._spans(text)
        plain = _PlainText(text)
        if plain.text != text:
            yield from ((plain.origin(start), plain.origin(end - 1) + 1) for start, end in self._spans(plain.text))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """A rerun reads markers back from its commands, and they must stay as they are."""
        in_a_marker = {place for found in re.finditer(f"<?{MARKER}>?", text) for place in range(*found.span())}
        for pattern in self._patterns:
            for found in pattern.finditer(text):
                if found.lastgroup != "harmless" and not in_a_marker.issuperset(range(*found.span())):
                    yield found.span()

    def _marker(self, secret: str) -> str:
        """The same wherever the secret stood, so that an answer still matches its rule. 16 bits give nothing away."""
        from hashlib import sha256

        marker = f"redacted-{sha256(secret.encode(errors='replace')).hexdigest()[:4]}"
        return f"<{marker}>" if self._bracketed else marker


class _PlainText:
    """A tool's output without the colours and line numbers that would keep a pattern from matching."""

    def __init__(self, decorated: str) -> None:
        self._starts, self._removed = [0], [0]  # From each start in `text` on, so many characters have been removed.
        self.text = re.sub(_DECORATION, self._replace, decorated)

    def origin(self, place: int) -> int:
        return place + self._removed[bisect_right(self._starts, place) - 1]

    def _replace(self, found: re.Match[str]) -> str:
        kept = "\n" if found["line_end"] else ""
        self._removed.append(self._removed[-1] + len(found[0]) - len(kept))
        self._starts.append(found.end() - self._removed[-1])
        return kept


def _long_parts(values: Iterable[str], shortest: int) -> list[str]:
    return [part for value in values for part in map(str.strip, _parts(value)) if len(part) >= shortest]


def is_secret_name(variable: str) -> bool:
    return re.search(_SECRET_NAME, variable) is not None


def is_secrets_file(path: Path) -> bool:
    """Whether a file is one of secrets: by a well-known name, or as a small file of settings that holds one."""
    if re.search(_SAMPLE_FILE, path.name) or not os.path.isfile(path):
        return False
    if re.fullmatch(_SECRETS_FILE, path.name):
        return True
    if not re.fullmatch(_SETTINGS_FILE, path.name):
        return False
    try:
        text = read_text(path, _LARGEST_SETTINGS)
    except UsageError:
        return False
    return Redactor().redact(text) != text


def user_patterns(flags: Sequence[str], folder: StrPath) -> list[re.Pattern[str]]:
    """From `--redact`, and from the pattern files in `folder` and above it."""
    patterns = [pattern for flag in flags for pattern in _readings(flag, "--redact")]
    for path in _pattern_files(os.fspath(folder)):
        for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
            if line and not line.startswith("#"):
                patterns += _readings(line, f"{path}:{number}")
            elif re.fullmatch(r"#(?=.*\d)\S{7,}", line):  # More likely a password than a comment.
                patterns.append(re.compile(re.escape(line)))
    return patterns


def _readings(written: str, source: str) -> list[re.Pattern[str]]:
    """A line may be a regular expression or a pasted secret, so it is taken as both."""
    literal = re.compile(re.escape(written))
    try:
        return [re.compile(written, re.MULTILINE), literal]
    except re.error as error:
        if len(written) >= _SHORTEST_SECRET and not re.search(_REGEX_SYNTAX, written):
            return [literal]
        # The pattern itself may be the secret, so it is not shown.
        raise UsageError(f"{source}: not a regular expression: {error}", "Escape its punctuation.") from None


def _pattern_files(folder: str) -> Iterator[str]:
    if os.path.isfile(path := os.path.join(folder, PATTERN_FILE)):
        yield path
    if not os.path.exists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        yield from _pattern_files(os.path.dirname(folder))


def _parts(value: str) -> list[str]:
    """A value of several lines can be shown a few lines at a time, and a header's value without its name."""
    lines = value.splitlines()
    return [value, *lines, *(line.partition(": ")[2] for line in lines if re.match(r"[\w-]+: ", line))]
