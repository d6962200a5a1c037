"""Why a cassette needs a new recording."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from askgate.harness.cassettes.fingerprint import changed_files, digest, skill_fingerprint
from askgate.harness.cassettes.format import Cassette, recorded_source
from askgate.harness.cassettes.seen import InputReader, changed, changed_settings
from askgate.harness.cassettes.source import Current, scenario_folder, source_file
from askgate.harness.runs.folder import own_files


class Staleness:
    """For one batch of cassettes, which reads each file once."""

    def __init__(self) -> None:
        self._inputs = InputReader()
        self._fingerprint: Callable[[tuple[str, ...]], dict[str, str]] = cache(skill_fingerprint)

    def changes(self, cassette: Cassette, path: Path, current: Current) -> Iterator[str]:
        """A sentence for each change in what the model would see."""
        scenario, written = current
        if cassette.seen is None:
            yield from self._changes_of_version_1(cassette, scenario.spec.plugins)
            return
        if written and cassette.source and (keys := changed_settings(cassette.seen, written)):
            yield changed(Path(cassette.source).name, keys)
        yield from self._inputs.changed_files(cassette.seen, scenario, scenario_folder(cassette, path))

    def _changes_of_version_1(self, cassette: Cassette, plugins: Sequence[str]) -> Iterator[str]:
        if cassette.fingerprint is None:
            return
        if names := changed_files(cassette.fingerprint, self._fingerprint(tuple(plugins))):
            yield changed("the skill", names)
        elif plugins and not cassette.fingerprint:
            yield "the recording holds no digest of the skill's files, so they may have changed"


def edited_scenario_of_version_1(cassette: Cassette, path: Path) -> str | None:
    """That version is judged by its stored scenario, so any edit of the file makes it stale."""
    file = source_file(cassette.source, path)
    if cassette.seen is None and file and digest(file) not in (None, cassette.source_digest):
        return f"{file.name} changed since the recording, and only --assert-from judges this older cassette by it"
    return None


def missing_scenario(cassette: Cassette, path: Path) -> str | None:
    file = source_file(cassette.source, path)
    return os.path.relpath(file) if file and not os.path.isfile(file) else None


def unrecorded_scenarios(folders: Sequence[Path], cassettes: Sequence[Path]) -> list[Path]:
    """Below `folders`, or beside one that is named `cassettes`."""
    from askgate.harness.cases.loading import is_scenario

    recorded = {os.path.realpath(path.parent / source) for path in cassettes if (source := recorded_source(path))}
    files: set[Path] = set()
    for folder in folders:
        files.update(own_files(folder, (".yaml", ".yml")))
        if os.path.basename(os.path.abspath(folder)) == "cassettes":
            files.update(Path(os.path.normpath(folder / "..")).glob("[!.]*.y*ml"))
    return sorted(file for file in files if os.path.realpath(file) not in recorded and is_scenario(file))
