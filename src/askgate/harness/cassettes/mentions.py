"""Which of a plugin's files a command, script or config file refers to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

_WORD = re.compile(r"[\w.-]*\w")
_IMPORT = re.compile(r"\b(?:import|from|require|require_relative|use)\b|\s-m\s")
_LAST_SEGMENT = re.compile(r"""["'/]([\w.-]+)(?=["'\s);]|/["'*$\s{]|$)""")
_MODULE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".lua")
_PACKAGE_FILES = ("__init__", "__main__", "index")


class Mentions:
    def __init__(self, names: Sequence[str]) -> None:
        # The keys are the last segments of the paths.
        self._files: dict[str, set[str]] = defaultdict(set)
        self._modules: dict[str, set[str]] = defaultdict(set)
        self._folders: dict[str, set[str]] = defaultdict(set)
        for path in map(PurePosixPath, names):
            self._files[path.name].add(str(path))
            if path.suffix in _MODULE_SUFFIXES:
                self._modules[path.parent.name if path.stem in _PACKAGE_FILES else path.stem].add(str(path))
            for folder in path.parents[:-1]:
                self._folders[folder.name].add(f"{folder}/")
        self._several_words = [last for last in self._files if not _WORD.fullmatch(last)]

    def files_in(self, text: str) -> Iterator[str]:
        """The files that the text names. Of several with one name, those with the most of their path in the text."""
        words = {*_WORD.findall(text), *(last for last in self._several_words if last in text)}
        for last in words & self._files.keys():
            depths = {name: _segments_in(name, text) for name in self._files[last]}
            deepest = max(depths.values())
            yield from (name for name, depth in depths.items() if depth == deepest or name in text)

    def parts_in(self, script: str) -> set[str]:
        """Those files, the modules that the script may import, and the folders and modules that end a path in it."""
        found = set(self.files_in(script))
        for line in filter(_IMPORT.search, script.split("\n")):
            for word in re.findall(r"[\w-]+", line):
                found.update(self._modules.get(word, ()))
        for segment in set(_LAST_SEGMENT.findall(script)):
            found.update(self._folders.get(segment, ()), self._modules.get(segment, ()))
        return found


def _segments_in(name: str, text: str) -> int:
    segments = name.split("/")
    return sum("/".join(segments[start:]) in text for start in range(len(segments)))
