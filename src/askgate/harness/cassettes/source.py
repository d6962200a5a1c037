"""A cassette and its scenario file: what is kept of the file, and the scenario as it is now."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from askgate.errors import UsageError
from askgate.gates.types import Json
from askgate.harness.cases.scenario import Scenario, assertions_from_data, scenario_to_data
from askgate.harness.cassettes.format import (
    RECORD_AGAIN,
    VERSION,
    Acceptance,
    CaseFile,
    Cassette,
    recorded_scenario,
    scenario_folder,
    source_file,
)
from askgate.harness.cassettes.plain_replay import stored_scenario
from askgate.harness.cassettes.staleness import Staleness, settings_of, value_digest
from askgate.harness.cassettes.version_1 import treatment_of
from askgate.harness.rules import Rule
from askgate.harness.runs.folder import own_files
from askgate.harness.snapshots import portable_digest
from askgate.harness.spec import OPTIONS, RunSpec
from askgate.support.json_text import map_strings

_RECORDED = [option for option in OPTIONS if option.is_recorded]
_READ_IN = {option.key for option in OPTIONS if option.form.is_read_in}  # A file of their own may hold these keys.


class CurrentScenario(NamedTuple):
    """A cassette's scenario as it is now."""

    scenario: Scenario  # With the flags that `record` was given.
    written: RunSpec | None = None  # Without them. None where the file was not read.


def current_scenario(
    cassette: Cassette, path: Path, *, must_read: bool = False, upgrading: bool = False
) -> CurrentScenario:
    """A cassette's scenario from its file, or else as stored. An unchanged file is not read, since YAML is slow."""
    file = source_file(cassette.source, path)
    if file is None or not os.path.isfile(file) or not (upgrading or treatment_of(cassette).follows_its_scenario_file):
        return CurrentScenario(stored_scenario(cassette, path))
    must_read = must_read or not _READ_IN.isdisjoint(cassette.scenario)
    if not must_read and cassette.source_digest and portable_digest(file) == cassette.source_digest:
        return CurrentScenario(replace(stored_scenario(cassette, path), path=file))

    from askgate.harness.cases.loading import load_scenario

    written = load_scenario(file)
    return CurrentScenario(written.overridden(_recorded_flags(cassette, path)), written.spec)


def as_redacted(scenario: Scenario, cassette: Cassette, path: Path) -> Scenario:
    """The scenario with the cassette's markers for secrets and paths, so that its rules and assertions match."""
    from askgate.harness.cassettes.places import Places
    from askgate.harness.cassettes.scrubbing import Scrubber, redactor_like, with_strings
    from askgate.support.redaction import user_patterns

    folder = scenario_folder(cassette, path)
    scrubber = Scrubber(Places(scenario.spec, folder), redactor_like(cassette, user_patterns((), folder)))

    def redacted(text: str) -> str:
        return cassette.redacted.get(value_digest(text)) or scrubber.text(text)

    assertions = map_strings([assertion.as_data() for assertion in scenario.assertions], redacted)
    scenario = scenario.with_spec(rules=with_strings(scenario.spec.rules, list[Rule], redacted))
    pairs = zip(scenario.scored_checks, assertions_from_data(assertions, scenario.source), strict=True)
    checks = [replace(check, name=redacted(check.name), assertion=assertion) for check, assertion in pairs]
    return replace(scenario, checks=checks)


def with_source(
    cassette: Cassette, path: Path, scenario: Scenario, given: Mapping[str, Any], scrub: Callable[[str], str]
) -> Cassette:
    """The cassette of a run of `scenario`, which is its file with the flags `given`."""
    folder = Path(os.path.abspath(path)).parent
    file = Path(os.path.abspath(scenario.path)) if scenario.path else None
    written, file_digest = _as_written(scenario, given)
    checks = [written.spec.rules, [assertion.as_data() for assertion in written.assertions]] if file else []
    redacted: dict[str, str] = {}

    def note_redaction(text: str) -> str:
        if (scrubbed := scrub(text)) != text:
            redacted[value_digest(text)] = scrubbed
        return text

    map_strings(msgspec.to_builtins(checks), note_redaction)
    seen = Staleness().seen_in(cassette.events, scenario, file.parent if file else folder, scrub)
    return replace(
        cassette,
        scenario=map_strings(scenario_to_data(scenario, folder), scrub),
        source=scrub(os.path.relpath(file, folder)) if file else None,
        source_digest=file_digest,
        flags=map_strings(_flags_to_data(given, folder), scrub) if file else {},
        redacted=redacted,
        seen=replace(seen, settings=settings_of(written.spec) if file else {}),
    )


