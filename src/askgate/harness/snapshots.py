"""The files that count for staleness, below a path that a scenario names."""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from askgate.harness.ignoring import IgnoreRules
from askgate.support.files import MIB

_NEVER = {".git", "__pycache__", "node_modules", ".DS_Store", ".askgate-ignore", ".askgate-redact"}
_TEST_FILES = (".cassette.json", ".scenario.yaml", ".scenario.yml")
# askgate's own output can have any name, so it is known by what it holds.
_OWN_FOLDERS = (
    {"status.json", "events.jsonl", "gates.jsonl"},
    {"exploration.json", ".lock"},
    {"exploration.json", "cassettes"},
    {".askgate-run"},
)
_OWN_FILE = re.compile(
    rb'\{\s*"(?:generator|tool)": ?"askgate"'
    rb'|<\?xml[^>]*>\s*<testsuites name="askgate"'
    rb'|\s*<!doctype html>.{0,800}<meta name="generator" content="askgate '
    rb'|\s*<svg xmlns="[^"]*" class="(?:tree|comparison)" '
    rb"|<!-- askgate report ",
    re.DOTALL,
)


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class FileTree:
    """Names are paths from the root. If the root is a file, its name is empty. Each file is read once."""

    def __init__(self, root: Path, scenario_folder: Path, *, follow_links: bool) -> None:
        self.root = root
        self._follow_links = follow_links
        self._outer_rules = IgnoreRules.above(root, scenario_folder)
        self._rules: dict[str, IgnoreRules | None] = {}  # By folder; None if the folder itself is ignored.
        self._digests: dict[str, str | None] = {}

    @cached_property
    def names(self) -> list[str]:
        if self.root.is_dir():
            return sorted(self._walk("", [os.path.realpath(self.root)]))
        return [""] if self.root.exists() and not self.ignores("") else []

    def ignores(self, name: str) -> bool:
        """The file need not exist. The name of a folder ends in a slash."""
        if not name:
            return self._outer_rules.ignores(str(self.root))
        folder, _, last = name.removesuffix("/").rpartition("/")
        if last in _NEVER or last.endswith(_TEST_FILES):
            return True
        rules = self._rules_in(folder)
        return rules is None or rules.ignores(f"{self.root}/{name}")

    def digest(self, name: str) -> str | None:
        """None for a file that askgate wrote."""
        if name not in self._digests:
            try:
                self._digests[name] = self._digest(name)
            except OSError:
                self._digests[name] = "unreadable"
        return self._digests[name]

    def text(self, name: str) -> str:
        """The beginning of a file, or nothing for one that is binary or unreadable."""
        try:
            with open(self.root / name, "rb") as file:
                data = file.read(MIB)
        except OSError:
            return ""
        return "" if b"\0" in data else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def _rules_in(self, folder: str) -> IgnoreRules | None:
        if folder not in self._rules:
            above = self._rules_in(folder.rpartition("/")[0]) if folder else self._outer_rules
            is_ignored = above is None or (bool(folder) and self.ignores(f"{folder}/"))
            self._rules[folder] = None if above is None or is_ignored else above.inside(self.root / folder)
        return self._rules[folder]

    def _walk(self, prefix: str, parents: list[str]) -> Iterator[str]:
        """`parents` has the real path of each folder on the way here, so that no link leads in a circle."""
        try:
            entries = {entry.name: entry for entry in os.scandir(self.root / prefix)}
        except OSError:
            return
        if prefix and any(signs <= entries.keys() for signs in _OWN_FOLDERS):
            return
        for last, entry in entries.items():
            name, is_link = prefix + last, entry.is_symlink()
            if is_link and not (self._follow_links and os.path.exists(entry.path)):
                if not self.ignores(name):
                    yield name
            elif entry.is_dir():
                real = os.path.realpath(entry.path) if is_link else os.path.join(parents[-1], last)
                leads_back = is_link and any(Path(step).is_relative_to(real) for step in parents)
                if not leads_back and not self.ignores(f"{name}/"):
                    yield from self._walk(f"{name}/", [*parents, real])
            elif entry.is_file() and not self.ignores(name):
                yield name

    def _digest(self, name: str) -> str | None:
        """The same for either kind of line end in a text, since git converts those."""
        path = os.path.join(self.root, name) if name else self.root
        if name and not self._follow_links and os.path.islink(path):
            return short_digest(b"link to " + os.fsencode(os.readlink(path)))
        if not os.path.isfile(path):
            return "unreadable"
        with open(path, "rb") as file:
            data = file.read(MIB)
            if name and (_OWN_FILE.match(data) or _is_our_output(file.fileno())):
                return None
            digest, is_text = hashlib.sha256(), b"\0" not in data
            while data:
                digest.update((data + file.readline()).replace(b"\r\n", b"\n") if is_text else data)
                data = file.read(MIB)
        return digest.hexdigest()[:16]


def _is_our_output(descriptor: int) -> bool:
    """As in `askgate replay > result.json`, where the file is still empty."""
    return any(os.path.sameopenfile(descriptor, stream) for stream in (1, 2))
