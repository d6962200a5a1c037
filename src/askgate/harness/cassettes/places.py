"""This machine's paths, and the names that stand for them in a cassette."""

import os
import re
import shlex
import tempfile
from functools import lru_cache, partial
from pathlib import Path
from unicodedata import normalize

from askgate.harness.agents.claude.sandbox import temporary_folder
from askgate.harness.spec import RunSpec
from askgate.support.posix import user_id
from askgate.support.spellings import however_escaped

_UP_TO_AN_OPEN_QUOTE = re.compile(r"""\A(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")*+""", re.DOTALL)


class Places:
    def __init__(self, spec: RunSpec, project: Path | None, run: Path | None = None) -> None:
        """`project` is the scenario's folder, and `run` the run's, once there is one."""
        self._paths = {}
        self._recorded_commands: dict[str, str] = {}  # By their restored form.
        if run:  # The agent names its own folders after the workspace, with dashes.
            self._paths = {"/@run": str(run), "@run-slug": re.sub(r"[^A-Za-z0-9]", "-", str(run))}
            self._paths["/@tmp"] = str(temporary := temporary_folder(run))
            self._paths["/@agent-tmp"] = str(temporary / f"claude-{user_id()}")
        self._paths |= {f"/@skill{number}": plugin for number, plugin in enumerate(spec.plugins, 1)}
        if project and str(project) not in ("/", tempfile.gettempdir()):
            self._paths["/@project"] = str(project)
        if len(home := os.path.expanduser("~").rstrip("/")) > 1:
            self._paths["/@home"] = home
        names = {
            spelling: name
            for name, path in reversed(self._paths.items())
            for found in (path, os.path.realpath(path) if path[0] == "/" else path)
            for spelling in (found, normalize("NFC", found), normalize("NFD", found))
        }
        self._names = sorted(names.items(), key=lambda pair: len(pair[0]), reverse=True)
        self._any_name = re.compile("(?:" + "|".join(map(re.escape, self._paths)) + r")(?!\w|-slug)")

    def hide(self, text: str) -> str:
        """The text with names for the paths, however they are quoted or escaped."""
        for path, name in self._names:
            if _longest_word(path) in text:
                text = _spellings(path).sub(partial(_name_in_place, name), text)
        return text

    def restore(self, text: str) -> str:
        return self._any_name.sub(lambda found: self._paths[found[0]], text) if self._paths else text

    def restore_command(self, command: str) -> str:
        """As `restore`, in a shell command: this machine's path may need quotes that the recorded one did not."""

        def quoted(found: re.Match[str]) -> str:
            path = self._paths[found[0]]
            open_quote = _UP_TO_AN_OPEN_QUOTE.sub("", command[: found.start()])[:1]
            if open_quote == "'":
                return path.replace("'", "'\\''")
            return re.sub(r'[\\"$`]', r"\\\g<0>", path) if open_quote else shlex.quote(path)

        restored = self._any_name.sub(quoted, command)
        if restored != self.restore(command):
            self._recorded_commands[restored] = command
        return restored

    def without_added_quotes(self, text: str) -> str:
        """A command to which `restore_command` added quotes, as it was recorded. No rule or assertion expects them."""
        return self._recorded_commands.get(text, text)


@lru_cache
def _longest_word(path: str) -> str:
    return str(max(re.findall("[A-Za-z0-9]*", path), key=len))


@lru_cache
def _spellings(path: str) -> re.Pattern[str]:
    if path[0] != "/":
        return re.compile(re.escape(path))
    slash = however_escaped("/")
    folders = f"""['"]?{slash}['"]?""".join(map(however_escaped, path[1:].split("/")))
    return re.compile(rf"""(?:(?<![\w.@])|(?<=\\[nt])|(?<=%[23]\w)){slash}['"]?{folders}(?![\w-])(?P<next>['"]?)""")


def _name_in_place(name: str, found: re.Match[str]) -> str:
    """A quote that opens or closes inside the path, as in `/home/"my files"`, must not be left without its partner."""
    following = found.groupdict().get("next", "")
    quotes = re.findall(r"""(?<=/)['"]|['"](?=/)""", found[0])
    unpaired = quotes[-1] if len(quotes) % 2 else ""
    return name if unpaired == following else name + unpaired + following
