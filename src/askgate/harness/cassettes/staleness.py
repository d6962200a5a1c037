"""What the model saw in a recorded run, and which of that has changed since."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from askgate.harness.cases.scenario import Scenario
from askgate.harness.cassettes import version_1
from askgate.harness.cassettes.format import Cassette, InputDigests, changed, scenario_folder
from askgate.harness.cassettes.plugin_use import ROOT, PluginParts, used_parts
from askgate.harness.events import Event
from askgate.harness.ignoring import IgnoreRules
from askgate.harness.options import RunOption
from askgate.harness.snapshots import Snapshot, short_digest, stored_name
from askgate.harness.spec import OPTIONS, RunSpec

# Every other option counts, so a new one needs no code here. A replay checks the rules by itself.
_UNSEEN = ("rules", "exact_pins", "allow_stall", "model_script", "timeout_ms", "max_budget_usd")
_SEEN_OPTIONS = [option for option in OPTIONS if option.is_recorded and option.field not in _UNSEEN]


class _Input(NamedTuple):
    """A file or folder that an option names."""

    option: RunOption
    label: str  # It stays the same if the input moves or the checkout is renamed.
    path: Path
    ref: str | None
    scenario_folder: Path

    @property
    def is_plugin(self) -> bool:
        return self.option.field == "plugins"


class Staleness:
    """The inputs of one batch of cassettes, as they are now. Whatever several of them share is read once."""

    def __init__(self) -> None:
        self._snapshot = cache(_snapshot)
        self._parts = cache(PluginParts)
        self._fingerprint = cache(version_1.skill_fingerprint)

    def changes(self, cassette: Cassette, path: Path, scenario: Scenario, written: RunSpec | None) -> Iterator[str]:
        """A sentence for each change in what the model would see. `written` is the scenario without its flags."""
        if not (seen := cassette.seen):
            yield from version_1.changes(cassette, scenario.spec.plugins, self._fingerprint)
            return
        if written and cassette.source:
            old, new = seen.settings, settings_of(written)
            if keys := [key for key in old | new if old.get(key) != new.get(key)]:
                yield changed(Path(cassette.source).name, keys)
        for source in _inputs(scenario.spec, scenario_folder(cassette, path)):
            if source.label in seen.files and (names := self._changed_files(source, seen, scenario)):
                yield changed("the skill" if source.is_plugin else f"`{source.option.key}`", names)

    def seen_in(
        self, log: Sequence[Event], scenario: Scenario, folder: Path, scrub: Callable[[str], str]
    ) -> InputDigests:
        """The digests of the files that a cassette's log has seen. A name that holds a secret is kept as its digest."""
        seen = InputDigests({})
        for source in _inputs(scenario.spec, folder):
            if source.is_plugin:
                parts = used_parts(self._parts(self._files(source)), f"/@{source.label}", log)
                seen.used[source.label] = sorted({_folder_without_secrets(part, scrub) for part in parts})
            digests = self._digests(source, seen, scenario).items()
            seen.files[source.label] = {
                name if scrub(name) == name else value_digest(name): sha for name, sha in digests
            }
        return seen

    def _changed_files(self, source: _Input, seen: InputDigests, scenario: Scenario) -> list[str]:
        old, new = seen.files[source.label], self._digests(source, seen, scenario)
        if old == new:
            return []
        by_digest = {value_digest(name): name for name in new.keys() - old.keys()}
        old = {by_digest.get(name, name): sha for name, sha in old.items()}
        counted = (old.keys() | new.keys()) - _test_files(source, scenario)
        differing = sorted(name for name in counted if old.get(name) != new.get(name))
        files = self._files(source)
        return [name or source.path.name for name in differing if source.ref or not files.leaves_out(name)]

    def _digests(self, source: _Input, seen: InputDigests, scenario: Scenario) -> dict[str, str]:
        found: Mapping[str, str | None]
        if source.ref:
            from askgate.harness.runs.git import committed_files

            found = committed_files(source.path, source.ref)
        elif source.is_plugin:
            found = self._parts(self._files(source)).digests(seen.used.get(source.label, []))
        else:
            files = self._files(source)
            found = {name: files.digest(name) for name in files.names}
        left_out = _test_files(source, scenario)
        return {stored_name(name): digest for name, digest in found.items() if digest and name not in left_out}

    def _files(self, source: _Input) -> Snapshot:
        # A plugin is read where it lies. The rest is copied, and links in it stay links.
        return self._snapshot(source.path, source.scenario_folder, source.is_plugin)


def _snapshot(root: Path, scenario_folder: Path, follow_links: bool) -> Snapshot:
    return Snapshot(root, follow_links=follow_links, rules=IgnoreRules(root, scenario_folder))


def settings_of(spec: RunSpec) -> dict[str, str]:
    """The digest of each option that the model sees, by its key in a scenario."""
    values: dict[str, Any] = {"prompt": spec.prompt}
    for option in _SEEN_OPTIONS:
        if (value := getattr(spec, option.field)) != option.default:
            values[option.key or option.name] = (
                _without_paths(option, value) if option.holds_paths else option.write(value, Path())
            )
    return {key: value_digest(value) for key, value in values.items()}


def value_digest(value: object) -> str:
    return short_digest(msgspec.json.encode(value, order="sorted"))


def _inputs(spec: RunSpec, folder: Path) -> Iterator[_Input]:
    for option in _SEEN_OPTIONS:
        if option.holds_paths and (value := getattr(spec, option.field)):
            for label, entry in _labelled(option, value).items():
                yield _Input(option, label, _path_of(entry), getattr(entry, "ref", None), folder)


def _test_files(source: _Input, scenario: Scenario) -> set[str]:
    """The names that the scenario and its model script have, if they lie inside the input."""
    paths = (scenario.path, scenario.spec.model_script)
    return {os.path.abspath(str(path)).removeprefix(f"{source.path}/") for path in paths if path}


def _labelled(option: RunOption, value: Any) -> dict[str, Any]:
    """Each of an option's inputs. Plugins go by their order, and the other lists by their files' names."""
    if not option.is_list:
        return {option.field: value}
    if option.field == "plugins":
        return {f"skill{number}": entry for number, entry in enumerate(value, 1)}
    labelled: dict[str, Any] = {}
    for number, entry in enumerate(value, 1):
        label = f"{option.field}-{value_digest(_path_of(entry).name)}"
        labelled[f"{label}-{number}" if label in labelled else label] = entry
    return labelled


def _path_of(value: Any) -> Path:
    return Path(getattr(value, "source", value))


def _folder_without_secrets(part: str, scrub: Callable[[str], str]) -> str:
    """The part itself, unless its name holds a secret."""
    while part != ROOT and scrub(part) != part:
        part = f"{Path(part).parent}/"
    return part


def _without_paths(option: RunOption, value: Any) -> dict[str, Any]:
    """An option's value without its paths, which the model does not see. A commit is compared with its files."""
    by_label: dict[str, Any] = {}
    for label, entry in _labelled(option, value).items():
        blanks = {name: "" for name in ("source", "ref") if getattr(entry, name, None)}
        by_label[label] = msgspec.structs.replace(entry, **blanks) if blanks else None
    return by_label
