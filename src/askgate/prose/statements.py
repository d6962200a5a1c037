"""An agent's message, sentence by sentence, for the patterns in `assumptions` and `prose_questions`.

The patterns are English and in lower case. They are kept as text, so `re` compiles only those that a message needs.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from askgate.prose.sentences import Sentence

_LONGEST_SENTENCE = 600  # Bounds what a pattern can cost.
SPEAKER = r"\bi(?:'ve|'ll|'m| have| will| am)?(?: going to| had to)?(?: also| just| simply| therefore)? "


class Statement:
    def __init__(self, prose: Sentence, original: str, line: str) -> None:
        self.text = original[:_LONGEST_SENTENCE].replace("**", "").strip("# ")
        self.words = (
            " ".join(prose.text[:_LONGEST_SENTENCE].lower().split()).replace("’", "'").replace("*", "").strip("#_() ")
        )
        self.line = prose.line
        self.is_question = prose.is_question
        self.is_listed = prose.is_listed
        self.is_label = line.startswith(("#", "|"))  # A heading, or a row of a table.

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None


def statements(text: str) -> list[Statement]:
    """Patterns see each sentence without its code and quotations. Its `text` has them."""
    from askgate.prose.sentences import masked, sentences  # Imported late: most turns need none of it.

    prose = masked(text)
    lines = prose.split("\n")
    found, end = [], 0
    for sentence in sentences(prose):
        start = prose.index(sentence.text, end)
        end = start + len(sentence.text)
        found.append(Statement(sentence, text[start:end], lines[sentence.line]))
    return found
