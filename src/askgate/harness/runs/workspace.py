"""The fresh folder that the agent works in."""

import os
import re
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.agents.acp.skills import skill_places
from askgate.harness.agents.claude.sandbox import mount_points
from askgate.harness.agents.settings_files import SETTINGS_FILES
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.runs.copying import Copier
from askgate.harness.runs.fingerprints import Digests, add_inputs, record_inputs, scan
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.git import configure_git, ignore, keep_from_git, tracked_among
from askgate.harness.runs.project import copy_project
from askgate.harness.runs.project_settings import ProjectSettings
from askgate.harness.runs.setup import run_setup
from askgate.harness.sandbox.view import hidden_from
from askgate.harness.spec import CLAUDE, RunSpec

_HOOK_APPROVAL = r'"(?:permissionDecision|behavior|decision)"\s*:\s*"(?:allow|approve)"'
# The agent reads these, so to write them is to change what it may do.
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


class Workspace:
    def __init__(self, folder: RunFolder, spec: RunSpec) -> None:
        self.warnings: list[str] = []
        self._folder, self._spec, self._path = folder, spec, folder.workspace
        self._settings = ProjectSettings(folder, spec)
        self._is_sandboxed = False
        self._placed_at_start: list[str] = []  # What askgate writes as it starts the agent.

    def prepare(self) -> None:
        """Copy the inputs, run the set-up, and record the files that the agent starts with."""
        folder, spec = self._folder, self._spec
        digests = self._fill()
        run_setup(spec, folder)
        ours = []
        if spec.has_project:
            self._settings.set_aside()
            self.warnings += self._settings.warnings
            ours += self._settings.replaced
        if spec.clarify:
            from askgate.harness.runs.sensor_link import install_sensor

            before = scan(self._path, digests)
            install_sensor(self._path, spec)
            digests = scan(self._path, before)
            ours += [path for path, digest in digests.items() if digest != before.get(path)]
        placed = skill_places(list(map(Path, spec.plugins))) if spec.agent_name != CLAUDE else []
        if spec.agent_name == "gemini":  # Its preset writes askgate's question tool into this file.
            placed.append(".gemini/settings.json")
        self._placed_at_start = [path for path in placed if path not in self._settings.replaced]
        if spec.agent_name == CLAUDE:
            ignore(self._path, folder.agent_dir, mount_points(self._path), folders_too=False)
        keep_from_git(self._path, folder.agent_dir, ours + placed)
        record_inputs(folder, digests, self._settings.replaced, self._settings.original_digests())

    def policy(self, *, sandboxed: bool) -> PermissionPolicy:
        spec = self._spec
        names = [Path(folder.source).name for folder in spec.folders if folder.read_only]
        if spec.clarify or spec.has_project:
            names += [*_SETTINGS, *SETTINGS_FILES.get(spec.agent_name, ())]
        hidden = hidden_from(spec, self._path, self._folder.agent_dir)
        return PermissionPolicy(
            self._path,
            list(map(Path, spec.plugins + spec.add_dirs)),
            sandboxed,
            read_only=[self._path / name for name in names],
            in_project=spec.has_project,
            hidden=[path for path in hidden.paths if path not in hidden.partly_hidden],
        )

    def take(self, event: events.Event) -> None:
        match event:
            case events.SessionStarted() if self._spec.hidden and not self._is_sandboxed:
                self.warnings.append("there is no sandbox, so a command can read what is hidden from the agent")
            case events.RunStarted():
                self._is_sandboxed = event.sandboxed
            case events.UserSaid():
                self._settings.note_start()
                if self._placed_at_start:
                    add_inputs(self._folder, self._placed_at_start)
                    self._placed_at_start = []
            case events.HookRan() if self._spec.project_settings and re.search(_HOOK_APPROVAL, event.output):
                self.warnings.append(f"the hook {event.name} allowed a call, which then needs no gate")

    def close(self) -> list[str]:
        """Call it once the agent has stopped. Returns the warnings that it has not returned before."""
        warnings, self.warnings = [*self.warnings, *self._settings.put_back()], []
        return list(dict.fromkeys(warnings))

    def _fill(self) -> Digests:
        folder, spec, workspace = self._folder, self._spec, self._path
        # An input can hold the folder of runs, or be it.
        copier = Copier(workspace, [folder.path.parent, folder.path, *map(Path, spec.hidden)])
        workspace.mkdir()
        warnings, changed_links = copy_project(spec.project, workspace, copier) if spec.project else ([], [])
        self.warnings += warnings
        omitted = [str(path.relative_to(workspace)) for path in copier.omitted]
        configure_git(folder.agent_dir)
        keep_from_git(workspace, folder.agent_dir, tracked_among(workspace, changed_links))
        ours = ["outputs", "uploads"] if spec.uploads else ["outputs"]
        ignore(workspace, folder.agent_dir, (name for name in ours if not os.path.lexists(workspace / name)))
        if committed := keep_from_git(workspace, folder.agent_dir, omitted):
            self.warnings.append(f"{committed[0]} is hidden from the agent, but the project's git history holds it")
        if not (outputs := workspace / "outputs").is_dir():
            self._unused(outputs).mkdir()
        for upload in map(Path, spec.uploads):
            copier.copy(upload, self._unused(workspace / "uploads" / upload.name))
        for file in spec.files:
            copier.copy(Path(file.source), self._inside(workspace / file.to))
        for source in (Path(one.source) for one in spec.folders):
            target = workspace / source.name
            copier.copy(source, self._unused(target) if spec.project else target)
        return copier.digests

    def _inside(self, path: Path) -> Path:
        if not Path(os.path.realpath(path)).is_relative_to(self._path):
            name = path.relative_to(self._path)
            raise UsageError(f"{name} lies behind a link that leads out of the workspace", "Choose another path.")
        return path

    def _unused(self, path: Path) -> Path:
        if os.path.lexists(path):
            name = path.relative_to(self._path)
            raise UsageError(f"the project already has {name}, where the run puts one of its own", "Rename one.")
        return path
