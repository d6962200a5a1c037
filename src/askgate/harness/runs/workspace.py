"""The fresh folder that the agent works in."""

import os
import re
from pathlib import Path

from askgate.errors import UsageError
from askgate.harness import events
from askgate.harness.agents.claude.sandbox import mount_points
from askgate.harness.agents.settings_files import SETTINGS_FILES
from askgate.harness.deciders.policy import PermissionPolicy
from askgate.harness.runs.copying import Copier
from askgate.harness.runs.fingerprints import add_inputs, record_inputs, scan
from askgate.harness.runs.folder import RunFolder
from askgate.harness.runs.git import configure_git, forget, ignore, keep_from_git
from askgate.harness.runs.hiding import carried_tests, programs_for, records_in_project, view_of
from askgate.harness.runs.project import copy_project, detach_repositories
from askgate.harness.runs.project_settings import ProjectSettings
from askgate.harness.runs.setup import run_setup
from askgate.harness.runs.stand_ins import keep_to_tested_skills
from askgate.harness.sandbox.confinement import why_no_sandbox
from askgate.harness.sandbox.toolchains import link_into
from askgate.harness.sandbox.variables import link_programs
from askgate.harness.sandbox.view import View
from askgate.harness.spec import CLAUDE, RunSpec

_HOOK_APPROVAL = r'"(?:permissionDecision|behavior|decision)"\s*:\s*"(?:allow|approve)"'
_NOT_FOUND = r"No such file|not found|not permitted|Permission denied"
# The agent reads these, so to write them is to change what it may do.
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


class Workspace:
    def __init__(self, folder: RunFolder, spec: RunSpec) -> None:
        self.warnings: list[str] = []
        self.view = View()
        self._folder, self._spec, self._path = folder, spec, folder.workspace
        self._settings = ProjectSettings(folder, spec)
        self._commands: dict[str, str] = {}  # By the id of their call.
        self._placed_at_start: list[str] = []  # What askgate writes as it starts the agent.

    def prepare(self) -> None:
        """Copy the inputs, run the set-up, and record the files that the agent starts with."""
        folder, spec = self._folder, self._spec
        self._fill()
        link_programs(spec, self._path, folder.agent_dir)
        run_setup(spec, folder)
        digests, ours = scan(self._path, {}), []
        if spec.has_project:
            self._settings.set_aside()
            self.warnings += self._settings.warnings
            ours += self._settings.replaced
        if spec.clarify:
            from askgate.harness.runs.sensor_link import install_sensor

            before = digests
            install_sensor(self._path, spec)
            digests = scan(self._path, before)
            ours += [path for path, digest in digests.items() if digest != before.get(path)]
        placed = []
        if spec.agent_name != CLAUDE:
            from askgate.harness.agents.acp.skills import skill_places

            placed += skill_places(list(map(Path, spec.plugins)))
        if spec.agent_name == "gemini":  # Its preset writes askgate's question tool into this file.
            placed.append(".gemini/settings.json")
        self._placed_at_start = [path for path in placed if path not in self._settings.replaced]
        if spec.agent_name == CLAUDE:
            ignore(self._path, folder.agent_dir, mount_points(self._path), folders_too=False)
        keep_from_git(self._path, folder.agent_dir, ours + placed)
        record_inputs(folder, digests, self._settings.replaced, self._settings.original_digests())
        self.view = view_of(spec, folder)
        link_into(folder.agent_dir / "home", programs_for(spec, folder))

    def policy(self, *, sandboxed: bool) -> PermissionPolicy:
        spec = self._spec
        names = [Path(folder.source).name for folder in spec.folders if folder.read_only]
        if spec.clarify or spec.has_project:
            names += [*_SETTINGS, *SETTINGS_FILES.get(spec.agent_name, ())]
        return PermissionPolicy(
            self._path,
            list(map(Path, spec.plugins + spec.add_dirs)),
            sandboxed,
            read_only=[self._path / name for name in names],
            in_project=spec.has_project,
            view=self.view,
        )

    def take(self, event: events.Event) -> None:
        match event:
            case events.ToolCalled(name="Bash" | "Read"):
                self._commands[event.id] = str(event.input.get("command") or repr(event.input.get("file_path")))
            case events.ToolReturned() if (command := self._commands.pop(event.id, None)) is not None:
                failed = event.is_error or re.search(_NOT_FOUND, event.text)
                if failed and (reason := self.view.explain_failure(f"{event.text}\n{command}")):
                    self.warnings.append(reason)
            case events.SessionStarted() if self._spec.hidden and self._spec.allow_unsandboxed and why_no_sandbox():
                self.warnings.append("there is no sandbox, so a command can read what is hidden from the agent")
            case events.UserSaid():
                self._settings.note_start()
                if self._placed_at_start:
                    add_inputs(self._folder, self._placed_at_start)
                    self._placed_at_start = []
            case events.HookRan() if self._spec.project_settings and re.search(_HOOK_APPROVAL, event.output):
                self.warnings.append(f"the hook {event.name} allowed a call, which then needs no gate")

    def close(self) -> list[str]:
        """Restores the settings once the agent has stopped, and returns the warnings that are new."""
        warnings, self.warnings = [*self.warnings, *self._settings.put_back()], []
        return list(dict.fromkeys(warnings))

    def _fill(self) -> None:
        folder, spec, workspace = self._folder, self._spec, self._path
        left_out = [folder.path.parent, folder.path, *map(Path, spec.hidden)]  # An input can hold the folder of runs.
        copier = Copier(
            workspace, [*left_out, *carried_tests(spec), *records_in_project(spec)], map(Path, spec.add_dirs)
        )
        workspace.mkdir()
        configure_git(folder.agent_dir)
        changed: list[Path] = []
        if spec.project:
            self.warnings += copy_project(spec.project, workspace, copier)
            detach_repositories(workspace, copier)
            if not spec.project.snapshot:  # An eval has seen to it, for each variant.
                changed = keep_to_tested_skills(spec.project, spec.plugins, workspace, copier)
        self._keep_from_git(copier)
        if not (outputs := workspace / "outputs").is_dir():
            self._unused(outputs).mkdir()
        for upload in map(Path, spec.uploads):
            copier.copy(upload, self._unused(workspace / "uploads" / upload.name))
        for file in spec.files:
            copier.copy(Path(file.source), self._inside(workspace / file.to))
        for copied in spec.folders:
            target = workspace / Path(copied.source).name
            copier.copy(Path(copied.snapshot or copied.source), self._unused(target) if spec.project else target)
        detach_repositories(workspace, copier)
        forget(workspace, copier.omitted)
        if changed:  # Only now, since git forgets no file that it overlooks.
            keep_from_git(workspace, folder.agent_dir, [str(path.relative_to(workspace)) for path in changed])
        self.warnings += copier.finish()

    def _keep_from_git(self, copier: Copier) -> None:
        """Have git overlook how the copy differs from the project, and the folders that the run adds."""
        workspace, private_dir = self._path, self._folder.agent_dir
        changed, omitted = (
            [str(path.relative_to(workspace)) for path in paths] for paths in (copier.changed_links, copier.omitted)
        )
        keep_from_git(workspace, private_dir, changed)
        ours = ["outputs", "uploads"] if self._spec.uploads else ["outputs"]
        ignore(workspace, private_dir, (name for name in ours if not os.path.lexists(workspace / name)))
        ignore(workspace, private_dir, omitted)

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
