"""What secrets look like: a few patterns, and the Kingfisher scanner's rules, which run offline."""

import os
import re
from _thread import allocate_lock
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_PRIVATE_KEY = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_WHOLE_KEY = rf"-----BEGIN {_PRIVATE_KEY}(?s:.*?)(?:-----END {_PRIVATE_KEY}|\Z)"
# As `tail` shows it. The first alternative passes over other base64 in one step, so the search stays linear.
_KEY_ENDING = rf"(?m:^(?:[A-Za-z0-9+/=]{{1,100}}\n)++)(?:-----END {_PRIVATE_KEY}|(?P<harmless>))"
# As `sed -n 5,9p` or a `Read` with an offset shows it. PEM lines have 64 characters and OpenSSH's 70. Only a block's
# first or last line tells a certificate from a key, so lines with neither count as a key's. Hex digests do not.
_OTHER_BLOCK = (
    r"-----BEGIN [A-Z0-9 ]{1,40}-----(?:\n[ \t]*+[A-Za-z0-9+/=]++$)++|^(?:[A-Za-z0-9+/=]{1,100}\n){1,60}+-----END "
)
_KEY_LINE = r"^[ \t>+-]{0,40}?(?=\S{0,69}[g-z])(?=\S{0,69}[G-Z])(?:[A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{64})$"
_KEY_MIDDLE = rf"(?m)(?P<harmless>{_OTHER_BLOCK})|{_KEY_LINE}(?:\n[A-Za-z0-9+/]{{1,69}}==?$)?"

# A token starts a word, or follows an escape that ends in a letter: `\n`, `%3D`, `\u003d` or a colour code.
_TOKEN_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4})|(?<=[\[0-9][mK]))"
_TOKEN = (
    r"sk-ant-[\w-]{8,}|sk-(?=[\w-]{0,80}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|hf_[A-Za-z0-9]{30,}"
    r"|xox[abeprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|ya29\.[\w-]{20,}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*"
)
_AUTHORIZATION = (
    r"(?<=(?i:bearer) )(?=[\w.~+/-]{0,80}\d)[\w.~+/-]{16,}=*|(?<=(?i:authorization: basic) )[A-Za-z0-9+/]{8,}=*"
)
_WEBHOOK = r"(?<=hooks\.slack\.com/services/)(?=[\w/]{0,80}\d)[\w/]{8,200}"

_WEB = r"(?:(?<=http://)|(?<=https://))"
_USER = r"""[^\s/:\["'<>]{0,100}:"""
_PASSWORD_CHARACTER = r"""(?:(?!://)[^\s"'])"""
_LOGIN_IN_A_URL = (
    r"(?<=://)[^\s/:@]{0,100}:[^\s/@]{1,200}(?=@)",
    r"(?<=://)(?=[\w-]{0,80}\d)[\w-]{20,200}(?=@)",  # A token in place of the user's name.
    # A password may hold `@` and `/`, so it runs to the last `@`. But on the web a path can hold one too, as in
    # `localhost:3000/@vite`, so there digits are a port, and the password ends at the first `@` before a domain.
    rf"(?<=://)(?!{_WEB}){_USER}{_PASSWORD_CHARACTER}{{1,200}}(?=@)",
    rf"{_WEB}{_USER}(?!(?:\d+|\$\w+|\$?{{\w+}})[/?#])"
    rf"(?:{_PASSWORD_CHARACTER}{{1,200}}?(?=@[\w.-]{{1,200}}\.[a-z]{{2,}}(?::\d+)?/)|{_PASSWORD_CHARACTER}{{1,200}}(?=@))",
)

# Each is tried only on a text that its first part finds. A match in which the group `harmless` took part is no secret.
KEY_SHAPES = (
    (r"PRIVATE KEY|[\w.~+/-]{15}|(?i:basic) ", f"{_WHOLE_KEY}|{_TOKEN_START}(?:{_TOKEN})|{_AUTHORIZATION}"),
    ("PRIVATE KEY", _KEY_ENDING),
    ("[A-Za-z0-9+/]{64}", _KEY_MIDDLE),
    ("slack", _WEBHOOK),
    *(("://", pattern) for pattern in _LOGIN_IN_A_URL),
)
_LONG_WORD = r"(?<![\w-])[\w-]{20,}"
# Digests, and the ids that a provider or an agent gives to calls, messages and sessions.
_ID = r"[0-9a-f-]+|(?:(?:srv)?toolu|msg|req|resp|call|fc|rs|chatcmpl|ses|prt|per|que|sha\d+)[_-].*"

_loading = allocate_lock()  # A hook has no time to import `threading`.


def random_words(text: str) -> list[tuple[int, int]]:
    """Where the text has a long word that a machine drew, and that is no digest or id."""
    return [found.span() for found in re.finditer(_LONG_WORD, text) if _is_random(found[0])]


def _is_random(word: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{14,}", word)
    return any(len(re.findall(r"[A-Za-z]\d", run)) > 1 for run in runs) and not re.fullmatch(_ID, word)


def token_spans(text: str) -> list[tuple[int, int]]:
    """Where the scanner finds a token. It is slow to load, so only a text with a random word is given to it."""
    data = text.encode("ascii", "replace")  # A byte for each character, so that its offsets are the text's.
    with _loading:  # Or each thread of a batch would load its own.
        scanner = _scanner()
    places = [finding.to_dict()["location"] for finding in scanner.scan(data) if finding.visible]
    return [(place["start_offset"], place["end_offset"]) for place in places]


@cache
def _scanner() -> "Scanner":
    from pathlib import Path  # Hooks import this module, and never scan.
    from tempfile import gettempdir

    from kingfisher_sdk import Rules, Scanner

    # The rules take seconds to compile. The scanner uses this folder only if it is the user's alone.
    return Scanner(Rules(cache_dir=Path(gettempdir(), f"askgate-rules-{os.getuid()}")))
