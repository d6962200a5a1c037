"""Digests of everything that the model saw in a run, and what has changed since."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from askgate.errors import UsageError
from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes.plugin_files import ROOT, PluginFiles
from askgate.harness.events import Event
from askgate.harness.options import RunOption
from askgate.harness.snapshots import FileTree, short_digest
from askgate.harness.spec import OPTIONS, RunSpec

# Every other option counts, so a new one needs no code here. A replay checks the rules by itself.
_UNSEEN = ("rules", "exact_pins", "allow_stall", "model_script", "timeout_ms", "max_budget_usd")
_SEEN_OPTIONS = [option for option in OPTIONS if option.is_recorded and option.field not in _UNSEEN]
_MOST_NAMES = 20


class Seen(msgspec.Struct, omit_defaults=True):
    settings: dict[str, str]  # By the scenario's key. One that has its default is left out.
    files: dict[str, dict[str, str]] = {}  # By input, then by the path within that.
    used: dict[str, list[str]] = {}  # The parts of each plugin that count in full.


class _Input(NamedTuple):
    """A file or folder that an option names."""

    option: RunOption
    label: str  # It stays the same if the input moves or the checkout is renamed.
    path: Path
    ref: str | None

    @property
    def is_plugin(self) -> bool:
        return self.option.field == "plugins"


class InputReader:
    """Reads what scenarios name. Whatever several of them share is read once."""

    def __init__(self) -> None:
        self._trees: dict[tuple[Path, Path, bool], FileTree] = {}
        self._plugins: dict[FileTree, PluginFiles] = {}

    def seen_in(
        self, log: Sequence[Event], scenario: Scenario, folder: Path, scrub: Callable[[str], str]
    ) -> tuple[dict[str, dict[str, str]], dict[str, list[str]]]:
        """`files` and `used` of `Seen`, for a cassette's log. A name that holds a secret is kept as its digest."""
        from askgate.harness.cassettes.plugin_use import used_parts

        files, used = {}, {}
        for one in _inputs(scenario.spec):
            if one.is_plugin:
                parts = used_parts(self._plugin(one, folder), f"/@{one.label}", log)
                used[one.label] = sorted({_folder_without_secrets(part, scrub) for part in parts})
            digests = self._digests(one, used.get(one.label, []), scenario, folder)
            files[one.label] = {name if scrub(name) == name else digest_of(name): sha for name, sha in digests.items()}
        return files, used

    def changed_files(self, seen: Seen, scenario: Scenario, folder: Path) -> Iterator[str]:
        """A sentence for each input. One that was added or removed shows in the settings."""
        for one in _inputs(scenario.spec):
            old = seen.files.get(one.label)
            if old is None or old == (new := self._digests(one, seen.used.get(one.label, []), scenario, folder)):
                continue
            by_digest = {digest_of(name): name for name in new.keys() - old.keys()}
            old = {by_digest.get(name, name): sha for name, sha in old.items()}
            counted = (old.keys() | new.keys()) - _test_files(one, scenario)
            differing = sorted(name for name in counted if old.get(name) != new.get(name))
            tree = self._tree(one, folder)
            if names := [name or one.path.name for name in differing if one.ref or not tree.ignores(name)]:
                yield changed("the skill" if one.is_plugin else f"`{one.option.key}`", names)

    def _digests(self, one: _Input, used: list[str], scenario: Scenario, folder: Path) -> dict[str, str]:
        found: Mapping[str, str | None]
        if one.ref:
            found = committed_files(one.path, one.ref)
        elif one.is_plugin:
            found = self._plugin(one, folder).digests(used)
        else:
            tree = self._tree(one, folder)
            found = {name: tree.digest(name) for name in tree.names}
        left_out = _test_files(one, scenario)
        return {
            os.fsencode(name).decode("utf-8", "replace"): digest
            for name, digest in found.items()
            if digest and name not in left_out
        }

    def _tree(self, one: _Input, folder: Path) -> FileTree:
        # A plugin is read where it lies. The rest is copied, and links in it stay links.
        key = (one.path, folder, one.is_plugin)
        if key not in self._trees:
            self._trees[key] = FileTree(one.path, folder, follow_links=one.is_plugin)
        return self._trees[key]

    def _plugin(self, one: _Input, folder: Path) -> PluginFiles:
        tree = self._tree(one, folder)
        return self._plugins.setdefault(tree, PluginFiles(tree))


def settings_of(spec: RunSpec) -> dict[str, str]:
    values: dict[str, Any] = {"prompt": spec.prompt}
    for option in _SEEN_OPTIONS:
        if (value := getattr(spec, option.field)) != option.default:
            values[option.key or option.name] = (
                _without_paths(option, value) if option.holds_paths else option.write(value, Path())
            )
    return {key: digest_of(value) for key, value in values.items()}


def changed_settings(seen: Seen, written: RunSpec) -> list[str]:
    old, new = seen.settings, settings_of(written)
    return [key for key in old | new if old.get(key) != new.get(key)]


def changed(what: str, names: Sequence[str]) -> str:
    more = f", and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
    return f"{what} changed since the recording ({', '.join(names[:_MOST_NAMES])}{more})"


def digest_of(value: object) -> str:
    return short_digest(msgspec.json.encode(value, order="sorted"))


def _inputs(spec: RunSpec) -> Iterator[_Input]:
    for option in _SEEN_OPTIONS:
        if option.holds_paths and (value := getattr(spec, option.field)):
            for label, one in _labelled(option, value).items():
                yield _Input(option, label, _path_of(one), getattr(one, "ref", None))


def _test_files(one: _Input, scenario: Scenario) -> set[str]:
    """The names that the scenario and its model script have, if they lie inside the input."""
    paths = (scenario.path, scenario.spec.model_script)
    return {os.path.abspath(str(path)).removeprefix(f"{one.path}/") for path in paths if path}


def _labelled(option: RunOption, value: Any) -> dict[str, Any]:
    """Each of an option's inputs. Plugins go by their order, and the other lists by their files' names."""
    if not option.is_list:
        return {option.field: value}
    if option.field == "plugins":
        return {f"skill{number}": one for number, one in enumerate(value, 1)}
    labelled: dict[str, Any] = {}
    for number, one in enumerate(value, 1):
        label = f"{option.field}-{digest_of(_path_of(one).name)}"
        labelled[f"{label}-{number}" if label in labelled else label] = one
    return labelled


def _path_of(value: Any) -> Path:
    return Path(getattr(value, "source", value))


def _folder_without_secrets(part: str, scrub: Callable[[str], str]) -> str:
    """The part itself, unless its name holds a secret."""
    while part != ROOT and scrub(part) != part:
        part = f"{Path(part).parent}/"
    return part


def _without_paths(option: RunOption, value: Any) -> dict[str, Any]:
    """The model does not see an input's path, and its commit is compared along with its files."""
    by_label: dict[str, Any] = {}
    for label, one in _labelled(option, value).items():
        blanks = {name: "" for name in ("source", "ref") if getattr(one, name, None)}
        by_label[label] = msgspec.structs.replace(one, **blanks) if blanks else None
    return by_label


def committed_files(repository: Path, ref: str) -> dict[str, str]:
    """The digests of a commit's files, and the commit itself, since the model can read its history."""
    from askgate.harness.runs.git import git

    try:
        commit = git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        entries = [entry.partition("\t") for entry in git(repository, "ls-tree", "-rz", commit).split("\0") if entry]
    except (UsageError, ValueError):
        return {"its commit": "missing"}
    return {"its commit": commit} | {name: about.split()[2][:16] for about, _, name in entries}
