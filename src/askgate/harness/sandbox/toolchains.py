"""The programs on PATH, and the folders that they need.

A tool's folder often holds its login too, as `~/.cargo` does. So only the usual parts of an installation are shown.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from askgate.harness.sandbox.view import View, real, users_folders

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin", "libexec")
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".sh", ".rb")
_LIBRARIES = ("bin", "lib", "lib64", "libexec", "include")
_PARTS = (
    *(*_LIBRARIES, "share", "src", "pkg", "conf", "jmods", "ssl", "pyvenv.cfg", "go.env", "release", "VERSION"),
    *("shims", "version", "versions", "installs", "plugins", "pyenv.d", "rbenv.d", "tools", "registry", "git"),
    *("node_modules", "package.json"),
)
# What a program keeps apart from itself: the variable that moves it, and its usual place in the home folder.
_DATA = {
    "cargo": (("RUSTUP_HOME", ".rustup"),),
    "uv": (("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),),
    "go": (("GOMODCACHE", "go/pkg/mod"),),
    "mvn": (("", ".m2/repository"),),
    "asdf": (("", ".tool-versions"),),
}
_PATH_IN_SCRIPT = r"""(?<![\w$}])(?:~|\$HOME|\$\{HOME\})?/[^\s'"`:;()]+"""


@cache
def toolchains(search_path: str, home: Path) -> frozenset[Path]:
    """What the programs on this PATH need among the user's folders."""
    folders = [Path(os.path.normpath(entry)) for entry in search_path.split(os.pathsep) if os.path.isabs(entry)]
    folders = [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]
    found = {path for folder in folders for path in (folder, *_installation(folder, home))}
    found |= needs_of(users_programs(search_path), home)
    # An editable install names a whole project, of which only the code is needed.
    for source in editable_sources(found):
        found |= {*source.glob("*.py"), *(file.parent for file in source.glob("*/__init__.py"))}
    for name, places in _DATA.items():
        if any(os.path.exists(folder / name) for folder in folders):
            found |= {Path(os.environ.get(variable) or home / usual) for variable, usual in places}
    return _usable(found, home)


def users_programs(search_path: str) -> Iterator[Path]:
    """The entries of the folders on PATH, except the system's own, which lead nowhere else."""
    users = View(frozenset(users_folders()))
    for folder in map(Path, filter(os.path.isabs, search_path.split(os.pathsep))):
        if users.hides(folder) or "local" in folder.parts:
            with suppress(OSError):
                yield from islice(folder.iterdir(), 3 if folder.name == "shims" else None)  # Shims are all alike.


def needs_of(programs: Iterable[Path], home: Path) -> frozenset[Path]:
    """The installations that these programs lead to, by links or as scripts."""
    seen: set[str] = set()  # As text, since a `Path` for each of hundreds would slow every run's start.
    waiting = list(map(str, programs))
    while waiting:
        if (name := waiting.pop()) not in seen and is_program(name):
            seen.add(name)
            waiting += _started_by(name, home)
    found = {path for folder in set(map(os.path.dirname, seen)) for path in _installation(Path(folder), home)}
    installed = set(map(str, found))
    for program in (Path(name) for name in seen if os.path.dirname(name) not in installed):
        # A script that lies by itself can import its neighbours.
        found |= {program, *(program.parent.glob(f"*{program.suffix}") if program.suffix in _SCRIPTS else ())}
    return _usable(found, home)


def askgates_own() -> frozenset[Path]:
    """What it takes to run askgate's own code."""
    return needs_of([Path(sys.executable)], Path.home()) | {real(__file__).parents[2]}


def is_program(path: str | Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def editable_sources(parts: Iterable[Path]) -> Iterator[Path]:
    """The folders that the Python environments among these parts of toolchains import from in place."""
    libraries = sorted(part for part in parts if part.name == "lib")
    for packages in (folder for library in libraries for folder in library.glob("python3*/site-packages")):
        for file in (*packages.glob("*.pth"), *packages.glob("__editable__*.py")):
            with suppress(OSError):
                text = os.fsdecode(file.read_bytes())
                yield from map(Path, re.findall(r"(?m)^/.+", text))
                yield from (Path(package).parent for package in re.findall(r"': '(/[^']+)'", text))


def _started_by(program: str, home: Path) -> Iterator[str]:
    if os.path.islink(program):
        for folder in (parent := os.path.dirname(program), os.path.realpath(parent)):
            yield os.path.normpath(os.path.join(folder, os.readlink(program)))
        return
    with suppress(OSError), open(program, "rb", buffering=0) as file:
        if (start := file.read(2000)).startswith(b"#!"):
            for written in re.findall(_PATH_IN_SCRIPT, os.fsdecode(start).replace("\0", "")):
                yield os.path.normpath(re.sub(r"^[^/]+", lambda _: str(home), written))


def _installation(folder: Path, home: Path) -> list[Path]:
    """The parts of the installation that a folder of programs belongs to."""
    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    prefix = folder.parent if folder.name in _PROGRAM_FOLDERS else folder
    is_shared = real(prefix) in (real(home), real(home / ".local")) or len(prefix.parts) <= 2
    return [prefix / part for part in (_LIBRARIES if is_shared else _PARTS) if os.path.exists(f"{prefix}/{part}")]


def _usable(paths: Iterable[Path], home: Path) -> frozenset[Path]:
    """Those that exist, both as they are spelt and as they really lie. None may open the whole home folder."""
    whole = {real(home), *real(home).parents, *users_folders()}
    spellings = ((path, real(path)) for path in paths if os.path.exists(path))
    return frozenset(path for spelt, end in spellings if end not in whole for path in (spelt, end))


def link_into(new_home: Path, paths: Iterable[Path]) -> None:
    """Let a throw-away HOME lead to the toolchains in the real one, since programs look for their parts there."""
    home = Path.home()
    for path in sorted(paths):
        if home in path.parents and not os.path.lexists(link := new_home / path.relative_to(home)):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
