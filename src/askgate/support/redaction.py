"""The one redactor: values known to be secret, the shapes and names of secrets, and the user's own patterns.

Hooks use it, so it imports little, and compiles a pattern only for a text that may match it.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from askgate.errors import UsageError
from askgate.support.files import StrPath, read_text
from askgate.support.key_shapes import KEY_SHAPES, random_words, token_spans
from askgate.support.named_secrets import is_placeholder, is_secret_name, is_unwordlike, named_spans, secrets_in_field
from askgate.support.spellings import encoded, however_escaped

if TYPE_CHECKING:
    from pathlib import Path

PATTERN_FILE = ".askgate-redact"
MARKER = r"redacted-[0-9a-f]{4}"  # It means nothing to a shell, a regular expression or a URL.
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
    r'|\\{1,7}(?=[/"])'  # JSON escapes a quote, again at each level, and may escape a slash.
)


_SETTING = (
    r"""(?m)^[ \t]*(?:export )?["']?([\w./:@-]+?)["']?[ \t]*(?:=|: )[ \t]*(?:"(.*)"|'(.*)'|(.*?)(?: +#.*)?),?[ \t]*$"""
)
_PLAIN_SETTING = r"(?i)(?:name|host|region|zone|model|env|user|version|bucket|db|database|level|mode|type|email|id)$"
_PLAIN_VALUE = r"(?i)[a-z_]+|[\d.:-]+|\S*\s.*|[\w.@-]+\.[a-z]{2,8}(?::\d+)?"

_declared: set[str] = set()  # What the runs of this process were given.
_declared_folders: set[str] = set()


