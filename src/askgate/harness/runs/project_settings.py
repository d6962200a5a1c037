"""Setting a project's agent settings aside for a run, and putting them back after it.

Agents load these files together with the project's guides and skills, and have no flag to load only the latter.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness.agents.settings_files import (
    FIRST_ENV_FILE,
    SETTINGS_FILES,
    AllowedKeys,
    WholeFile,
    split_settings,
)
from askgate.harness.runs.fingerprints import fingerprint_files
from askgate.harness.runs.folder import RunFolder
from askgate.harness.spec import CLAUDE, RunSpec
from askgate.support.files import read_text
from askgate.support.front_matter import SKILL_FILE, split_front_matter
from askgate.support.json_text import json_line, read_json_object

_WITH_FRONT_MATTER = (f".claude/skills/*/{SKILL_FILE}", ".claude/commands/**/*.md", ".claude/agents/**/*.md")
_HOOKS_ENTRY = r"""(?m)^["']?hooks["']?[ \t]*:.*\n(?:(?:[ \t#-].*)?\n)*"""


class ProjectSettings:
    def __init__(self, folder: RunFolder, spec: RunSpec) -> None:
        self.warnings: list[str] = []
        self.replaced: list[str] = []  # Paths from the workspace.
        self._workspace, self._spec = folder.workspace, spec
        self._originals = folder.agent_dir / "project-settings"
        self._at_start: dict[str, object] | None = None

    def set_aside(self) -> None:
        spec = self._spec
        for name, rule in SETTINGS_FILES.get(spec.agent_name, {}).items():
            if (self._workspace / name).exists():
                self._limit(name, rule)
        if spec.agent_name == CLAUDE and not spec.project_settings:
            for file in [file for pattern in _WITH_FRONT_MATTER for file in self._workspace.glob(pattern)]:
                self._remove_hooks(file)
        if (first := FIRST_ENV_FILE.get(spec.agent_name)) and (self._workspace / ".env").is_file():
            self._replace(first, "")
        if spec.agent_cmd:
            self.warnings.append("askgate does not know this agent's settings files, so a project's own may load")
        elif spec.project_settings and spec.agent != CLAUDE:
            self.warnings.append(f"the project's hooks can allow calls with no gate, and {spec.agent} does not tell")

    def original_digests(self) -> dict[str, str]:
        return fingerprint_files(self._originals)

    def note_start(self) -> None:
        """Notes the settings' state. Call it once askgate and the agent's preset have written their own."""
        if self._at_start is None:
            self._at_start = {name: self._state(name) for name in self.replaced}

    def put_back(self) -> Iterator[str]:
        """Restores the project's settings. Yields a warning for each file that stays as the agent left it."""
        self.note_start()
        at_start, self._at_start = self._at_start or {}, {}
        for name, state in at_start.items():
            path, original = self._workspace / name, self._originals / name
            if not self._is_inside(path.parent) or self._state(name) != state:
                yield f"the agent changed {name}, which git overlooks in this run; the project's own is {original}"
                continue
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            if os.path.lexists(original):
                path.parent.mkdir(parents=True, exist_ok=True)
                original.rename(path)

    def _limit(self, name: str, rule: AllowedKeys | WholeFile) -> None:
        requested = self._spec.project_settings
        if isinstance(rule, WholeFile) and rule.on_request and requested:
            return
        if isinstance(rule, WholeFile) or (settings := read_json_object(self._workspace / name)) is None:
            self._replace(name, None)
            left_out = name if isinstance(rule, WholeFile) else f"{name}, which is not a plain JSON object"
        else:
            kept, dropped = split_settings(settings, rule, requested=requested)
            if not dropped:
                return
            self._replace(name, json_line(kept))
            left_out = f"{', '.join(dropped)} in {name}"
        if requested:
            self.warnings.append(f"not loaded, even with `project_settings`: {left_out}")

    def _remove_hooks(self, file: Path) -> None:
        """Sets aside the hooks in the front matter of a skill, a command or a sub-agent."""
        try:
            block, body = split_front_matter(read_text(file))
        except UsageError:
            return
        if block and (rest := re.sub(_HOOKS_ENTRY, "", block)) != block:
            self._replace(str(file.relative_to(self._workspace)), f"---\n{rest}---\n{body}")

    def _replace(self, name: str, text: str | None) -> None:
        path = self._workspace / name
        if not self._is_inside(path.parent):
            raise UsageError(f"{path.parent} is a link that leads out of the workspace", "Have the set-up copy it.")
        name = os.path.relpath(Path(os.path.realpath(path.parent), path.name), self._workspace)
        if os.path.lexists(path):
            (self._originals / name).parent.mkdir(parents=True, exist_ok=True)
            path.rename(self._originals / name)
        if text is not None:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        if name not in self.replaced:
            self.replaced.append(name)

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._workspace)

    def _state(self, name: str) -> object:
        path = self._workspace / name
        if path.is_symlink():
            return path.readlink()
        return path.read_bytes() if path.is_file() else fingerprint_files(path)
