"""Which of a case's inputs are the files of the skill under test. Those belong to a variant, and not to the case."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from askgate.harness.cases.importers.json_cases import without_input_files
from askgate.harness.cases.scenario import Case
from askgate.harness.plugins import Plugin, is_skill
from askgate.harness.sandbox.view import real
from askgate.harness.snapshots import is_in_no_snapshot
from askgate.harness.spec import RunSpec
from askgate.support.front_matter import SKILL_FILE
from askgate.support.redaction import is_secrets_file

_PARTS = (SKILL_FILE, "references", "reference", "scripts", "assets", "templates", "hooks", ".claude-plugin")
_OF_TESTS = re.compile(r"(evals?|tests?)([-_].*|data)?|scenarios|e2e|files|fixtures", re.IGNORECASE)


class OwnFiles:
    """The files of a case's subjects, without their tests and fixtures.

    That is all of a skill's folder. Of a plugin, or a skill that holds the case's project, it is only the usual parts.
    """

    def __init__(self, case: Case) -> None:
        self._case, self._spec = case, case.scenario.spec

    @cached_property
    def subjects(self) -> dict[Path, str]:
        """The subject that each of these files and folders belongs to."""
        project = real(self._spec.project.source) if self._spec.project else None
        return {place: subject for subject in self._case.subjects for place in _places(real(subject), project)}

    @property
    def are_in_a_commit(self) -> bool:
        """Whether the case's project is a commit, which would bring its own version of these files."""
        project = self._spec.project
        return bool(project and project.ref and any(real(project.source) in place.parents for place in self.subjects))

    @cached_property
    def _tests(self) -> set[Path]:
        return {*map(real, self._spec.hidden), real(os.path.dirname(self._case.origin))}

    def place_of(self, source: str | Path) -> tuple[str, Path] | None:
        """The subject that a file or folder is a part of, and the path from there. None if it is the case's."""
        for path in (Path(source), real(Path(source).parent) / Path(source).name, real(source)):
            for place, subject in self.subjects.items():
                steps = (step for step in (path, *path.parents) if place in step.parents)
                if path.is_relative_to(place) and not any(map(self.is_the_cases, steps)):
                    return subject, path.relative_to(real(subject))
        return None

    def is_the_cases(self, path: Path) -> bool:
        """Whether a file or folder in a subject is no part of it, as a folder of tests is."""
        if path.is_dir() and not is_skill(path) and (path in self._tests or _OF_TESTS.fullmatch(path.name)):
            return True
        return is_in_no_snapshot(path) or (path.is_file() and (path in self._tests or is_secrets_file(path)))

    @property
    def entries(self) -> list[Path]:
        """The files and folders that a copy of what lies around the subjects must lack, to hold none of them."""
        below = (path for place in self.subjects for path in (place.iterdir() if place.is_dir() else [place]))
        return [path for path in below if not (path.is_symlink() or self.is_the_cases(path))]


def _places(root: Path, project: Path | None) -> list[Path]:
    is_in_project = project in root.parents
    if is_in_project or (is_skill(root) and not (project and project.is_relative_to(root))):
        return [root]
    plugin = Plugin(root)
    skills = [skill.folder for skill in plugin.skills if skill.folder != root]
    return [*(root / part for part in _PARTS), *skills, *plugin.commands, *plugin.agents]


def with_inputs(spec: RunSpec, source_of: Callable[[str], str | None]) -> RunSpec:
    """The run with its inputs from other places. One without a place is left out, also from the prompt's list."""
    lost = [file.to for file in spec.files if not source_of(file.source)]
    return replace(
        spec,
        prompt=without_input_files(spec.prompt, lost),
        files=[replace(file, source=source) for file in spec.files if (source := source_of(file.source))],
        folders=[replace(folder, source=source) for folder in spec.folders if (source := source_of(folder.source))],
        uploads=list(filter(None, map(source_of, spec.uploads))),
        add_dirs=list(filter(None, map(source_of, spec.add_dirs))),
    )


def copied_paths(spec: RunSpec) -> list[str]:
    """The files and folders that a workspace gets, other than its project."""
    return [*spec.uploads, *(file.source for file in spec.files), *(folder.source for folder in spec.folders)]
