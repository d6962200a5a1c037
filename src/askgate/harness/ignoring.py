"""Git's ignore rules, and those in `.askgate-ignore` files, which are written the same way."""

import json
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OWN_FILE = ".askgate-ignore"
GIT_FILE = ".gitignore"


class _RuleFile(NamedTuple):
    folder: Path  # Its patterns start here.
    patterns: "GitIgnoreSpec"

    def ignores(self, path: str) -> bool | None:
        """Whether the path is ignored, or None if no pattern matches."""
        name = path[len(str(self.folder)) :].lstrip("/")
        if not name.endswith("/"):
            return self.patterns.check_file(name).include
        # `check_file` would let `*` outrank a later `!*/`, which is right only for the files in the folder.
        last_first = reversed(self.patterns.patterns)
        return next((rule.include for rule in last_first if rule.include is not None and rule.match_file(name)), None)


class _FolderRules(NamedTuple):
    """The rules in force in one folder. The first file with a matching pattern decides."""

    own: tuple[_RuleFile, ...] = ()
    git: tuple[_RuleFile, ...] = ()

    @classmethod
    def above(cls, root: Path, scenario_folder: Path) -> "_FolderRules":
        """The rules of the folders above `root`, up to its repository or the one that it shares with the scenario."""
        shared = Path(os.path.commonpath([root, scenario_folder]))
        repository = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
        git_top = repository or shared
        own = [(up, up / OWN_FILE) for up in root.parents if up.is_relative_to(shared) or up.is_relative_to(git_top)]
        git = [(up, up / GIT_FILE) for up in root.parents if up.is_relative_to(git_top)]
        if repository:
            settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
            git += [(repository, repository / ".git/info/exclude"), (repository, settings / "git/ignore")]
        # What a scenario names counts even if git ignores it, such as a plugin that is built into dist/.
        named = f"{root}/" if root.is_dir() else str(root)
        return cls(_read(own), tuple(file for file in _read(git) if not file.ignores(named)))

    def inside(self, folder: Path) -> "_FolderRules":
        own, git = (_read([(folder, folder / name)]) for name in (OWN_FILE, GIT_FILE))
        return _FolderRules(own + self.own, git + self.git)

    def ignores(self, path: str) -> bool:
        """Whether an absolute path is ignored. That of a folder ends in a slash."""
        answers = (file.ignores(path) for file in (*self.own, *self.git))
        return next((ignored for ignored in answers if ignored is not None), False)


class IgnoreRules:
    """What is ignored at a path that a scenario names. `node_modules` always is."""

    def __init__(self, root: Path, scenario_folder: Path) -> None:
        self._root = root
        self._outer = _FolderRules.above(root, scenario_folder)
        self._by_folder: dict[str, _FolderRules | None] = {}  # None if the folder itself is ignored.

    def ignores(self, name: str) -> bool:
        """Whether a name from the root is ignored. That of a folder ends in a slash, and the root's is empty."""
        if not name:
            return self._outer.ignores(str(self._root))
        folder, _, last = name.removesuffix("/").rpartition("/")
        rules = self._rules_in(folder)
        return last == "node_modules" or rules is None or rules.ignores(f"{self._root}/{name}")

    def _rules_in(self, folder: str) -> _FolderRules | None:
        if folder not in self._by_folder:
            above = self._rules_in(folder.rpartition("/")[0]) if folder else self._outer
            is_ignored = above is None or (bool(folder) and self.ignores(f"{folder}/"))
            self._by_folder[folder] = None if above is None or is_ignored else above.inside(self._root / folder)
        return self._by_folder[folder]


def _read(files: list[tuple[Path, Path]]) -> tuple[_RuleFile, ...]:
    found = []
    for folder, file in files:
        if os.path.isfile(file):
            with suppress(OSError):  # Then nothing is ignored, which can only make a cassette stale.
                data = file.read_bytes()
                text = data.decode(json.detect_encoding(data), "replace")
                found.append(_RuleFile(folder, _compiled(text)))
    return tuple(found)


@lru_cache(maxsize=256)
def _compiled(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns = GitIgnoreSpec.from_lines([])
    for line in text.splitlines():
        with suppress(ValueError, re.error):  # Git skips a line that is no pattern, too.
            patterns += GitIgnoreSpec.from_lines([line])
    return patterns
