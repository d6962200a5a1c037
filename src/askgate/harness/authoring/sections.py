"""The parts that a skill's Markdown can be cut into."""

from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from msgspec import Struct

from askgate.support.front_matter import split_front_matter
from askgate.support.text import one_line

_LISTS = ("bullet_list_open", "ordered_list_open")


class Section(Struct, rename="camel"):
    """Lines of one file, and whether the suite noticed that they were gone."""

    file: str
    heading: str  # Without one, its first words.
    line: int  # From 1.
    last_line: int
    noticed: bool | None = None  # None if it was not tried.
    cases: list[str] = []  # Those whose fall was confirmed.
    is_read: bool = True  # False if no run read its file.

    def cut_from(self, text: str) -> str:
        lines = text.split("\n")
        return "\n".join(lines[: self.line - 1] + lines[self.last_line :])


def sections_of(file: str, text: str) -> Iterator[Section]:
    """Each heading with the text up to the next. With a title at most, each paragraph and list item instead."""
    lines, body = text.split("\n"), split_front_matter(text)[1]
    tokens = MarkdownIt().parse("\n" * text.removesuffix(body).count("\n") + body)
    blocks = [
        (token, tokens[position + 1].content if token.type == "heading_open" else None)
        for position, token in enumerate(tokens)
        if token.map
        and ((token.level == 0 and token.type not in (*_LISTS, "hr")) or (token.level, token.tag) == (1, "li"))
    ]
    has_headings = any(heading is not None for _, heading in blocks[1:])
    starts = [at for at, (_, heading) in enumerate(blocks) if not has_headings or at == 0 or heading is not None]
    for start, end in pairwise([*starts, len(blocks)]):
        (first, heading), (last, _) = blocks[start], blocks[end - 1]
        if heading is None or end - start > 1:  # A heading with no text of its own says nothing.
            assert first.map and last.map
            own = "\n".join(lines[first.map[0] : last.map[1]]).rstrip()
            yield Section(file, heading or one_line(own, 60), first.map[0] + 1, first.map[0] + 1 + own.count("\n"))
