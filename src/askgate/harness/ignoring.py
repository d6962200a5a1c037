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
        """None if no pattern matches."""
        name = path[len(str(self.folder)) :].lstrip("/")
        if not name.endswith("/"):
            return self.patterns.check_file(name).include
        # `check_file` would let `*` outrank a later `!*/`, which is right only for the files in the folder.
        matches = (one for one in reversed(self.patterns.patterns) if one.include is not None and one.match_file(name))
        return next((one.include for one in matches), None)


class IgnoreRules(NamedTuple):
    """The rules in force in one folder. The first file with a matching pattern decides."""

    own: tuple[_RuleFile, ...] = ()
    git: tuple[_RuleFile, ...] = ()

    @classmethod
    def above(cls, root: Path, scenario_folder: Path) -> "IgnoreRules":
        """From the folders above `root`, up to its repository's or to the one that it shares with the scenario."""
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

    def inside(self, folder: Path) -> "IgnoreRules":
        own, git = (_read([(folder, folder / name)]) for name in (OWN_FILE, GIT_FILE))
        return IgnoreRules(own + self.own, git + self.git)

    def ignores(self, path: str) -> bool:
        """`path` is absolute, and ends in a slash for a folder."""
        answers = (file.ignores(path) for file in (*self.own, *self.git))
        return next((ignored for ignored in answers if ignored is not None), False)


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
