"""Whether files have changed: one walk, one digest, and the snapshot of a folder that is made of them."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from askgate.harness.ignoring import IgnoreRules
from askgate.support.files import MIB, StrPath

UNREADABLE = "unreadable"  # In place of a digest.

_CHUNK = 64 * 1024  # To get room for a larger one takes longer than to read a small file.
_NEVER = {".git", "__pycache__", ".DS_Store", ".askgate-ignore", ".askgate-redact", ".askgate-evals"}
_TEST_FILES = (".cassette.json", ".scenario.yaml", ".scenario.yml")
# askgate's own output can have any name, so it is known by what it holds.
_RUN_FILES = ("status.json", "events.jsonl", "gates.jsonl")
_OWN_FOLDERS = (_RUN_FILES, ("exploration.json", ".lock"), ("exploration.json", "cassettes"), (".askgate-run",))
_GRADING_FILES = ("eval_metadata.json", "grading.json", "benchmark.json", "skill-snapshot")
_OWN_FILE = re.compile(
    rb'\{\s*"(?:generator|tool)": ?"askgate"'
    rb'|<\?xml[^>]*>\s*<testsuites name="askgate"'
    rb'|\s*<!doctype html>.{0,800}<meta name="generator" content="askgate '
    rb'|\s*<svg xmlns="[^"]*" class="(?:tree|comparison)" '
    rb"|<!-- askgate report ",
    re.DOTALL,
)


def walk(
    root: StrPath, leaves_out: Callable[[str], bool] = lambda name: False, *, follow_links: bool = False
) -> Iterator[str]:
    """The name from `root` of each file, link and folder below it. A folder's name ends in a slash.

    A link counts as itself unless it is followed, and one that leads in a circle is left out.
    """

    def below(prefix: str, real_parents: list[str]) -> Iterator[str]:
        entries = []
        with suppress(OSError):
            entries = list(os.scandir(os.path.join(root, prefix)))
        for entry in entries:
            name, is_link = prefix + entry.name, entry.is_symlink()
            if (is_link and not (follow_links and os.path.exists(entry))) or entry.is_file():
                yield from () if leaves_out(name) else (name,)
            elif entry.is_dir() and not leaves_out(f"{name}/"):
                real = os.path.realpath(entry) if is_link else os.path.join(real_parents[-1], entry.name)
                if not (is_link and any(Path(step).is_relative_to(real) for step in real_parents)):
                    yield f"{name}/"
                    yield from below(f"{name}/", [*real_parents, real])

    return below("", [os.path.realpath(root)])


def file_digest(path: StrPath, *, any_line_ends: bool = False) -> str:
    """The SHA-256 of a file. With `any_line_ends`, a text's is the same after git has converted those."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        data = file.read(MIB if any_line_ends else _CHUNK)
        as_text = any_line_ends and b"\0" not in data
        while data:
            digest.update((data + file.readline()).replace(b"\r\n", b"\n") if as_text else data)
            data = file.read(_CHUNK)
    return digest.hexdigest()


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def portable_digest(path: StrPath) -> str | None:
    """A file's short digest, which is the same in every checkout; None if it cannot be read."""
    with suppress(OSError, ValueError):
        return file_digest(path, any_line_ends=True)[:16] if os.path.isfile(path) else None
    return None


def identity_of(root: StrPath, names: Iterable[str] | None = None, *, follow_links: bool = True) -> str:
    """One digest of the names, bytes and right to run of a file, or of a folder's files: all, or those in `names`."""
    if names is None:
        names = walk(root, follow_links=follow_links) if os.path.isdir(root) else [""]
    files = ((name, Path(root, name)) for name in sorted(names) if not name.endswith("/"))
    return short_digest(ascii([(name, _exact_state(path, follow_links)) for name, path in files]).encode())


def _exact_state(path: Path, follow_links: bool) -> object:
    with suppress(OSError, ValueError):
        if path.is_symlink() and not follow_links:
            return os.readlink(path)
        if path.is_file():
            return file_digest(path), bool(path.stat().st_mode & 0o100)
    return UNREADABLE