class Redactor:
    """Puts a marker in the place of each secret. One that it has found in one place, it then knows in any."""

    def __init__(
        self,
        patterns: Sequence[re.Pattern[str]] = (),
        secrets: Iterable[str] = (),
        *,
        bracketed: bool = False,
        public: str = "",
        shapes: bool = True,
        scanner: bool = True,
    ) -> None:
        """`secrets` are values to hide besides the environment's. `bracketed` gives older cassettes' `<marker>`.

        What `public` holds is left as it is. Without `shapes`, only known values are hidden. Without the `scanner`,
        which a hook has no time to load, every random word is taken for a token.
        """
        self._patterns, self._bracketed, self._public = patterns, bracketed, public
        self._shapes, self._scanner = shapes, scanner
        self._values: dict[str, _Value] = {}
        self._hidden: dict[str, str] = {}  # By marker.
        named = (value for name, value in os.environ.items() if is_secret_name(name) and not os.path.exists(value))
        self._know(_long_parts(named, _SHORTEST_SECRET))
        self.add(secrets)

    @property
    def knows_a_value(self) -> bool:
        return bool(self._values)

    def add(self, secrets: Iterable[str]) -> None:
        """Hide these values too. `restore` gives them back."""
        self._know(values := _long_parts(secrets, _SHORTEST_DECLARED))
        self._hidden |= {self.marker(value): value for value in values}

    def redact(self, text: str) -> str:
        self._learn(found := self.secrets_in(text))
        return self._replaced(text) if found else text

    def redact_data(self, data: Any, prepare: Callable[[str], str] = str) -> Any:
        """A copy of JSON data with every string, after `prepare`, redacted. A key can show its value to be a secret."""
        from askgate.support.json_text import map_strings

        if self._shapes:
            self._know(_long_parts(_in_fields(data), _SHORTEST_DECLARED))
        texts = {text: prepare(text) for text in {part for part in _parts_of(data) if isinstance(part, str)}}
        found = {text: self.secrets_in(text) for text in texts.values()}
        self._learn(secret for secrets in found.values() for secret in secrets)
        changed = {text: self._replaced(text) for text in found if found[text] or any(self._known_spans(text))}
        return map_strings(data, lambda text: changed.get(texts[text], texts[text]))

    def restore(self, text: str) -> str:
        """The text with the secrets that it was given, or has hidden, in place of their markers."""
        return re.sub(f"<{MARKER}>|{MARKER}", lambda found: self._hidden.get(found[0], found[0]), text)

    def secrets_in(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self._merged_spans(text)]

    def marker(self, secret: str) -> str:
        """The same wherever the secret stood, so that an answer still matches its rule. 16 bits give nothing away."""
        from hashlib import sha256

        marker = f"redacted-{sha256(secret.encode(errors='replace')).hexdigest()[:4]}"
        return f"<{marker}>" if self._bracketed else marker

    def _know(self, values: Iterable[str]) -> None:
        # A new dict, since another thread may be reading the old one.
        if new := {value: _Value(value) for value in values if value not in self._values}:
            self._values = self._values | new

    def _learn(self, secrets: Iterable[str]) -> None:
        if self._shapes:
            self._know(filter(_is_distinct, secrets))

    def _replaced(self, text: str) -> str:
        pieces, position = [], 0
        for start, end in self._merged_spans(text):
            pieces += [text[position:start], marker := self.marker(text[start:end])]
            self._hidden[marker], position = text[start:end], end
        return "".join([*pieces, text[position:]])

    def _merged_spans(self, text: str) -> list[list[int]]:
        """Overlapping matches are merged, so that no pattern leaves a part of another's secret."""
        merged: list[list[int]] = []
        for start, end in sorted(self._finds(text)):
            if merged and start < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        return merged

    def _finds(self, text: str) -> Iterator[tuple[int, int]]:
        yield from self._spans(text)
        if re.search(r"[\\\r\x1b]|\d[\t→:-]", text) and (plain := _PlainText(text)).text != text:
            yield from ((plain.origin(start), plain.origin(end - 1) + 1) for start, end in self._spans(plain.text))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """A rerun reads markers back from its commands, and they must stay as they are."""
        spans = [*self._known_spans(text)]
        spans += (found.span() for pattern in self._patterns for found in pattern.finditer(text))
        if self._shapes and len(text) >= _SHORTEST_SECRET:
            spans += _shape_spans(text)
            words = random_words(text)
            if words := [word for word in words if not any(start < word[1] and word[0] < end for start, end in spans)]:
                spans += token_spans(text) if self._scanner else words
        if not spans:
            return spans
        in_a_marker = {place for found in re.finditer(f"<?{MARKER}>?", text) for place in range(*found.span())}
        return [
            (start, end)
            for start, end in spans
            if not in_a_marker.issuperset(range(start, end)) and text[start:end] not in self._public
        ]

    def _known_spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (span for value in self._values.values() for span in value.spans(text))


def _shape_spans(text: str) -> Iterator[tuple[int, int]]:
    for sign, pattern in KEY_SHAPES:
        if re.search(sign, text):
            yield from (found.span() for found in re.finditer(pattern, text) if found.lastgroup != "harmless")
    yield from named_spans(text)


class _Value:
    """A known secret, as it is, escaped, encoded, or cut short by `…`."""

    def __init__(self, value: str) -> None:
        self._value, self._encoded = value, encoded(value)
        self._longest_word = max(re.findall("[A-Za-z0-9]*", value), key=len)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        value = self._value
        if len(text) < _SHORTEST_DECLARED:
            return
        if self._longest_word in text:
            yield from (found.span() for found in re.finditer(however_escaped(value), text))
        for form in self._encoded:
            if form in text:
                yield from (found.span() for found in re.finditer(rf"{re.escape(form)}(?:[\w+/]{{0,3}}=+)?", text))
        if "…" in text and value[:_SHORTEST_SECRET] in text:
            starts = re.finditer(f"{re.escape(value[:_SHORTEST_SECRET])}[^…]{{0,{len(value)}}}(?=…)", text)
            yield from (found.span() for found in starts if value.startswith(found[0]))


def for_sharing() -> Redactor:
    """The redactor of reports and of requests to other endpoints. Each run of this process tells it its secrets."""
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        folder = os.sep
    return _shared_in(folder, frozenset(os.environ.items()))