def with_accepted(
    changes: list[str], cassette: Cassette, path: Path, current: CurrentScenario, scrub: Callable[[str], str]
) -> Cassette:
    """The cassette with today's digests. Its scenario stays: today's could hold a secret that it knew to hide."""
    old_settings = cassette.seen.settings if cassette.seen else {}
    seen = Staleness().seen_in(cassette.events, current.scenario, scenario_folder(cassette, path), scrub)
    seen.settings = settings_of(current.written) if current.written else old_settings
    accepted = [*cassette.accepted, Acceptance(list(map(scrub, changes)))]
    return replace(cassette, version=VERSION, source_digest=None, fingerprint=None, seen=seen, accepted=accepted)


def _recorded_flags(cassette: Cassette, path: Path) -> dict[str, Any]:
    """The flags that `record` was given, for `Scenario.overridden`."""
    options, given = {option.name: option for option in _RECORDED}, {}
    try:
        for name, written in cassette.flags.items():
            option, folder = options[name], path.absolute().parent
            is_unset = written is None and option.default is None
            given[option.field] = (
                None if is_unset else option.read(msgspec.convert(written, option.written_type), folder)
            )
    except (KeyError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is damaged: it holds a flag that is not valid ({error})", RECORD_AGAIN) from None
    return given


def _flags_to_data(given: Mapping[str, Any], folder: Path) -> Json:
    values = ((option, given[option.field]) for option in _RECORDED if given.get(option.field, []) not in ([], {}))
    flags: Json = msgspec.to_builtins(
        {option.name: None if value is None else option.write(value, folder) for option, value in values}
    )
    return flags


def _as_written(scenario: Scenario, given: Mapping[str, Any]) -> tuple[Scenario, str | None]:
    """The scenario without its flags, and its file's digest if that alone shows whether it has changed."""
    from askgate.harness.cases.loading import load_scenario
    from askgate.support.yaml_nodes import read_yaml

    if scenario.path is None:
        return scenario, None
    try:
        file_digest, written = portable_digest(scenario.path), load_scenario(scenario.path)
        keys = read_yaml(scenario.path).plain()
    except UsageError:
        return scenario, None
    again = written.overridden(given)
    if (again.spec, again.assertions) != (scenario.spec, scenario.assertions):  # It was edited during the run.
        return scenario, None
    has_session_file = isinstance(keys, dict) and isinstance(keys.get("session"), str)
    return written, None if has_session_file else file_digest


def case_file_of(file: Path, cassettes_folder: Path) -> CaseFile:
    """A scenario file as it is now, for the cassettes of an eval. Its comments and layout do not count."""
    from askgate.support.yaml_nodes import read_yaml

    return CaseFile(os.path.relpath(file, cassettes_folder), value_digest(repr(read_yaml(file).plain())))


def edited_case_file(cassette: Cassette, path: Path) -> str | None:
    """The scenario file of an eval's cassette, if it says something else now."""
    if not cassette.case_file or not (file := source_file(cassette.case_file.path, path)) or not os.path.isfile(file):
        return None
    return None if case_file_of(file, path.parent).digest == cassette.case_file.digest else os.path.relpath(file)


def missing_scenario(cassette: Cassette, path: Path) -> str | None:
    file = source_file(cassette.source, path)
    return os.path.relpath(file) if file and not os.path.isfile(file) else None


def unrecorded_scenarios(folders: Sequence[Path], cassettes: Sequence[Path]) -> list[Path]:
    """The scenarios without a cassette below `folders`, or beside one that is named `cassettes`."""
    from askgate.harness.cases.loading import is_scenario

    recorded = {os.path.realpath(path.parent / source) for path in cassettes if (source := recorded_scenario(path))}
    files: set[Path] = set()
    for folder in folders:
        files.update(own_files(folder, (".yaml", ".yml")))
        if os.path.basename(os.path.abspath(folder)) == "cassettes":
            files.update(Path(os.path.normpath(folder / "..")).glob("[!.]*.y*ml"))
    return sorted(file for file in files if os.path.realpath(file) not in recorded and is_scenario(file))
