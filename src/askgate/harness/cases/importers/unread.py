"""Files that look like tests but are no suite of askgate's. Each is named, so that none goes missing unseen."""

import re
from collections.abc import Callable
from pathlib import Path

# What a file of each other tool has, with its name as the first line.
_OTHER_TOOLS = {
    "promptfoo": [r"\Apromptfooconfig\b|^providers:[\s\S]*^tests:|^prompts:[\s\S]*^providers:"],
    "skill-up": [r"^schema_version: *\W?v1alpha", r"^cases:"],
    "waza": [r"^tasks:", r"^(skill|graders|metrics):"],
    "tessl": [r"\Acriteria\.json$", r'"checklist"\s*:'],
}
_SIGNS_OF_TESTS = re.compile(r"\b(prompts?|quer(y|ies)|question|task|input|should_trigger|assertions)\W?\s*[:,\n]")
_PATH_OF_A_TEST = re.compile(
    r"/(prompts?\.(md|markdown|txt)|(case|askgate)\.ya?ml|[^/]*\.scenario\.\w+|[^/]*evals\.json|graders?/[^/]+)$",
    re.IGNORECASE,
)
_TEXT_OF_A_TEST = {
    ".md": r"\A\W*---\s(.*\n)*?type: *\W?(regex|tool_used|tool_order|file_exists|llm|baseline)\b",
    ".json": r'"(should_(not_)?trigger|evals)"\s*:',
    **dict.fromkeys((".yaml", ".yml"), r"(?m)^(prompt|assert\w*|graders|answers|execution) *:"),
}
NOT_READ = "not read, as askgate knows no test of that name, place or form"


def looks_like_a_test(file: Path, read: Callable[[], str]) -> bool:
    """Whether a file that may as well be an input or a result has a test's name or keys."""
    sign = None if file.name.endswith(".cassette.json") else _TEXT_OF_A_TEST.get(file.suffix.lower())
    return bool(_PATH_OF_A_TEST.search(file.as_posix()) or (sign and re.search(sign, read())))


def other_tool(file: Path, text: str) -> str | None:
    """The tool whose suite the file is, if askgate knows it."""
    named = f"{file.name}\n{text}"
    found = (tool for tool, signs in _OTHER_TOOLS.items() if all(re.search(sign, named, re.M) for sign in signs))
    return next(found, None)


def why_unread(file: Path, text: str, *, is_among_tests: bool) -> str | None:
    """What to say of a file that gave no case. None if nobody would take it for a test."""
    if tool := other_tool(file, text):
        return f"a suite of {tool}, which askgate does not read"
    is_suspect = is_among_tests and not file.name.endswith(".cassette.json") and _SIGNS_OF_TESTS.search(text)
    return "not read, as it has the form of no suite that askgate knows" if is_suspect else None
