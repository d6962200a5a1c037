"""A skill's instructions, and its cases as they run on other versions of them. The author's files are only read."""

import os
import re
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from askgate.errors import UsageError
from askgate.harness.authoring.subject import choose_skill, without_private_files
from askgate.harness.cases.scenario import Case
from askgate.harness.plugins import Skill, is_plugin
from askgate.harness.runs.pruning import remove_folder
from askgate.harness.sandbox.view import real
from askgate.harness.snapshots import Snapshot
from askgate.harness.suites.digests import given_paths
from askgate.harness.suites.freezing import Freezer
from askgate.harness.suites.planning import EvalOptions
from askgate.harness.suites.plugin_copies import PluginCopy, Version
from askgate.harness.suites.results import VariantLabel
from askgate.harness.suites.variants import with_copy
from askgate.support.files import read_text
from askgate.support.front_matter import SKILL_FILE
from askgate.support.text import count, one_line

Texts = Mapping[str, str]  # By a file's name in the skill's folder.

ORIGINAL = VariantLabel("original", is_baseline=True)
INCLUDED = re.compile(r"!`[^`]+`|```!.*?```|(?<!\S)@\S+", re.DOTALL)  # The agent expands these as it loads a skill.


class SkillVersion(NamedTuple):
    """All of a skill's instructions, under a name that no other version has."""

    label: VariantLabel
    texts: Texts

    def changed(self, name: str, texts: Texts) -> "SkillVersion":
        return SkillVersion(VariantLabel(name, ORIGINAL.name), {**self.texts, **texts})


def skill_under_test(cases: Sequence[Case], paths: Sequence[Path], name: str | None) -> Skill:
    """The skill of the plugin among `paths`, or else of the one that the cases run on."""
    plugins = {real(path) for path in paths if is_plugin(path)}
    plugins = plugins or {real(plugin) for case in cases for plugin in case.subjects}
    if len(plugins) == 1:
        return choose_skill(plugins.pop(), name)
    if not plugins:
        raise UsageError("no skill was found for these cases", "Put the suite in the skill's folder, or add --plugin.")
    listed = one_line(", ".join(sorted(map(os.path.relpath, plugins))), 600)
    raise UsageError(f"the cases run on {count(len(plugins), 'plugin')}", f"Add the folder of one of them: {listed}")


class Versions:
    """The cases that run on a skill, and a snapshot of each version that they are wanted on."""

    def __init__(self, skill: Skill, cases: Sequence[Case], options: EvalOptions) -> None:
        """`cases` are from an eval's plan, and so have snapshots."""
        self.skill = skill
        self.cases = [case for case in cases if self._plugins_in(case)]
        if not self.cases:
            raise UsageError(f"no case runs on {skill.folder}", f"Write some with: askgate draft {skill.folder}")
        self._freezer = Freezer(cases, options.runs_root)
        self._root = real(tempfile.mkdtemp(prefix="askgate-versions-"))
        weakref.finalize(self, remove_folder, self._root)
        hidden = {real(path) for case in cases for path in case.scenario.spec.hidden}
        plugins = dict.fromkeys(plugin for case in self.cases for plugin in self._plugins_in(case))
        # A version is written into these copies just before its snapshot is taken.
        self._copies = {plugin: self._root / str(number) / plugin.name for number, plugin in enumerate(plugins)}
        for plugin, copy in self._copies.items():
            PluginCopy(plugin, Version(), copy, hidden)
        self._frozen: dict[tuple[VariantLabel, str], Case] = {}
        self.original = SkillVersion(ORIGINAL, self._instructions())
        for case in self.cases:
            self.case_on(case, self.original)

    @property
    def files(self) -> Snapshot:
        """The skill's folder, as the agent gets it."""
        case = self.cases[0]
        plugin = next(plugin for plugin in case.subjects if self.skill.folder.is_relative_to(real(plugin)))
        folder = Path(case.plugin_snapshots[plugin], self.skill.folder.relative_to(real(plugin)))
        return Snapshot(folder, follow_links=True)

    def case_on(self, case: Case, version: SkillVersion) -> Case:
        if (version.label, case.name) not in self._frozen:
            self._write(version.texts)
            cell = with_copy(case, self._counterpart, "")
            frozen = self._freezer.freeze(case, {ORIGINAL: cell, version.label: cell})[version.label].case
            assert frozen
            self._frozen[version.label, case.name] = frozen
        return self._frozen[version.label, case.name]

    def _plugins_in(self, case: Case) -> list[Path]:
        return [plugin for plugin in map(real, case.subjects) if self.skill.folder.is_relative_to(plugin)]

    def _counterpart(self, plugin: Path) -> tuple[Path, Version]:
        copy = self._copies.get(real(plugin))
        return (copy, Version(copy, real(plugin), is_commit=True)) if copy else (plugin, Version())

    def _instructions(self) -> Texts:
        """The skill's Markdown, with SKILL.md first. What a case is given is none of it."""
        inputs = [real(path) for case in self.cases for path in given_paths(case)]
        inputs = [path for path in inputs if not real(self.skill.folder).is_relative_to(path)]
        names = [
            name
            for name in without_private_files(self.skill, self.files.names)
            if name.lower().endswith(".md")
            and "node_modules/" not in name
            and not any(map(real(self.skill.folder / name).is_relative_to, inputs))
            and all(real(place.parent).is_relative_to(self._root) for place in self._places(name))
        ]
        if SKILL_FILE not in names:
            message = f"{self.skill.file} is a link out of its plugin, or is hidden from the agent"
            raise UsageError(message, "Name the folder that holds the file itself.")
        return {name: read_text(self.skill.folder / name) for name in sorted(names, key=SKILL_FILE.__ne__)}

    def _places(self, name: str) -> list[Path]:
        return [copy / self.skill.folder.relative_to(plugin) / name for plugin, copy in self._copies.items()]

    def _write(self, texts: Texts) -> None:
        for name, text in texts.items():
            for place in self._places(name):
                place.unlink(missing_ok=True)  # It may be a link to a file of the author's.
                place.write_text(text, encoding="utf-8")
