"""Keeping the values of `pass_env` out of what a run stores and prints."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from askgate.support.json_text import map_strings
from askgate.support.redaction import Redactor

T = TypeVar("T")


class PassedValues:
    def __init__(self, values: Iterable[str] = (), run_path: Path = Path()) -> None:
        # A path is no secret, and readers of the run need the ones that lead to its files.
        secrets = [one for one in values if one not in str(run_path) and not (one[0] == "/" and os.path.exists(one))]
        self._redactor = Redactor(secrets=secrets, shapes=False) if secrets else None

    def hidden_in(self, data: T) -> T:
        """A copy with each passed value redacted as in a cassette, or `data` itself if it holds none."""
        if self._redactor is None:
            return data
        plain = msgspec.to_builtins(data)
        if (hidden := map_strings(plain, self._redactor.redact)) == map_strings(plain, str):
            return data
        try:
            return msgspec.convert(hidden, type(data))
        except msgspec.ValidationError:  # A value is one of the format's own words, and so no secret.
            return data
