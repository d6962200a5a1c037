"""How cassettes and explorations of version 1 tell that a skill or a scenario has changed."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

_NOT_THE_SKILL = ("__pycache__", "node_modules", "cassettes")
_TEST_FILES = (".cassette.json", ".scenario.yaml", ".scenario.yml")
_SKILLS_OWN_DOT_NAMES = (".claude-plugin", ".mcp.json")
_OUR_OUTPUT = {"events.jsonl", "exploration.json", ".askgate-run"}


def digest(path: str | Path) -> str | None:
    """The same for either kind of line end, since git converts those."""
    try:
        return hashlib.sha256(Path(path).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except (OSError, ValueError):
        return None


def skill_fingerprint(plugins: Sequence[str]) -> dict[str, str]:
    files = {}
    for plugin in plugins:
        for folder, folders, names in os.walk(plugin, followlinks=True):
            if _OUR_OUTPUT.intersection(names):
                folders.clear()
                continue
            folders[:] = [name for name in folders if _counts(name) and not _leads_back(folder, name, plugin)]
            for path in (os.path.join(folder, name) for name in filter(_counts, names)):
                if os.path.isfile(path):
                    name = os.path.normpath(os.path.join(os.path.basename(plugin), os.path.relpath(path, plugin)))
                    files[os.fsencode(name).decode("utf-8", "replace")] = digest(path) or "unreadable"
    return dict(sorted(files.items()))


def changed_files(recorded: dict[str, str], current: dict[str, str]) -> list[str]:
    """Without the skill folder's own name, which is the checkout's where a repository is one skill."""
    old, new = ({(name.partition("/")[2], sha) for name, sha in files.items()} for files in (recorded, current))
    return sorted({name for name, _ in old ^ new})


def _leads_back(folder: str, name: str, plugin: str) -> bool:
    """Whether it is a link to a folder that the walk has come through, or to one above such a folder."""
    if not os.path.islink(link := os.path.join(folder, name)):
        return False
    passed = (step for step in (Path(folder), *Path(folder).parents) if step.is_relative_to(plugin))
    return any(step.resolve().is_relative_to(os.path.realpath(link)) for step in passed)


def _counts(name: str) -> bool:
    hidden = name.startswith(".") and name not in _SKILLS_OWN_DOT_NAMES
    return not hidden and name not in _NOT_THE_SKILL and not name.endswith(_TEST_FILES)
