"""A message as sentences, without its code and quotations. Hooks import this, and it is linear in the text."""

from __future__ import annotations

import re

_NOT_PROSE = re.compile(
    r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`|\b(?:https?|ftp|file)://\S*[^\s?.,)*]|^ {0,3}>[^\n]*"
    r'|<!--.*?(?:-->|\Z)|(?<!\d)"[^"\n]*"|“[^“”\n]*”',
    re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)[*_)\]]{0,4}\s+"
    r"|(?<=[\uff1f\uff01\u3002\u061f])|(?<=\w\?)(?=[(<]|[^\x00-\xff])"  # These need no space.
)
_LIST_MARK = re.compile(r"(?i) {0,40}(?:[-*•+]\s|\||---|#* ?\**(?:\(?(?:\d\d?|[a-z])[.):]\**\s|option\b))|\s\s+\S")
_WORD = re.compile(r"\w+(?:'\w+)?")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f", "\u037e", "か。", "すか")


class Sentence:
    """`words` is in lower case, with a space around each, so that a phrase is found with `in`."""

    __slots__ = ("is_heading", "is_listed", "line", "text", "words")

    def __init__(self, text: str, line: int, *, is_listed: bool, is_heading: bool) -> None:
        self.text = text
        self.line = line  # From 0.
        self.is_listed = is_listed
        self.is_heading = is_heading
        self.words = f" {' '.join(words_in(text))} "

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("!*_)] ").endswith(_QUESTION_MARKS)

    def has(self, phrases: tuple[str, ...]) -> bool:
        return any(phrase in self.words for phrase in phrases)

    def starts_with(self, phrases: tuple[str, ...]) -> bool:
        return self.words.startswith(phrases)


def phrases(listed: str) -> tuple[str, ...]:
    """From a list with commas, for `Sentence.has`. A phrase that ends in `*` can go on within its last word."""
    return tuple(f" {phrase.strip()} ".replace("* ", "") for phrase in listed.split(","))


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("’", "'"))


def masked(text: str) -> str:
    """`text` with an `x` for each character of its code, links and quotations. Lines and lengths stay."""
    return _NOT_PROSE.sub(lambda found: "\n".join("x" * len(line) for line in found[0].split("\n")), text)


def sentences(text: str) -> list[Sentence]:
    """Give it `masked` text to leave out what the writer only shows."""
    found = []
    for number, line in enumerate(text.split("\n")):
        mark = _LIST_MARK.match(line)
        is_heading = not mark and line.startswith("#")
        body = line[mark.end() :] if mark and not mark[0][-1].isalnum() else line
        for part in _SENTENCE_END.split(body):
            if part.strip():
                found.append(Sentence(part.strip(), number, is_listed=bool(mark), is_heading=is_heading))
    return found
