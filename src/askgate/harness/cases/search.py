"""Which files below a folder may be taken for tests. A test can run commands, so a stray file must not become one."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.runs.git import git
from askgate.harness.snapshots import is_run_folder
from askgate.support.front_matter import SKILL_FILE

_NOT_OWN = re.compile(
    r"node_modules|bower_components|(site|dist)-packages|__pycache__|_?vendor(ed)?|(third|3rd)[-_]?party"
    r"|iteration-\d+|skill-snapshot",  # skill-creator's copies.
    re.IGNORECASE,
)
_MADE_BY_A_TOOL = ({"pyvenv.cfg"}, {"conda-meta"}, {"CACHEDIR.TAG"})
_SKILL_HOMES = (".claude", ".agents", ".codex", ".cursor", ".gemini", ".github", ".opencode", ".qwen")
_PROJECT_SIGNS = (".git", ".claude-plugin", SKILL_FILE, "skills")
_TEST_FOLDERS = {"evals", "scenarios", "tests", "test", "e2e"}
_INPUT_FOLDERS = {"files", "fixtures", "testdata"}


class Search:
    """The user's own files below a folder: not hidden, ignored by git, installed, vendored or a run's copies.

    The folder itself was named, so it counts wherever it lies.
    """

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.abspath(root))
        self._in_repository = False
        self._ignored: set[Path] = set()
        with suppress(UsageError):  # No repository, or no git.
            listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
            names = git(self.root, *listing, GIT_CEILING_DIRECTORIES=str(Path.home())).split("\0")
            self._ignored = {self.root / name for name in names} - {self.root / "evals"}
            self._in_repository = True

    def entries(self, folder: Path) -> tuple[list[str], list[str]]:
        """The sorted names of the folders and of the files in `folder`, which is `root` or lies below it."""
        _, folders, files = next(os.walk(folder), ("", [], []))
        if is_run_folder(folder) or any(signs <= {*folders, *files} for signs in _MADE_BY_A_TOOL):
            return [], []
        return (
            sorted(name for name in folders if self.is_own(folder / name) and self._is_own_folder(folder / name)),
            sorted(name for name in files if self.is_own(folder / name)),
        )

    def files(self, folder: Path | None = None) -> Iterator[Path]:
        folder = folder or self.root
        folders, files = self.entries(folder)
        yield from (folder / name for name in files)
        for name in folders:
            yield from self.files(folder / name)

    def is_for_tests(self, folder: Path) -> bool:
        """Whether YAML in `folder` may be a scenario although its name does not say so.

        That takes a folder named for tests, or one that the user picked out. A whole project is not picked out.
        """
        for up in (folder, *folder.parents):
            is_searched = up.is_relative_to(self.root)
            if up.name in _INPUT_FOLDERS and is_searched and up != self.root:
                return False
            if any(os.path.lexists(up / sign) for sign in _PROJECT_SIGNS) and up.name not in _TEST_FOLDERS:
                if is_searched:
                    return False
                break
            if up.name in _TEST_FOLDERS:
                return True
        return folder == self.root or not Path.cwd().is_relative_to(self.root.resolve())

    def is_own(self, path: Path) -> bool:
        if path.parent.name in _SKILL_HOMES and path.parent != self.root and path.name != "skills":
            return False
        return path not in self._ignored and (not path.name.startswith(".") or path.name in _SKILL_HOMES)

    def _is_own_folder(self, folder: Path) -> bool:
        is_another_checkout = self._in_repository and os.path.lexists(folder / ".git")
        return not (is_another_checkout or folder.is_symlink() or _NOT_OWN.fullmatch(folder.name))
