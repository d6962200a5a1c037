"""Keeping an agent from loading another version of the skill under test, which came with an input."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from askgate.harness.inputs import Project
from askgate.harness.plugins import Plugin, Skill, is_skill
from askgate.harness.runs.copying import Copier
from askgate.harness.sandbox.view import real
from askgate.harness.snapshots import is_record_of_evals


def keep_to_tested_skills(project: Project, plugins: Sequence[str], workspace: Path, copier: Copier) -> list[Path]:
    """Leaves a project's copy with the plugins' skills only as they are now. Returns the paths that it changed."""
    source, tested = real(project.source), [Plugin(real(path)) for path in plugins]
    parts = [part for plugin in tested for part in (*(skill.folder for skill in plugin.skills), *plugin.commands)]
    parts += [plugin.root for plugin in tested if is_skill(plugin.root)]
    own = {workspace / part.relative_to(source): part for part in map(real, parts) if source in part.parents}
    renewed = sorted(copy for copy in own if project.ref and real(copy.parent) == copy.parent)
    for copy in renewed:
        _remove(copy)
        copier.copy(own[copy], copy)
    names = {name for plugin in tested for name in plugin.skill_names}
    return [*renewed, *(remove_stand_ins(workspace, names, own) if names else ())]


def remove_stand_ins(copy: Path, names: Collection[str], kept: Collection[Path]) -> Iterator[Path]:
    """Removes the skills and commands of these names that an agent would load from a copied input, and records of
    their evals. Yields each. What lies in one of `kept` stays."""
    for top, folders, files in os.walk(copy):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        folder = Path(top)
        is_home = folder.parent.name.startswith(".") and folder.name in ("skills", "commands")
        for path in (folder / name for name in (*folders, *files)):
            called = {path.name.removesuffix(".md"), Skill(path).name} if is_home else set()
            is_stand_in = not called.isdisjoint(names) and not any(map(real(path).is_relative_to, kept))
            if is_stand_in or (path.name.removesuffix("-workspace") in names and is_record_of_evals(path)):
                _remove(path)
                yield path


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
