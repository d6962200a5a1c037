"""askgate's hooks in TOML and YAML files.

Lines are added and removed as text, since a round trip through a parser moves comments. The result is
parsed to prove that nothing else changed.
"""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from askgate.errors import UsageError
from askgate.sensor.install.pieces import Piece, is_our_command
from askgate.support.yaml_nodes import parse_yaml

_TOML_TABLE = re.compile(r"(?:^\n)?^[ \t]*\[\[hooks\]\].*\n(?:[ \t]*\w+[ \t]*=.*(?:\n|\Z))+", re.MULTILINE)
_REPOS = re.compile(r"^repos:[ \t]*(\[\][ \t]*)?(#.*)?(?:\n|\Z)", re.MULTILINE)
_BEGIN, _END = "# askgate:hook", "# /askgate:hook"
_PRE_COMMIT_BLOCK = re.compile(rf"^ *{_BEGIN}\n(?s:.*?)^ *{_END}(?:\n|\Z)", re.MULTILINE)
_PRE_COMMIT = """\
- repo: local
  hooks:
    - id: askgate-clarify-gate
      name: open questions (only a warning)
      entry: {entry}
      language: system
      always_run: true
      pass_filenames: false
      verbose: true
"""


class TomlHooks(Piece):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.tables: list[dict[str, str]] = []

    def add(self, text: str) -> str:
        if self._split(text)[1] == self.tables:
            return text
        edited = self.remove(text)
        for table in self.tables:
            rows = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
            edited = (edited and edited.removesuffix("\n") + "\n\n") + f"[[hooks]]\n{rows}"
        return self._verified(text, edited, self.tables)

    def remove(self, text: str) -> str:
        edited = _TOML_TABLE.sub(lambda table: "" if is_our_command(table[0]) else table[0], text)
        return self._verified(text, edited, [])

    def _split(self, text: str) -> tuple[dict[str, Any], list[object]]:
        """The user's settings, and our hooks."""
        try:
            data = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{self.path}: invalid TOML: {error}", "Mend the file.") from None
        hooks = data.get("hooks", [])
        if not isinstance(hooks, list):
            return data, []
        ours = [hook for hook in hooks if isinstance(hook, dict) and is_our_command(hook.get("command"))]
        return data | {"hooks": [hook for hook in hooks if hook not in ours]}, list(ours)

    def _verified(self, text: str, edited: str, ours: list[dict[str, str]]) -> str:
        theirs, _ = self._split(text)
        try:
            if self._split(edited) == (theirs, ours):
                return edited
        except UsageError:
            pass
        raise UsageError(f"{self.path}: `hooks` is not a series of plain `[[hooks]]` tables", "Write it so.")


class PreCommitHook(Piece):
    def __init__(self, path: Path, entry: str) -> None:
        super().__init__(path)
        self._entry = entry

    def add(self, text: str) -> str:
        edited = _PRE_COMMIT_BLOCK.sub("", text)
        if "repos" not in self._read(edited):
            edited = (edited and edited.removesuffix("\n") + "\n") + "repos:\n"
        if repos := _REPOS.search(edited):
            item = re.match(r"(?: *(?:#.*)?\n)*( *)-", edited[repos.end() :])
            lines = [_BEGIN, *_PRE_COMMIT.format(entry=json.dumps(self._entry)).splitlines(), _END]
            block = "".join(f"{item[1] if item else '  '}{line}\n" for line in lines)
            old = _PRE_COMMIT_BLOCK.search(text)
            if old:
                edited = text[: old.start()] + block + text[old.end() :]
            else:
                heading = repos[0].removesuffix("\n")
                if repos[1]:  # It was `repos: []`.
                    heading = heading.replace(" []", "", 1)
                edited = f"{edited[: repos.start()]}{heading}\n{block}{edited[repos.end() :]}"
        if not repos or self._without_our_repo(edited) != self._without_our_repo(text):
            raise UsageError(f"{self.path}: `repos` is not a plain list", "Write one entry under another.")
        return edited

    def remove(self, text: str) -> str:
        edited = _PRE_COMMIT_BLOCK.sub("", text)
        if edited == text:
            return text
        if self._without_our_repo(edited) != self._without_our_repo(text):
            raise UsageError(f"{self.path}: other hooks are mixed in with askgate's", "Move them out.")
        if self._read(edited).get("repos"):
            return edited
        return "" if edited == "repos:\n" else re.sub("(?m)^repos:", "repos: []", edited, count=1)

    def _read(self, text: str) -> dict[str, Any]:
        data = parse_yaml(text, str(self.path)).plain() or {}
        if not isinstance(data, dict) or not isinstance(data.get("repos") or [], list):
            raise UsageError(f"{self.path} is not a map with a list of `repos`", "Mend the file.")
        return data

    def _without_our_repo(self, text: str) -> dict[str, Any]:
        data = self._read(text)
        return data | {"repos": [repo for repo in data.get("repos") or [] if not _is_our_repo(repo)]}


def _is_our_repo(repo: object) -> bool:
    hooks = repo.get("hooks") if isinstance(repo, dict) else None
    return isinstance(hooks, list) and all(is_our_command(str(hook)) for hook in hooks) and bool(hooks)
