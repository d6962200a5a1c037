"""The callout that tells an agent how to ask, and its place in a Markdown file."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Literal

from askgate.errors import UsageError
from askgate.support.front_matter import SKILL_FILE, front_matter_value, split_front_matter

BEGIN, END = "<!-- askgate:guide -->", "<!-- /askgate:guide -->"
_TITLE = re.compile(r"\n*# .*(?:\n|\Z)")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")


@cache
def callout() -> str:
    return f"{BEGIN}\n{Path(__file__).with_name('guide.md').read_text('utf-8')}{END}\n"


def state(text: str, source: str) -> Literal["current", "drifted", "missing"]:
    if not _blocks(text, source):
        return "missing"
    return "current" if with_guide(text, source) in (text, text + "\n") else "drifted"


def with_guide(text: str, source: str, *, is_prompt: bool = False) -> str:
    """`text` with the callout refreshed where it is, or else added under the front matter and the title.

    Hosts describe a prompt that has no `description` by its first line, so there it goes under the first paragraph.
    """
    if blocks := _blocks(text, source):
        for start, end in reversed(blocks):
            text = text[:start] + callout() + text[end:]
        return text
    cut = len(text) - len(split_front_matter(text)[1])
    if title := _TITLE.match(text, cut):
        cut = title.end()
    elif is_prompt and not front_matter_value(text, "description"):
        cut = _end_of_paragraph(text, cut)
    head, rest = text[:cut], text[cut:]
    if head:
        return head.removesuffix("\n") + "\n\n" + callout() + rest
    return callout() + ("\n" + rest if rest else "")


def _end_of_paragraph(text: str, start: int) -> int:
    """Where the paragraph ends: at the first blank line after some text, unless a code block is open there."""
    end, in_code = start, False
    for line in text[start:].splitlines(keepends=True):
        if not (line.strip() or in_code) and text[start:end].strip():
            break
        in_code ^= bool(_FENCE.match(line))
        end += len(line)
    return end


def without_guide(text: str, source: str) -> str:
    for start, end in reversed(_blocks(text, source)):
        head, rest = text[:start], text[end:]
        if head.endswith("\n\n"):
            head = head[:-1]
        elif not head:
            rest = rest.removeprefix("\n")
        text = head + rest
    return text


def _blocks(text: str, source: str) -> list[tuple[int, int]]:
    """Where the callouts are. One that a code block quotes does not count."""
    blocks, start, offset, fence = [], None, 0, ""
    for number, line in enumerate(text.split("\n"), 1):
        if found := _FENCE.match(line):
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        elif not fence and line.strip() in (BEGIN, END):
            if (line.strip() == BEGIN) != (start is None):
                raise _unpaired(source, number)
            if start is not None:
                blocks.append((start, offset + len(line) + 1))
            start = offset if start is None else None
        offset += len(line) + 1
    if start is not None:
        raise _unpaired(source, text.count("\n", 0, start) + 1)
    return blocks


def _unpaired(source: str, line: int) -> UsageError:
    return UsageError(
        f"{source}:{line}: the guide's markers do not pair up", f"Put {BEGIN} before it and {END} after it."
    )


def prompt_files(path: Path) -> list[Path]:
    """A file itself, or the skills and commands in a folder."""
    if not path.is_dir():
        return [path]
    linked_skills = [entry / SKILL_FILE for entry in path.rglob("*") if entry.is_symlink()]  # rglob enters no link.
    found = [
        file
        for file in sorted({*path.rglob("*.md"), *filter(os.path.isfile, linked_skills)})
        if not {"node_modules", ".git", ".venv"} & set(file.relative_to(path).parts)
        and (file.name == SKILL_FILE or "commands" in (path.resolve().name, *file.relative_to(path).parts))
    ]
    if not found:
        raise UsageError(f"{path} has no {SKILL_FILE} and no commands/ folder", "Name the Markdown files themselves.")
    return found
