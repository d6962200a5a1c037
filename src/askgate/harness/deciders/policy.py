"""The permission policy: what is allowed without asking anyone."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from askgate.gates.labels import fold
from askgate.gates.patterns import READING_TOOLS, WRITING_TOOLS
from askgate.gates.types import Json, PermissionGate
from askgate.harness.sandbox.view import Bar, View

# In a project, these can name programs that the agent or its git then starts outside the sandbox.
_CONFIGURATION = r"(?i)(?:^|/)(?:\.git|\.claude/(?:skills|agents|commands))(?:/|$)"


class PermissionPolicy(NamedTuple):
    workspace: Path
    skills: Sequence[Path]
    sandboxed: bool
    read_only: Sequence[Path] = ()  # Places inside the workspace.
    in_project: bool = False
    view: View = View()
    mocked_tools: Sequence[str] = ()
    is_off: bool = False  # It then allows nothing.

    def allows(self, gate: PermissionGate) -> bool:
        if gate.reason or self.is_off:
            return False
        if gate.tool == "Skill" or gate.tool in self.mocked_tools:
            return True
        if gate.tool == "Bash":
            return self.sandboxed
        if gate.tool in READING_TOOLS:
            path = gate.input.get(READING_TOOLS[gate.tool]) or "."
            if gate.tool == "Glob" and isinstance(path, str):  # Its pattern can leave the folder too.
                pattern = str(gate.input.get("pattern"))
                if ".." in pattern or "{/" in pattern or ",/" in pattern or pattern.startswith("~"):
                    return False
                path = os.path.join(path, pattern)
            return self._inside(path, [self.workspace, *self.skills]) and not self._is_hidden(str(path))
        if gate.tool in WRITING_TOOLS:
            path = gate.input.get(WRITING_TOOLS[gate.tool])
            writable = self._inside(path, [self.workspace]) and not self._touches(path, self.read_only)
            return writable and not (self.in_project and self._is_configuration(str(path)))
        return False

    def bar_to(self, tool: str, tool_input: Json) -> Bar | None:
        return self.view.bar_to(tool, tool_input, self.workspace)

    def _is_hidden(self, path: str) -> bool:
        inside_skills = [place for place in self.view.withheld if self._inside(str(place), self.skills)]
        inside_skills = [place for place in inside_skills if not self.workspace.is_relative_to(place)]
        return self.view.hides(self.workspace / path) or self._touches(path, inside_skills)

    def _is_configuration(self, path: str) -> bool:
        spellings = (os.path.abspath(self.workspace / path), os.path.realpath(self.workspace / path))
        return any(re.search(_CONFIGURATION, os.path.relpath(spelt, self.workspace)) for spelt in spellings)

    def _touches(self, path: object, protected: Sequence[Path]) -> bool:
        """Whether the path is in one of these. On macOS, case and Unicode form usually make no other file."""
        spelt = fold if sys.platform == "darwin" else str
        resolved = Path(spelt(os.path.realpath(self.workspace / str(path))))
        return any(resolved.is_relative_to(spelt(os.path.realpath(place))) for place in protected)

    def _inside(self, path: object, roots: Sequence[Path]) -> bool:
        if not isinstance(path, str) or "\0" in path or path.startswith("~"):
            return False
        resolved = Path(os.path.realpath(self.workspace / path))
        return any(resolved.is_relative_to(os.path.realpath(root)) for root in roots)