def declare(secrets: Iterable[str]) -> None:
    """Keep these values out of all that this process shares from now on."""
    _declared.update(new := set(secrets) - _declared)
    if new:
        _shared_in.cache_clear()


def declare_patterns_of(folder: StrPath) -> None:
    """Use the pattern files of this folder too, in all that this process shares from now on."""
    _declared_folders.add(os.fspath(folder))
    _shared_in.cache_clear()


@lru_cache(maxsize=1)
def _shared_in(folder: str, _environment: object) -> Redactor:
    patterns = [pattern for place in (folder, *_declared_folders) for pattern in user_patterns((), place)]
    return Redactor(patterns, tuple(_declared))


def secrets_in_data(data: Any) -> set[str]:
    """The secrets that JSON data shows by a shape, a key or a question, and that can be told from words anywhere."""
    texts = {part for part in _parts_of(data) if isinstance(part, str)}
    return _in_fields(data) | set(filter(_is_distinct, (t[start:end] for t in texts for start, end in _shape_spans(t))))


def _in_fields(data: Any) -> set[str]:
    maps = [part for part in _parts_of(data) if isinstance(part, dict)]
    pairs = [*(pair for entry in maps for pair in entry.items()), *((m.get("question"), m.get("answer")) for m in maps)]
    fields = [(name, value, True) for name, value in pairs]
    fields += [(name, value.get("text"), False) for name, value in pairs if isinstance(value, dict)]  # One's own words.
    texts = {(name, value, label) for name, value, label in fields if isinstance(name, str) and isinstance(value, str)}
    return {secret for name, value, label in texts for secret in secrets_in_field(name, value, may_be_a_label=label)}


def _parts_of(data: Any) -> Iterator[object]:
    waiting = [data]
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, dict):
            waiting += (*part, *part.values())
        elif isinstance(part, list | tuple):
            waiting += part


def _is_distinct(secret: str) -> bool:
    """A secret that could be a word elsewhere is hidden only where it was found."""
    return len(secret) >= _SHORTEST_SECRET and is_unwordlike(secret)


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
    return holds_a_secret(text)


def holds_a_secret(text: str) -> bool:
    """Whether a part of the text has the shape or the name of a secret."""
    return any(_shape_spans(text))


def values_in_secrets_file(path: Path) -> list[str]:
    """The secrets in a file that has a well-known name. Its plain settings, such as a host's name, are left out."""
    if not re.fullmatch(_SECRETS_FILE, path.name) or not is_secrets_file(path):
        return []
    try:
        text = read_text(path, _LARGEST_SETTINGS)
    except UsageError:
        return []
    values = [text[start:end] for start, end in _shape_spans(text)]
    for name, *spellings in re.findall(_SETTING, text):
        value = "".join(spellings)
        if is_secret_name(name) or not (re.search(_PLAIN_SETTING, name) or re.fullmatch(_PLAIN_VALUE, value)):
            values += _secrets_in_address(value) if re.match(r"[\w+]+://", value) else [value]
    if re.fullmatch(r"[^\s=]+=*", text.strip()):
        values.append(text.strip())
    return [value for value in values if not is_placeholder(value)]


def _secrets_in_address(address: str) -> list[str]:
    """The login in a URL, and each part of its path or query that is no word, as a webhook's key."""
    from urllib.parse import unquote

    login, _, place = address.partition("://")[2].rpartition("@")
    user, _, password = login.partition(":")
    parts = [password, *filter(_is_distinct, (user, *re.split(r"[/?&=#]", place)[1:]))]
    return [spelt for part in parts if part for spelt in dict.fromkeys((part, unquote(part)))]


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
    """The parts of a value that can be shown alone: a few of its lines, or a header's value without its name."""
    lines = value.splitlines()
    return [value, *lines, *(line.partition(": ")[2] for line in lines if re.match(r"[\w-]+: ", line))]
