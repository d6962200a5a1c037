"""Names that differ from run to run: task ids, temporary files, dates.

A recorded model may use a name that a tool told it. When the tool now tells another, its calls must follow.
"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from askgate.support.json_text import map_strings

_DATE_OR_ID = re.compile(r"\d{4}-\d\d-\d\d|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]+")
# Claude Code keeps these in its HOME, which is another in a rerun, and it names them anew each time.
_SAVED_OUTPUT = re.compile(r"saved to:? (/.*?/tool-results/[\w.-]*\w)")
_PLAN_FILE = re.compile(r"""(?<![\w/.~-])/(?:(?! /)[^\n"'`])*?/\.claude/plans/[\w-]+\.md""")
_TASK_ID = re.compile(r"/tasks/([A-Za-z0-9]+)\.output")  # Now and then it has no digit, and looks like a word.
_MOST_CHARS = 8000  # Only so much of an output is compared, since that takes quadratic time.
_SHORTEST_NAME = 6


class Renaming:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._paths: dict[str, str] = {}
        self._plan_file: str | None = None

    def learn(self, recorded: str, current: str) -> None:
        """From one tool's output, then and now."""
        if recorded == current:
            return
        self._paths.update(zip(_SAVED_OUTPUT.findall(recorded), _SAVED_OUTPUT.findall(current), strict=False))
        self._names.update(zip(_TASK_ID.findall(recorded), _TASK_ID.findall(current), strict=False))
        old, new = (_DATE_OR_ID.findall(text[:_MOST_CHARS]) for text in (recorded, current))
        for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if change == "replace":
                for was, now in zip(old[old_start:old_end], new[new_start:new_end], strict=False):
                    if len(was) == len(now) and _looks_generated(was) and _looks_generated(now) and was not in new:
                        self._names[was] = now

    def learn_plan_file(self, notes: Iterable[str]) -> None:
        """From what the host tells the model in plan mode."""
        for note in notes:
            if "/.claude/plans/" in note and (found := _PLAN_FILE.search(note)):
                self._plan_file = found[0]

    def apply(self, tool_input: Any) -> Any:
        return map_strings(tool_input, self._renamed)

    def _renamed(self, text: str) -> str:
        for was, now in self._paths.items():
            text = text.replace(was, now)
        if (plan_file := self._plan_file) and "/.claude/plans/" in text:
            text = _PLAN_FILE.sub(lambda _: plan_file, text)
        return _DATE_OR_ID.sub(lambda word: self._names.get(word[0], word[0]), text) if self._names else text


def _looks_generated(word: str) -> bool:
    """Neither an ordinary word nor an ordinary number: a changed result must not be followed."""
    if word.isdigit():
        return bool(re.fullmatch(r"20\d{6,12}|1\d{9}|1\d{12}", word))  # A date, or a Unix time.
    return len(word) >= _SHORTEST_NAME and not (word.isalpha() and (word[1:].islower() or word.isupper()))
