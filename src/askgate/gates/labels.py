"""Finding the offered label that a reply means."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from askgate.errors import UsageError
from askgate.support.text import nearest, one_line

# Whoever writes one of these means that word, not the beginning of a longer one.
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WHOLE_WORDS = (
    *_NUMBERS,
    *("yes", "no", "not", "non", "none", "never", "all", "any", "both", "some", "ok", "on", "off"),
    *("do", "go", "now", "new", "add", "use", "run", "end", "stop", "skip", "keep", "allow", "deny", "true", "false"),
)
_IN_WORDS = {str(number): word for number, word in enumerate(_NUMBERS, 1)}


class InvalidReply(UsageError):
    """A reply that does not answer its gate."""


class NotOffered(InvalidReply):
    """A choice that is none of the options."""


def fold(text: str) -> str:
    """`text` without case, Unicode form or outer space."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).strip()


def bare(label: str) -> str:
    """`label` folded, and without its `(Recommended)`."""
    return " ".join(part.strip() for part in fold(label).split("(recommended)")).strip()


def named_in(message: str, labels: Sequence[str]) -> list[str]:
    """The labels that stand whole in a message. One that is an everyday word, such as "No", has to be all of it."""
    said = fold(message).rstrip(".!")

    def is_named(name: str) -> bool:
        is_everyday = name in _WHOLE_WORDS or len(name) < 2
        return name == said if is_everyday else bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", said))

    return [label for label in labels if is_named(bare(label))]


def match_label(value: str | int, labels: Sequence[str], *, shorthand: bool = False) -> str:
    """The one label that `value` names. With `shorthand`, `first` and a prefix count too."""
    if isinstance(value, int):
        if not 1 <= value <= len(labels):
            raise InvalidReply(f"there is no option {value}", _options_hint(labels))
        return labels[value - 1]
    for candidates in _candidates(value, labels, shorthand):
        found = list(dict.fromkeys(candidates))
        if len(found) == 1:
            return found[0]
        if found:
            raise InvalidReply(
                f"{value!r} is ambiguous: it can mean {' or '.join(map(repr, found))}", _options_hint(labels)
            )
    shown = one_line(value, 80)
    raise NotOffered(f"{shown!r} is not offered; the nearest is {nearest(value, labels)!r}", _options_hint(labels))


def prefix_warning(value: object, label: str) -> str | None:
    """A warning if `value` chose `label` by part of a word: a reworded label could begin the same way."""
    if isinstance(value, str) and bare(label).startswith(prefix := bare(value)) and _ends_mid_word(prefix, label):
        return f"{value!r} is only the beginning of a word in {label!r}; write the whole word"
    return None


def _candidates(value: str, labels: Sequence[str], shorthand: bool) -> Iterator[list[str]]:
    """What `value` can mean, by each reading in turn."""
    wanted, prefix = fold(value), bare(value)
    yield [label for label in labels if label == value]
    yield [label for label in labels if fold(label) == wanted]
    placed = [label for index, label in enumerate(labels, 1) if _names_its_position(wanted, index, label, shorthand)]
    if placed:  # `2` is not the second option if another is `2 weeks`.
        yield placed + [label for label in labels if _mentions(bare(label), wanted)]
    yield [label for label in labels if bare(label) == prefix != ""]
    if shorthand and prefix:  # With its `(Recommended)` it is a whole label: `Keep (Recommended)` is not `Keep all`.
        begun = labels if prefix == wanted else [label for label in labels if fold(label).startswith(wanted)]
        yield [label for label in begun if _is_prefix(prefix, label)]


def _names_its_position(wanted: str, index: int, label: str, shorthand: bool) -> bool:
    is_first = shorthand and (wanted, index) == ("first", 1)
    return wanted == str(index) or is_first or (wanted == "recommended" and "(recommended)" in fold(label))


def _mentions(label: str, word: str) -> bool:
    """Whether the label has this number anywhere, or this word at its start."""
    first_word = re.findall(r"\w+", label)[:1]
    if not word.isdigit():
        return first_word == [word]
    return word in re.findall(r"(?<![\d.,])\d+", label) or first_word == [_IN_WORDS.get(word)]


def _is_prefix(prefix: str, label: str) -> bool:
    if not bare(label).startswith(prefix) or re.match(r" (?:not|nothing|none)\b", bare(label)[len(prefix) :]):
        return False
    if prefix in ("y", "n"):
        return re.findall(r"\w+", bare(label))[0] in ("y", "yes", "n", "no")
    last_word = re.split(r"\W", prefix)[-1]
    is_whole = last_word[-1:].isdigit() or last_word in _WHOLE_WORDS or _is_negated(prefix, label)
    return not (is_whole and _ends_mid_word(prefix, label))


def _ends_mid_word(prefix: str, label: str) -> bool:
    rest = bare(label)[len(prefix) :]
    if prefix[-1:].isdigit() and re.match(r"[.,:/]\d", rest):
        return True
    return prefix[-1:].isalnum() and bool(re.match(r"[\w+#]|[-'’]\w", rest))


def _is_negated(prefix: str, label: str) -> bool:
    """Whether the label negates it, as `Should` is in `Shouldn't`."""
    return bool(re.match(r"n?['’]t\b|not\b|less\b", bare(label)[len(prefix) :]))


def _options_hint(labels: Sequence[str]) -> str:
    return "The options are " + ", ".join(f"{index}. {label}" for index, label in enumerate(labels, 1))
