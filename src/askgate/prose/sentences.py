"""A message as sentences, which every rule in this package reads. Splitting is linear in the text."""

import re
from functools import cached_property

_NOT_PROSE = (
    r"(?sm)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`|\b(?:https?|ftp|file)://\S*[^\s?.,)*]|^ {0,3}>[^\n]*"
    r'|<!--.*?(?:-->|\Z)|(?<!\d)"[^"\n]*"|“[^“”\n]*”'
)
_SENTENCE_END = (
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)[*_)\]]{0,4}\s+"
    r"|(?<=[\uff1f\uff01\u3002\u061f])|(?<=\w\?)(?=[(<]|[^\x00-\xff])"  # These need no space.
)
_LIST_MARK = r"(?i) {0,40}(?:[-*•+]\s|\||---|#* ?\**(?:\(?(?:\d\d?|[a-z])[.):]\**\s|option\b))|\s\s+\S"
_WORD = r"\w+(?:'\w+)?"
_QUESTION_MARKS = ("?", "\uff1f", "\u061f", "\u037e", "か。", "すか")


_LONGEST_SENTENCE = 600  # Bounds what a pattern can cost.
SPEAKER = r"\bi(?:'ve|'ll|'m| have| will| am)?(?: going to| had to)?(?: also| just| simply| therefore)? "


class Sentence:
    """One sentence, and where it stands.

    A rule looks for `phrases` in its words, or where order and punctuation matter, for a pattern in lower case.
    Patterns are kept as text, so that a hook compiles only those that its message needs.
    """

    def __init__(self, text: str, line: int, *, is_listed: bool, is_heading: bool, is_label: bool) -> None:
        self.text = text
        self.written = text  # With its code and quotations, where `text` is masked.
        self.line = line  # From 0.
        self.is_listed = is_listed
        self.is_heading = is_heading
        self.is_label = is_label  # Any kind of heading, or a row of a table.
        self.words = f" {' '.join(words_in(text))} "  # With a space around each, so that `in` finds a phrase.

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("!*_)] ").endswith(_QUESTION_MARKS)

    @property
    def quotation(self) -> str:
        """The sentence as a finding quotes it."""
        return self.written[:_LONGEST_SENTENCE].replace("**", "").strip("# ")

    @cached_property
    def plain(self) -> str:
        """The sentence as a pattern sees it."""
        spaced = " ".join(self.text[:_LONGEST_SENTENCE].lower().split())
        return spaced.replace("’", "'").replace("*", "").strip("#_() ")

    def has(self, phrases: tuple[str, ...]) -> bool:
        return any(phrase in self.words for phrase in phrases)

    def starts_with(self, phrases: tuple[str, ...]) -> bool:
        return self.words.startswith(phrases)

    def matches(self, pattern: str) -> bool:
        return re.search(pattern, self.plain) is not None


def phrases(listed: str) -> tuple[str, ...]:
    """The phrases in a list with commas. One that ends in `*` can go on within its last word."""
    return tuple(f" {listed} ".replace(", ", ",").replace(",", " , ").replace("* ", "").split(","))


def words_in(text: str) -> list[str]:
    return re.findall(_WORD, text.casefold().replace("’", "'"))


def masked(text: str) -> str:
    """`text` with an `x` for each character of its code, links and quotations. Lines and lengths stay."""
    return re.sub(_NOT_PROSE, lambda found: "\n".join("x" * len(line) for line in found[0].split("\n")), text)


def sentences(text: str) -> list[Sentence]:
    """All the sentences of `text`."""
    found = []
    for number, line in enumerate(text.split("\n")):
        mark = re.match(_LIST_MARK, line)
        is_heading, is_label = not mark and line.startswith("#"), line.startswith(("#", "|"))
        body = line[mark.end() :] if mark and not mark[0][-1].isalnum() else line
        for part in filter(None, map(str.strip, re.split(_SENTENCE_END, body))):
            found.append(Sentence(part, number, is_listed=bool(mark), is_heading=is_heading, is_label=is_label))
    return found


def own_sentences(text: str) -> list[Sentence]:
    """The sentences of `text`, with what its writer only shows masked."""
    prose, end = masked(text), 0
    found = sentences(prose)
    for sentence in found:
        start = prose.index(sentence.text, end)
        end = start + len(sentence.text)
        sentence.written = text[start:end]
    return found