def stored_name(name: str) -> str:
    """A file's name as JSON can hold it, whatever its bytes."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "replace")


def is_run_folder(folder: StrPath) -> bool:
    return _holds(folder, _RUN_FILES)


def _holds(folder: StrPath, names: Iterable[str]) -> bool:
    return all(os.path.lexists(os.path.join(folder, name)) for name in names)


def is_in_no_snapshot(path: Path) -> bool:
    """Whether a file or folder is a test, git's or Python's own, or something that askgate wrote."""
    return _is_never_kept(path.name) or _is_own_folder(path) or _is_own_file(path)


def is_record_of_evals(folder: Path) -> bool:
    """Whether it is a suite's folder or skill-creator's workspace for a skill, both of which show the checks."""
    if folder.name == "evals":
        return os.path.isfile(folder / "evals.json") and not os.path.isfile(folder / "SKILL.md")
    records = (file for name in _GRADING_FILES for file in folder.rglob(name))
    is_named = folder.name.endswith("-workspace") or re.fullmatch(r"iteration-\d+", folder.name)
    return bool(is_named) and not os.path.isfile(folder / "SKILL.md") and any(records)


def _is_never_kept(name: str) -> bool:
    return name in _NEVER or name.endswith(_TEST_FILES)


def _is_own_folder(path: Path) -> bool:
    return os.path.isdir(path) and any(_holds(path, signs) for signs in _OWN_FOLDERS)


def _is_own_file(path: Path) -> bool:
    """Whether it is a report, or this process's output, as in `askgate replay > result.json`."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            is_report = bool(_OWN_FILE.match(file.read(4096)))
            return is_report or any(os.path.sameopenfile(file.fileno(), stream) for stream in (1, 2))
    return False


class Snapshot:
    """The files at a path, without its tests, git's and Python's own files, and whatever askgate wrote.

    Names are paths from the root; if the root is a file, its name is empty. The folder is walked once, on first use.
    """

    def __init__(
        self,
        root: Path,
        *,
        follow_links: bool,
        rules: IgnoreRules | None = None,
        is_hidden: Callable[[Path], bool] | None = None,
    ) -> None:
        """What `rules` ignore is left out too, and so is each file or folder for which `is_hidden` holds."""
        self.root, self._follow_links = root, follow_links
        self._rules, self._is_hidden = rules, is_hidden
        self._digests: dict[str, str | None] = {}

    @cached_property
    def names(self) -> list[str]:
        """Of the files. A report of askgate's is among them, since only its content tells."""
        return [name for name in self._entries if not name.endswith("/")]

    @cached_property
    def identity(self) -> str:
        """One digest of it all, which does not depend on where it lies."""
        names = (name for name in self.names if not self._is_own_file(name))
        return identity_of(self.root, names, follow_links=self._follow_links)

    @cached_property
    def last_change(self) -> float:
        """When a file, or a folder below the root, was last changed, in seconds since the epoch."""
        paths = (self.root / name for name in self._entries if not self._is_own_file(name))
        return max((os.stat(path, follow_symlinks=path.exists()).st_ctime for path in paths), default=0)

    def digest(self, name: str) -> str | None:
        """The portable digest of one file, as a cassette keeps it; None for a file that askgate wrote."""
        if name not in self._digests:
            path = self.root / name
            if name and not self._follow_links and os.path.islink(path):
                self._digests[name] = short_digest(b"link to " + os.fsencode(os.readlink(path)))
            else:
                self._digests[name] = None if self._is_own_file(name) else portable_digest(path) or UNREADABLE
        return self._digests[name]

    def text(self, name: str) -> str:
        """The beginning of a file, or nothing for one that is binary or unreadable."""
        try:
            with open(self.root / name, "rb") as file:
                data = file.read(MIB)
        except OSError:
            return ""
        return "" if b"\0" in data else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def copy_to(self, target: Path) -> None:
        """Copies the snapshot of a folder, so that later edits do not reach the copy."""
        for name in ["./", *self._entries]:
            if name.endswith("/"):
                (target / name).mkdir(parents=True, exist_ok=True)
            elif not self._is_own_file(name):
                shutil.copy2(self.root / name, target / name, follow_symlinks=self._follow_links)

    def leaves_out(self, name: str) -> bool:
        """Whether a file or folder would be left out for its name. It need not exist."""
        steps = name.removesuffix("/").split("/")
        if any(map(_is_never_kept, steps)):
            return True
        is_hidden = bool(name and self._is_hidden and self._is_hidden(self.root / name))
        return is_hidden or bool(self._rules and self._rules.ignores(name))

    @cached_property
    def _entries(self) -> list[str]:
        def is_left_out(name: str) -> bool:
            return (name.endswith("/") and _is_own_folder(self.root / name)) or self.leaves_out(name)

        if self.root.is_dir():
            return sorted(walk(self.root, is_left_out, follow_links=self._follow_links))
        return [""] if self.root.exists() and not self.leaves_out("") else []

    def _is_own_file(self, name: str) -> bool:
        return bool(name) and _is_own_file(self.root / name)
