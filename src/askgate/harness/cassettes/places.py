"""This machine's paths, and the names that stand for them in a cassette."""

import os
import re
import shlex
import tempfile
from pathlib import Path

from askgate.harness.agents.claude.temporary import temporary_folder
from askgate.harness.spec import RunSpec
from askgate.support.posix import user_id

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
        self._names = {
            spelling: name
            for name, path in reversed(self._paths.items())
            for spelling in (path, path.replace(" ", "\\ "), os.path.realpath(path) if path[0] == "/" else path)
        }
        paths = sorted(self._names, key=len, reverse=True)
        self._any_path = re.compile(
            "|".join(rf"(?<![\w.@]){re.escape(path)}(?![\w-])" if path[0] == "/" else re.escape(path) for path in paths)
        )
        self._any_name = re.compile("(?:" + "|".join(map(re.escape, self._paths)) + r")(?!\w|-slug)")

    def hide(self, text: str) -> str:
        return self._any_path.sub(lambda found: self._names[found[0]], text) if self._paths else text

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
