"""Finding the offered label that a reply means."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from askgate.errors import UsageError
from askgate.support.text import nearest, one_line

_RECOMMENDED = r"\s*\(recommended\)\s*"


class InvalidReply(UsageError):
    """A reply that does not answer its gate."""


def fold(text: str) -> str:
    """`text` without case, Unicode form or outer space."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).strip()


def match_label(value: str | int, labels: Sequence[str], *, shorthand: bool = False) -> str:
    """The one label that `value` names. With `shorthand`, `first` and a prefix count too."""
    if isinstance(value, int):
        if not 1 <= value <= len(labels):
            raise InvalidReply(f"there is no option {value}", _offer(labels))
        return labels[value - 1]
    wanted = fold(value)
    steps: list[Callable[[int, str], bool]] = [
        lambda _, label: label == value,
        lambda _, label: fold(label) == wanted,
        lambda index, _: str(index) == wanted,
        lambda _, label: re.sub(_RECOMMENDED, " ", fold(label)).strip() == wanted != "",
        lambda _, label: wanted == "recommended" and "(recommended)" in fold(label),
    ]
    if shorthand:
        steps.append(lambda index, _: wanted == "first" and index == 1)
        steps.append(lambda _, label: wanted != "" and fold(label).startswith(wanted))
    for matches in steps:
        found = list(dict.fromkeys(label for index, label in enumerate(labels, 1) if matches(index, label)))
        if len(found) == 1:
            return found[0]
        if found:
            raise InvalidReply(f"{value!r} matches {' and '.join(map(repr, found))} alike", _offer(labels))
    shown = one_line(value, 80)
    raise InvalidReply(f"{shown!r} is not offered; the nearest is {nearest(value, labels)!r}", _offer(labels))


def _offer(labels: Sequence[str]) -> str:
    return "The options are " + ", ".join(f"{index}. {label}" for index, label in enumerate(labels, 1))
